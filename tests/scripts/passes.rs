//! What must not pass in `diff`, `check` and `hash`, or not without a word.

use std::io::Write;

use sha2::Digest;

use crate::support::{Ran, Scratch};
use crate::{MD5_OF_ABC, SHA256_OF_ABC};

const FILE: u8 = b'0';
const DEVICE: u8 = b'3';
const PIPE: u8 = b'6';

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.run(&format!("deepsum {arguments}"))
}

fn tar(members: &[(&str, u8, &str)]) -> Vec<u8> {
    let mut archive = Vec::new();
    for (name, kind, content) in members {
        let mut header = [0; 512];
        header[..name.len()].copy_from_slice(name.as_bytes());
        header[124..135].copy_from_slice(format!("{:011o}", content.len()).as_bytes());
        header[156] = *kind;
        header[257..264].copy_from_slice(b"ustar  ");
        let sum = 8 * 32 + header.iter().map(|&byte| u32::from(byte)).sum::<u32>();
        header[148..154].copy_from_slice(format!("{sum:06o}").as_bytes());
        archive.extend([&header[..], content.as_bytes()].concat());
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    [archive, vec![0; 1024]].concat()
}

#[test]
fn a_diff_of_no_files_is_no_pass() {
    let scratch = Scratch::with_files(&[("a/f", "1"), ("b/f", "2")]);
    run(&scratch, "diff a b --exclude *").exits(2).mentions("no file is selected");
    std::fs::create_dir(scratch.path("empty")).unwrap();
    scratch.write("empty.tar", tar(&[]));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&[0; 10240]).unwrap();
    scratch.write("empty.tar.gz", gzip.finish().unwrap());
    for empty in ["empty", "empty.tar", "empty.tar.gz"] {
        run(&scratch, &format!("diff empty.tar {empty}")).exits(2).mentions("neither side has");
        assert!(run(&scratch, &format!("diff a {empty}")).exits(1).text().contains("missing"));
    }
    scratch.write("zeros", tar(&[]));
    run(&scratch, "diff zeros zeros").exits(0).mentions("bytes are compared");
}

