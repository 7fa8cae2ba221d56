//! Formats that are named and not read.

use super::packing::{tar, zip};
use super::{digests, fixture, inside};

const TO_GO: &[u8] = b"\x3b\xd6\x67\x49\x29\x2e\xd8\x4a\x83\x99\xf6\xa3\x39\xe3\xd0\x01";

#[test]
fn such_a_partition_is_named_and_the_others_are_read() {
    let core_storage = [&[1][..], &[0; 79], b"CS\x01"].concat();
    for (at, magic, name) in [
        (3, &b"-FVE-FS-"[..], "BitLocker: it is encrypted"),
        (0, b"LUKS\xba\xbe", "LUKS: it is encrypted"),
        (8, &core_storage, "this is Core Storage"),
        (4096, b"\xfc\x4e\x2b\xa9\x01", "part of a Linux RAID"),
        (8192 + 1372, b"\x54\x19\x01", "this is UFS"),
        (0, b"Rar!\x1a\x07", "this is RAR"),
    ] {
        let mut disk = fixture("gpt-4096");
        let partition = &mut disk[40 * 4096..48 * 4096];
        partition.fill(0);
        partition[at..][..magic.len()].copy_from_slice(magic);
        let ran = inside(&disk, "").exits(2).mentions(&format!("p1: {name}"));
        assert_eq!(Vec::from_iter(digests(&ran).into_keys()), ["p3/a.txt"]);
    }
}

#[test]
fn bitlocker_to_go_does_not_pass_for_the_fat_volume_before_it() {
    let mut volume = fixture("fat32");
    volume[424..440].copy_from_slice(TO_GO);
    inside(&volume, "").exits(2).mentions("BitLocker: it is encrypted");
}

#[test]
fn an_archive_that_is_not_read_is_a_gap_under_nested() {
    for (start, name) in [
        (&b"ANDROID BACKUP\n5\n"[..], "an Android backup"),
        (b"\xed\xab\xee\xdb\x03", "an RPM package"),
        (b"\x1f\x9d\x90", "the output of compress"),
    ] {
        inside(&tar([("in", start)]), "--nested").exits(2).mentions(&format!("in: this is {name}"));
    }
}

#[test]
fn aff4_is_refused_wherever_its_description_lies() {
    let container = zip([("evidence/letter", "text"), ("container.description", "aff4://1")]);
    inside(&container, "").exits(2).mentions("AFF4 images cannot be read");
}
