//! L01 and Lx01.

use super::*;

const IMAGES: [&str; 2] = ["files.L01", "files.Lx01"];

/// In the order of every listing, which is not the order that they are stored in.
fn files() -> [(&'static str, Vec<u8>); 4] {
    [
        ("caf\u{e9}.txt", b"abc".into()),
        ("docs/empty", Vec::new()),
        ("docs/note.txt", b"hello".into()),
        ("docs.bin", sample(30_001, 2)),
    ]
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn replace_in_catalogue(bytes: &mut [u8], old: &str, new: &str) {
    put(bytes, find(bytes, &utf16(old)), &utf16(new));
}

fn statuses(report: &Value) -> Vec<&str> {
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["status"].as_str().unwrap())
        .collect()
}

#[test]
fn each_file_is_an_input() {
    for image in IMAGES {
        let expected = files().map(|(name, content)| row(&content, &format!("{image}/{name}")));
        assert_eq!(rows(hash(&with_fixtures(&[image]), image)), expected);
    }
}

#[test]
fn each_files_digest_is_checked() {
    for image in IMAGES {
        let report = report(&with_fixtures(&[image]), image, 0);
        assert_eq!(statuses(&report), ["ok"; 4]);
        assert_eq!(report["files"][2]["digests"][0]["stored"], md5("hello"));
    }
}

#[test]
fn a_file_that_differs_from_its_digest_is_named() {
    let scratch = with_fixtures(&["files.Lx01"]);
    edit(&scratch, "files.Lx01", |bytes| replace_in_catalogue(bytes, &md5("hello"), &md5("other")));
    assert_eq!(statuses(&report(&scratch, "files.Lx01", 1)), ["ok", "ok", "damaged", "ok"]);
    let lines = scratch.run("deepsum --verify-image files.Lx01").exits(1).lines();
    assert!(
        lines.iter().any(|line| line.contains("damaged file") && line.ends_with("docs/note.txt"))
    );
    assert_eq!(hash(&scratch, "files.Lx01").exits(1).mentions("the image stores").lines().len(), 3);
    scratch.write("good.md5", md5("hello"));
    let lines = scratch.run("deepsum triage --image --good good.md5 files.Lx01").exits(2).lines();
    assert_eq!(lines.last().unwrap(), "4 files: 3 unknown, 1 unreadable");
}

#[test]
fn a_bad_chunk_fails_only_the_files_in_it() {
    for image in IMAGES {
        let scratch = with_fixtures(&[image]);
        edit(&scratch, image, |bytes| bytes[5000] ^= 1);
        assert_eq!(statuses(&report(&scratch, image, 1)), ["ok", "ok", "ok", "damaged"]);
        let ran = hash(&scratch, image).mentions("docs.bin");
        assert_ne!(ran.status, Some(0));
        assert_eq!(ran.lines().len(), 3);
    }
}

#[test]
fn a_changed_catalogue_is_damage() {
    let scratch = with_fixtures(&["files.L01"]);
    edit(&scratch, "files.L01", |bytes| replace_in_catalogue(bytes, "note", "nota"));
    both_refuse(&scratch, "files.L01", 1, "ltree");
}

#[test]
fn a_file_needs_its_own_digest_unless_the_whole_image_has_one() {
    let scratch = with_fixtures(&["files.Lx01"]);
    edit(&scratch, "files.Lx01", |bytes| {
        replace_in_catalogue(bytes, &md5("hello"), &"0".repeat(32));
        replace_in_catalogue(bytes, "aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d", &"0".repeat(40));
    });
    assert_eq!(statuses(&report(&scratch, "files.Lx01", 0)), ["ok", "ok", "unchecked", "ok"]);
    edit(&scratch, "files.Lx01", |bytes| {
        for (from_end, length) in [(64 + 96, 20), (64 + 2 * 96, 16)] {
            let digest = bytes.len() - from_end;
            bytes[digest..digest + length].fill(0);
            seal(bytes, digest, length);
        }
    });
    assert_eq!(report(&scratch, "files.Lx01", 2)["status"], "unchecked");
}

#[test]
fn triage_sorts_the_files_within() {
    let scratch = with_fixtures(&IMAGES);
    scratch.write("bad.md5", format!("{}  greeting\n", md5("hello")));
    for image in IMAGES {
        let lines =
            scratch.run(&format!("deepsum triage --image --bad bad.md5 {image}")).exits(1).lines();
        let bad: Vec<_> = lines.iter().filter(|line| line.starts_with("bad ")).collect();
        assert!(
            matches!(bad[..], [line] if std::path::Path::new(line).ends_with("docs/note.txt")),
            "{lines:#?}"
        );
    }
}
