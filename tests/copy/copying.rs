//! What a copy keeps, and what it refuses.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use crate::{SAFE, Scratch, assert_has_line, assert_unsafe, card, contents};

#[test]
fn every_destination_gets_the_files_and_a_manifest() {
    let scratch = card();
    let then = UNIX_EPOCH + Duration::from_secs(1_500_000_000);
    let clip = File::options().write(true).open(scratch.path("card/clips/a.mov")).unwrap();
    clip.set_modified(then).unwrap();
    drop(clip);
    let ran = scratch.run("deepsum copy card --to one --to two/").exits(0);
    assert_eq!(ran.lines().last().unwrap(), SAFE);
    let modified = |path: &str| fs::metadata(scratch.path(path)).unwrap().modified().unwrap();
    for copy in ["one", "two"] {
        assert_eq!(contents(&scratch.path(copy)), contents(&scratch.path("card")));
        assert_eq!(modified(&format!("{copy}/clips/a.mov")), then);
        assert_eq!(modified(&format!("{copy}/clips")), modified("card/clips"));
        scratch.run(&format!("deepsum audit {copy}.manifest {copy}")).exits(0);
    }
}

#[test]
fn one_file_can_be_copied_with_any_record() {
    let scratch = card();
    for (to, audit) in [("a", "a.manifest a"), ("b --package bag", "b"), ("c --package mhl", "c")] {
        let ran = scratch.run(&format!("deepsum copy card/clips/a.mov --to {to}")).exits(0);
        assert_eq!(ran.lines().last().unwrap(), SAFE);
        assert_has_line(&scratch.run(&format!("deepsum audit -v {audit}")).exits(0), "ok", "a.mov");
    }
}

#[test]
fn a_second_run_copies_only_what_is_left() {
    let scratch = card();
    scratch.run("deepsum copy card --to one").exits(0);
    fs::remove_file(scratch.path("one/clips/a.mov")).unwrap();
    let ran = scratch.run("deepsum copy card --to one -v").exits(0);
    assert_has_line(&ran, "copied", "clips/a.mov");
    assert_has_line(&ran, "present", "empty.txt");
}

#[test]
fn a_second_card_joins_the_manifest_of_the_first() {
    let scratch = card();
    scratch.write("other/more.mov", "more");
    scratch.run("deepsum copy card --to day").exits(0);
    scratch.run("deepsum copy other --to day").exits(0);
    let ran = scratch.run("deepsum audit day.manifest day -v").exits(0);
    assert_has_line(&ran, "ok", "clips/a.mov");
    assert_has_line(&ran, "ok", "more.mov");
}

#[test]
fn other_content_is_left_alone_and_spoils_no_other_destination() {
    for there in ["FIRST CLIP", "of another size"] {
        let scratch = card();
        scratch.write("one/clips/a.mov", there);
        let ran = scratch.run("deepsum copy card --to one --to two").exits(1);
        assert_has_line(&ran, "conflict", "one/clips/a.mov");
        assert_unsafe(&ran);
        assert_eq!(scratch.read("one/clips/a.mov"), there.as_bytes());
        assert!(!scratch.path("one.manifest").exists());
        scratch.run("deepsum audit two.manifest two").exits(0);
    }
}

#[test]
fn an_absent_drive_fails_alone() {
    let scratch = card();
    let ran = scratch.run("deepsum copy card --to unmounted/day --to two").exits(2);
    assert_unsafe(&ran);
    assert!(!scratch.path("unmounted").exists());
    scratch.run("deepsum audit two.manifest two").exits(0);
}

#[test]
fn a_file_with_the_name_of_the_manifest_is_left_alone() {
    let scratch = card();
    scratch.write("one.manifest", "my notes");
    assert_unsafe(&scratch.run("deepsum copy card --to one").exits(1));
    assert_eq!(scratch.read("one.manifest"), b"my notes");
}

#[test]
fn overlapping_folders_are_refused_before_anything_is_written() {
    let scratch = card();
    let before = contents(scratch.root());
    for to in ["card", "card/backup", "card/clips/../new", ".", "one --to one/inner"] {
        scratch.run(&format!("deepsum copy card --to {to}")).exits(2).mentions("overlap");
    }
    assert_eq!(contents(scratch.root()), before);
}

