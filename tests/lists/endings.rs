//! Lists of deepsum's own that were cut short, or that say they are incomplete.

use crate::support::Scratch;

fn tree() -> Scratch {
    Scratch::with_files(&[("t/a", "1"), ("t/name", "2")])
}

#[track_caller]
fn assert_damaged(scratch: &Scratch, list: &[u8], line: usize, words: &str) {
    scratch.write("damaged", list);
    for command in ["audit damaged t", "triage --good damaged t", "compare --against damaged t"] {
        let ran = scratch.run(&format!("deepsum {command}")).exits(2);
        ran.mentions(&format!("line {line}:")).mentions(words);
    }
    assert_ne!(scratch.run("deepsum -r -m -k damaged t").status, Some(0));
}

#[test]
fn a_manifest_must_end_its_last_line() {
    let scratch = tree();
    scratch.run("deepsum update list t").exits(0);
    let list = String::from_utf8(scratch.read("list")).unwrap();
    for lost in [1, 3] {
        assert_damaged(&scratch, &list.as_bytes()[..list.len() - lost], 5, "middle of this line");
    }
    scratch.write("foreign", list.replace("## deepsum manifest 1\n", "").trim_end());
    scratch.run("deepsum audit foreign t").exits(0);
}

#[test]
fn a_share_must_end_with_its_trailer() {
    let scratch = tree();
    let share = scratch.run("deepsum --shard 1/1 -rl t").exits(0).text();
    let lines: Vec<_> = share.split_inclusive('\n').collect();
    let (count, cut) = (lines.len(), lines[..lines.len() - 1].concat());
    let record = lines[count - 2];
    for (list, line, words) in [
        (cut.clone(), count - 1, "`## end`"),
        (cut + &share, count, "`## end`"),
        (share.trim_end().into(), count, "middle of this line"),
        (share.replace(record, ""), count - 1, "added or lost"),
        (share.clone() + record, count + 1, "follows"),
    ] {
        assert_damaged(&scratch, list.as_bytes(), line, words);
    }
    for flags in ["-rl", "-rl0", "-rl -p1"] {
        let share = |n| scratch.run(&format!("deepsum --shard {n}/2 {flags} t")).exits(0).stdout;
        scratch.write("joined", [share(1), share(2)].concat());
        scratch.run("deepsum triage --good joined t").exits(0);
    }
}

#[test]
fn unread_inputs_mark_a_share_and_its_merge() {
    let scratch = tree();
    for arguments in ["-rl t absent", "-rl0 t absent", "-rl absent"] {
        let share = scratch.run(&format!("deepsum --shard 1/1 {arguments}")).exits(1).stdout;
        scratch.write("share", &share);
        for list in [share, scratch.run("deepsum merge share").exits(2).stdout] {
            let last = list.iter().filter(|byte| b"\n\0".contains(byte)).count();
            assert_damaged(&scratch, &list, last, "incomplete");
        }
    }
}

#[test]
fn unread_inputs_mark_a_table_with_a_row_of_its_width() {
    let scratch = tree();
    for flags in ["", "--times"] {
        let list =
            scratch.run(&format!("deepsum hash t absent --format csv {flags}")).exits(2).stdout;
        assert_eq!(csv::Reader::from_reader(&list[..]).records().map(Result::unwrap).count(), 3);
        assert_damaged(&scratch, &list, 4, "incomplete");
    }
}
