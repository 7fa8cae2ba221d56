//! HFS+ and APFS.

use super::{digests, find, fixture, inside, sha256, written};

#[test]
fn forks_links_and_compressed_files_are_what_was_written() {
    for (name, list) in [("hfsplus", "hfsplus"), ("hfsx", "hfsplus"), ("apfs", "apfs")] {
        let ran = inside(&fixture(name), "").exits(0).mentions("link: skipped a link");
        assert_eq!(digests(&ran), written(list, false), "{name}");
    }
}

#[test]
fn a_volume_by_xorriso_is_found_in_its_partition_map() {
    let ran = inside(&fixture("hfsplus-xorriso"), "").exits(2);
    let found = digests(&ran.mentions("p2: its file system is unknown"));
    assert_eq!(found, [("p3/d/a:b".into(), sha256("first file\n"))].into());
}

#[test]
fn the_old_hfs_is_read_only_as_a_wrapper() {
    let mut wrapper = fixture("hfs");
    inside(&wrapper, "").exits(2).mentions("the HFS of old Macs");

    let volume = fixture("hfsplus");
    let start = 512 * (usize::from(wrapper[1024 + 29]) + 100);
    wrapper[1024 + 124..][..4].copy_from_slice(b"H+\0\x64");
    wrapper[1024 + 128..][..2].copy_from_slice(&((volume.len() / 512) as u16).to_be_bytes());
    wrapper[start..][..volume.len()].copy_from_slice(&volume);
    assert_eq!(digests(&inside(&wrapper, "").exits(0)), written("hfsplus", false));
}

#[test]
fn a_zlib_block_may_lack_its_checksum_but_not_have_a_wrong_one() {
    let volume = fixture("hfsplus");
    let header = find(&volume, b"fpmc\x03");
    let length = usize::from(u16::from_be_bytes([volume[header - 2], volume[header - 1]]));
    let mut shorter = volume.clone();
    shorter[header - 2..header].copy_from_slice(&(length as u16 - 4).to_be_bytes());
    assert_eq!(digests(&inside(&shorter, "").exits(0)), written("hfsplus", false));
    let mut wrong = volume;
    wrong[header + length - 1] ^= 1;
    inside(&wrong, "").exits(2).mentions("type3: its compressed data is damaged");
}

#[test]
fn a_damaged_compressed_file_fails_alone() {
    for (at, problem) in [(4, "is compressed as type 13"), (20, "compressed data is damaged")] {
        let mut volume = fixture("hfsplus");
        let header = find(&volume, b"fpmc\x03");
        volume[header + at] ^= 14;
        let mut expected = written("hfsplus", false);
        expected.remove("type3");
        assert_eq!(digests(&inside(&volume, "").exits(2).mentions(problem)), expected);
    }
}

#[test]
fn a_lost_node_loses_only_its_files_and_is_named() {
    // The name `n7` is in one leaf of each tree. HFS+ has a node's kind where APFS has its number.
    for (name, entry, node, problem) in [
        ("hfsplus", &b"\0\0\0\x14\0\x02\0n\x007"[..], 512, "catalog tree is damaged"),
        ("apfs", b"n7\0", 4096, "fails its checksum"),
    ] {
        let mut volume = fixture(name);
        let at = find(&volume, entry) / node * node;
        let start = (0..=at).rev().step_by(node).find(|&at| node > 512 || volume[at + 8] == 0xff);
        volume[start.unwrap() + 8] ^= 0x55;
        let (found, all) =
            (digests(&inside(&volume, "").exits(2).mentions(problem)), written(name, false));
        assert!(!found.contains_key("d/n7") && found.len() > all.len() / 2, "{name}");
        assert!(found.values().all(|digest| all.values().any(|it| it == digest)), "{name}");
    }
}

#[test]
fn a_volume_that_is_cut_short_is_named() {
    for name in ["hfsplus", "apfs"] {
        let volume = fixture(name);
        inside(&volume[..volume.len() - 512], "").exits(2).mentions("it is cut short");
    }
}

#[test]
fn each_apfs_volume_is_read_or_named() {
    let ran = inside(&fixture("apfs-volumes"), "").exits(2);
    let ran = ran.mentions("v2: this APFS volume is encrypted").mentions("v3: this is a sealed");
    let expected = ["v1/a.txt", "v4/a.txt"].map(|path| (path.into(), sha256("first file\n")));
    assert_eq!(digests(&ran), expected.into());
}

#[test]
fn an_earlier_checkpoint_stands_in_for_a_damaged_one_but_does_not_pass() {
    let mut container = fixture("apfs");
    container[4 * 4096] ^= 1;
    let ran = inside(&container, "").exits(2).mentions("an earlier one was read");
    assert_eq!(digests(&ran), [("old".into(), sha256("old"))].into());
}
