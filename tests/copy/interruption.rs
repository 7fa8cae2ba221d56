//! Copies that are killed, or that run out of room.

use std::process::Stdio;
use std::time::Instant;

use crate::support::Scratch;
use crate::{assert_unsafe, contents, shell};

fn large_card(random: &mut fastrand::Rng) -> Scratch {
    let scratch = Scratch::new();
    for number in 0..40 {
        let mut bytes = vec![0; random.usize(..if number % 20 == 0 { 1 << 20 } else { 9000 })];
        random.fill(&mut bytes);
        scratch.write(format!("card/{}/{number}", number % 7), bytes);
    }
    scratch.write("card/large", vec![7; 1 << 20]);
    scratch
}

/// Whatever has the name of a file of the source must be that file, whole.
#[track_caller]
fn assert_none_partial(scratch: &Scratch, payload: &str) {
    let source = contents(&scratch.path("card"));
    for (path, bytes) in contents(&scratch.path(payload)) {
        assert!(source.get(&path).is_none_or(|it| *it == bytes), "{payload}/{path} is partial");
    }
}

#[test]
fn a_killed_copy_leaves_no_partial_file_and_finishes_when_run_again() {
    let mut random = fastrand::Rng::with_seed(16);
    let scratch = large_card(&mut random);
    let source = contents(&scratch.path("card"));
    let started = Instant::now();
    scratch.run("deepsum copy card --to timed -c md5").exits(0);
    let mut whole_run = started.elapsed();

    let (mut round, mut cut_short) = (0, 0);
    while cut_short < 6 {
        round += 1;
        assert!(round < 200, "only {cut_short} kills landed while the copy was under way");
        let to = format!("copy{round}");
        let (flag, payload, audit) = match round % 3 {
            0 => ("", to.clone(), format!("{to}.manifest {to}")),
            1 => ("--package bag", format!("{to}/data"), to.clone()),
            _ => ("--package mhl", to.clone(), to.clone()),
        };
        let line = format!("deepsum copy card --to {to} -c md5 {flag}");
        let mut command = scratch.command("deepsum");
        command.args(line.split_whitespace().skip(1)).stdout(Stdio::null());
        let mut child = command.spawn().unwrap();
        std::thread::sleep(whole_run.mul_f64(random.f64()));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            whole_run /= 2;
        } else if scratch.path(&to).exists() {
            cut_short += 1;
        } else {
            whole_run *= 2;
        }

        assert_none_partial(&scratch, &payload);
        if scratch.run(&format!("deepsum audit {audit}")).status == Some(0) {
            let copied = contents(&scratch.path(&payload));
            assert!(source.keys().all(|path| copied.contains_key(path)), "{to} passed unfinished");
        }
        scratch.run(&line).exits(0);
        scratch.run(&format!("deepsum audit {audit}")).exits(0);
        let mut copied = contents(&scratch.path(&payload));
        copied.retain(|path, _| !path.starts_with("ascmhl"));
        assert!(copied == source, "{to} differs from the source");
    }
    assert!(contents(&scratch.path("card")) == source);
}

#[test]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn a_write_that_fails_leaves_no_file_and_no_manifest() {
    let scratch = large_card(&mut fastrand::Rng::with_seed(1));
    let ran = shell(&scratch, r#"trap "" XFSZ; ulimit -f 200; "$0" copy card --to one"#).exits(2);
    assert_unsafe(&ran);
    assert_none_partial(&scratch, "one");
    assert!(!scratch.path("one/large").exists() && !scratch.path("one.manifest").exists());
    scratch.run("deepsum copy card --to one").exits(0);
}

#[test]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn few_descriptors_fail_no_file() {
    let scratch = large_card(&mut fastrand::Rng::with_seed(3));
    shell(&scratch, r#"ulimit -n 32; "$0" copy card --to one --to two"#).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_fails_alone() {
    let scratch = large_card(&mut fastrand::Rng::with_seed(2));
    let script = r#"mkdir small; mount -t tmpfs -o size=900k none small; trap "umount small" EXIT
        "$0" copy card --to small/one --to two || { status=$?; cp -r small kept; exit $status; }"#;
    let ran = shell(&scratch, script).exits(2);
    assert!(ran.text().contains("not enough space"), "{}", ran.text());
    assert_unsafe(&ran);
    assert!(contents(&scratch.path("kept/one")).is_empty());
    assert!(!scratch.path("kept/one.manifest").exists());
    scratch.run("deepsum audit two.manifest two").exits(0);
}
