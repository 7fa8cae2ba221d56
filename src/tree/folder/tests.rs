use std::fs;

use super::*;
use crate::core::own_file::{OwnFile, ids_agree};
use crate::sys::FileId;
use crate::tree::Filter;

fn relative_names(walk: Walk<'_>) -> Vec<String> {
    walk.map(|entry| String::from_utf8(entry.unwrap().name.relative().into()).unwrap()).collect()
}

fn recursive() -> Selection {
    Selection { follow_links: true, ..Selection::default() }
}

/// Makes a random tree, and returns its files in the order of `names::order`.
fn random_tree(root: &Path, rng: &mut fastrand::Rng) -> Vec<String> {
    let mut files = Vec::new();
    for _ in 0..300 {
        let folders = (0..rng.usize(..4))
            .map(|_| rng.choice(["a", "a.b", "a-", "b", "long-name", "long-name2"]).unwrap());
        let folder = folders.map(|name| format!("{name}/")).collect::<String>();
        fs::create_dir_all(root.join(&folder)).unwrap();
        files.push(format!(
            "{folder}{}{}",
            rng.choice(["a", "a.", "long-name"]).unwrap(),
            rng.u8(3..9)
        ));
        fs::write(root.join(files.last().unwrap()), "").unwrap();
    }
    files.sort_by(|left, right| names::order(left.as_bytes(), right.as_bytes()));
    files.dedup();
    files
}

#[test]
fn prefetching_changes_neither_order_nor_selection() {
    for seed in 0..4 {
        let root = tempfile::tempdir().unwrap();
        let mut files = random_tree(root.path(), &mut fastrand::Rng::with_seed(seed));
        let selection =
            Selection { filter: Filter::new(&["b".into()], Vec::new()).unwrap(), ..recursive() };
        let enters = |folder: &[u8]| folder != b"a/a-";
        files
            .retain(|file| selection.filter.selects(file.as_bytes()) && !file.starts_with("a/a-/"));
        assert_eq!(relative_names(Walk::new(root.path(), &selection, Some(&enters))), files);
        let mut prefetched = Walk::new(root.path(), &selection, Some(&enters));
        prefetched.prefetcher = Some(prefetch::ListingPrefetcher::start(3, prefetched.examine()));
        assert_eq!(relative_names(prefetched), files);
    }
}

#[test]
fn an_own_file_is_skipped_but_not_its_other_links() {
    let root = tempfile::tempdir().unwrap();
    let own = root.path().join("own");
    fs::write(&own, "").unwrap();
    fs::hard_link(&own, root.path().join("twin")).unwrap();
    let walked = |own| {
        relative_names(Walk::new(root.path(), &Selection { skip: vec![own], ..recursive() }, None))
    };
    let named = OwnFile::at(&root.path().join(".").join("own")).unwrap();
    assert_eq!(walked(OwnFile::being_written(named.id)), [""; 0]);
    assert_eq!(walked(named), ["twin"]);
}

#[test]
fn an_own_file_is_not_known_by_its_listed_number_alone() {
    let root = tempfile::tempdir().unwrap();
    let [own, other] = ["own", "not-own"].map(|name| root.path().join(name));
    fs::write(&own, "").unwrap();
    fs::write(&other, "").unwrap();
    let named = OwnFile::at(&own).unwrap();
    let (written, inode) = (OwnFile::being_written(named.id), named.id.inode);
    assert!(named.is(!inode, &own) && written.is(inode, &own));
    assert!(!named.is(inode, &other) && !written.is(inode, &other));
    assert!(!ids_agree(FileId::default(), FileId::default()));
}

#[cfg(unix)]
#[test]
fn bad_links_fail_and_the_walk_goes_on() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("z"), "").unwrap();
    for (link, target) in [("cycle", "."), ("dangling", "absent"), ("good", "z")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    let describe = |found: Result<Entry, crate::tree::Failure>| match found {
        Ok(entry) => format!("{} {:?}", names::printable(&entry.name.relative()), entry.kind),
        Err(failure) => {
            format!("{} failed {}", names::printable(&failure.name.relative()), failure.is_link)
        }
    };
    let seen =
        |selection| Walk::new(root.path(), &selection, None).map(describe).collect::<Vec<_>>();
    assert_eq!(
        seen(recursive()),
        ["cycle failed true", "dangling failed true", "good File", "z File"]
    );
    let unfollowed = seen(Selection { follow_links: false, ..recursive() });
    assert_eq!(unfollowed, ["cycle Symlink", "dangling Symlink", "good Symlink", "z File"]);
}
