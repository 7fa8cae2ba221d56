//! What must be shown before a source is called safe to erase.

use std::fs;

use crate::{SAFE, Scratch, assert_has_line, assert_unsafe, card, change_last_byte, contents};

#[test]
fn rot_that_any_record_of_the_source_shows_gets_no_new_record() {
    for (package, payload) in [("", ""), ("--package bag", "/data"), ("--package mhl", "")] {
        let scratch = card();
        fs::create_dir(scratch.path("drive")).unwrap();
        scratch.run(&format!("deepsum copy card --to drive/day {package}")).exits(0);
        let clips = format!("drive/day{payload}/clips");
        let sources = ["drive", "drive/day", &clips, &format!("{clips}/a.mov")];
        for (number, source) in sources.iter().enumerate() {
            scratch.run(&format!("deepsum copy {source} --to sound{number} -c sha1")).exits(0);
        }
        change_last_byte(&scratch.path(&clips).join("a.mov"));
        for (number, source) in sources.iter().enumerate() {
            let ran =
                scratch.run(&format!("deepsum copy {source} --to rotten{number} -c sha1")).exits(1);
            assert_has_line(&ran, "conflict", "a.mov");
            assert_unsafe(&ran);
            assert!(!scratch.path(format!("rotten{number}.manifest")).exists());
        }
    }
}

#[test]
fn a_file_that_the_sources_manifest_lists_must_be_there_unless_it_is_left_out() {
    let scratch = card();
    scratch.run("deepsum copy card --to day").exits(0);
    scratch.run("deepsum copy day --to part --exclude a.mov").exits(0);
    fs::remove_file(scratch.path("day/clips/a.mov")).unwrap();
    assert_has_line(&scratch.run("deepsum copy day --to next").exits(1), "conflict", "a.mov");
}

#[test]
fn a_card_that_conflicts_leaves_the_destination_as_it_was() {
    for (clip, is_removed) in
        [("FIRST CLIP", false), ("longer than the first", false), ("FIRST CLIP", true)]
    {
        for package in ["", "--package mhl"] {
            let scratch = card();
            for (name, content) in
                [("clips/a.mov", clip), ("clips/0.mov", "more"), ("new/z.mov", "")]
            {
                scratch.write(format!("other/{name}"), content);
            }
            scratch.run(&format!("deepsum copy card --to day {package}")).exits(0);
            if is_removed {
                fs::remove_file(scratch.path("day/clips/a.mov")).unwrap();
            }
            let before = contents(&scratch.path("day"));
            let ran =
                scratch.run(&format!("deepsum copy other --to day --to free {package}")).exits(1);
            assert_has_line(&ran, "conflict", "day/clips/a.mov");
            assert_eq!(contents(&scratch.path("day")), before);
            assert_eq!(scratch.read("free/clips/a.mov"), clip.as_bytes());
        }
    }
}

#[test]
fn two_destinations_on_one_device_are_pointed_out() {
    let scratch = card();
    scratch
        .run("deepsum copy card --to one --to two")
        .exits(0)
        .mentions("one and two lie on one device");
    assert!(!scratch.run("deepsum copy card --to three").exits(0).stderr.contains("device"));
}

#[test]
fn the_report_has_each_files_size_and_digests() {
    const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
    let scratch = Scratch::with_files(&[("card/a", "abc")]);
    let report = |format| {
        scratch
            .run(&format!("deepsum copy card --to {format} -c md5 -v --reread --format {format}"))
            .exits(0)
            .lines()
    };
    assert_eq!(report("text")[0], format!("copied     (3 bytes, md5 {MD5}) text/a"));
    assert_eq!(
        report("csv")[..2],
        ["status,path,destination,note,size,md5", &format!("copied,a,csv,,3,{MD5}")]
    );
    let row: serde_json::Value = serde_json::from_str(&report("json")[0]).unwrap();
    assert_eq!((&row["size"], &row["md5"]), (&3.into(), &MD5.into()));
}

