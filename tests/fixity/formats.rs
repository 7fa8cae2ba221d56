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
