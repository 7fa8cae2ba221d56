//! Finds the prefix that stands for the root in a list made elsewhere.
//!
//! A prefix is inferred only where it cannot be part of a relative path, or where a convention
//! explains it. Any other shift could be a real move, so it is reported and never applied.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::listing::Listing;
use crate::core::names;
use crate::fixity::verdict::Inventory;
use crate::list::{Origin, image_prefix};

/// How many paths, evenly spread, are looked for to choose between prefixes.
const SAMPLE: usize = 256;

/// No prefix of more folders is inferred: `diff` tries every pair of prefixes.
const MAX_INFERRED: usize = 64;

/// The endings of logical evidence files, whose names may begin the paths inside them.
const IMAGE_ENDINGS: [&[u8]; 6] = [b".e01", b".ex01", b".s01", b".l01", b".lx01", b".ad1"];

/// Says whether a mapped path names something on the other side of the comparison.
pub type Exists<'a> = &'a dyn Fn(&[u8]) -> bool;

/// The prefix to take off a list's paths for an audit of `root`.
pub fn for_tree(listing: &Listing, root: &Path, exists: Exists) -> Vec<u8> {
    own_path(listing, root).unwrap_or_else(|| {
        let names = root_names(root);
        best_prefix(&listing.entries, &inferable(listing, &names), names.last(), exists).0
    })
}

pub fn sample<'a>(paths: impl Iterator<Item = &'a [u8]> + Clone) -> Vec<&'a [u8]> {
    let step = paths.clone().count().div_ceil(SAMPLE).max(1);
    paths.step_by(step).collect()
}

/// The root's own absolute path, if the list was made where the tree still is.
fn own_path(listing: &Listing, root: &Path) -> Option<Vec<u8>> {
    let paths = sample(listing.entries.paths());
    let spelt = |root: PathBuf| {
        let root: PathBuf = root.components().collect();
        names::with_slashes(names::bytes(&root.join(""))).into_owned()
    };
    let roots = [std::path::absolute(root), std::fs::canonicalize(root)];
    let is_used = |root: &Vec<u8>| paths.iter().any(|path| path.starts_with(root));
    roots.into_iter().flatten().map(spelt).find(is_used)
}

/// The names of the folders that lead to the root, each with a slash after it.
fn root_names(root: &Path) -> Vec<Vec<u8>> {
    let root = match root.file_name() {
        Some(_) => std::path::absolute(root),
        None => std::fs::canonicalize(root),
    };
    let name = |part| match part {
        Component::Normal(name) => Some([names::bytes(name), b"/"].concat()),
        _ => None,
    };
    root.unwrap_or_default().components().filter_map(name).collect()
}

/// The prefixes that may be inferred, shortest first. The first is none at all.
pub fn inferable(listing: &Listing, root_names: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let paths = listing.entries.paths();
    // FTK Imager also lists unallocated space and orphans, beside the volume's root.
    let is_image = sample(paths.clone()).into_iter().any(|path| image_prefix(path).is_some());
    let common = common_folder(paths.filter(|path| !is_image || image_prefix(path).is_some()));
    let anchor = if is_image { image_prefix(common) } else { anchor(common) };
    // Folders beneath the one that was hashed belong to the tree, unless the root is one of them.
    let hashed = hashed_folder(listing, folders(common));
    let may_be_root = |prefix: &[u8]| {
        hashed.is_none_or(|folder| prefix.len() <= folder.len())
            || root_names.last().is_some_and(|name| ends_with_folder(prefix, name))
    };
    let may_infer = |prefix: &&[u8]| {
        (anchor.is_some_and(|length| prefix.len() >= length) && may_be_root(prefix))
            || (listing.about.origin == Origin::Bag && *prefix == b"data/")
            || (0..root_names.len()).any(|first| root_names[first..].concat() == *prefix)
    };
    std::iter::once(&[][..])
        .chain(folders(common).take(MAX_INFERRED).filter(may_infer))
        .map(Vec::from)
        .collect()
}

/// The first of some folders that the list's header gives as an argument.
pub fn hashed_folder<'a>(
    listing: &Listing,
    folders: impl Iterator<Item = &'a [u8]>,
) -> Option<&'a [u8]> {
    let invocation = listing.invocation.as_ref()?;
    folders.take(MAX_INFERRED).find(|folder| anchor(folder).is_some() && invocation.names(folder))
}

fn ends_with_folder(prefix: &[u8], name: &[u8]) -> bool {
    prefix.strip_suffix(name).is_some_and(|rest| matches!(rest, [] | [.., b'/']))
}

/// The length of a beginning that no relative path has: a root, a drive or an image's name.
fn anchor(folder: &[u8]) -> Option<usize> {
    let first = folders(folder).next()?;
    let name = first[..first.len() - 1].to_ascii_lowercase();
    let is_anchor = matches!(name[..], [] | [b'a'..=b'z', b':'])
        || IMAGE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_anchor.then_some(first.len())
}

/// Each beginning of a path that ends with a slash.
fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|at| &path[..=at])
}

pub fn common_folder<'a>(paths: impl Iterator<Item = &'a [u8]>) -> &'a [u8] {
    let common = paths.reduce(|common, path| match path.starts_with(common) {
        true => common,
        false => &common[..common.iter().zip(path).take_while(|(a, b)| a == b).count()],
    });
    folders(common.unwrap_or_default()).last().unwrap_or_default()
}

/// The prefix without which most paths exist, and how many of a sample do.
pub fn best_prefix(
    entries: &Inventory,
    prefixes: &[Vec<u8>],
    root_name: Option<&Vec<u8>>,
    exists: Exists,
) -> (Vec<u8>, usize) {
    let paths = sample(entries.paths());
    let merit = |prefix: &Vec<u8>| {
        let rests = paths.iter().filter_map(|path| path.strip_prefix(&prefix[..]));
        let tops = rests.clone().filter_map(|rest| folders(rest).next()?.strip_suffix(b"/"));
        let found = rests.filter(|rest| exists(rest)).count();
        let has_folders = found == 0 && tops.into_iter().any(exists);
        let is_exact = found > 0 && prefix.is_empty();
        let ends_with_root = root_name.is_some_and(|name| ends_with_folder(prefix, name));
        (found, is_exact, has_folders, ends_with_root, prefix.len())
    };
    let best = prefixes.iter().map(|prefix| (merit(prefix), prefix)).max();
    best.map_or_else(Default::default, |(merit, prefix)| (prefix.clone(), merit.0))
}

/// A further prefix without which most paths would exist, if most do not.
pub fn shift<'a>(entries: &'a Inventory, exists: Exists) -> Option<&'a [u8]> {
    let paths = sample(entries.paths());
    let found = paths.iter().filter(|path| exists(path)).count();
    if found * 2 > paths.len() {
        return None;
    }
    let mut votes = BTreeMap::<&[u8], usize>::new();
    for path in &paths {
        for folder in folders(path).filter(|folder| exists(&path[folder.len()..])) {
            *votes.entry(folder).or_default() += 1;
        }
    }
    let (folder, votes) = votes.into_iter().rev().max_by_key(|&(_, votes)| votes)?;
    (votes > found && votes * 2 >= paths.len()).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_common_folder_ends_at_a_slash() {
        let common = |paths: &[&'static str]| common_folder(paths.iter().map(|p| p.as_bytes()));
        assert_eq!(common(&["/a/bc/d", "/a/bd/d"]), b"/a/");
        assert_eq!(common(&["a/b/c"]), b"a/b/");
        assert_eq!(common(&["a/b", "ab"]), b"");
    }
}
