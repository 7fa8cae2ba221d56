//! `--format body`, numbers and owners, and what a page says of its evidence.

use sha2::{Digest, Sha256};

use crate::MD5_OF_ABC;
use crate::support::Scratch;

/// A tar file that holds `abc` under `name`, with mode 4750, owner 1000:100 and mtime 1,700,000,000.
fn archive(name: &str) -> Scratch {
    let mut header = [0; 512];
    let numbers =
        format!("0004750\0{:07o}\0{:07o}\0{:011o}\0{:011o}\0", 1000, 100, 3, 1_700_000_000);
    for (at, text) in [(0, name), (100, &numbers), (148, "        0"), (257, "ustar\x0000")] {
        header[at..at + text.len()].copy_from_slice(text.as_bytes());
    }
    let sum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    header[148..155].copy_from_slice(sum.as_bytes());
    let scratch = Scratch::new();
    scratch.write("t", [&header[..], b"abc", &[0; 509 + 1024]].concat());
    scratch
}

#[test]
fn a_body_line_has_what_the_container_stores() {
    let scratch = archive("a|b%41\n");
    let body = scratch.run("deepsum hash --inside --format body t").exits(0).text();
    let expected =
        format!("{MD5_OF_ABC}|t/a%7Cb%2541%250A|0|r/rrwsr-x---|1000|100|3|0|1700000000|0|0\n");
    assert_eq!(body.replace('\\', "/"), expected);
    scratch.pipe(body, "deepsum triage --bad - --inside t").exits(1);
    for flags in ["-c sha256", "-p 1"] {
        scratch.run(&format!("deepsum hash --format body {flags} t")).exits(2);
    }
}

#[test]
fn every_table_has_the_owner_and_still_checks() {
    let scratch = archive("a");
    for (format, expected) in [
        ("json", r#""uid":1000,"gid":100"#),
        ("csv", ",1000,100,"),
        ("dfxml", "<uid>1000</uid>\n    <gid>100</gid>\n    <mtime>"),
    ] {
        let list =
            scratch.run(&format!("deepsum hash --inside --times --format {format} t")).text();
        assert!(list.contains(expected), "{list}");
        scratch.pipe(list, "deepsum audit - t --strip-prefix t").exits(0);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs mactime"]
fn mactime_reads_the_body_of_a_folder() {
    use std::os::unix::fs::MetadataExt;
    let scratch = Scratch::with_files(&[("d/a|b%41", "abc")]);
    let file = std::fs::File::open(scratch.path("d/a|b%41")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(86_400)).unwrap();
    scratch.run("deepsum hash --format body d --output body").exits(0);
    let mut mactime = std::process::Command::new("mactime");
    mactime.args(["-d", "-y", "-b", "body"]).current_dir(scratch.root());
    let timeline = crate::support::Ran::of(&mut mactime).exits(0).lines();
    let found = file.metadata().unwrap();
    assert!(
        timeline.iter().any(|it| it.contains(",d/drwx") && it.ends_with("\"d\"")),
        "{timeline:?}"
    );
    let end = format!(",{},{},{},\"d/a|b%41\"", found.uid(), found.gid(), found.ino());
    assert!(timeline[1].starts_with("1970-01-02T00:00:00Z,3,m...,"), "{timeline:?}");
    assert!(timeline[1].ends_with(&end), "{timeline:?}");
}

#[test]
fn a_page_names_its_lists_and_images() {
    let list = format!("{MD5_OF_ABC}  a\n");
    let scratch = Scratch::with_files(&[("list", &list)]);
    scratch.write("disk.E01", include_bytes!("../images/fixtures/encase6.E01"));
    let digest = const_hex::encode(Sha256::digest(&list));
    for call in ["triage --inside --bad list", "audit list", "diff list", "check list"] {
        let page = scratch.run(&format!("deepsum {call} disk.E01 --format html")).text();
        let stored = "md5 that it stores: 86e482ccd0d0f76cd3a60ae5d96fd2bf";
        for fact in [&digest, stored, "case number: 2024-17", "Started", "Ended"] {
            assert!(page.contains(fact), "{call} lacks {fact}: {page}");
        }
    }
}
