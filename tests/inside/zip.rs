use super::{digests, fixture, inside, sha256, written};

/// Where the name of `a.txt` is in its local header, and in the central directory.
fn names(archive: &[u8]) -> [usize; 2] {
    [(30, b"PK\x03\x04"), (46, b"PK\x01\x02")].map(|(size, magic)| {
        let mut places = memchr::memmem::find_iter(archive, "a.txt");
        places.find(|at| archive[at - size..].starts_with(magic)).unwrap()
    })
}

#[test]
fn every_form_gives_the_files_that_were_packed() {
    for form in "stored deflate 64 bzip2 streamed deflate64 lzma xz".split(' ') {
        let archive = fixture(&format!("zip-{form}"));
        assert_eq!(digests(&inside(&archive, "").exits(0)), written("archives", false), "{form}");
        let ran = inside(&[&[b'#'; 99][..], &archive].concat(), "").exits(0);
        assert_eq!(
            digests(&ran.mentions("99 bytes from byte 0")),
            written("archives", false),
            "{form}"
        );
    }
}

#[test]
fn names_from_dos_are_translated() {
    assert_eq!(digests(&inside(&fixture("zip-dos"), "").exits(0))["d/café"], sha256("text"));
}

#[test]
fn a_member_that_cannot_be_trusted_fails_alone() {
    let archive = fixture("zip-stored");
    let [local, central] = names(&archive);
    let mut expected = written("archives", false);
    expected.remove("a.txt");
    let content = local + memchr::memmem::find(&archive[local..], b"first file").unwrap();
    for (at, byte, problem) in [
        (content, b'F', "it does not match its CRC"),
        (local, b'b', "its local header contradicts"),
        (central - 46 + 10, 98, "it is compressed by method 98"),
        (central - 46 + 21, 9, "it overlaps another member"),
    ] {
        let mut archive = archive.clone();
        archive[at] = byte;
        let ran = inside(&archive, "").exits(2).mentions(&format!("a.txt: {problem}"));
        assert_eq!(digests(&ran), expected);
    }
    inside(&fixture("zip-secret"), "").exits(2).mentions("a.txt: it is encrypted");
}

#[test]
fn members_are_found_without_the_central_directory() {
    for form in ["deflate", "64", "streamed"] {
        let archive = fixture(&format!("zip-{form}"));
        let ran = inside(&archive[..names(&archive)[1]], "").exits(2);
        let mut found = digests(&ran.mentions("central directory is missing"));
        assert_eq!(found.remove("link"), Some(sha256("a.txt")), "only the directory has modes");
        assert_eq!(found, written("archives", false), "{form}");
    }
}

#[test]
fn a_signature_may_follow_the_archive_in_a_program() {
    let program = [&b"MZ"[..], &[0x90; 98], &fixture("zip-deflate"), &[0x30; 9000]].concat();
    let ran = inside(&program, "").exits(0).mentions("9000 bytes from byte");
    assert_eq!(digests(&ran), written("archives", false));
}

#[test]
fn text_may_both_precede_and_follow_the_archive() {
    let script = [&[b'#'; 43][..], &fixture("zip-deflate"), &[b'#'; 50]].concat();
    let ran = inside(&script, "").exits(0).mentions("43 bytes from byte 0 belong to no member");
    assert_eq!(digests(&ran.mentions("50 bytes from byte")), written("archives", false));
}

#[test]
fn the_last_part_of_a_split_archive_is_named() {
    let mut part = fixture("zip-deflate");
    part[..4].fill(0);
    *part.iter_mut().nth_back(17).unwrap() = 1;
    inside(&part, "").exits(2).mentions("one part of a split archive");
}

#[test]
fn a_filler_hides_nothing_but_a_member_outside_the_directory_is_a_gap() {
    let with = |before: &[u8]| {
        let mut archive = fixture("zip-deflate");
        let shift = |field: &mut [u8]| {
            let offset = u32::from_le_bytes(field[..4].try_into().unwrap()) + before.len() as u32;
            field[..4].copy_from_slice(&offset.to_le_bytes());
        };
        for at in Vec::from_iter(memchr::memmem::find_iter(&archive, b"PK\x01\x02")) {
            shift(&mut archive[at + 42..]);
        }
        let end = archive.len() - 6;
        shift(&mut archive[end..]);
        inside(&[before, &archive].concat(), "")
    };
    let filler = [&b"PK\x03\x04"[..], &[0; 24], &[200, 0], &[0; 200]].concat();
    assert!(!with(&filler).exits(0).stderr.contains("member"));
    let stored = fixture("zip-stored");
    let member = &stored[names(&stored)[0] - 30..][..90];
    for before in [&filler[..], &[b'#'; 100]] {
        with(&[before, member].concat()).exits(2).mentions("is not in its directory");
    }
}

#[test]
fn the_second_byte_of_a_character_parts_no_folders() {
    let mut archive = fixture("zip-dos");
    for at in Vec::from_iter(memchr::memmem::find_iter(&archive, b"caf\x82")) {
        archive[at..at + 4].copy_from_slice(b"\x83\x5cab");
    }
    let ran = inside(&archive, "").exits(0);
    assert!(ran.text().contains(r"â\\ab"), "{}", ran.text());
}

#[test]
fn times_come_from_the_local_header_and_may_lie_after_2038() {
    let mut archive = fixture("zip-deflate");
    let [local, central] = names(&archive);
    let times = local + "a.txt".len() + 5;
    archive[times..times + 4].copy_from_slice(&2_219_900_890_u32.to_le_bytes());
    archive[times + 4..times + 8].copy_from_slice(&2_219_900_891_u32.to_le_bytes());
    archive[central - 46 + 15] = 60 << 1;
    let text = inside(&archive, "--times").exits(0).text();
    assert!(
        text.contains(r#""mtime":"2040-05-06T07:08:10Z","atime":"2040-05-06T07:08:11Z""#),
        "{text}"
    );
}

#[test]
fn a_member_that_is_longer_than_stated_may_have_wrapped() {
    let archive = super::packing::zip_claiming(Some(4), [("a", "0123456789")]);
    inside(&archive, "").exits(2).mentions("has wrapped at 4 GiB");
}
