//! 7-Zip, cpio and ar.

use super::packing::{gzip, tar, zip};
use super::{digests, find, fixture, inside, sha256, written};

#[test]
fn every_method_and_form_gives_the_files_that_were_packed() {
    let sevens =
        ["lzma2", "lzma-apart", "stored", "bcj2", "bcj-bzip2", "delta-deflate", "deflate64"];
    let sevens = sevens.into_iter().chain(["libarchive"]).map(|it| format!("7z-{it}"));
    for name in sevens.chain(["bin", "odc", "newc", "crc"].map(|it| format!("cpio-{it}"))) {
        let ran = inside(&fixture(&name), "--times").exits(0);
        assert_eq!(digests(&ran), written("archives", false), "{name}");
        assert!(ran.lines()[0].contains(r#""mtime":"2020-01-02T03:04:05"#), "{name}");
    }
}

#[test]
fn an_archive_within_another_is_read() {
    for name in ["7z-lzma2", "cpio-newc"] {
        for holder in [gzip(&tar([("in", fixture(name))])), zip([("in", fixture(name))])] {
            let found = digests(&inside(&holder, "--nested").exits(0));
            assert!(
                written("archives", false).iter().all(|it| found[&format!("in/{}", it.0)] == *it.1)
            );
        }
    }
}

#[test]
fn what_7_zip_encrypts_or_packs_otherwise_is_named() {
    inside(&fixture("7z-secret"), "").exits(2).mentions("a.txt: it is encrypted");
    inside(&fixture("7z-secret-names"), "").exits(2).mentions("7-Zip: it is encrypted");
    inside(&fixture("7z-ppmd"), "").exits(2).mentions("(PPMd)");
}

#[test]
fn damage_to_one_file_leaves_the_others() {
    let (stored, summed) = (fixture("7z-stored"), fixture("cpio-crc"));
    // The first packed stream of a 7-Zip archive begins at 32.
    for (at, mut archive) in [
        (find(&stored, b"first file"), stored),
        (find(&summed, b"0123456789"), summed),
        (32, fixture("7z-lzma-apart")),
    ] {
        archive[at] ^= 0x80;
        let ran = inside(&archive, "").exits(2).mentions("does not match its checksum");
        let (found, expected) = (digests(&ran), written("archives", false));
        assert!(
            found.len() + 1 == expected.len() && found.iter().all(|it| expected[it.0] == *it.1)
        );
    }
}

#[test]
fn an_archive_that_is_cut_short_is_a_gap() {
    let (newc, deb) = (fixture("cpio-newc"), fixture("ar-deb"));
    inside(&newc[..find(&newc, b"TRAILER") - 110], "").exits(2).mentions("it has no trailer");
    inside(&deb[..find(&deb, b"data.tar")], "").exits(2).mentions("has no data.tar");
    for name in ["7z-lzma2", "cpio-odc", "ar-gnu"] {
        let whole = fixture(name);
        inside(&whole[..whole.len() / 2], "").exits(2).mentions("cut short");
    }
}

#[test]
fn what_follows_an_archive_is_read_or_named() {
    let initramfs = [fixture("cpio-newc"), gzip(&fixture("cpio-crc"))].concat();
    assert_eq!(
        digests(&inside(&initramfs, "").exits(0)).len(),
        2 * written("archives", false).len()
    );
    let after = |name, more: &[u8]| inside(&[&fixture(name), more].concat(), "");
    after("cpio-odc", b"more").exits(2).mentions("data after its trailer");
    after("ar-gnu", &[b'x'; 100]).exits(2).mentions("is damaged");
    after("7z-lzma2", b"more").exits(0).mentions("4 bytes from byte");
    after("7z-lzma2", &fixture("7z-stored")).exits(2).mentions("hold a container");
}

#[test]
fn ar_has_long_names_in_two_styles_and_holds_debian_packages() {
    let names = ["a.txt", "caf\u{e9}", "empty", &"m".repeat(60)];
    for style in ["ar-gnu", "ar-bsd"] {
        let found = digests(&inside(&fixture(style), "").exits(0));
        assert!(found.keys().eq(names), "{found:?}");
        assert_eq!(found[names[3]], sha256("deep"));
    }
    let found = digests(&inside(&fixture("ar-deb"), "--nested").exits(0));
    let (_, digest) = found.iter().find(|(path, _)| path.ends_with("/a.txt")).unwrap();
    assert_eq!(*digest, sha256("first file\n"));
}

#[test]
fn a_7_zip_archive_may_have_properties_and_name_none_of_its_files() {
    // One property, two stored folders of a byte each, and two entries of which nothing is said.
    let header = b"\x01\x02\x19\x01\0\0\x04\x06\0\x02\x09\x01\x01\0\x07\x0b\x02\0\x01\x01\0\x01\x01\0\x0c\x01\x01\0\0\x05\x02\0\0";
    let place = [2, header.len() as u64].map(u64::to_le_bytes);
    let start = [place.as_flattened(), &crc32fast::hash(header).to_le_bytes()].concat();
    let crc = crc32fast::hash(&start).to_le_bytes();
    let archive = [&b"7z\xbc\xaf\x27\x1c\0\x03"[..], &crc, &start, b"ab", header].concat();
    let expected = [("[Content];1".into(), sha256("a")), ("[Content]".into(), sha256("b"))];
    assert_eq!(digests(&inside(&archive, "").exits(0)), expected.into());
}
