//! NTFS volumes, as ntfs-3g wrote them and with damage.

use std::collections::BTreeMap;

use crate::support::Ran;
use crate::{digests, fixture, inside, sha256, written};

const RECORD: usize = 1024;
const CLUSTER: usize = 1024;
const FILE_NAME: usize = 0x30;
const DATA: usize = 0x80;
const REPARSE_POINT: usize = 0xc0;

/// The fixture `ntfs`, to be altered.
struct Ntfs(Vec<u8>);

impl Ntfs {
    fn new() -> Self {
        Self(fixture("ntfs"))
    }

    fn number(&self, at: usize, length: usize) -> usize {
        self.0[at..at + length].iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn set(&mut self, at: usize, bytes: &[u8]) {
        self.0[at..at + bytes.len()].copy_from_slice(bytes);
    }

    /// Where the record with this name starts. The table's mirror comes later.
    fn record(&self, name: &str) -> usize {
        let units = Vec::from_iter(name.encode_utf16().flat_map(u16::to_le_bytes));
        let is_named = |record: usize| {
            let value = self.value(self.find(record, FILE_NAME)?);
            Some(
                usize::from(self.0[value + 64]) == name.len()
                    && self.0[value + 66..].starts_with(&units),
            )
        };
        let mut records =
            (0..self.0.len()).step_by(RECORD).filter(|&at| self.0[at..].starts_with(b"FILE"));
        records.find(|&record| is_named(record) == Some(true)).unwrap()
    }

    fn find(&self, record: usize, kind: usize) -> Option<usize> {
        let next = |&at: &usize| Some(at + self.number(at + 4, 2));
        let attributes = std::iter::successors(Some(record + self.number(record + 20, 2)), next);
        attributes.take_while(|&at| self.0[at] != 0xff).find(|&at| self.number(at, 2) == kind)
    }

    fn attribute(&self, name: &str, kind: usize) -> usize {
        self.find(self.record(name), kind).unwrap()
    }

    fn value(&self, attribute: usize) -> usize {
        attribute + self.number(attribute + 20, 2)
    }

    fn first_cluster(&self, attribute: usize) -> usize {
        let runs = attribute + self.number(attribute + 32, 2);
        let widths = usize::from(self.0[runs]);
        self.number(runs + 1 + widths % 16, widths / 16)
    }

    /// Requires status 2, and that only these files are missing or wrong.
    fn loses(&self, lost: &[&str]) -> Ran {
        let (ran, mut expected) = (inside(&self.0, "").exits(2), written("ntfs", false));
        for path in lost {
            expected.remove(*path).unwrap();
            assert!(
                ran.stderr.replace('\\', "/").contains(&format!("x/{path}: ")),
                "{}",
                ran.stderr
            );
        }
        assert_eq!(digests(&ran), expected);
        ran
    }
}

#[test]
fn every_kind_of_file_has_the_bytes_that_were_written() {
    for name in ["ntfs", "ntfs-large-clusters"] {
        let image = fixture(name);
        assert_eq!(digests(&inside(&image, "").exits(0)), written(name, false));
        assert_eq!(digests(&inside(&image, "--deleted").exits(0)), written(name, true));
    }
}

#[test]
fn a_file_table_in_hundreds_of_pieces_is_read_whole() {
    let mut found = digests(&inside(&fixture("ntfs-fragmented"), "").exits(0));
    found.remove("filler").unwrap();
    let early = (0..450).map(|number| (format!("a{number}"), sha256([0; 1024])));
    let late = (0..1200).map(|number| (format!("b{number}"), sha256(number.to_string())));
    assert_eq!(found, BTreeMap::from_iter(early.chain(late)));
}

#[test]
fn links_and_junctions_are_links() {
    let ran = inside(&fixture("ntfs"), "");
    ran.mentions("link: skipped a link").mentions("junction: skipped a link");
}

#[test]
fn bytes_past_the_valid_length_are_zeros() {
    let mut volume = Ntfs::new();
    let data = volume.attribute("UPPER.TXT", DATA);
    let mut expected = volume.0[volume.first_cluster(data) * CLUSTER..][..100].to_vec();
    expected.resize(9000, 0);
    volume.set(data + 56, &100_u64.to_le_bytes());
    volume.set(volume.attribute("lznt1", DATA) + 56, &[0; 8]);
    let found = digests(&inside(&volume.0, "").exits(0));
    assert_eq!(found["UPPER.TXT"], sha256(expected));
    assert_eq!(found["packed/lznt1"], sha256(vec![0; 125_501]));
}

#[test]
fn files_whose_bytes_are_not_there_in_the_clear_are_named() {
    let mut volume = Ntfs::new();
    volume.set(volume.attribute("UPPER.TXT", DATA) + 13, &[0x40]);
    volume.loses(&["UPPER.TXT"]).mentions("encrypted with EFS");

    for (tag, words) in [(0x8000_0013_u32, "deduplicated"), (0x9000_601a, "placeholder")] {
        let mut volume = Ntfs::new();
        volume.set(volume.value(volume.attribute("lzx", REPARSE_POINT)), &tag.to_le_bytes());
        assert!(!digests(&inside(&volume.0, "").exits(2).mentions(words)).contains_key("lzx"));
    }
}

#[test]
fn a_damaged_record_is_named_from_its_folder() {
    let damage: [(usize, &[u8]); 5] =
        [(0, &[0; RECORD]), (1022, b"??"), (22, &[0]), (56, &[0xff; 4]), (60, &[0; 4])];
    for (at, bytes) in damage {
        let mut volume = Ntfs::new();
        volume.set(volume.record("small.txt") + at, bytes);
        volume.loses(&["small.txt"]).mentions("of the file table is damaged");
    }
}

#[test]
fn files_outlive_the_record_of_their_folder() {
    let mut volume = Ntfs::new();
    let (inner, folder) = (volume.record("inner"), volume.record("packed"));
    volume.set(inner, &[0; RECORD]);
    volume.set(folder, &[0; RECORD]);
    volume.loses(&[]).mentions("inner: record").mentions("packed: record");
}

#[test]
fn a_loop_of_folders_ends_among_the_orphans() {
    let mut volume = Ntfs::new();
    let number = volume.number(volume.record("packed") + 44, 4);
    volume.set(volume.value(volume.attribute("packed", FILE_NAME)), &(number as u64).to_le_bytes());
    let found =
        digests(&inside(&volume.0, "").exits(2).mentions("the folder of these files is lost"));
    assert_eq!(
        found[&format!("$Orphans/{number}/packed/lznt1")],
        written("ntfs", false)["packed/lznt1"]
    );
}

#[test]
fn the_mirror_stands_in_for_the_first_record() {
    let mut volume = Ntfs::new();
    volume.set(volume.record("$MFT"), b"BAAD");
    volume.loses(&[]).mentions("record 0 of the file table is damaged");
}

#[test]
fn damaged_compressed_data_fails_its_file() {
    let mut volume = Ntfs::new();
    // The first token becomes a match, with nothing before it.
    volume.set(volume.first_cluster(volume.attribute("lznt1", DATA)) * CLUSTER + 2, &[0xff]);
    let unnamed = volume.attribute("xpress4k", DATA);
    let packed = volume.first_cluster(unnamed + volume.number(unnamed + 4, 2));
    volume.set(packed * CLUSTER, &[0xff; 4]);
    volume.loses(&["packed/lznt1", "xpress4k"]).mentions("compressed data is damaged");
}

#[test]
fn a_volume_that_is_dirty_or_cut_short_says_so() {
    let mut volume = Ntfs::new();
    inside(&volume.0[..2_000_000], "").exits(2).mentions("cut short");
    volume.set(volume.value(volume.attribute("$Volume", 0x70)) + 10, &[1]);
    inside(&volume.0, "").exits(0).mentions("marked as in need of checking");
}

#[test]
fn a_log_that_is_still_open_is_a_gap() {
    for (flags, status) in [(0, 2), (2, 0)] {
        let mut volume = Ntfs::new();
        let log = volume.first_cluster(volume.attribute("$LogFile", DATA)) * CLUSTER;
        volume.set(log, &[0; 64]);
        volume.set(log, b"RSTR");
        volume.set(log + 24, &[48]);
        volume.set(log + 48 + 14, &[flags]);
        let ran = inside(&volume.0, "").exits(status);
        assert_eq!(ran.stderr.contains("journal was not replayed"), status == 2);
    }
}

#[test]
fn clusters_in_use_that_no_record_holds_are_a_gap() {
    let mut volume = Ntfs::new();
    let cluster = volume.first_cluster(volume.attribute("gone.txt", DATA));
    let bitmap = volume.first_cluster(volume.attribute("$Bitmap", DATA)) * CLUSTER;
    volume.0[bitmap + cluster / 8] |= 1 << (cluster % 8);
    volume.loses(&[]).mentions("1024 bytes are marked as in use");
}

#[test]
fn shadow_copies_get_a_notice() {
    let mut volume = Ntfs::new();
    let catalogue = volume.first_cluster(volume.attribute("gone.txt", DATA)) * CLUSTER;
    volume.set(7680, b"\x6b\x87\x08\x38\x76\xc1\x48\x4e\xb7\xae\x04\x04\x6e\x6c\xc7\x52");
    assert!(!inside(&volume.0, "").stderr.contains("shadow"));
    volume.set(7680 + 48, &(catalogue as u64).to_le_bytes());
    volume.set(catalogue + 128, &2_u64.to_le_bytes());
    inside(&volume.0, "").exits(0).mentions("shadow copies");
}

#[test]
fn deleted_files_say_when_their_space_or_folder_is_reused() {
    let mut volume = Ntfs::new();
    assert!(!inside(&volume.0, "--deleted").stderr.contains("reused"));
    let cluster = volume.first_cluster(volume.attribute("gone.txt", DATA)) + 1;
    let bitmap = volume.first_cluster(volume.attribute("$Bitmap", DATA)) * CLUSTER;
    volume.0[bitmap + cluster / 8] |= 1 << (cluster % 8);
    let old = volume.record("old");
    volume.0[old + 16] += 1;
    let ran = inside(&volume.0, "--deleted").mentions("gone.txt: its space has been reused");
    let orphan = format!("$Deleted/$Orphans/{}/deep/gone too", volume.number(old + 44, 4));
    assert_eq!(digests(&ran)[&orphan], written("ntfs", true)["$Deleted/old/deep/gone too"]);
}

#[test]
fn a_file_or_stream_among_the_system_files_is_listed() {
    let mut volume = Ntfs::new();
    volume.set(volume.value(volume.attribute("small.txt", FILE_NAME)), &11_u64.to_le_bytes());
    let record = volume.record("$UpCase");
    volume.set(record + crate::find(&volume.0[record..], b"$\0I\0n\0f\0o\0"), b"x");
    let found = digests(&inside(&volume.0, "").exits(0));
    assert_eq!(found["$Extend/small.txt"], written("ntfs", false)["small.txt"]);
    assert!(found.contains_key("$UpCase:xInfo"));
}

#[test]
fn only_selects_the_streams_of_a_file_too() {
    let all = written("ntfs", false);
    let (stream, (file, _)) = all
        .keys()
        .find_map(|it| Some((it, it.split_once(':').filter(|it| all.contains_key(it.0))?)))
        .unwrap();
    let found = digests(&inside(&fixture("ntfs"), &format!("--only {file}")).exits(0));
    assert!(found.contains_key(file) && found.contains_key(stream), "{found:?}");
    assert!(found.keys().all(|it| it.split(':').next() == Some(file)));
}

#[test]
fn the_backup_boot_sector_gets_no_notice() {
    let ran = inside(&fixture("ntfs-large-clusters"), "");
    assert!(!digests(&ran).is_empty() && !ran.stderr.contains("follow the volume"));
}
