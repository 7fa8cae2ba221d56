//! Discs as genisoimage and xorriso wrote them, and with damage.

use crate::{digests, find, fixture, inside, sha256, written};

const CONTINUES: u8 = 0x80;

/// Where the directory record with this identifier starts.
fn record(image: &[u8], identifier: &str) -> usize {
    find(image, identifier.as_bytes()) - 33
}

/// The fixture `iso-plain`, with TWO.TXT made the second extent of ONE.TXT.
fn with_two_extents() -> Vec<u8> {
    let mut image = fixture("iso-plain");
    let (one, two) = (record(&image, "ONE.TXT"), record(&image, "TWO.TXT"));
    image[one + 25] |= CONTINUES;
    image[two + 33..][..3].copy_from_slice(b"ONE");
    image
}

#[test]
fn files_have_the_bytes_that_were_written() {
    for name in ["iso-rock-ridge", "iso-joliet", "iso-zisofs", "iso-zisofs2"] {
        assert_eq!(
            digests(&inside(&fixture(name), "").exits(0)),
            written("linux", false),
            "{name}"
        );
    }
}

#[test]
fn plain_names_lose_their_version() {
    let files = digests(&inside(&fixture("iso-plain"), "").exits(0));
    assert_eq!(Vec::from_iter(files.keys()), ["FOLDER/ONE.TXT", "FOLDER/TWO.TXT", "README"]);
}

#[test]
fn the_extents_of_a_file_are_joined() {
    let files = digests(&inside(&with_two_extents(), "").exits(0));
    assert_eq!(files["FOLDER/ONE.TXT"], sha256("1".repeat(2048) + "two\n"));
    assert_eq!(files.len(), 2);
}

#[test]
fn a_part_of_a_file_never_passes_for_the_whole() {
    let mut image = with_two_extents();
    let one = record(&image, "ONE.TXT");
    image[one + 2] ^= 1;
    let ran = inside(&image, "").exits(2).mentions("ONE.TXT: the two copies");
    assert_eq!(Vec::from_iter(digests(&ran).keys()), ["README"]);

    let mut image = fixture("iso-plain");
    image[one + 25] |= CONTINUES;
    let ran = inside(&image, "").exits(2).mentions("last extent of a file is missing");
    assert_eq!(Vec::from_iter(digests(&ran).keys()), ["FOLDER/TWO.TXT", "README"]);
}

#[test]
fn a_damaged_zisofs_block_fails_its_file() {
    let mut image = fixture("iso-zisofs");
    let at = find(&image, b"\x37\xe4\x53\x96\xc9\xdb\xd6\x07");
    image[at + 100] ^= 1;
    inside(&image, "").exits(2).mentions("zisofs block");
}

#[test]
fn a_loop_or_a_disc_that_is_cut_short_is_named() {
    let mut image = fixture("iso-plain");
    inside(&image[..image.len() - 2048], "").exits(2).mentions("cut short");
    let (root, folder) = (16 * 2048 + 156, find(&image, b"\x06FOLDER") - 32);
    image.copy_within(root + 2..root + 10, folder + 2);
    inside(&image, "").exits(2).mentions("FOLDER: this folder is also listed elsewhere");
}

#[test]
fn udf_is_named() {
    inside(&fixture("udf"), "").exits(2).mentions("this is UDF");
    let mut image = fixture("iso-udf");
    assert_eq!(digests(&inside(&image, "").exits(0).mentions("also has a UDF side")).len(), 3);
    image.resize(image.len() + (3 << 20), 0);
    inside(&image, "").exits(2).mentions("UDF side, which is not supported, holds more");
}

#[test]
fn what_follows_the_volume_is_read_or_named() {
    let (mut image, volume) = (fixture("iso-plain"), fixture("ext2"));
    image.resize(1 << 20, 0);
    image.extend(&volume);
    inside(&image, "").exits(0).mentions("bytes follow the volume and were not read");

    let entry = [0, 0x83, 2048, volume.len() as u32 / 512].map(u32::to_le_bytes);
    image[462..478].copy_from_slice(entry.as_flattened());
    image[510..512].copy_from_slice(b"\x55\xaa");
    let files = digests(&inside(&image, "").exits(0));
    assert_eq!(
        (&files["p2/small.txt"], &files["README"]),
        (&sha256("small\n"), &sha256("read me\n"))
    );
}

#[test]
fn a_moved_folder_whose_place_is_lost_is_read_where_it_lies() {
    let mut image = fixture("iso-rock-ridge");
    let at = find(&image, b"CL\x0c\x01");
    image[at] = b'X';
    let ran = inside(&image, "").exits(2).mentions("its real place is not recorded");
    assert_eq!(digests(&ran)["rr_moved/h/i/deep.txt"], sha256("deep\n"));
}

/// The names that are listed, each of which must have what the script wrote under it.
fn names(image: &[u8], flags: &str, status: i32) -> String {
    let files = digests(&inside(image, flags).exits(status));
    for (path, digest) in &files {
        let word = path.rsplit('/').next().unwrap();
        let lines = (0..20).map(|number| format!("{word} {number:05}\n{:.<200}", ""));
        assert_eq!(*digest, sha256(String::from_iter(lines)), "{path}");
    }
    Vec::from_iter(files.into_keys()).join(" ")
}

#[test]
fn a_file_is_read_if_any_tree_names_it_and_is_a_gap_if_none_does() {
    assert_eq!(names(&fixture("iso-trees"), "", 0), "both joliet rock");
    assert_eq!(names(&fixture("iso-hidden"), "", 2), "both joliet rock");
    inside(&fixture("iso-hidden"), "").mentions("belong to no file of any tree");
}

#[test]
fn a_disc_is_read_as_of_its_last_session() {
    for name in ["iso-sessions", "iso-overwritten"] {
        let image = fixture(name);
        assert_eq!(names(&image, "", 0), "both second", "{name}");
        inside(&image, "").mentions("only earlier sessions have, and that --deleted reads: 1");
        assert_eq!(names(&image, "--deleted", 0), "$Deleted/first both second", "{name}");
    }
    let mut image = fixture("iso-sessions");
    let last = memchr::memmem::rfind(&image, b"\x01CD001").unwrap();
    image[last..last + 512].fill(0);
    inside(&image, "").exits(2).mentions("a later session cannot be read");
}

#[test]
fn a_partition_within_the_stated_size_is_read() {
    assert_eq!(names(&fixture("iso-appended"), "", 0), "both p2/first");
}

#[test]
fn another_side_of_a_disc_explains_its_own_structures_and_no_more() {
    inside(&fixture("iso-hfs"), "").exits(0).mentions("also has an HFS+ side");
    inside(&fixture("iso-hfs-only"), "").exits(2).mentions("2048 bytes, the first at byte");
    // Both sides count three files, and one of them has lost its bytes.
    let mut image = fixture("iso-udf");
    let one = record(&image, "ONE.TXT");
    image[one + 10..one + 18].fill(0);
    inside(&image, "").exits(2).mentions("2048 bytes, the first at byte");
}

#[test]
fn zeros_over_the_end_of_a_record_do_not_give_its_file_another_name() {
    let mut image = fixture("iso-hfs");
    let at = find(&image, b"NM\x0c\x01\0neither");
    image[at..at + 12].fill(0);
    inside(&image, "").exits(2).mentions("its Rock Ridge name is lost");
}