#[test]
fn another_machines_drafts_are_cleared_only_once_they_are_old() {
    let scratch = card();
    let other = scratch.path("day/.deepsum-drafts/run-elsewhere");
    fs::create_dir_all(&other).unwrap();
    let ran = scratch.run("deepsum copy card --to day").exits(2);
    assert!(ran.text().contains("another machine") && other.exists(), "{}", ran.text());
    if cfg!(unix) {
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(200);
        fs::File::open(&other).unwrap().set_modified(then).unwrap();
        assert_eq!(
            scratch.run("deepsum copy card --to day").exits(0).lines().last().unwrap(),
            SAFE
        );
        assert_eq!(contents(&scratch.path("day")), contents(&scratch.path("card")));
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::fs::{FileExt, MetadataExt};

    use rustix::fs::{XattrFlags, getxattr, setxattr};

    use super::*;

    #[test]
    fn attributes_of_files_and_folders_are_kept_and_never_replaced() {
        let scratch = card();
        let set = |path: &str, value: &[u8]| {
            setxattr(scratch.path(path), "user.fork", value, XattrFlags::empty()).unwrap()
        };
        let names = ["", "/clips", "/empty.txt"];
        names.iter().for_each(|name| set(&format!("card{name}"), b"outline"));
        scratch.write("old/empty.txt", "");
        scratch.run("deepsum copy card --to new --to old").exits(0);
        for path in names.iter().flat_map(|name| [format!("new{name}"), format!("old{name}")]) {
            let mut value = [0; 7];
            getxattr(scratch.path(&path), "user.fork", &mut value).unwrap();
            assert_eq!(&value, b"outline", "{path}");
        }
        set("old/empty.txt", b"another");
        let ran = scratch.run("deepsum copy card --to old").exits(2);
        assert_has_line(&ran, "incomplete", "old/empty.txt");
        assert_unsafe(&ran);
    }

    #[test]
    fn holes_stay_holes_wherever_the_data_lies() {
        let (scratch, mut random) = (card(), fastrand::Rng::with_seed(3));
        for number in 0..4 {
            let file = fs::File::create(scratch.path(format!("card/disk{number}"))).unwrap();
            file.set_len(2 << 20).unwrap();
            for _ in 0..number {
                file.write_all_at(&vec![7; random.usize(1..9000)], random.u64(..=2 << 20)).unwrap();
            }
        }
        scratch.run("deepsum copy card --to day -c xxh64").exits(0);
        assert!(contents(&scratch.path("day")) == contents(&scratch.path("card")));
        for number in 0..4 {
            assert!(scratch.path(format!("day/disk{number}")).metadata().unwrap().blocks() < 256);
        }
    }

    #[test]
    fn a_clip_that_is_read_back_in_pieces_arrives_whole() {
        let scratch = card();
        let file = fs::File::create(scratch.path("card/clip")).unwrap();
        for mebibyte in [0, 63, 64, 127, 128] {
            file.write_all_at(&vec![mebibyte as u8 + 1; 9999], mebibyte << 20).unwrap();
        }
        scratch.run("deepsum copy card --to day -c xxh128").exits(0);
        assert!(scratch.read("day/clip") == scratch.read("card/clip"));
    }
}

#[cfg(unix)]
#[test]
fn a_program_that_has_lost_its_set_id_bits_is_incomplete() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = card();
    let chmod =
        |name, mode| fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(mode));
    chmod("card/clips/a.mov", 0o4755).unwrap();
    for _ in 0..2 {
        let ran = scratch.run("deepsum copy card --to day").exits(2);
        assert_has_line(&ran, "incomplete", "a.mov");
        assert_unsafe(&ran);
    }
    assert_eq!(
        scratch.path("day/clips/a.mov").metadata().unwrap().permissions().mode() & 0o7777,
        0o755
    );
    chmod("day/clips/a.mov", 0o4755).unwrap();
    assert!(scratch.run("deepsum copy card --to day").exits(0).text().contains(SAFE));
}
