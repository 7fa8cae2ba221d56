//! What the members of containers tell besides their bytes.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use flate2::read::GzDecoder;
use tempfile::NamedTempFile;

use crate::core::names;
use crate::sys::{ExtendedAttributes, Kind};
use crate::tree::{self, Filter, InsideOptions, Selection, Tree};

fn open(fixture: &str, attributes: bool) -> (Arc<dyn Tree>, NamedTempFile) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inside/fixtures");
    let packed = fs::File::open(folder.join(format!("{fixture}.gz"))).unwrap();
    let mut file = NamedTempFile::new().unwrap();
    io::copy(&mut GzDecoder::new(packed), &mut file).unwrap();
    let options = InsideOptions { attributes, ..InsideOptions::default() };
    (tree::open(file.path(), &options).unwrap().unwrap(), file)
}

fn folders(tree: Arc<dyn Tree>, filter: Filter) -> Vec<String> {
    let selection = Selection { folders: true, filter, ..Selection::default() };
    let folders = tree.walk(&selection, None).flatten().filter(|it| it.kind == Kind::Directory);
    folders.map(|it| names::printable(&it.name.relative()).into()).collect()
}

fn set(pairs: &[(&str, &[u8])]) -> ExtendedAttributes {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[test]
fn files_and_folders_have_the_metadata_that_was_set() {
    // What `getfattr` shows for u::rw,u:7:r,g::r,m::r,o::-.
    let list = "02000000 01000600ffffffff 0200040007000000 04000400ffffffff 10000400ffffffff \
        20000000ffffffff";
    let list = const_hex::decode(list.replace(' ', "")).unwrap();
    for fixture in ["ext4-marked", "tar-marked", "tar-marked-bsd"] {
        let (tree, _file) = open(fixture, true);
        let find = |path: &str| tree.find(path.as_bytes(), false).unwrap();
        let mut of_file = set(&[("user.empty", b""), ("trusted.long", &b"long".repeat(100))]);
        // bsdtar stores an access list as text, and not as an attribute.
        if fixture != "tar-marked-bsd" {
            of_file.insert(b"system.posix_acl_access".into(), list.clone());
        }
        assert_eq!(find("folder/file").attributes().unwrap(), of_file, "{fixture}");
        assert_eq!(find("twin").attributes().unwrap(), of_file, "{fixture}");
        assert_eq!(find("folder").attributes().unwrap(), set(&[("user.a=b%", b"\0\n\xff")]));
        assert_eq!(find("").attributes().unwrap(), set(&[("user.top", b"root")]), "{fixture}");
        assert_eq!(find("link").link_target().unwrap(), b"folder/file");
        let [root, folder] = ["", "folder"].map(|path| find(path).metadata().unwrap());
        assert_eq!((root.mode, folder.mode), (Some(0o711), Some(0o2750)), "{fixture}");
        assert_eq!(folder.owner, Some((70_000, 12)), "{fixture}");
        assert_eq!(find("twin").local_path(), None);
    }
}

#[test]
fn an_attribute_may_lie_in_an_inode_of_its_own() {
    let (tree, _file) = open("ext4-marked", true);
    let attributes = tree.find(b"lost+found", false).unwrap().attributes().unwrap();
    assert_eq!(attributes, set(&[("user.huge", &b"huge".repeat(256))]));
}

#[test]
fn attributes_that_were_not_asked_for_do_not_pass_for_none() {
    let (tree, _file) = open("tar-marked", false);
    assert!(tree.find(b"twin", false).unwrap().attributes().is_err());
}

#[test]
fn the_names_of_one_file_share_its_number() {
    for fixture in ["ext2", "ext4", "xfs5"] {
        let (tree, _file) = open(fixture, false);
        let number = |path: &str| tree.find(path.as_bytes(), false)?.metadata().ok()?.number;
        assert_eq!(number("large.bin"), number("a/linked.bin"), "{fixture}");
        assert_ne!(number("large.bin").unwrap(), number("small.txt").unwrap(), "{fixture}");
    }
}

#[test]
fn a_walk_gives_every_folder_once_whether_or_not_it_is_recorded() {
    for fixture in ["gpt-512", "zip-deflate", "tar-marked", "fat16", "ntfs", "iso-joliet"] {
        let (tree, _file) = open(fixture, false);
        let found = folders(tree.clone(), Filter::default());
        assert!(found.is_sorted_by(|a, b| names::order(a.as_bytes(), b.as_bytes()).is_lt()));
        for entry in tree.walk(&Selection::default(), None).flatten() {
            let path = entry.name.relative();
            let mut above = names::lineage(&path).skip(1).map(names::printable);
            assert!(above.all(|folder| found.contains(&folder.into())), "{fixture}");
        }
    }
    let only = Filter::new(&[], vec![b"a/b/c".into()]).unwrap();
    assert_eq!(folders(open("ext2", false).0, only)[..4], ["", "a", "a/b", "a/b/c"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_local_file_tells_the_same_things() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let file = NamedTempFile::new().unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    let entry = tree::FolderTree::at(file.path()).find(b"", false).unwrap();
    let (found, expected) = (entry.metadata().unwrap(), file.path().metadata().unwrap());
    assert_eq!((found.mode, found.number), (Some(0o640), Some(expected.ino())));
    assert_eq!(found.owner, Some((expected.uid(), expected.gid())));
    let flags = rustix::fs::XattrFlags::empty();
    let is_set = rustix::fs::setxattr(file.path(), "user.a", b"b", flags).is_ok();
    let value = entry.attributes().unwrap().remove(&b"user.a"[..]);
    assert_eq!(value, is_set.then(|| b"b".to_vec()));
}
