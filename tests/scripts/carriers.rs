//! `deepsum check`, for each kind of thing that carries digests.

use crate::support::{Ran, Scratch};
use crate::{MD5_OF_ABC, SHA256_OF_ABC};

const IMAGE: &[u8] = include_bytes!("../images/fixtures/encase6.E01");

fn files() -> Scratch {
    Scratch::with_files(&[("d/a", "abc"), ("d/e/b", "other")])
}

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.run(&format!("deepsum {arguments}"))
}

fn sign(scratch: &Scratch, file: &str) {
    if !scratch.path("key").exists() {
        run(scratch, "keygen -p pub -s key --no-password").exits(0);
    }
    run(scratch, &format!("sign -s key {file}")).exits(0);
}

fn flip(scratch: &Scratch, file: &str) {
    let mut bytes = scratch.read(file);
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    scratch.write(file, bytes);
}

/// `check ARGUMENTS` passes, fails once a byte of `file` has changed, and passes once it is back.
#[track_caller]
fn sees_one_byte(scratch: &Scratch, arguments: &str, file: &str) {
    for (status, word) in [(0, "OK"), (1, "FAILED")] {
        let text = run(scratch, &format!("check {arguments}")).exits(status).text();
        assert!(
            text.replace('\\', "/").contains(&format!("{file}: {word}")),
            "{arguments}: {text}"
        );
        assert_eq!(text.contains("FAILED"), status == 1, "{arguments}: {text}");
        flip(scratch, file);
    }
}

#[test]
fn a_list() {
    for format in ["hashdeep", "sum", "bsd", "json", "csv", "dfxml"] {
        let scratch = files();
        run(&scratch, &format!("hash d --format {format} --output list")).exits(0);
        sees_one_byte(&scratch, "list", "d/e/b");
    }
}

#[test]
fn a_sidecar_by_either_name() {
    let bare = format!("{SHA256_OF_ABC}\n");
    for text in [&bare, &format!("{SHA256_OF_ABC}  -\n"), &format!("{SHA256_OF_ABC} *out/old\n")] {
        let scratch = files();
        scratch.write("d/a.sha256", text);
        sees_one_byte(&scratch, "d/a.sha256", "d/a");
        sees_one_byte(&scratch, "d/a", "d/a");
    }
    let scratch = files();
    scratch.write("d/a.sha256", bare);
    assert_eq!(run(&scratch, "--check d/a.sha256").exits(0).lines(), ["d/a: OK"]);
    flip(&scratch, "d/a");
    run(&scratch, "--check d/a.sha256").exits(1);
}

#[test]
fn a_file_does_not_pass_by_a_sidecar_that_names_others() {
    let scratch = Scratch::with_files(&[("a", "abc"), ("b", "abc"), ("tool", "anything")]);
    scratch.write("tool.md5", format!("{MD5_OF_ABC}  a\n{MD5_OF_ABC}  b\n"));
    run(&scratch, "check tool").exits(2);
    // Nor by turning into a list that passes.
    scratch.write("tool", scratch.read("tool.md5"));
    scratch.write("tool.md5", MD5_OF_ABC);
    run(&scratch, "check tool").exits(1);
}

#[test]
fn a_pinned_digest() {
    let scratch = files();
    let blake3 = blake3::hash(b"abc").to_string();
    let upper = SHA256_OF_ABC.to_uppercase();
    for digest in [&format!("sha256:{SHA256_OF_ABC}"), &upper, MD5_OF_ABC, &blake3] {
        sees_one_byte(&scratch, &format!("d/a --expect {digest}"), "d/a");
        scratch.pipe("abc", &format!("deepsum check --expect {digest}")).exits(0);
    }
    let wrong = format!("check d/a --expect {MD5_OF_ABC} --expect {}", "0".repeat(64));
    assert!(run(&scratch, &wrong).exits(1).text().contains(SHA256_OF_ABC));
    for digest in [&SHA256_OF_ABC[1..], &SHA256_OF_ABC[2..], "xyz", "sha256:00"] {
        run(&scratch, &format!("check d/a --expect {digest}")).exits(2).mentions("--expect");
    }
    run(&scratch, &format!("check gone --expect {MD5_OF_ABC}")).exits(1);
    run(&scratch, &format!("check d/a d/e/b --expect {MD5_OF_ABC}")).exits(2);
}

#[test]
fn a_signed_file_list_or_manifest() {
    let scratch = files();
    run(&scratch, "hash d --format sum --output list").exits(0);
    run(&scratch, "update d.manifest d").exits(0);
    for (thing, signed) in [("d/a", "d/a"), ("list", "list"), ("d", "d.manifest")] {
        sign(&scratch, signed);
        let arguments = format!("{thing} --pubkey pub");
        sees_one_byte(&scratch, &arguments, "d/a");
        flip(&scratch, signed);
        let text = run(&scratch, &format!("check {arguments}")).exits(1).text();
        assert_eq!(text, format!("{thing}: FAILED\n"));
        flip(&scratch, signed);
        std::fs::remove_file(scratch.path(format!("{signed}.minisig"))).unwrap();
        run(&scratch, &format!("check {arguments}")).exits(1).mentions("is missing");
    }
}

