//! Virtual disks of every kind, on their own and among their neighbours in an archive.

use super::packing::{gzip, named_tar_part, tar, zip};
use super::*;

/// Each fixture, with its images that hold `gpt-512`.
const SETS: [(&str, &[&str]); 5] = [
    ("vhd-set", &["child.vhd", "sectors.vhd"]),
    ("vhdx-set", &["child-512.vhdx", "child-4096.vhdx", "dirty.vhdx"]),
    ("vmdk-set", &["old.vmdk", "new.vmdk", "split.vmdk", "stream.vmdk"]),
    ("vdi-set", &["dynamic.vdi"]),
    ("qcow2-set", &["zstd.qcow2", "extended.qcow2", "apart.qcow2"]),
];

/// The files in a fixture that is a plain tar.
fn members(set: &str) -> BTreeMap<String, Vec<u8>> {
    let (archive, mut at, mut files) = (fixture(set), 0, BTreeMap::new());
    while archive[at] != 0 {
        let text = |range| str::from_utf8(&archive[range]).unwrap().trim_end_matches('\0');
        let size = usize::from_str_radix(text(at + 124..at + 135), 8).unwrap();
        files.insert(text(at..at + 100).into(), archive[at + 512..][..size].into());
        at += 512 + size.next_multiple_of(512);
    }
    files
}

fn hash_image(files: &BTreeMap<String, Vec<u8>>, name: &str) -> Ran {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, content)| scratch.write(name, content));
    scratch.run(&format!("deepsum --image -l -c sha256 {name}"))
}

#[track_caller]
fn assert_holds_the_disk(found: &BTreeMap<String, String>, image: &str) {
    for (path, digest) in digests(&inside(&fixture("gpt-512"), "").exits(0)) {
        assert_eq!(found.get(&format!("{image}/{path}")), Some(&digest), "{image}");
    }
}

#[test]
fn every_kind_gives_its_disk_in_a_folder_and_in_an_archive() {
    for (set, images) in SETS {
        let (files, found) = (members(set), digests(&inside(&fixture(set), "--nested").exits(0)));
        for image in images {
            assert!(
                hash_image(&files, image).exits(0).text().contains(&sha256(fixture("gpt-512")))
            );
            assert_holds_the_disk(&found, image);
        }
    }
}

#[test]
fn the_files_of_an_image_may_be_compressed_and_in_any_order() {
    let files = members("vmdk-set");
    let reversed = || files.iter().rev().map(|(name, content)| (format!("vm/{name}"), content));
    for archive in [zip(reversed()), gzip(&tar(reversed()))] {
        let found = digests(&inside(&archive, "--nested").exits(0));
        SETS[2].1.iter().for_each(|image| assert_holds_the_disk(&found, &format!("vm/{image}")));
    }
}

#[test]
fn the_segments_of_evidence_and_of_a_raw_disk_are_joined_in_an_archive() {
    let (first, second) = (
        &include_bytes!("../images/fixtures/split.E01")[..],
        &include_bytes!("../images/fixtures/split.E02")[..],
    );
    // This disk opens, and holds no file system.
    let ran = inside(&zip([("a.E02", second), ("a.E01", first)]), "--nested").exits(2);
    assert!(!ran.mentions("a.E01: its file system is unknown").stderr.contains("a.E02"));
    inside(&zip([("a.E01", first)]), "--nested").exits(2).mentions("a.E02 is missing");

    let disk = fixture("gpt-512");
    let parts = disk.chunks(20_001).zip(1..).map(|(part, number)| (format!("a.{number:03}"), part));
    assert_holds_the_disk(&digests(&inside(&zip(parts), "--nested").exits(0)), "a.001");
    let found = digests(&inside(&zip([("a.001", &disk), ("a.002", &disk)]), "--nested").exits(0));
    ["a.001", "a.002"].into_iter().for_each(|image| assert_holds_the_disk(&found, image));
}

#[test]
fn an_image_in_an_archive_reaches_no_file_outside_it() {
    let scratch = Scratch::new();
    scratch.write("flat", fixture("gpt-512"));
    for name in ["flat", "../flat", scratch.path("flat").to_str().unwrap()] {
        let descriptor = format!("# Disk DescriptorFile\nRW 128 FLAT \"{name}\" 0\n");
        scratch.write("a.tar", tar([("a.vmdk", descriptor)]));
        let ran = scratch.run("deepsum --nested --allow-backing . a.tar").exits(2);
        assert!(!ran.mentions("not in the archive").text().contains("a.txt"));
    }
}

