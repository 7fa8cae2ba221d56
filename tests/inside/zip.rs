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
