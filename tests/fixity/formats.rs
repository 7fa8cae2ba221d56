//! Files that version 1 of each format wrote. Every later release must read them.

use std::time::UNIX_EPOCH;

use crate::*;

const MANIFEST: &str = include_str!("fixtures/v1.manifest");

#[test]
fn a_manifest_is_written_as_specified() {
    assert_eq!(recorded().read("m"), MANIFEST.as_bytes());
}

#[test]
fn a_manifest_with_every_kind_of_line_is_read() {
    let scratch = tree();
    scratch.write("m", include_bytes!("fixtures/v1-full.manifest"));
    scratch.write("tree/x.tmp", "excluded");
    let expected = ["missing line\nbreak", "missing link", "missing odd\nlink"];
    scratch.finds("audit m tree", 1, &expected);
}

#[test]
fn a_manifest_that_git_gave_crlf_is_still_a_manifest() {
    let scratch = tree();
    scratch.write("m", MANIFEST.replace('\n', "\r\n"));
    scratch.finds("update m tree", 0, &[]);
}

#[test]
fn a_later_manifest_is_refused() {
    let scratch = tree();
    scratch.write("m", MANIFEST.replace("manifest 1", "manifest 2"));
    for command in ["audit m tree", "update m tree", "diff m m"] {
        scratch.run(&format!("deepsum {command}")).exits(2).mentions("newer");
    }
}

#[test]
fn a_state_file_tells_rot_from_an_edit() {
    let scratch = tree();
    scratch.write("m", MANIFEST);
    scratch.write("m.state", include_bytes!("fixtures/v1.state"));
    scratch.set_modified("tree/a", UNIX_EPOCH + Duration::from_secs(1_000_000_000));
    scratch.rot("tree/a");
    scratch.rot("tree/d/b");
    scratch.finds("audit m tree", 1, &["corrupt a", "changed d/b"]);
}

#[test]
fn a_checkpoint_is_recognised() {
    let scratch = recorded();
    scratch.write("progress", include_bytes!("fixtures/v1.checkpoint"));
    scratch.finds("audit m tree --resume progress", 0, &[]).mentions("another root");
}

/// [`FILES`] and their manifest, with the modification time that the fixtures have.
fn as_in_the_fixtures() -> Scratch {
    let scratch = tree();
    scratch.write("m", MANIFEST);
    for (name, _) in FILES {
        scratch
            .set_modified(&format!("tree/{name}"), UNIX_EPOCH + Duration::from_secs(1_000_000_000));
    }
    scratch
}

#[test]
fn a_state_of_any_version_has_the_time_of_every_file() {
    let first = &include_bytes!("fixtures/v1-interrupted.state")[..];
    for state in [first, include_bytes!("fixtures/v2.state"), include_bytes!("fixtures/v3.state")] {
        let scratch = as_in_the_fixtures();
        scratch.write("m.state", state);
        FILES.iter().for_each(|(name, _)| scratch.rot(&format!("tree/{name}")));
        let expected = ["corrupt a", "corrupt d/b", "corrupt d/c", "corrupt e/f"];
        assert_eq!(
            scratch.finds("audit m tree", 1, &expected).stderr.matches("damaged").count(),
            0
        );
    }
}

#[test]
fn the_suspects_hold_damaged_bytes_under_a_new_name() {
    let scratch = recorded();
    scratch.write("m.suspects", include_bytes!("fixtures/v1.suspects"));
    scratch.write("tree/z", "`lpha\n");
    assert!(
        !scratch
            .finds("update m tree", 1, &["new z !needs-accept-file"])
            .stderr
            .contains("damaged")
    );
}

#[test]
fn the_history_gives_back_a_replaced_and_a_dropped_record() {
    let scratch = Scratch::with_files(&[("tree/a", "other"), FILES[1], FILES[2]]);
    scratch.rename("d", "tree/d");
    scratch.run("deepsum update m tree").exits(0);
    scratch.write("m.history", include_bytes!("fixtures/v1.history"));
    scratch.run("deepsum update m --undo 2020-01-01").exits(0);
    assert_eq!(scratch.read("m"), MANIFEST.as_bytes());
}

#[test]
fn the_dates_are_read() {
    let scratch = recorded();
    scratch.run("deepsum audit m tree").exits(0);
    // A line counts only for its root, so each is given this one's.
    let own = String::from_utf8(scratch.read("m.verified")).unwrap();
    let root = own.lines().nth(1).unwrap().split(' ').nth(3).unwrap();
    let (header, lines) = include_str!("fixtures/v1.verified").split_once('\n').unwrap();
    let lines = lines.lines().map(|line| {
        let mut words = Vec::from_iter(line.split(' ').skip(1));
        assert_eq!(line[..8], format!("{:08x}", crc32fast::hash(&line.as_bytes()[9..])));
        words[2] = root;
        let text = words.join(" ");
        format!("{:08x} {text}\n", crc32fast::hash(text.as_bytes()))
    });
    scratch.write("m.verified", format!("{header}\n{}", String::from_iter(lines)));
    let ran = scratch.run("deepsum audit m tree --history --format json").exits(0);
    let told = |it: &Value| {
        format!("{} {:.5} {}", it["path"], it["verified"].to_string(), it["status"])
            .replace('"', "")
    };
    let expected = ["a 2026 corrupt", "d/b 2026 ok", "d/c 2026 ok", "e/f 2026 ok"];
    assert_eq!(Vec::from_iter(objects(&ran).iter().map(told)), expected);
}

#[test]
fn a_later_log_is_refused() {
    let scratch = recorded();
    scratch.write("m.suspects", "deepsum suspects 2\n");
    scratch.run("deepsum update m tree").exits(2).mentions("newer");
}