#[test]
fn lists_that_agree_may_differ_in_their_bytes() {
    let json = |url| format!(r#"{{"name":"pkg","url":"{url}","sha256":"{SHA256_OF_ABC}"}}"#);
    let scratch = Scratch::with_files(&[("a", &json("good")), ("b", &json("evil"))]);
    run(&scratch, "diff a b").exits(0).mentions("their own bytes differ");
    scratch.pipe(json("evil"), "deepsum diff a -").exits(0).mentions("--as-files");
    assert!(!run(&scratch, "diff a a").exits(0).stderr.contains("bytes"));
}

#[test]
fn special_files_count_between_two_trees() {
    let scratch = Scratch::new();
    let kept = ("a", FILE, "1");
    scratch.write("none", tar(&[kept]));
    for (name, kind) in [("file", FILE), ("device", DEVICE), ("pipe", PIPE)] {
        scratch.write(name, tar(&[kept, ("null", kind, "")]));
    }
    for (pair, status) in [
        ("none device", "new"),
        ("pipe none", "missing"),
        ("device pipe", "changed"),
        ("file pipe", "changed"),
        ("device file", "changed"),
    ] {
        let lines = run(&scratch, &format!("diff {pair} --format csv")).exits(1).lines();
        assert!(lines.len() == 2 && lines[1].starts_with(&format!("{status},null")), "{lines:?}");
        run(&scratch, &format!("diff {pair} --only null")).exits(1);
        run(&scratch, &format!("diff {pair} --exclude null")).exits(0);
    }
    assert!(!run(&scratch, "diff pipe pipe").exits(0).stderr.contains("passed over"));
    #[cfg(unix)]
    {
        ["one/a", "two/a"].iter().for_each(|name| scratch.write(name, "1"));
        Ran::of(std::process::Command::new("mkfifo").arg(scratch.path("two/pipe"))).exits(0);
        run(&scratch, "diff one two").exits(1);
    }
}

#[test]
fn a_name_may_begin_like_a_comment() {
    let groups =
        |hex: &str| Vec::from_iter((0..hex.len()).step_by(8).map(|at| &hex[at..][..8])).join(" ");
    let (md5, sha256) = (groups(MD5_OF_ABC), groups(SHA256_OF_ABC));
    let sizes = ";            3  23:23.53 2026-12-31 NAME";
    for record in [
        format!("# Checksums: \nNAME: {sha256}\n"),
        format!("NAME: \n{sha256}\n"),
        format!("NAME:    MD5 = {md5}\nNAME: SHA256 = {sha256}\n"),
        format!("NAME  {MD5_OF_ABC}  {SHA256_OF_ABC}\n"),
        format!("{sizes} {MD5_OF_ABC}\nNAME {MD5_OF_ABC}\n"),
        format!("; made on 20240102\n{sizes} DEADBEEF\nNAME 352441C2\n"),
    ] {
        for name in ["#x", "# x", "#n#", ";y", "; y"] {
            let scratch = Scratch::with_files(&[("a", "abc"), (name, "abc")]);
            let [plain, own] = ["a", name].map(|it| record.replace("NAME", it));
            for (list, count) in [(plain + &own, 2), (own, 1)] {
                scratch.write("list", &list);
                scratch.write(name, "abc");
                assert_eq!(run(&scratch, "check list").exits(0).lines().len(), count, "{list}");
                scratch.write(name, "abd");
                run(&scratch, "check list").exits(1);
            }
        }
    }
}

#[test]
fn a_list_says_that_it_is_incomplete_in_every_format_that_can() {
    let scratch = Scratch::with_files(&[("d/a", "abc")]);
    for format in ["hashdeep", "hashdeep -0", "sum", "bsd", "json", "dfxml", "dfxml -q", "body"] {
        for (paths, status) in [("d", 0), ("d absent", 2)] {
            let list = run(&scratch, &format!("hash {paths} --format {format}")).exits(status);
            scratch.write("list", list.stdout);
            run(&scratch, "triage --good list d").exits(status);
            if format != "body" {
                run(&scratch, "check list").exits(status);
                run(&scratch, "audit --listed list .").exits(status);
            }
        }
    }
    assert!(!run(&scratch, "-rl d absent").exits(1).text().contains("incomplete"));
}

#[test]
fn check_and_hash_must_read_a_file() {
    let scratch = Scratch::with_files(&[("d/a", "abc")]);
    std::fs::create_dir(scratch.path("e")).unwrap();
    run(&scratch, "update e.manifest e").exits(0);
    run(&scratch, "audit e.manifest e").exits(0);
    run(&scratch, "check e").exits(2).mentions("no file was read");
    for arguments in ["e", "d e --exclude * --format tree"] {
        let ran = run(&scratch, &format!("hash {arguments}")).exits(2).mentions("no files");
        assert_eq!(ran.text(), "");
    }
    assert_eq!(run(&scratch, "hash e d --format tree").exits(0).lines().len(), 2);
    run(&scratch, "hash e --shard 1/2").exits(0);
    run(&scratch, "-r e").exits(0);
}

#[test]
fn a_sidecar_or_signature_does_not_excuse_a_package() {
    let scratch = Scratch::new();
    run(&scratch, "keygen -p pub -s key --no-password").exits(0);
    let manifest = format!("{MD5_OF_ABC}  data/a\n");
    let bag = |content| {
        tar(&[
            ("b/bagit.txt", FILE, "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"),
            ("b/manifest-md5.txt", FILE, &manifest),
            ("b/data/a", FILE, content),
        ])
    };
    let (plain, unread) = (tar(&[("a", FILE, "1")]), b"!<arch>\n".to_vec());
    for (archive, status) in [(bag("abc"), 0), (bag("abd"), 1), (plain, 0), (unread, 0)] {
        scratch.write("b.tar", &archive);
        scratch.write("b.tar.sha256", const_hex::encode(sha2::Sha256::digest(archive)));
        run(&scratch, "sign -s key b.tar").exits(0);
        run(&scratch, "check b.tar").exits(status);
        run(&scratch, "check b.tar --pubkey pub").exits(status);
    }
}

#[test]
fn a_failure_names_its_cause() {
    let mut image = include_bytes!("../images/fixtures/encase6.E01").to_vec();
    let middle = image.len() / 2;
    image[middle] ^= 1;
    let list = format!("{MD5_OF_ABC}  a\n{MD5_OF_ABC}  b\n");
    let scratch =
        Scratch::with_files(&[("a", "abc"), ("c", "abc"), ("c.md5", &list), ("s", &list)]);
    scratch.write("disk.E01", image);
    for (format, reason) in [("json", r#""note":"sectors "#), ("junit", "(damaged: sectors ")] {
        let text = run(&scratch, &format!("check disk.E01 --format {format}")).exits(1).text();
        assert!(text.contains(reason), "{text}");
    }
    for (arguments, cause) in [
        ("check s --only typo", "matches nothing"),
        ("check s --exclude *", "leave none of its files"),
        ("check c", "no digest of c"),
        ("index s -W a", "give --output"),
    ] {
        assert!(!run(&scratch, arguments).exits(2).mentions(cause).stderr.contains("formatted"));
    }
}

#[test]
fn a_python_record_is_not_new_in_its_own_package() {
    let digest = "sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3";
    let record = format!("p.py,{digest}\np.dist-info/METADATA,{digest}\np.dist-info/RECORD,,\n");
    let scratch = Scratch::with_files(&[("w/p.py", "abc"), ("w/p.dist-info/METADATA", "abc")]);
    for list in ["w/p.dist-info/RECORD", "RECORD"] {
        scratch.write(list, &record);
        run(&scratch, &format!("audit {list} w")).exits(0);
        run(&scratch, &format!("diff {list} w")).exits(0);
    }
    scratch.write("w/other.dist-info/RECORD", "");
    run(&scratch, "audit RECORD w").exits(1);
}
