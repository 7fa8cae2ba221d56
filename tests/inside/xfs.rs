//! XFS version 4 as mkfs.xfs wrote it, version 5 as Linux did, and both with damage.

use crate::{digests, find, fixture, inside, written};

#[test]
fn files_have_the_bytes_that_were_written() {
    let (ran, mut expected) = (inside(&fixture("xfs5"), "").exits(0), written("linux", false));
    assert_eq!(digests(&ran), expected);
    assert!(!ran.stderr.contains("journal"));
    // mkfs.xfs cannot be given a name with a space.
    expected.retain(|path, _| !path.contains(' '));
    assert_eq!(digests(&inside(&fixture("xfs4"), "").exits(0)), expected);
}

#[test]
fn a_copy_of_a_mounted_volume_says_that_its_journal_was_not_replayed() {
    inside(&fixture("xfs5-mounted"), "").exits(2).mentions("journal was not replayed");
    let scratch = crate::Scratch::new();
    scratch.write("x", fixture("xfs5-mounted"));
    assert!(scratch.run("deepsum audit --sidecars x").exits(2).text().contains("journal was not"));
}

#[test]
fn a_damaged_block_of_a_folder_loses_only_its_own_names() {
    for (name, problem) in [("xfs4", "is damaged"), ("xfs5", "fails its checksum")] {
        let mut image = fixture(name);
        // The log has copies of the entry, and no block of a folder begins in it.
        let blocks =
            memchr::memmem::find_iter(&image, if name == "xfs4" { b"XD2D" } else { b"XDD3" });
        let block = blocks.into_iter().find(|at| at % 1024 == 0).unwrap();
        let at = block + find(&image[block..], b"entry-");
        image[at - 1] ^= 0x10;
        let ran = inside(&image, "").exits(2).mentions("many: ").mentions(problem);
        let (mut files, all) = (digests(&ran), written("linux", false));
        assert!(files.keys().any(|path| path.starts_with("$Orphans/")));
        files.retain(|path, _| !path.starts_with("$Orphans/"));
        assert!(files.iter().all(|(path, digest)| all[path] == *digest));
        assert!(files.keys().any(|path| path.starts_with("many/")) && files.len() < all.len());
    }
}

#[test]
fn what_is_not_read_is_named() {
    let mut image = fixture("xfs5");
    inside(&image, "--deleted").exits(0).mentions("deleted files are not looked for");
    inside(&image[..image.len() - 4096], "").exits(2).mentions("cut short");
    image[216] |= 0x80;
    inside(&image, "").exits(2).mentions("incompatible feature 0x80000000");
}
