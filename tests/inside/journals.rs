//! Journals that are replayed in memory.

use crate::{digests, find, fixture, inside, sha256, written};

const COMMIT: &[u8] = b"\xc0\x3b\x39\x98\0\0\0\x02";
const DESCRIPTOR: &[u8] = b"\xc0\x3b\x39\x98\0\0\0\x01";

#[test]
fn a_copy_of_a_mounted_ext_volume_has_the_files_that_linux_showed() {
    for name in ["ext3-mounted", "ext4-mounted"] {
        let mut image = fixture(name);
        let ran = inside(&image, "").exits(0).mentions("replayed in memory");
        assert_eq!(digests(&ran), written("linux", false), "{name}");

        image[1024 + 96] &= !4;
        assert!(digests(&inside(&image, "")).contains_key("removed"), "only the journal has them");
    }
}

#[test]
fn a_transaction_without_its_commit_is_not_replayed() {
    let mut image = fixture("ext4-mounted");
    let last = memchr::memmem::rfind(&image, COMMIT).unwrap();
    image[last..last + 1024].fill(0);
    let files = digests(&inside(&image, "").exits(0).mentions("never committed"));
    assert!(!files.contains_key("removed") && files.len() < written("linux", false).len());
}

#[test]
fn a_damaged_transaction_is_a_gap() {
    for (name, block) in [("ext3-mounted", 0), ("ext4-mounted", 0), ("ext4-mounted", 1024)] {
        let mut image = fixture(name);
        let at = memchr::memmem::rfind(&image, DESCRIPTOR).unwrap() + block;
        image[at] ^= 1;
        inside(&image, "").exits(2).mentions("its journal was not replayed");
    }
}

/// Appends a journal to the fixture `hfsplus`, with one transaction that turns the file `a.txt` to
/// capitals. It begins so near the end of the ring that its block lies at the start.
fn hfs_with_journal(number: fn(u64, usize) -> Vec<u8>) -> Vec<u8> {
    let checksum = |bytes: &[u8]| {
        let sum = bytes.iter().fold(0_u32, |sum, &it| sum << 8 ^ sum.wrapping_add(it.into()));
        number((!sum).into(), 4)
    };
    let fields = |fields: &[(u64, usize)]| {
        fields.iter().flat_map(|it| number(it.0, it.1)).collect::<Vec<_>>()
    };
    let mut volume = fixture("hfsplus");
    let (file, info) = (find(&volume, b"first file\n"), volume.len());
    let block = volume[file..file + 512].to_ascii_uppercase();
    volume[1024 + 6] = 0x20;
    volume[1024 + 12..][..4].copy_from_slice(&(info as u32 / 512).to_be_bytes());
    volume.resize(info + 512 + 4096, 0);
    volume[info + 3] = 1;
    volume[info + 36..][..8].copy_from_slice(&(info as u64 + 512).to_be_bytes());

    let mut header = fields(&[
        (0x4a4e_4c78, 4),
        (0x1234_5678, 4),
        (3584, 8),
        (1024, 8),
        (4096, 8),
        (512, 4),
        (0, 4),
        (512, 4),
    ]);
    header.splice(36..40, checksum(&header));
    let mut list = fields(&[(31, 2), (2, 2), (1024, 4), (0, 4), (1, 4), (0, 8), (0, 8)]);
    list.splice(8..12, checksum(&list));
    list.extend(fields(&[(file as u64 / 512, 8), (512, 4)]).into_iter().chain(checksum(&block)));
    for (at, bytes) in [(0, header), (512, block), (3584, list)] {
        volume[info + 512 + at..][..bytes.len()].copy_from_slice(&bytes);
    }
    volume
}

#[test]
fn an_hfs_journal_is_replayed_in_either_byte_order() {
    let orders: [fn(u64, usize) -> Vec<u8>; 2] = [
        |it, width| it.to_le_bytes()[..width].into(),
        |it, width| it.to_be_bytes()[8 - width..].into(),
    ];
    for order in orders {
        let mut volume = hfs_with_journal(order);
        let files = digests(&inside(&volume, "").exits(0).mentions("replayed in memory"));
        assert_eq!(files["a.txt"], sha256("FIRST FILE\n"));
        let at = find(&volume, b"FIRST FILE");
        volume[at] ^= 1;
        inside(&volume, "").exits(2).mentions("its journal was not replayed");
    }
}
