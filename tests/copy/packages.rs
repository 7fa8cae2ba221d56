//! `audit FOLDER` on bags, OCFL objects, ASC MHL histories and sidecars.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256, Sha512};

use crate::support::Scratch;
use crate::{assert_has_line, card, change_last_byte, contents};

const MD5_OF_ABC: &str = "900150983cd24fb0d6963f7d28e17f72";
const SHA1_OF_ABC: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";

/// Changes a byte of each file in turn, then removes it, and last adds a file.
fn assert_every_fault_is_found(scratch: &Scratch, package: &str, stray: &str) {
    let audit = || scratch.run(&format!("deepsum audit {package}"));
    audit().exits(0);
    for (name, bytes) in contents(&scratch.path(package)) {
        let (path, Some(bytes)) = (scratch.path(package).join(&name), bytes) else { continue };
        if !bytes.is_empty() {
            let mut changed = bytes.clone();
            changed[bytes.len() / 2] ^= 0x10;
            fs::write(&path, changed).unwrap();
            assert_ne!(audit().status, Some(0), "{name} was changed");
        }
        fs::remove_file(&path).unwrap();
        // Nothing lists a bag's tag manifest, and a bag need not have one.
        assert!(audit().status != Some(0) || name.starts_with("tagm"), "{name} was removed");
        fs::write(&path, bytes).unwrap();
    }
    audit().exits(0);
    scratch.write(format!("{package}/{stray}"), "stray");
    assert_has_line(&audit().exits(1), "new", stray);
}

#[test]
fn every_fault_in_a_bag_is_found() {
    let scratch = card();
    scratch.run("deepsum copy card --to bag --package bag -c md5,sha512").exits(0);
    assert_eq!(contents(&scratch.path("bag/data")), contents(&scratch.path("card")));
    assert_every_fault_is_found(&scratch, "bag", "data/stray");
}

#[test]
fn every_fault_in_a_history_is_found() {
    let scratch = card();
    scratch.run("deepsum copy card --to one --package mhl").exits(0);
    scratch.run("deepsum copy one --to two --package mhl").exits(0);
    assert_eq!(contents(&scratch.path("two/ascmhl")).len(), 3, "a chain and two generations");
    assert_every_fault_is_found(&scratch, "two", "stray");
}

#[test]
fn a_renamed_file_in_a_package_is_moved() {
    for (kind, payload) in [("bag", "data/"), ("mhl", "")] {
        let scratch = card();
        scratch.run(&format!("deepsum copy card --to p --package {kind}")).exits(0);
        let path = |name| scratch.path(format!("p/{payload}{name}"));
        fs::rename(path("clips/a.mov"), path("z.mov")).unwrap();
        let ran = scratch.run("deepsum audit p").exits(1).mentions("is not valid");
        let lines = ran.lines();
        assert!(lines.len() == 2 && lines[0].starts_with("moved"), "{lines:?}");
        assert!(lines[0].contains("z.mov") && lines[0].contains("clips/a.mov"), "{lines:?}");
    }
}

#[test]
fn no_file_matches_two_lists_that_disagree() {
    let other = "0".repeat(32);
    for (first, second) in [(MD5_OF_ABC, &*other), (&*other, MD5_OF_ABC)] {
        let scratch =
            Scratch::with_files(&[("d/a", "abc"), ("d/a.md5", first), ("d/a.md5sum", second)]);
        assert_has_line(&scratch.run("deepsum audit --sidecars d").exits(1), "changed", "a");
    }
}

#[test]
#[cfg(unix)]
fn a_package_needs_no_folder_entries_in_its_archive() {
    let scratch = card();
    fs::remove_dir(scratch.path("card/unused")).unwrap();
    for kind in ["bag", "mhl"] {
        scratch.run(&format!("deepsum copy card --to {kind} --package {kind}")).exits(0);
        crate::shell(&scratch, &format!("find {kind} -type f | tar cf p.tar -T -")).exits(0);
        scratch.run("deepsum audit p.tar").exits(0).mentions("is valid");
    }
}

