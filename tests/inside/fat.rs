//! FAT volumes as mtools wrote them, exFAT as exfat-fuse did, and both with damage.

use crate::support::Ran;
use crate::{digests, find, fixture, inside, sha256, written};

fn word(image: &[u8], at: usize) -> usize {
    u16::from_le_bytes([image[at], image[at + 1]]).into()
}

/// The fixture `fat16`, with the first cluster of a file or folder leading to `link`.
fn relinked(short_name: &[u8], link: impl Fn(usize) -> usize) -> Vec<u8> {
    let mut image = fixture("fat16");
    let cluster = word(&image, find(&image, short_name) + 26);
    let at = word(&image, 14) * 512 + 2 * cluster;
    image[at..at + 2].copy_from_slice(&(link(cluster) as u16).to_le_bytes());
    image
}

/// Where the three entries of an exFAT file with a short name start.
fn entry_set(image: &[u8], name: &str) -> usize {
    let units = name.encode_utf16().flat_map(u16::to_le_bytes);
    find(image, &Vec::from_iter([0xc1, 0].into_iter().chain(units))) - 64
}

fn renew_checksum(set: &mut [u8]) {
    let summed = set[..2].iter().chain(&set[4..]);
    let sum = summed.fold(0_u16, |sum, &byte| sum.rotate_right(1).wrapping_add(byte.into()));
    set[2..4].copy_from_slice(&sum.to_le_bytes());
}

/// Requires status 2, and that only this file is missing or wrong.
fn loses(name: &str, image: &[u8], lost: &str) -> Ran {
    let (ran, mut expected) = (inside(image, "").exits(2), written(name, false));
    expected.remove(lost).unwrap();
    assert_eq!(digests(&ran), expected);
    ran.mentions(&format!("{lost}: "))
}

#[test]
fn live_and_deleted_files_have_the_bytes_that_were_written() {
    for name in ["fat12", "fat16", "fat32", "exfat"] {
        let image = fixture(name);
        let ran = inside(&image, "").exits(0);
        assert_eq!((digests(&ran), ran.stderr.as_str()), (written(name, false), ""));
        assert_eq!(digests(&inside(&image, "--deleted").exits(0)), written(name, true));
    }
}

#[test]
fn a_long_name_with_another_checksum_is_not_used() {
    let mut image = fixture("fat16");
    let at = find(&image, b"ALONGN~1TEX");
    image[at] = b'B';
    assert!(digests(&inside(&image, "").exits(0)).contains_key("folder/inner/BLONGN~1.TEX"));
}

#[test]
fn a_broken_chain_fails_its_file() {
    for link in [0, 0xfff7, 0xffff] {
        loses("fat16", &relinked(b"UPPER   TXT", |_| link), "UPPER.TXT")
            .mentions("chain of clusters is broken");
    }
    loses("fat16", &relinked(b"UPPER   TXT", |own| own), "UPPER.TXT").mentions("loop");
}

#[test]
fn a_folder_is_read_up_to_its_damage() {
    let ran = inside(&relinked(b"FOLDER     ", |own| own), "").exits(2).mentions("folder: ");
    assert_eq!(digests(&ran), written("fat16", false));

    let mut image = fixture("fat16");
    let (inner, outer) = (find(&image, b"INNER      "), find(&image, b"FOLDER     "));
    image.copy_within(outer + 26..outer + 28, inner + 26);
    inside(&image, "").exits(2).mentions("inner: its clusters form a loop");

    let mut image = fixture("fat16");
    image[inner - 64..inner + 32].fill(0);
    inside(&image, "")
        .exits(2)
        .mentions("folder: the folder's first")
        .mentions("no file that was read");

    let mut image = fixture("fat16");
    let at = find(&image, b"SMALL   TXT");
    image[at..at + 32].fill(0xff);
    inside(&image, "").exits(2).mentions("some entries of the folder are damaged");
}

#[test]
fn a_volume_that_is_dirty_or_cut_short_says_so() {
    for (name, at, flag) in [("fat16", 37, 1), ("fat32", 65, 1), ("exfat", 106, 2)] {
        let mut image = fixture(name);
        inside(&image[..image.len() / 2], "").exits(2).mentions("cut short");
        image[at] |= flag;
        inside(&image, "").exits(0).mentions("not unmounted cleanly");
    }
}

#[test]
fn a_deleted_file_says_when_its_space_is_reused() {
    let image = relinked(b"\xe5ONEFO~1TXT", |_| 0xffff);
    inside(&image, "--deleted").mentions("Gone for good.txt: its space has been reused");
    assert!(!inside(&fixture("fat16"), "--deleted").stderr.contains("reused"));
}

#[test]
fn a_deleted_folder_that_nothing_leads_to_is_an_orphan() {
    let mut image = fixture("fat16");
    let at = find(&image, b"\xe5LDFOL~1");
    let orphan = format!("$Deleted/$Orphans/{}/Deep folder/Gone too", word(&image, at + 26));
    image[at + 11] = 0x0f;
    let expected = &written("fat16", true)["$Deleted/Old folder/Deep folder/Gone too"];
    assert_eq!(&digests(&inside(&image, "--deleted").exits(0))[&orphan], expected);
}