#[test]
fn a_signature_does_not_excuse_a_damaged_list() {
    let scratch = files();
    let list = run(&scratch, "hash d").exits(0).text();
    scratch.write("list", list.replace("size,md5", "size,mdx"));
    sign(&scratch, "list");
    run(&scratch, "check list --pubkey pub").exits(2);
}

#[test]
fn evidence() {
    let scratch = Scratch::new();
    scratch.write("disk.E01", IMAGE);
    sees_one_byte(&scratch, "disk.E01", "disk.E01");
    let of_disk = "86e482ccd0d0f76cd3a60ae5d96fd2bf";
    run(&scratch, &format!("check disk.E01 --expect {of_disk}")).exits(0);
    run(&scratch, &format!("check disk.E01 --expect {MD5_OF_ABC}")).exits(1);
    scratch.write("disk.iso", IMAGE);
    run(&scratch, &format!("check disk.iso --expect {of_disk}")).exits(1);
}

#[test]
fn a_package() {
    for kind in ["bag", "mhl"] {
        let scratch = files();
        run(&scratch, &format!("copy d --to p --package {kind}")).exits(0);
        sees_one_byte(&scratch, "p", if kind == "bag" { "p/data/a" } else { "p/a" });
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs tar"]
fn a_package_in_an_archive() {
    let scratch = files();
    run(&scratch, "copy d --to p --package bag").exits(0);
    for status in [0, 1] {
        let mut tar = std::process::Command::new("tar");
        Ran::of(tar.args(["czf", "p.tgz", "p"]).current_dir(scratch.root())).exits(0);
        run(&scratch, "check p.tgz").exits(status);
        flip(&scratch, "p/data/a");
    }
}

#[test]
fn a_packing_list() {
    let list = format!(
        "<hashlist xmlns='urn:ASC:MHL:v2.0'><processinfo><process>flatten</process></processinfo>\
         <hashes><hash><path>d/a</path><md5>{MD5_OF_ABC}</md5></hash></hashes></hashlist>"
    );
    sees_one_byte(&Scratch::with_files(&[("d/a", "abc"), ("list.mhl", &list)]), "list.mhl", "d/a");
}

#[test]
fn a_folder_with_its_manifest_beside_it() {
    let scratch = files();
    run(&scratch, "copy d --to c").exits(0);
    for thing in ["c", "c/", "c.manifest"] {
        sees_one_byte(&scratch, thing, "c/e/b");
    }
    scratch.write("c/new", "new");
    assert_eq!(run(&scratch, "check c -q").exits(1).lines().len(), 2);
    run(&scratch, "check c --exclude new").exits(0);
    std::fs::remove_file(scratch.path("c/a")).unwrap();
    assert!(run(&scratch, "check c --exclude new").exits(1).text().contains("FAILED (missing)"));
    run(&scratch, "check c --exclude new --ignore-missing").exits(0);
}

#[test]
fn an_index() {
    let scratch = files();
    run(&scratch, "hash d --output list").exits(0);
    run(&scratch, "index list --output idx").exits(0);
    assert_eq!(run(&scratch, "check idx").exits(0).lines(), ["idx: OK"]);
    flip(&scratch, "idx");
    assert_eq!(run(&scratch, "check idx").exits(2).lines(), ["idx: FAILED (unchecked)"]);
}

#[test]
fn each_thing_must_prove_itself() {
    let scratch = files();
    run(&scratch, "hash d --output list").exits(0);
    scratch.write("empty", "");
    for (thing, advice) in [("d/a", "--expect"), ("d", "FOLDER"), ("empty", "empty"), ("no", "no")]
    {
        let lines = run(&scratch, &format!("check {thing} list")).exits(2).mentions(advice).lines();
        assert_eq!((&*lines[0], lines.len()), (&*format!("{thing}: FAILED (unchecked)"), 3));
    }
}

#[test]
fn things_of_different_kinds_share_one_report() {
    let scratch = Scratch::with_files(&[("d/a", "abc"), ("b", "abc"), ("b.md5", MD5_OF_ABC)]);
    scratch.write("disk.E01", IMAGE);
    run(&scratch, "update d.manifest d").exits(0);
    let table = run(&scratch, "check b d disk.E01 --format csv").exits(0).text().replace('\\', "/");
    assert_eq!(table, "status,path\nok,b\nok,d/a\nok,d\nok,disk.E01\n");
}

#[test]
fn a_missing_file_is_a_finding_and_a_bad_line_is_a_gap() {
    let scratch = files();
    let list = format!("{MD5_OF_ABC}  d/a\n{MD5_OF_ABC}  gone\n");
    let lines = scratch.pipe(&list, "deepsum check").exits(1).lines();
    assert_eq!(lines, ["d/a: OK", "gone: FAILED (missing)"]);
    for flags in ["--ignore-missing", "--only d", "--exclude gone"] {
        scratch.pipe(&list, &format!("deepsum check {flags}")).exits(0);
    }
    scratch.pipe(&list, "deepsum check --only d --only typo").exits(2);
    scratch.pipe(&list[..list.len() - 10], "deepsum check").exits(2).mentions("line 2");
}

#[test]
fn a_list_elsewhere_never_turns_to_the_files_beside_it() {
    let scratch = files();
    scratch.write("d/SUMS", format!("{MD5_OF_ABC}  a\n"));
    run(&scratch, "check d/SUMS").exits(1).mentions("deepsum audit --listed d/SUMS d");
    run(&scratch, "audit --listed d/SUMS d").exits(0);
}