#[test]
#[cfg(unix)]
fn a_stray_pipe_or_link_makes_a_bag_invalid() {
    for make in ["mkfifo", "ln -s a"] {
        let scratch = bag("1.0", "");
        crate::shell(&scratch, &format!("{make} bag/data/stray")).exits(0);
        assert_has_line(&scratch.run("deepsum audit bag").exits(1), "new", "data/stray");
    }
}

#[test]
fn a_source_that_contradicts_a_history_gets_no_new_generation() {
    let remove = |path: &std::path::Path| fs::remove_file(path).unwrap();
    type Spoil = fn(&std::path::Path);
    let faults: [(&str, Spoil, &str); 3] = [
        ("clips/a.mov", change_last_byte, "it is not as the ASC MHL history"),
        ("clips/a.mov", remove, "lists it, but it is absent"),
        ("ascmhl/ascmhl_chain.xml", remove, "is damaged"),
    ];
    for (name, spoil, message) in faults {
        for source in ["day/one", "day"] {
            let scratch = card();
            fs::create_dir(scratch.path("day")).unwrap();
            scratch.run("deepsum copy card --to day/one --package mhl -c md5").exits(0);
            spoil(&scratch.path("day/one").join(name));
            let ran =
                scratch.run(&format!("deepsum copy {source} --to two --package mhl")).exits(1);
            assert!(ran.text().contains(message), "{}", ran.text());
            assert_eq!(contents(&scratch.path("two")), contents(&scratch.path(source)));
        }
    }
}

#[test]
fn no_copy_spoils_a_package_that_is_there() {
    let scratch = card();
    scratch.write("other/more.mov", "more");
    scratch.run("deepsum copy card --to bag --package bag").exits(0);
    scratch.run("deepsum copy card --to mhl --package mhl").exits(0);
    let before = contents(scratch.root());
    for rest in ["bag --package bag", "bag --package mhl", "bag", "mhl --package bag", "mhl"] {
        assert_has_line(
            &scratch.run(&format!("deepsum copy other --to {rest}")).exits(1),
            "conflict",
            &rest[..3],
        );
    }
    scratch.write("card/later.mov", "");
    scratch.run("deepsum copy card --to bag --package bag").exits(1);
    fs::remove_file(scratch.path("card/later.mov")).unwrap();
    assert_eq!(contents(scratch.root()), before);

    for line in ["other --to mhl --package mhl", "bag --to plain", "bag --to plain"] {
        scratch.run(&format!("deepsum copy {line}")).exits(0);
    }
    scratch.run("deepsum audit mhl").exits(0);
}

/// A bag of one file, `data/a`, whose manifest has `lines` after that file's.
fn bag(version: &str, lines: &str) -> Scratch {
    Scratch::with_files(&[
        (
            "bag/bagit.txt",
            &format!("BagIt-Version: {version}\nTag-File-Character-Encoding: UTF-8\n"),
        ),
        ("bag/data/a", "abc"),
        ("bag/manifest-md5.txt", &format!("{MD5_OF_ABC}  data/a\n{lines}")),
        ("outside", "abc"),
    ])
}

#[test]
fn no_path_leads_outside_a_bag() {
    for path in ["../outside", "data/../../outside", "/etc/hostname", "~/outside"] {
        bag("0.97", &format!("{MD5_OF_ABC}  {path}\n")).run("deepsum audit bag").exits(1);
    }
    #[cfg(unix)]
    {
        let scratch = bag("1.0", &format!("{MD5_OF_ABC}  data/link\n"));
        std::os::unix::fs::symlink("../../outside", scratch.path("bag/data/link")).unwrap();
        assert_has_line(&scratch.run("deepsum audit bag").exits(1), "changed", "data/link");
    }
}

#[test]
fn a_manifest_must_be_complete_only_since_version_1() {
    for (version, status) in [("0.97", 0), ("1.0", 1)] {
        let scratch = bag(version, "");
        scratch.write("bag/data/b", "abc");
        scratch.write("bag/manifest-sha1.txt", format!("{SHA1_OF_ABC} data/b\r\n"));
        scratch.run("deepsum audit bag").exits(status);
    }
}

