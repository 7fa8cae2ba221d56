//! Images in several files.

use super::*;

const SETS: [[&str; 2]; 2] = [["split.E01", "split.E02"], ["split.Ex01", "split.Ex02"]];

fn split_raw(piece: usize, first: usize) -> Scratch {
    let scratch = Scratch::new();
    for (part, number) in disk().chunks(piece).zip(first..) {
        scratch.write(format!("d/disk.{number:03}"), part);
    }
    scratch
}

#[test]
fn a_set_is_one_disk_however_its_segments_are_named() {
    for [first, second] in SETS {
        let scratch = with_fixtures(&[first, second]);
        for arguments in [first, second, &format!("{first} {second}"), &format!("{second} {first}")]
        {
            assert_eq!(rows(hash(&scratch, arguments)), [row(&disk(), first)], "{arguments}");
            assert_eq!(
                report(&scratch, arguments, 0)["segments"],
                serde_json::json!([first, second])
            );
        }
    }
}

#[test]
fn a_walk_meets_each_set_once() {
    let scratch = split_raw(10_000, 0);
    SETS.as_flattened().iter().for_each(|name| scratch.write(format!("d/{name}"), fixture(name)));
    let expected = ["d/disk.000", "d/split.E01", "d/split.Ex01"].map(|name| row(&disk(), name));
    assert_eq!(rows(hash(&scratch, "-r d")), expected);
    let verified = scratch.run("deepsum --verify-image -r d").exits(0);
    let verified = verified.mentions("disk.000: not verified: a split raw image").lines();
    assert_eq!(verified.iter().filter(|line| line.starts_with("ok ")).count(), 2);
}

#[test]
fn a_missing_segment_is_named() {
    for set in SETS {
        both_refuse(&with_fixtures(&set[..1]), set[0], 2, &format!("{} is missing", set[1]));
        both_refuse(&with_fixtures(&set[1..]), set[1], 2, &format!("{} is missing", set[0]));
    }
    for (lost, named) in [("disk.003", "d/disk.001"), ("disk.001", "d/disk.002")] {
        let scratch = split_raw(10_000, 1);
        std::fs::remove_file(scratch.path("d").join(lost)).unwrap();
        refuses(&scratch, named, &format!("{lost} is missing"));
    }
}

fn cut(names: &[&str], piece: usize) -> Scratch {
    let scratch = Scratch::new();
    let write = |(part, name)| scratch.write(format!("d/{name}"), part);
    disk().chunks(piece).zip(names).for_each(write);
    scratch
}

#[test]
fn the_counters_of_split_make_a_set() {
    for names in [
        ["disk.dd.aa", "disk.dd.ab", "disk.dd.ac"],
        ["disk.AAA", "disk.AAB", "disk.AAC"],
        ["xaa", "xab", "xac"],
        ["disk.00", "disk.01", "disk.02"],
        ["x000", "x001", "x002"],
    ] {
        let (scratch, first) = (cut(&names, 15_000), format!("d/{}", names[0]));
        for arguments in ["-r d", &first, &format!("d/{}", names[2])] {
            assert_eq!(rows(hash(&scratch, arguments)), [row(&disk(), &first)]);
        }
        std::fs::remove_file(scratch.path("d").join(names[1])).unwrap();
        refuses(&scratch, &first, &format!("{} is missing", names[1]));
    }
    refuses(&cut(&["disk.ab", "disk.ac"], 20_000), "d/disk.ab", "disk.aa is missing");
}

#[test]
fn names_that_may_be_a_set_are_refused_and_others_are_disks_of_their_own() {
    for names in [["a.1", "a.2"], ["a.01", "a.02"], ["a.part1", "a.part2"], ["a_aa", "a_ab"]] {
        refuses(&cut(&names, 20_480), "-r d", "first part of a split disk");
        assert_eq!(rows(hash(&cut(&names, 20_000), "-r d")).len(), 2);
    }
    assert_eq!(rows(hash(&cut(&["disk1", "disk2"], 20_480), "-r d")).len(), 2);
    let scratch = cut(&["disk.aa", "disk.ab"], 20_480);
    scratch.write("d/disk.dd", disk());
    assert_eq!(rows(hash(&scratch, "-r d")), ["d/disk.aa", "d/disk.dd"].map(|it| row(&disk(), it)));
}

#[test]
fn a_foreign_segment_is_named() {
    let scratch = with_fixtures(SETS.as_flattened());
    edit(&scratch, "split.E02", |bytes| {
        bytes[13 + 76 + 64] ^= 1;
        seal(bytes, 13 + 76, 1048);
    });
    both_refuse(&scratch, "split.E01", 2, "split.E02: it belongs to another image");
    edit(&scratch, "split.Ex02", |bytes| bytes[20] ^= 1);
    both_refuse(&scratch, "split.Ex01", 2, "split.Ex02: it belongs to another image");
    scratch.write("split.E02", fixture("encase6.E01"));
    both_refuse(&scratch, "split.E01", 2, "calls itself segment 1");
}

#[test]
fn a_segment_beyond_the_last_is_not_passed_over() {
    let scratch = with_fixtures(&["encase6.E01"]);
    scratch.write("encase6.E02", fixture("split.E02"));
    let ran = hash(&scratch, "encase6.E01 encase6.E02").mentions("not one of the segments");
    assert_ne!(ran.status, Some(0));
    assert_eq!(ran.lines(), [row(&disk(), "encase6.E01")]);
}

#[cfg(unix)]
#[test]
fn a_thousand_segments_need_few_descriptors() {
    let scratch = split_raw(37, 1);
    let inner = scratch.command("deepsum");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", r#"ulimit -n 32; exec "$@" --image -l -c md5 -r d"#, "sh"]);
    command.arg(inner.get_program()).args(inner.get_args()).current_dir(scratch.root());
    assert_eq!(rows(Ran::of(&mut command)), [row(&disk(), "d/disk.001")]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn uncached_reaches_every_file_of_an_image() {
    let scratch = split_raw(10_000, 0);
    SETS[0].iter().for_each(|name| scratch.write(name, fixture(name)));
    for (arguments, last) in [
        ("--image d/disk.000", "disk.003"),
        ("--image split.E01", "split.E02"),
        ("--verify-image split.E01", "split.E02"),
    ] {
        for flag in ["", "--uncached"] {
            let mut strace = std::process::Command::new("strace");
            strace.args(["-fy", support::BINARY]).current_dir(scratch.root());
            let calls = Ran::of(strace.args(format!("{arguments} {flag}").split_whitespace()));
            let bypasses = |call: &str| call.contains(last) && call.contains("O_DIRECT");
            let is_uncached = calls.exits(0).stderr.lines().any(bypasses);
            assert_eq!(is_uncached, !flag.is_empty(), "{arguments} {flag}");
        }
    }
}