#[test]
fn exfat_checksums_are_checked() {
    let mut image = fixture("exfat");
    let set = entry_set(&image, "small.txt");
    image[set + 32 + 24] ^= 1;
    loses("exfat", &image, "small.txt").mentions("fails its checksum");

    // The copy of the boot sectors still tells where the clusters start.
    let mut image = fixture("exfat");
    image[88] ^= 1;
    let ran = inside(&image, "").exits(2).mentions("boot sectors fail their checksum");
    assert_eq!(digests(&ran), written("exfat", false));
}

#[test]
fn exfat_bytes_past_the_valid_length_are_zeros() {
    let mut image = fixture("exfat");
    let at = entry_set(&image, "UPPER.TXT");
    let set = &mut image[at..at + 96];
    set[40..48].copy_from_slice(&5_u64.to_le_bytes());
    renew_checksum(set);
    let expected = sha256([&b"UPPER"[..], &[0; 8995]].concat());
    assert_eq!(digests(&inside(&image, "").exits(0))["UPPER.TXT"], expected);
}

#[test]
fn a_deleted_file_whose_pieces_were_guessed_says_so_in_its_row() {
    let lines = inside(&fixture("fat16"), "--deleted").exits(0).lines();
    let row = |name| lines.iter().find(|line| line.contains(name)).unwrap();
    assert!(row("Gone for good").contains("its pieces were guessed"));
    assert!(!row("UPPER.TXT").contains("note"));
}

#[test]
fn every_deleted_file_that_may_have_been_overwritten_says_so() {
    for name in ["exfat", "ntfs"] {
        for line in inside(&fixture(name), "--deleted").exits(0).mentions("without a trace").lines()
        {
            // `tiny` lies within its NTFS record.
            let is_unproved = line.contains("$Deleted") && !line.contains("tiny");
            assert_eq!(line.contains("may not be its bytes"), is_unproved, "{line}");
        }
    }
}

#[test]
fn only_selects_the_deleted_files_of_a_folder_too() {
    let mut image = fixture("fat16");
    let at = find(&image, b"SMALL   TXT");
    image[at] = 0xe5;
    let all = digests(&inside(&image, "--deleted"));
    let path = all.keys().find(|path| path.contains("_mall.txt")).unwrap();
    let only = format!("--deleted --only {}", path.strip_prefix("$Deleted/").unwrap());
    assert_eq!(Vec::from_iter(digests(&inside(&image, &only)).keys()), [path]);
}

#[test]
fn entries_after_a_zeroed_sector_are_read_and_the_loss_is_a_gap() {
    let mut image = fixture("fat16");
    let root = 512 * (word(&image, 14) + 2 * word(&image, 22));
    image.copy_within(root..root + 2048, root + 512);
    image[root..root + 512].fill(0);
    let ran = inside(&image, "").exits(2).mentions("some entries of the folder are damaged");
    assert_eq!(digests(&ran), written("fat16", false));
}

#[test]
fn a_boot_sector_with_impossible_numbers_does_not_pass_for_a_plain_file() {
    let mut image = fixture("fat16");
    image[11..14].fill(0);
    inside(&image, "").exits(2).mentions("its boot sector is damaged");
}

#[test]
fn deleted_files_that_claim_the_same_space_say_so() {
    let mut image = fixture("exfat");
    let [one, other] = ["small.txt", "UPPER.TXT"].map(|name| entry_set(&image, name));
    let mut delete = |at: usize, cluster_of: usize| {
        image.copy_within(cluster_of + 52..cluster_of + 56, at + 52);
        let set = &mut image[at..at + 96];
        renew_checksum(set);
        set.iter_mut().step_by(32).for_each(|kind| *kind &= 0x7f);
    };
    delete(one, other);
    delete(other, other);
    // Their clusters are freed with all the others.
    let heap = word(&image, 88) << image[108];
    image[heap..heap + 512].fill(0);
    let lines = inside(&image, "--deleted").lines();
    let contested =
        lines.iter().filter(|it| it.contains("sha256") && it.contains("another deleted"));
    let contested = Vec::from_iter(contested);
    assert!(
        ["small.txt", "UPPER.TXT"].iter().all(|name| contested.iter().any(|it| it.contains(name))),
        "{lines:?}"
    );
    assert!(!inside(&fixture("exfat"), "--deleted").stderr.contains("another deleted"));
}

#[test]
fn a_file_that_efs_has_wrapped_is_a_gap() {
    let mut image = fixture("exfat");
    let at = entry_set(&image, "UPPER.TXT");
    let set = &mut image[at..at + 96];
    set[66..84].iter_mut().step_by(2).zip("abc.PFILE".bytes()).for_each(|(unit, new)| *unit = new);
    renew_checksum(set);
    let ran = inside(&image, "").exits(2).mentions("abc.PFILE: it is encrypted");
    assert_eq!(digests(&ran)["abc.PFILE"], written("exfat", false)["UPPER.TXT"]);
}
