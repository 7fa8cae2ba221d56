use super::support::Ran;
use super::{digests, fixture, inside, sha256};

/// The partitions whose one file was read.
fn read(ran: Ran) -> String {
    let found = digests(&ran);
    assert!(found.values().all(|digest| *digest == sha256("first file\n")));
    Vec::from_iter(found.keys().map(|path| path.strip_suffix("/a.txt").unwrap())).join(" ")
}

#[test]
fn partitions_have_their_numbers_in_the_table() {
    for sector in [512, 4096] {
        let ran = inside(&fixture(&format!("gpt-{sector}")), "").exits(0);
        assert_eq!(read(ran.mentions("p4: it is swap space")), "p1 p3");
        assert_eq!(read(inside(&fixture(&format!("mbr-{sector}")), "").exits(0)), "p1 p5 p6");
    }
}

#[test]
fn the_backup_stands_in_for_a_damaged_gpt() {
    for sector in [512, 4096] {
        for damage in [sector + 56..sector + 60, 2 * sector + 32..2 * sector + 40, 0..8 * sector] {
            let mut disk = fixture(&format!("gpt-{sector}"));
            disk[damage].fill(0);
            assert_eq!(read(inside(&disk, "").exits(0).mentions("backup was read")), "p1 p3");
            disk[127 * sector + 56] ^= 1;
            inside(&disk, "").exits(2).mentions("both damaged");
        }
    }
}

#[test]
fn faults_in_an_mbr_are_named() {
    let disk = fixture("mbr-512");
    let ran = inside(&disk[..60 * 512], "").exits(2);
    assert_eq!(read(ran.mentions("p6: 4096 of its bytes lie beyond the end")), "p1 p5");

    let mut looped = disk.clone();
    looped[48 * 512 + 462 + 8] = 0;
    assert_eq!(read(inside(&looped, "").exits(2).mentions("runs in a loop")), "p1 p5");

    let mut overlapping = disk;
    overlapping[446 + 12] = 11;
    assert_eq!(read(inside(&overlapping, "").exits(2).mentions("p5: it overlaps p1")), "p1 p6");
}

#[test]
fn an_apple_partition_map_counts_itself() {
    let mut disk = fixture("mbr-512");
    disk[..512].fill(0);
    disk[..4].copy_from_slice(b"ER\x02\0");
    for (number, start, kind) in [(1, 1, "Apple_partition_map"), (2, 40, "Apple_HFS")] {
        let entry = &mut disk[number * 512..];
        entry[..16].copy_from_slice(&[b'P', b'M', 0, 0, 0, 0, 0, 2, 0, 0, 0, start, 0, 0, 0, 8]);
        entry[48..48 + kind.len()].copy_from_slice(kind.as_bytes());
    }
    assert_eq!(read(inside(&disk, "").exits(0)), "p2");
}

#[test]
fn a_split_disk_that_ends_before_its_partitions_has_lost_a_segment() {
    let (scratch, disk) = (super::Scratch::new(), fixture("gpt-512"));
    scratch.write("x.001", &disk[..18 << 10]);
    scratch.run("deepsum hash --image x.001").exits(2).mentions("is a later segment missing?");
    scratch.write("x.002", &disk[18 << 10..]);
    assert!(scratch.run("deepsum hash --image x.001").exits(0).text().contains(&sha256(&disk)));
}
