//! One disk gives one digest in every container.

use super::*;

/// A fixture, a change to it, and what must then be said.
type Spoilt = (&'static str, fn(&mut Vec<u8>), &'static str);

const CONTAINERS: [&str; 11] = [
    "encase6.E01",
    "smart.s01",
    "ewfx.e01",
    "zlib.Ex01",
    "bzip2.Ex01",
    "split.E01",
    "split.Ex01",
    "plain.qcow2",
    "deflate.qcow2",
    "zstd.qcow2",
    "stream.vmdk",
];

fn everything() -> Scratch {
    let scratch = with_fixtures(&[&CONTAINERS[..], &["split.E02", "split.Ex02"]].concat());
    scratch.write("disk.raw", disk());
    for (part, number) in disk().chunks(10_001).zip(1..) {
        scratch.write(format!("disk.{number:03}"), part);
    }
    scratch
}

#[test]
fn every_container_gives_the_raw_disks_digests_and_pieces() {
    let scratch = everything();
    for options in ["-c md5,sha256,blake3,blk-sha256,blk-md5@4k,ssdeep", "-p 5000", "-j 1"] {
        let expected = scratch.run(&format!("deepsum -b {options} disk.raw")).exits(0).lines();
        for name in CONTAINERS.into_iter().chain(["disk.raw", "disk.001"]) {
            let found =
                scratch.run(&format!("deepsum --image -b {options} {name}")).exits(0).lines();
            let found: Vec<_> = found.iter().map(|line| line.replace(name, "disk.raw")).collect();
            assert_eq!(found, expected, "{name} {options}");
        }
    }
}

#[test]
fn without_the_flag_a_file_is_its_own_bytes() {
    let scratch = everything();
    for name in ["encase6.E01", "plain.qcow2", "disk.001"] {
        let ran = scratch.run(&format!("deepsum -l -c md5 {name}"));
        assert_eq!(rows(ran), [row(&scratch.read(name), name)]);
    }
}

#[test]
fn content_decides_the_format_and_not_the_name() {
    let scratch = Scratch::new();
    scratch.write("a.raw", fixture("plain.qcow2"));
    scratch.write("b.qcow2", fixture("encase6.E01"));
    scratch.write("c.E01", disk());
    scratch.write("d.2024", disk());
    scratch.write("e.002", fixture("plain.qcow2"));
    let names = ["a.raw", "b.qcow2", "c.E01", "d.2024", "e.002"];
    assert_eq!(rows(hash(&scratch, &names.join(" "))), names.map(|name| row(&disk(), name)));
}

#[test]
fn images_are_matched_and_audited_like_files() {
    let scratch = everything();
    scratch.write("known", scratch.run("deepsum -l disk.raw").exits(0).stdout);
    let matched = scratch.run("deepsum --image -l -m -k known smart.s01 known");
    assert_eq!(matched.lines(), ["smart.s01"]);
    scratch.write("own", scratch.run("deepsum --image -l plain.qcow2").exits(0).stdout);
    scratch.write("plain.qcow2", fixture("deflate.qcow2"));
    scratch.run("deepsum --image -l -a -k own plain.qcow2").exits(0);
}

#[test]
fn a_source_that_ends_within_a_sector_keeps_its_last_bytes() {
    let scratch = with_fixtures(&["ragged.E01"]);
    assert_eq!(rows(hash(&scratch, "ragged.E01")), [row(&sample(8292, 1), "ragged.E01")]);
    assert_eq!(report(&scratch, "ragged.E01", 0)["size"], 8292);
}

#[test]
fn formats_that_cannot_be_read_are_never_taken_for_raw_disks() {
    let scratch = Scratch::new();
    scratch.write("a", [&b"QED\0"[..], &disk()].concat());
    refuses(&scratch, "a", "QED images cannot be read");
    scratch.write("b.E01", [&b"ADCRYPT\0"[..], &disk()].concat());
    both_refuse(&scratch, "b.E01", 2, "encrypted");
}

#[test]
fn a_broken_virtual_disk_is_refused() {
    let cases: [Spoilt; 15] = [
        ("plain.qcow2", |bytes| bytes.truncate(bytes.len() - 2000), "truncated"),
        ("plain.qcow2", |bytes| bytes.truncate(50), "truncated"),
        ("plain.qcow2", |bytes| bytes[24] = 0x7f, "absurd size"),
        ("plain.qcow2", |bytes| bytes[23] = 60, "absurd cluster size"),
        ("plain.qcow2", |bytes| bytes[35] = 2, "encrypted"),
        ("plain.qcow2", |bytes| bytes[79] = 2, "corrupt"),
        ("deflate.qcow2", |bytes| bytes[10_240..10_300].fill(0xff), "compressed cluster"),
        ("zstd.qcow2", |bytes| bytes.truncate(12_000), "truncated"),
        ("stream.vmdk", |bytes| bytes.truncate(65_536), "truncated"),
        ("stream.vmdk", |bytes| bytes[65_536] = 1, "compressed grain"),
        ("stream.vmdk", |bytes| bytes[66_000] ^= 1, "compressed grain"),
        ("stream.vmdk", |bytes| bytes[75] = b'\n', "transferred as text"),
        ("empty.vhd", |bytes| bytes.truncate(2000), "truncated"),
        ("empty.vhd", |bytes| bytes[63] = 4, "different disks"),
        ("empty.vdi", |bytes| bytes[512..516].fill(0), "truncated"),
    ];
    for (name, change, words) in cases {
        let scratch = with_fixtures(&[name]);
        edit(&scratch, name, change);
        refuses(&scratch, name, words);
    }
}
