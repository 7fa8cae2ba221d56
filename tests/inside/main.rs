//! The files within disk images and archives.

#[path = "../support/mod.rs"]
mod support;

mod accounting;
mod apple;
mod archives;
mod btrfs;
mod evidence;
mod exports;
mod ext;
mod fat;
mod iso;
mod journals;
mod layers;
mod limits;
mod machines;
mod manifests;
mod nested;
mod ntfs;
mod packing;
mod partitions;
mod streams;
mod tar;
mod unread;
mod xfs;
mod zip;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};
use support::{Ran, Scratch};

/// The bytes of `fixtures/NAME.gz`.
fn fixture(name: &str) -> Vec<u8> {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/inside/fixtures/{name}.gz"));
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

/// Hashes what `container` holds, under the name `x`.
fn inside(container: &[u8], flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("x", container);
    scratch.run(format!("deepsum --inside -l -c sha256 --format json x {flags}").trim_end())
}

/// Each file that a run of [`inside`] listed, by its path within the container, with its SHA-256.
fn digests(ran: &Ran) -> BTreeMap<String, String> {
    let record = |line: String| {
        let record: serde_json::Value = serde_json::from_str(&line).unwrap();
        let path = record["path"].as_str().unwrap()[2..].replace(std::path::MAIN_SEPARATOR, "/");
        (path, record["sha256"].as_str().unwrap().into())
    };
    ran.lines().into_iter().filter(|line| !line.starts_with(r#"{"gaps":"#)).map(record).collect()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// What `fixtures/NAME.sha256` says was written to a fixture, as [`digests`] gives it.
fn written(name: &str, with_deleted: bool) -> BTreeMap<String, String> {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/inside/fixtures/{name}.sha256"));
    let list = std::fs::read_to_string(path).unwrap();
    let records = list.lines().map(|line| (line[66..].to_string(), line[..64].to_string()));
    records.filter(|(path, _)| with_deleted || !path.starts_with("$Deleted/")).collect()
}

fn find(image: &[u8], bytes: &[u8]) -> usize {
    memchr::memmem::find(image, bytes).unwrap()
}

#[test]
fn times_are_those_that_were_set() {
    for name in
        ["fat16", "exfat", "ntfs", "ext2", "ext4", "xfs5", "btrfs", "iso-rock-ridge", "iso-joliet"]
    {
        let lines = inside(&fixture(name), "--times").lines();
        let line = lines.iter().find(|line| line.contains("small.txt")).unwrap();
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(record["mtime"].as_str().unwrap().starts_with("2020-09-13T12:26:40"), "{line}");
    }
}

#[test]
fn times_have_their_own_names_and_fractions() {
    let times = |name: &str| {
        let lines = inside(&fixture(name), "--times").lines();
        let line = lines.iter().find(|line| line.contains("a.txt")).unwrap();
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        ["crtime", "mtime", "ctime", "atime"].map(|key| record[key].as_str().map(String::from))
    };
    let days =
        |fraction| [1, 2, 3, 4].map(|day| Some(format!("2020-01-0{day}T00:00:00{fraction}Z")));
    assert_eq!(times("hfsplus"), days(""));
    assert_eq!(times("apfs"), days(".25"));
    for name in ["tar-ustar", "zip-deflate"] {
        assert_eq!(times(name)[..3], [None, Some("2020-01-02T03:04:05Z".into()), None], "{name}");
    }
    assert_eq!(times("tar-pax-1.0")[1].as_deref(), Some("2020-01-02T03:04:05.25Z"));
    assert!(!inside(&fixture("apfs"), "").text().contains("mtime"));
}
