//! ext2 and ext4 as mke2fs wrote them, as debugfs then edited them, and with damage.

use crate::{digests, find, fixture, inside, sha256, written};

/// What the script writes to the file of this name in `ext4-edited`.
fn lines(word: &str) -> String {
    sha256(String::from_iter((0..20).map(|number| format!("{word} {number:05}\n{:.<200}", ""))))
}

#[test]
fn files_have_the_bytes_that_were_written() {
    for name in ["ext2", "ext4", "ext4-bigalloc"] {
        let image = fixture(name);
        assert_eq!(digests(&inside(&image, "").exits(0)), written("linux", false), "{name}");
        assert_eq!(digests(&inside(&image, "--deleted").exits(0)), written("linux", false));
    }
}

#[test]
fn an_encrypted_file_and_an_unreplayed_journal_are_named() {
    let ran = inside(&fixture("ext4-edited"), "").exits(2).mentions("secret: it is encrypted");
    let files = digests(&ran.mentions("journal was not replayed"));
    assert_eq!(Vec::from_iter(files.keys()), ["kept", "nameless", "unwritten"]);
    assert_eq!(files["kept"], lines("kept"));
    assert_eq!(files["unwritten"], sha256([0; 4300]));
}

#[test]
fn deleted_files_are_read_while_their_blocks_are_recorded() {
    let ran = inside(&fixture("ext4-edited"), "--deleted").mentions("no longer recorded: 1");
    let files = digests(&ran);
    assert_eq!(files["$Deleted/gone"], lines("gone"));
    assert_eq!(files["$Deleted/folder/inner"], lines("inner"));
    let orphans = files.iter().filter(|(path, _)| path.starts_with("$Deleted/$Orphans/"));
    assert_eq!(Vec::from_iter(orphans.map(|(_, digest)| digest.clone())), [lines("nameless")]);
    assert!(!files.contains_key("$Deleted/emptied"));
    assert_eq!(ran.mentions("reused: its space has been").stderr.matches("has been").count(), 1);
}

#[test]
fn a_damaged_block_of_a_folder_loses_only_its_own_names() {
    for (name, before, problem) in [("ext2", 4, "is damaged"), ("ext4", 0, "fails its checksum")] {
        let mut image = fixture(name);
        let at = find(&image, b"entry-040");
        image[at - before] ^= 1;
        let ran = inside(&image, "").exits(2).mentions("many: ").mentions(problem);
        let (files, all) = (digests(&ran), written("linux", false));
        let (orphans, named): (Vec<_>, Vec<_>) =
            files.iter().partition(|it| it.0.starts_with("$Orphans/"));
        assert!(named.iter().all(|(path, digest)| all[*path] == **digest));
        assert!((1..20).contains(&orphans.len()) && files.len() == all.len());
    }
}

#[test]
fn a_damaged_inode_fails_its_file() {
    let mut image = fixture("ext4");
    let at = find(&image, b"small\n");
    image[at] ^= 1;
    let ran = inside(&image, "").exits(2).mentions("small.txt: its inode fails its checksum");
    assert_eq!(digests(&ran).len(), written("linux", false).len() - 1);
}

#[test]
fn a_folder_that_holds_its_ancestor_is_named() {
    let mut image = fixture("ext2");
    let at = find(&image, b"\x08\x01deep.txt") - 6;
    image[at..at + 4].copy_from_slice(&2_u32.to_le_bytes());
    inside(&image, "").exits(2).mentions("deep.txt: this folder is also listed elsewhere");
}

#[test]
fn a_volume_that_is_cut_short_or_has_an_unknown_feature_says_so() {
    let mut image = fixture("ext2");
    inside(&image[..image.len() / 2], "").exits(2).mentions("cut short");
    image[1024 + 96] |= 1;
    inside(&image, "").exits(2).mentions("incompatible feature compression");
}

#[test]
fn a_body_file_has_folders_and_links_too() {
    let scratch = crate::Scratch::new();
    scratch.write("x", fixture("ext4-marked"));
    let body =
        scratch.run("deepsum hash --inside --format body x").exits(0).text().replace('\\', "/");
    let row = |start: &str| body.lines().find(|it| it.starts_with(start)).expect(&body);
    assert!(row("0|x/folder|").contains("|d/drwxr-s---|70000|12|"));
    assert!(row("0|x/link -> folder/file|").contains("|l/lrwxrwxrwx|"));
    scratch.pipe(&body, "deepsum triage --bad - --inside x").exits(1);
}