#[test]
fn the_payload_oxum_and_the_files_to_fetch_must_hold() {
    let scratch = bag("1.0", "");
    scratch.write("bag/bag-info.txt", "Payload-Oxum: 3.2\n");
    scratch.run("deepsum audit bag").exits(1).mentions("the payload is 3.1");

    let scratch = bag("1.0", &format!("{MD5_OF_ABC}  data/far\n"));
    scratch.write("bag/fetch.txt", "https://example.org/far 3 data/far\n");
    assert_has_line(&scratch.run("deepsum audit bag").exits(1), "missing", "data/far");
}

#[test]
fn a_manifest_of_an_unknown_algorithm_leaves_no_complete_answer() {
    let scratch = bag("1.0", "");
    scratch.write("bag/manifest-md2.txt", format!("{MD5_OF_ABC}  data/a\n"));
    scratch.run("deepsum audit bag").exits(2).mentions("manifest-md2.txt");
}

#[test]
fn every_fault_in_an_ocfl_object_is_found() {
    let digest = |bytes: &str| const_hex::encode(Sha512::digest(bytes));
    let inventory = json!({
        "id": "urn:example:1",
        "type": "https://ocfl.io/1.1/spec/#inventory",
        "digestAlgorithm": "sha512",
        "head": "v1",
        "manifest": { digest("abc"): ["v1/content/a"] },
        "fixity": { "md5": { MD5_OF_ABC: ["v1/content/a"] } },
        "versions": { "v1": { "created": "2020-01-01T00:00:00Z", "state": { digest("abc"): ["a"] } } },
    });
    let inventory = inventory.to_string();
    let sidecar = format!("{} inventory.json\n", digest(&inventory));
    let scratch = Scratch::with_files(&[
        ("object/0=ocfl_object_1.1", "ocfl_object_1.1\n"),
        ("object/v1/content/a", "abc"),
        ("object/inventory.json", &inventory),
        ("object/inventory.json.sha512", &sidecar),
        ("object/v1/inventory.json", &inventory),
        ("object/v1/inventory.json.sha512", &sidecar),
    ]);
    assert_every_fault_is_found(&scratch, "object", "v1/content/stray");
}

#[test]
fn a_sidecar_may_hold_a_digest_alone_or_a_list() {
    let sha256 = const_hex::encode_upper(Sha256::digest("abc"));
    let scratch = Scratch::with_files(&[
        ("d/bare", "abc"),
        ("d/bare.sha256", &format!("\u{feff}{sha256}\r\n")),
        ("d/renamed", "abc"),
        ("d/renamed.md5", &format!("{MD5_OF_ABC} */tmp/download\n")),
        ("d/in/x", "abc"),
        ("d/in/y", "abc"),
        ("d/in/all.sha1", &format!("{SHA1_OF_ABC}  x\n{SHA1_OF_ABC}  ./y\n")),
    ]);
    let audit = || scratch.run("deepsum audit --sidecars d");
    assert!(audit().exits(0).text().contains("4 ok"));
    change_last_byte(&scratch.path("d/bare"));
    fs::remove_file(scratch.path("d/in/y")).unwrap();
    scratch.write("d/lone", "");
    let ran = audit().exits(1);
    assert_has_line(&ran, "changed", "bare");
    assert_has_line(&ran, "missing", "in/y");
    assert_has_line(&ran, "new", "lone");
}

#[test]
fn a_folder_with_nothing_to_check_against_is_no_pass() {
    let scratch = card();
    scratch.run("deepsum audit card").exits(2).mentions("is no BagIt bag");
    scratch.run("deepsum audit --sidecars --listed card").exits(2);
}

#[test]
#[cfg(unix)]
fn a_bag_is_validated_within_its_tar() {
    let scratch = card();
    scratch.run("deepsum copy card --to bag --package bag").exits(0);
    let audit_of_tar = || {
        let mut tar = std::process::Command::new("tar");
        crate::support::Ran::of(tar.args(["czf", "bag.tgz", "bag"]).current_dir(scratch.root()))
            .exits(0);
        scratch.run("deepsum audit bag.tgz")
    };
    audit_of_tar().exits(0).mentions("the BagIt bag is valid");
    change_last_byte(&scratch.path("bag/data/clips/a.mov"));
    assert_has_line(&audit_of_tar().exits(1), "changed", "data/clips/a.mov");
}