#[test]
fn a_parent_must_be_the_one_that_its_child_was_made_from() {
    let mut vhd = members("vhd-set");
    // The sum stays the same.
    let parent = vhd.get_mut("parent.vhd").unwrap();
    let footer = parent.len() - 512;
    parent.swap(footer + 70, footer + 71);
    let mut vhdx = members("vhdx-set");
    vhdx.insert("parent-512.vhdx".into(), vhdx["child-4096.vhdx"].clone());
    let mut vmdk = members("vmdk-set");
    let parent = vmdk.get_mut("parent.vmdk").unwrap();
    let id = find(parent, b"CID=1") + 4;
    parent[id] = b'7';
    for (files, child) in [(vhd, "child.vhd"), (vhdx, "child-512.vhdx"), (vmdk, "old.vmdk")] {
        let ran = hash_image(&files, child).mentions("is not the parent");
        assert!(ran.status != Some(0) && ran.lines().is_empty());
    }
}

#[test]
fn a_vhdx_outlives_the_loss_of_one_copy_of_its_headers_and_no_more() {
    let mut files = members("vhdx-set");
    files.retain(|name, _| name == "dirty.vhdx");
    for (table, is_read) in [(2, true), (3, true), (4, false)] {
        files.get_mut("dirty.vhdx").unwrap()[table * (64 << 10) + 100] ^= 1;
        let ran = hash_image(&files, "dirty.vhdx");
        assert_eq!(ran.text().contains(&sha256(fixture("gpt-512"))), is_read);
        assert_eq!(ran.status == Some(0), is_read);
    }
}

#[test]
fn evidence_is_read_within_evidence() {
    let scratch = Scratch::new();
    scratch.write("x", fixture("image-e01-in-e01"));
    let ran = scratch.run("deepsum --nested -l -c sha256 --format json x").exits(0);
    assert_holds_the_disk(&digests(&ran), "disk.E01");
}

#[test]
fn the_snapshots_of_a_qcow2_are_named_and_are_a_gap_if_asked_for() {
    let mut image = fixture("image-qcow2");
    assert!(!inside(&image, "--snapshots").exits(0).stderr.contains("snapshots"));
    image[63] = 2;
    inside(&image, "").exits(0).mentions("its snapshots, of which it has 2, were not read");
    inside(&image, "--snapshots").exits(2);
}

#[test]
fn a_raw_backing_file_must_hold_its_own_partitions() {
    let overlay = include_bytes!("../images/fixtures/overlay.qcow2");
    let disk = fixture("gpt-512");
    for (base, status) in
        [(&b"a short base with no partitions"[..], 0), (&disk[..20 << 10], 2), (b"", 2)]
    {
        let scratch = Scratch::new();
        scratch.write("top", overlay);
        scratch.write("base.raw", base);
        let ran = scratch.run("deepsum hash --image top").exits(status);
        assert_eq!(ran.stderr.contains("base.raw is cut short"), status == 2, "{}", ran.stderr);
    }
}

#[test]
fn no_packing_makes_a_disk_pass_for_one_file() {
    let (scratch, disk) = (Scratch::with_files(&[("bad", &sha256("evil"))]), fixture("gpt-512"));
    let stream = tar([("vm.vmdk", &members("vmdk-set")["stream.vmdk"])]);
    let machine = [named_tar_part("vm.ovf", b'0', b"<Envelope/>"), stream].concat();
    scratch.write("qcow2", gzip(&fixture("image-qcow2")));
    scratch.write("ova", &machine);
    scratch.write("packed-ova", gzip(&machine));
    for name in ["qcow2", "ova", "packed-ova"] {
        scratch.run(&format!("deepsum triage --bad bad {name}")).exits(2).mentions("--inside");
    }
    scratch.run("deepsum hash --image ova").exits(2).mentions("--nested");
    scratch.write("zip", zip([("disk", &disk)]));
    scratch.run("deepsum triage --bad bad zip").exits(0).mentions("is an archive");
    scratch.run("deepsum hash --image zip").exits(0).mentions("is an archive");

    let packed = gzip(&disk);
    for (number, part) in packed.chunks(packed.len() / 2 + 1).enumerate() {
        scratch.write(format!("a.gz.00{number}"), part);
    }
    assert!(scratch.run("deepsum hash --image a.gz.000").exits(0).text().contains(&sha256(&disk)));
    for (number, part) in disk.chunks(disk.len() / 2).enumerate() {
        scratch.write(format!("b.00{number}.gz"), gzip(part));
    }
    scratch.run("deepsum hash --image b.000.gz").exits(2).mentions("one compressed segment");
}

#[test]
fn what_is_given_as_a_container_and_is_none_is_a_gap() {
    let scratch = Scratch::with_files(&[("e.tar.gz", ""), ("d.VHDX", "Zhdxfile"), ("notes", "")]);
    for name in ["e.tar.gz", "d.VHDX"] {
        scratch.run(&format!("deepsum hash --inside {name}")).exits(2).mentions("is named as");
    }
    scratch.pipe("", "deepsum hash --inside -").exits(2).mentions("nothing came");
    scratch.write("blank.img", [0; 4096]);
    scratch.write("empty.tgz", gzip(&[0; 10240]));
    scratch.run("deepsum hash --inside notes blank.img empty.tgz").exits(0);
}
