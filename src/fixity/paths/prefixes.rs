//! Finds the prefix that stands for the root in a list made elsewhere.
//!
//! Only two kinds of prefix are inferred: one that no relative path has, such as `/mnt/old/` or `D:/`,
//! and one that a convention explains, such as a bag's `data/`. Dropping any other, such as `2024/`,
//! could hide a real move, so it is only suggested.

use std::cmp::Reverse;
use std::path::{Component, PathBuf};

use itertools::Itertools;

use super::command::{HashdeepCommand, common_folder, folders};
use crate::core::names;
use crate::fixity::loaded::LoadedList;
use crate::fixity::verdict::Inventory;
use crate::list::{PathOrigin, image_prefix};

/// How many paths, evenly spread, are looked for to choose between prefixes.
const SAMPLE: usize = 256;

/// No prefix of more folders is inferred: `diff` tries every pair of prefixes.
const MAX_INFERRED: usize = 64;

/// The endings of logical evidence files, whose names may begin the paths inside them.
const IMAGE_ENDINGS: [&[u8]; 6] = [b".e01", b".ex01", b".s01", b".l01", b".lx01", b".ad1"];

/// Says whether a mapped path names something on the other side of the comparison.
pub type PathTest<'a> = &'a dyn Fn(&[u8]) -> bool;

/// The prefix to take off a list's paths for an audit. `roots` are the root's absolute spellings.
///
/// A guess must not stand in for the place that the list names, if that place exists: a namesake
/// would then pass for the listed file. Only a root that the user has named overrides such a place.
pub fn for_tree(
    list: &LoadedList,
    roots: &[PathBuf],
    exists: PathTest,
    is_root_assumed: bool,
) -> Vec<u8> {
    own_path(list, roots).unwrap_or_else(|| {
        let names = root_names(roots);
        let is_taken = |prefix: &[u8]| match names::to_path(prefix) {
            folder if folder.is_absolute() => is_root_assumed && folder.is_dir(),
            _ => prefix.strip_suffix(b"/").is_some_and(exists),
        };
        let prefix = best_prefix(&list.entries, &inferable(list, &names), names.last(), exists).0;
        if is_taken(&prefix) { Vec::new() } else { prefix }
    })
}

pub fn sample<'a>(paths: impl Iterator<Item = &'a [u8]> + Clone) -> Vec<&'a [u8]> {
    let step = paths.clone().count().div_ceil(SAMPLE).max(1);
    paths.step_by(step).collect()
}

/// The root's own absolute path, if the list was made where the tree still is.
fn own_path(list: &LoadedList, roots: &[PathBuf]) -> Option<Vec<u8>> {
    let paths = sample(list.entries.paths());
    let spelt = |root: &PathBuf| {
        let root: PathBuf = root.components().collect();
        names::with_slashes(names::bytes(&root.join(""))).into_owned()
    };
    roots.iter().map(spelt).find(|root| paths.iter().any(|path| path.starts_with(root)))
}

/// The names of the folders that lead to the root, each with a slash after it.
fn root_names(roots: &[PathBuf]) -> Vec<Vec<u8>> {
    let name = |part| match part {
        Component::Normal(name) => Some([names::bytes(name), b"/"].concat()),
        _ => None,
    };
    let root = roots.iter().find(|root| root.file_name().is_some());
    root.into_iter().flat_map(|root| root.components()).filter_map(name).collect()
}

/// The prefixes that may be inferred, shortest first. The first is none at all.
pub fn inferable(list: &LoadedList, root_names: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let paths = list.entries.paths();
    // FTK Imager also lists unallocated space and orphans, beside the volume's root.
    let is_image = sample(paths.clone()).into_iter().any(|path| image_prefix(path).is_some());
    let common = common_folder(paths.filter(|path| !is_image || image_prefix(path).is_some()));
    let anchor = if is_image { image_prefix(common) } else { anchor(common) };
    // Folders beneath the one that was hashed belong to the tree, unless the root is one of them.
    let hashed = hashed_folder(list, folders(common));
    let may_be_root = |prefix: &[u8]| {
        hashed.is_none_or(|folder| prefix.len() <= folder.len())
            || root_names.last().is_some_and(|name| ends_with_folder(prefix, name))
    };
    let may_infer = |prefix: &&[u8]| {
        (anchor.is_some_and(|length| prefix.len() >= length) && may_be_root(prefix))
            || (list.about.origin == PathOrigin::Bag && *prefix == b"data/")
            || (0..root_names.len()).any(|first| root_names[first..].concat() == *prefix)
    };
    let inferred = folders(common).take(MAX_INFERRED).filter(may_infer);
    std::iter::once(Vec::new()).chain(inferred.map(Vec::from)).collect()
}

/// The first of some folders that the list's header gives as an argument.
pub fn hashed_folder<'a>(
    list: &LoadedList,
    folders: impl Iterator<Item = &'a [u8]>,
) -> Option<&'a [u8]> {
    let invocation = HashdeepCommand::from_comments(&list.about.comments)?;
    folders
        .take(MAX_INFERRED)
        .find(|folder| anchor(folder).is_some() && invocation.has_argument(folder))
}

fn ends_with_folder(prefix: &[u8], name: &[u8]) -> bool {
    prefix.strip_suffix(name).is_some_and(|rest| matches!(rest, [] | [.., b'/']))
}

/// The length of the `/`, drive or image's name that makes a path absolute, if it has one.
fn anchor(folder: &[u8]) -> Option<usize> {
    let first = folders(folder).next()?;
    let name = first[..first.len() - 1].to_ascii_lowercase();
    let is_anchor = matches!(name[..], [] | [b'a'..=b'z', b':'])
        || IMAGE_ENDINGS.iter().any(|ending| name.ends_with(ending));
    is_anchor.then_some(first.len())
}

/// The prefix to drop so that most of the sampled paths exist, and how many then do.
pub fn best_prefix(
    entries: &Inventory,
    prefixes: &[Vec<u8>],
    root_name: Option<&Vec<u8>>,
    exists: PathTest,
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

/// If most paths do not exist: a further prefix to drop so that most of them would.
pub fn shift<'a>(entries: &'a Inventory, exists: PathTest) -> Option<&'a [u8]> {
    let paths = sample(entries.paths());
    let found = paths.iter().filter(|path| exists(path)).count();
    if found * 2 > paths.len() {
        return None;
    }
    let shifts = |&path: &&'a [u8]| folders(path).filter(move |it| exists(&path[it.len()..]));
    let votes = paths.iter().flat_map(shifts).counts().into_iter();
    let (folder, votes) = votes.max_by_key(|&(folder, votes)| (votes, Reverse(folder)))?;
    (votes > found && votes * 2 >= paths.len()).then_some(folder)
}
