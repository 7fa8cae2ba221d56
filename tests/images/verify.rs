//! What `--verify-image` says of sound images.

use serde_json::json;
use sha2::Sha256;

use super::*;

#[test]
fn each_format_passes_with_its_stored_digests() {
    for (name, format, stored) in [
        ("encase6.E01", "E01", &["md5", "sha1"][..]),
        ("smart.s01", "S01", &["md5"]),
        ("ewfx.e01", "E01", &["md5", "sha1", "sha256"]),
        ("zlib.Ex01", "Ex01", &["md5", "sha1"]),
        ("bzip2.Ex01", "Ex01", &["md5", "sha1"]),
    ] {
        let report = report(&with_fixtures(&[name]), name, 0);
        assert_eq!((&report["status"], &report["format"]), (&json!("ok"), &json!(format)));
        assert_eq!(report["case"]["case_number"], "2024-17");
        let digests = report["digests"].as_array().unwrap();
        let algorithms: Vec<_> = digests.iter().map(|check| check["algorithm"].clone()).collect();
        assert_eq!(algorithms, stored);
        assert!(digests.iter().all(|check| check["matches"] == true));
        assert_eq!(digests[0]["computed"], md5(disk()));
    }
}

#[test]
fn the_text_report_has_the_case_and_every_digest() {
    let scratch = with_fixtures(&["smart.s01"]);
    let lines = scratch.run("deepsum --verify-image -c sha256 smart.s01").exits(0).lines();
    let lines: Vec<_> =
        lines.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "size: 37376 bytes (73 sectors of 512)",
        "evidence number: 3",
        "notes: seized",
        &format!("md5 stored: {}", md5(disk())),
        &format!("md5 computed: {} (matches)", md5(disk())),
        &format!("sha256 computed: {}", const_hex::encode(Sha256::digest(disk()))),
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected} in {lines:#?}");
    }
    assert_eq!(lines.last().unwrap(), "ok smart.s01");
}

#[test]
fn errors_of_the_original_disk_are_shown_and_do_not_fail() {
    let scratch = with_fixtures(&["zlib.Ex01", "split.E01", "split.E02"]);
    for name in ["zlib.Ex01", "split.E01"] {
        let report = report(&scratch, name, 0);
        assert_eq!(report["acquisition_errors"], json!([{"first": 32, "last": 47}]));
        assert_eq!(report["case"]["examiner"], "Forensics L\u{e4}b");
    }
}

#[test]
fn hashing_fails_on_a_stored_digest_that_differs() {
    let scratch = with_fixtures(&["smart.s01"]);
    edit(&scratch, "smart.s01", |bytes| {
        let digest = section(bytes, "hash") + 76;
        bytes[digest] ^= 1;
        seal(bytes, digest, 32);
    });
    refuses(&scratch, "smart.s01", "md5 is not the one that the image stores");
    scratch.run("deepsum hash --image smart.s01").exits(2);
}

#[test]
fn an_image_with_no_stored_digest_has_no_complete_answer() {
    let scratch = with_fixtures(&["smart.s01"]);
    edit(&scratch, "smart.s01", |bytes| {
        let digest = section(bytes, "hash") + 76;
        bytes[digest..digest + 16].fill(0);
        seal(bytes, digest, 32);
    });
    scratch.run("deepsum --verify-image smart.s01").exits(2).mentions("no stored digest");
    let report = report(&scratch, "smart.s01", 2);
    assert_eq!(report["status"], "unchecked");
    assert_eq!(report["digests"][0]["computed"], md5(disk()));
    for (digest, status) in [(md5(disk()), 0), (md5("other"), 1)] {
        scratch
            .run(&format!("deepsum --verify-image --expect md5:{digest} smart.s01"))
            .exits(status);
    }
}

#[test]
fn an_expected_digest_must_match_as_well_as_the_stored_ones() {
    let scratch = with_fixtures(&["smart.s01"]);
    let right = const_hex::encode(Sha256::digest(disk()));
    let found = report(&scratch, &format!("--expect sha256:{right} smart.s01"), 0);
    assert_eq!(
        found["expected"],
        json!([{"algorithm": "sha256", "digest": right, "matches": true}])
    );
    assert_eq!(report(&scratch, "smart.s01", 0).get("expected"), None);
    let wrong = format!("--expect sha256:{right} --expect md5:{} smart.s01", md5("other"));
    assert_eq!(report(&scratch, &wrong, 1)["status"], "unexpected");
    scratch
        .run(&format!("deepsum --verify-image {wrong} smart.s01"))
        .exits(2)
        .mentions("one image");
    edit(&scratch, "smart.s01", |bytes| {
        let digest = section(bytes, "hash") + 76;
        bytes[digest] ^= 1;
        seal(bytes, digest, 32);
    });
    assert_eq!(
        report(&scratch, &format!("--expect sha256:{right} smart.s01"), 1)["status"],
        "damaged"
    );
}

#[test]
fn every_image_is_reported_and_the_worst_status_wins() {
    let scratch = with_fixtures(&["smart.s01", "encase6.E01", "plain.qcow2"]);
    edit(&scratch, "smart.s01", |bytes| bytes[3000] ^= 1);
    scratch.run("deepsum --verify-image smart.s01 encase6.E01").exits(1);
    let ran = scratch.run("deepsum --verify-image plain.qcow2 absent smart.s01 encase6.E01");
    let mut verdicts = ran.exits(2).mentions("not an EWF image").lines();
    verdicts.retain(|line| !line.starts_with(' ') && !line.starts_with("image "));
    let expected =
        ["unreadable plain.qcow2", "unreadable absent", "damaged smart.s01", "ok encase6.E01"];
    assert_eq!(verdicts, expected);
}

#[test]
fn a_folder_without_evidence_does_not_pass() {
    let scratch = Scratch::with_files(&[("d/notes.txt", "text")]);
    scratch.run("deepsum --verify-image d").exits(2).mentions("-r");
    scratch.run("deepsum --verify-image -r d").exits(2).mentions("no EWF image");
}

#[test]
fn the_images_to_verify_can_be_selected() {
    let scratch = Scratch::with_files(&[("d/bad.E01", "text"), ("names", "d/good.E01\0")]);
    scratch.write("d/good.E01", fixture("encase6.E01"));
    for flags in ["-r d --only good.E01", "-r d --exclude bad.*", "--files0-from names"] {
        scratch.run(&format!("deepsum --verify-image {flags}")).exits(0);
    }
    scratch.run("deepsum --verify-image -r d").exits(1).mentions("bad.E01");
    for flag in ["-i 1k", "-o f", "--nested"] {
        let ran = scratch.run(&format!("deepsum --verify-image -r d {flag}"));
        ran.exits(2).mentions("whole images");
    }
}
