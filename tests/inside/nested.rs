//! `--nested`.

use std::collections::BTreeMap;

use super::packing::{gzip, tar, zip};
use super::support::Scratch;
use super::{digests, fixture, inside, sha256};

type Packer = fn(&[u8]) -> Vec<u8>;

/// Each holds one file, `in`: as it is, in a stream, and compressed by itself.
const HOLDERS: [Packer; 3] =
    [|it| tar([("in", it)]), |it| gzip(&tar([("in", it)])), |it| zip([("in", it)])];

/// What `--nested` should give for a container that is called `name`.
fn listing(name: &str, container: &[u8]) -> BTreeMap<String, String> {
    let members = digests(&inside(container, "").exits(0));
    assert!(!members.is_empty());
    let members = members.into_iter().map(|(path, digest)| (format!("{name}/{path}"), digest));
    members.chain([(name.into(), sha256(container))]).collect()
}

#[test]
fn any_format_is_read_within_any_archive_as_it_is_alone() {
    let names = "tar-gnu tar-bzip2 tar-zstd zip-deflate mbr-512 fat12 ext2 iso-joliet hfsplus apfs \
                 image-e01 image-qcow2 image-vhd";
    for name in names.split(' ') {
        let container = fixture(name);
        let expected = listing("in", &container);
        for (number, hold) in HOLDERS.iter().enumerate() {
            let ran = inside(&hold(&container), "--nested").exits(0);
            assert_eq!(digests(&ran), expected, "{name} in holder {number}");
        }
    }
}

#[test]
fn disk_images_are_read_within_a_file_system() {
    let images = ["E01", "qcow2", "vhd"].map(|kind| {
        listing(&format!("disk.{kind}"), &fixture(&format!("image-{}", kind.to_lowercase())))
    });
    let holder = fixture("image-holder");
    let found = digests(&inside(&holder, "--nested").exits(0));
    assert_eq!(found, images.into_iter().flatten().collect());
    assert_eq!(digests(&inside(&holder, "").exits(0)).len(), 3);

    let deep = HOLDERS.iter().fold(holder, |inner, hold| hold(&inner));
    let found = digests(&inside(&deep, "--nested").exits(0));
    assert_eq!(found["in/in/in/disk.E01/p3/a.txt"], sha256("first file\n"));
}

#[test]
fn archives_in_a_folder_keep_their_own_records() {
    let (scratch, archive) = (Scratch::with_files(&[("x/plain", "text")]), fixture("zip-deflate"));
    scratch.write("x/a.zip", &archive);
    let mut expected = listing("a.zip", &archive);
    expected.insert("plain".into(), sha256("text"));
    let ran = scratch.run("deepsum -rl --nested -c sha256 --format json x").exits(0);
    assert_eq!(digests(&ran), expected);
}

#[test]
fn what_cannot_be_entered_is_named_and_still_hashed() {
    let (secret, rar) = (fixture("zip-secret"), b"Rar!\x1a\x07".to_vec());
    let split = include_bytes!("../images/fixtures/split.E01").to_vec();
    let files = [("secret", secret), ("rar", rar), ("split", split)];
    let ran = inside(&zip(files.clone()), "--nested").exits(2);
    let ran = ran.mentions("a.txt: it is encrypted").mentions("rar: this is RAR");
    let found = digests(&ran.mentions("split: "));
    assert!(files.iter().all(|(name, content)| found[*name] == sha256(content)));
}
