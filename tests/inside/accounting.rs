//! What is in use and unexplained, lies outside the partitions, or is claimed by two formats.

use crate::packing::tar;
use crate::{digests, find, fixture, inside, written};

fn number(image: &[u8], at: usize) -> usize {
    u32::from_le_bytes(image[at..at + 4].try_into().unwrap()) as usize
}

/// Gives a disk an MBR with one partition, which holds `volume`.
fn partition(disk: &mut Vec<u8>, offset: usize, volume: &[u8], sector: usize) {
    disk.resize(disk.len().max(offset + volume.len()), 0);
    disk[offset..][..volume.len()].copy_from_slice(volume);
    let entry =
        [0, 0x83, offset / sector, volume.len() / sector].map(|it| (it as u32).to_le_bytes());
    disk[446..510].fill(0);
    disk[446..462].copy_from_slice(entry.as_flattened());
    disk[510..512].copy_from_slice(b"\x55\xaa");
}

fn assert_only_p1(disk: &[u8], notice: &str) {
    let expected = written("fat12", false).into_iter().map(|(path, it)| (format!("p1/{path}"), it));
    assert_eq!(digests(&inside(disk, "").exits(0).mentions(notice)), expected.collect());
}

#[test]
fn a_table_whose_partition_holds_a_volume_wins_over_an_old_volume() {
    for (name, format) in
        [("ext2", "ext"), ("fat16", "FAT"), ("iso-joliet", "ISO 9660"), ("apfs", "APFS")]
    {
        let mut disk = fixture(name);
        partition(&mut disk, 128 << 10, &fixture("fat12"), 512);
        assert_only_p1(&disk, &format!("it was read as MBR, but also has the marks of {format}"));
    }
}

#[test]
fn a_volume_wins_over_a_table_that_leads_nowhere() {
    let mut disk = fixture("ext2");
    let offset = disk.len() - 4096;
    partition(&mut disk, offset, &[0; 4096], 512);
    let ran = inside(&disk, "").exits(0).mentions("also has the marks of MBR");
    assert_eq!(digests(&ran), written("linux", false));
}

#[test]
fn space_outside_the_partitions_gets_a_notice_whatever_the_size_of_a_sector() {
    for sector in [512, 1024, 2048, 4096] {
        let mut disk = Vec::new();
        partition(&mut disk, 64 << 10, &fixture("fat12"), sector);
        let end = disk.len();
        disk.extend(fixture("ext2"));
        assert_only_p1(&disk, &format!("were not read; a volume begins at byte {end}"));
        disk.truncate(end);
        disk.resize(end + (3 << 20), 0);
        assert_only_p1(&disk, "are in no partition");
    }
}

#[test]
fn a_container_whose_first_sector_is_lost_is_a_gap_alone_and_nested() {
    let mut disk = Vec::new();
    partition(&mut disk, 1 << 20, &fixture("fat12"), 512);
    let names = ["fat12", "fat16", "fat32", "exfat", "ntfs", "apfs", "tar-gnu"];
    for (number, mut container) in names.map(fixture).into_iter().chain([disk]).enumerate() {
        container[..512].fill(0);
        inside(&container, "").exits(2);
        let ran = inside(&tar([("in", &container)]), "--nested").exits(2);
        assert!(ran.stderr.contains("are lost") || ran.stderr.contains("is zeros"), "{number}");
    }
    let unknown = [&[0; 512][..], b"text"].concat();
    inside(&unknown, "").exits(2).mentions("it begins with zeros");
    inside(&tar([("in", &unknown)]), "--nested").exits(0);
    inside(&[0; 4096], "").exits(0);
}

#[test]
fn an_inode_that_has_lost_its_name_is_an_orphan() {
    let mut image = fixture("ext2");
    let entry = find(&image, b"\x09\x01small.txt") - 6;
    let inode = number(&image, entry);
    image[entry..entry + 4].fill(0);
    let files = digests(&inside(&image, "--deleted").exits(2).mentions("no folder names them"));
    let mut expected = written("linux", false);
    let digest = expected.remove("small.txt").unwrap();
    expected.insert(format!("$Orphans/{inode}"), digest);
    assert_eq!(files, expected);
}

#[test]
fn a_lost_name_of_a_hard_link_is_a_gap() {
    let mut image = fixture("ext2");
    let entry = find(&image, b"\x0a\x01linked.bin") - 6;
    image[entry..entry + 4].fill(0);
    inside(&image, "").exits(2).mentions("files that have lost one of their names: 1");
}

#[test]
fn a_block_in_use_that_no_file_holds_is_a_gap() {
    let mut image = fixture("ext2");
    let bitmap = 1024 * number(&image, 2048);
    image[bitmap + 250] |= 1;
    inside(&image, "").exits(2).mentions("1024 bytes are marked as in use");

    // The count of free blocks in the header of XFS's first group.
    let mut image = fixture("xfs4");
    image[512 + 55] -= 1;
    inside(&image, "").exits(2).mentions("1024 bytes are marked as in use");

    // The fourth block of this volume is free.
    let mut image = fixture("hfsplus");
    let bitmap = 512 * u32::from_be_bytes(image[1024 + 128..][..4].try_into().unwrap()) as usize;
    image[bitmap] |= 0x10;
    inside(&image, "").exits(2).mentions("512 bytes are marked as in use");
    image[bitmap..bitmap + 512].fill(0xff);
    // Where all is marked, as on a disc, only zeros need no explaining.
    inside(&image, "").exits(2).mentions("47104 bytes are marked as in use");
    assert!(!inside(&fixture("hfsplus-xorriso"), "").stderr.contains("marked as in use"));
}

#[test]
fn a_zeroed_block_of_pointers_does_not_pass_for_a_hole() {
    let mut image = fixture("ext2");
    let inode = number(&image, find(&image, b"\x09\x01large.bin") - 6);
    let at = 1024 * number(&image, 2048 + 8) + 128 * (inode - 1);
    let pointers = 1024 * number(&image, at + 88);
    image[pointers..pointers + 512].fill(0);
    inside(&image, "").exits(2).mentions("large.bin: some of its blocks are missing");
}

#[test]
fn only_a_real_volume_is_named_in_the_space_after_another() {
    let both = [fixture("ext2"), fixture("fat12")[..64 << 10].into()].concat();
    inside(&both, "").exits(0).mentions("65536 bytes follow the volume");
    for name in ["gpt-512", "gpt-4096"] {
        assert!(!inside(&fixture(name), "").exits(0).stderr.contains("a volume begins"));
    }
}