#[test]
fn an_empty_or_partial_source_is_not_safe_to_erase() {
    let scratch = card();
    assert_unsafe(&scratch.run("deepsum copy card/unused --to none").exits(2));
    assert_unsafe(&scratch.run("deepsum copy card --to some --exclude *.txt").exits(0));
    assert!(!scratch.path("some/empty.txt").exists());
}

#[test]
fn a_file_called_copy_is_hashed_by_its_path() {
    let scratch = card();
    scratch.write("copy", "abc");
    scratch.run("deepsum copy").exits(2);
    assert!(scratch.run("deepsum ./copy").exits(0).text().contains("900150983cd24fb0"));
    scratch.run("deepsum copy card --to one").exits(0);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_is_copied_as_a_link() {
        let scratch = card();
        symlink("clips/a.mov", scratch.path("card/latest")).unwrap();
        scratch.run("deepsum copy card --to one").exits(0);
        assert_eq!(fs::read_link(scratch.path("one/latest")).unwrap(), *"clips/a.mov");
        scratch.run("deepsum audit one.manifest one").exits(0);
    }

    #[test]
    fn a_link_back_to_the_source_is_no_copy() {
        let scratch = card();
        fs::create_dir(scratch.path("one")).unwrap();
        symlink("../card/clips", scratch.path("one/clips")).unwrap();
        fs::hard_link(scratch.path("card/empty.txt"), scratch.path("one/empty.txt")).unwrap();
        let ran = scratch.run("deepsum copy card --to one").exits(1);
        assert_has_line(&ran, "conflict", "one/clips");
        assert_has_line(&ran, "conflict", "one/empty.txt");
    }

    #[test]
    fn a_socket_is_named_and_not_copied() {
        let scratch = card();
        let _socket = std::os::unix::net::UnixListener::bind(scratch.path("card/s")).unwrap();
        let ran = scratch.run("deepsum copy card --to one").exits(2);
        assert_has_line(&ran, "skipped", " s");
        assert_unsafe(&ran);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, mkfs.exfat and exfat-fuse"]
fn names_that_exfat_cannot_hold_or_tell_apart_are_reported_on_every_run() {
    let names = ["card/A", "card/a", "card/Dir/x", "card/dir/y", "card/what?"];
    let scratch = crate::support::Scratch::with_files(&names.map(|name| (name, "same")));
    let script = r#"truncate -s 8M image; mkfs.exfat image >&2; mkdir drive; loop=$(losetup -f --show image)
        mount.exfat-fuse $loop drive >&2; trap "umount drive; losetup -d $loop" EXIT
        "$0" copy card --to drive/one || true; "$0" copy card --to drive/one"#;
    let ran = crate::shell(&scratch, script).exits(2);
    for (status, name) in [("conflict", "/a"), ("conflict", "/dir"), ("failed", "/what?")] {
        let is_it = |line: &&String| line.starts_with(status) && line.ends_with(name);
        assert_eq!(ran.lines().iter().filter(is_it).count(), 2, "{name}:\n{}", ran.text());
    }
    assert_unsafe(&ran);
}

#[test]
fn a_destination_whose_manifest_cannot_be_written_is_refused_before_the_copy() {
    let scratch = card();
    // With `.manifest.lock` after it, this name is too long for any common file system.
    let long = "d".repeat(250);
    let ran = scratch.run(&format!("deepsum copy card --to {long} --to two")).exits(2);
    assert_has_line(&ran, "failed", &long);
    assert!(ran.text().contains("cannot write its manifest"));
    assert_eq!(fs::read_dir(scratch.path(&long)).into_iter().flatten().count(), 0);
    scratch.run("deepsum audit two.manifest two").exits(0);
}

#[test]
fn a_path_longer_than_windows_takes_by_default_is_copied() {
    let name = format!("{}clip.mov", "a-rather-long-folder-name/".repeat(12));
    let scratch = Scratch::with_files(&[(&format!("card/{name}"), "deep clip")]);
    scratch.run("deepsum copy card --to one").exits(0);
    assert_eq!(scratch.read(format!("one/{name}")), b"deep clip");
}
