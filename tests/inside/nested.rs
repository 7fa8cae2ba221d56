//! `--nested`.

use std::collections::BTreeMap;

use super::packing::{gzip, tar, zip};
use super::support::Scratch;
use super::{digests, fixture, inside, sha256, written};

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

/// Windows programs with one section of this size, with and without a signature, and an ELF one.
fn programs(size: usize, overlay: &[u8]) -> [Vec<u8>; 3] {
    let code = b"7z\xbc\xaf\x27\x1c is among the code".iter().copied().cycle().take(size - 512);
    let program = |fields: &[(usize, &[u8])], signature: &[u8]| {
        let mut header = vec![0; 512];
        fields.iter().for_each(|(at, it)| header[*at..at + it.len()].copy_from_slice(it));
        [&header, &Vec::from_iter(code.clone()), overlay, signature].concat()
    };
    let [length, end] = [size, size + overlay.len()].map(|it| (it as u32).to_le_bytes());
    let windows = [(0, &b"MZ"[..]), (60, b"@\0\0\0PE\0\0\0\0\x01"), (84, b"\xe0"), (328, &length)];
    let signed = [&windows[..], &[(216, &end), (220, b"\x09")]].concat();
    let table = (size as u32 - 64).to_le_bytes();
    let elf = [(0, &b"\x7fELF\x02\x01"[..]), (40, &table), (58, b"@\0\x01")];
    [program(&windows, b""), program(&signed, b"signature"), program(&elf, b"")]
}

#[test]
fn an_archive_that_a_program_or_script_carries_is_read_in_any_holder() {
    let (seven, tarball) = (fixture("7z-lzma2"), fixture("tar-gzip"));
    let installer = [b";!@Install@!UTF-8!\n;!@InstallEnd@!", &seven[..]].concat();
    let script = [b"#!/bin/sh\n", &b"echo \x1b[1m\n".repeat(9000)[..], &tarball].concat();
    let [unsigned, ..] = programs(100_000, &fixture("zip-deflate"));
    let carriers = [programs(100_000, &installer), programs(1024, &tarball)].concat();
    for (number, carrier) in carriers.iter().chain([&script, &unsigned]).enumerate() {
        let expected = listing("in", carrier);
        assert_eq!(expected.len(), 1 + written("archives", false).len(), "{number}");
        for hold in HOLDERS {
            assert_eq!(digests(&inside(&hold(carrier), "--nested").exits(0)), expected, "{number}");
        }
    }
    for program in programs(100_000, b"other bytes") {
        assert_eq!(digests(&inside(&zip([("in", program)]), "--nested").exits(0)).len(), 1);
    }
    for program in programs(100_000, b"Rar!\x1a\x07") {
        inside(&zip([("in", program)]), "--nested").exits(2).mentions("in: this is RAR");
    }
}

#[test]
fn a_disk_that_shows_only_in_its_last_bytes_is_found_in_any_holder() {
    let mut wiped = fixture("gpt-4096");
    wiped[..8 * 4096].fill(0);
    let dmg = [&b"x\x01"[..], &[1; 100_000], b"koly\0\0\0\x04", &[0; 504]].concat();
    for hold in HOLDERS {
        assert_eq!(digests(&inside(&hold(&wiped), "--nested").exits(0)), listing("in", &wiped));
        inside(&hold(&dmg), "--nested").exits(2).mentions("Apple DMG");
    }
}
