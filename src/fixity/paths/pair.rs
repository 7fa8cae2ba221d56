//! Maps two lists onto each other, without hiding what could be a move.

use std::path::PathBuf;

use foldhash::HashSet;

use super::command::common_folder;
use super::mapping::{self, PathMapping};
use super::prefixes::{best_prefix, hashed_folder, inferable};
use crate::core::error::Result;
use crate::core::options::hint;
use crate::fixity::loaded::LoadedList;

/// Takes off each list the prefix that leaves them most paths in common, and returns notices of what
/// was mapped. A list loses the first of `strip` that any of its paths begins with.
pub fn onto_each_other(
    old: &mut LoadedList,
    new: &mut LoadedList,
    strip: &[PathBuf],
) -> Result<Vec<String>> {
    let (old_names, new_names) = (names_with_backslashes(old), names_with_backslashes(new));
    let (mut old_mapping, mut new_mapping) =
        both(|| tidy(old, &new_names), || tidy(new, &old_names))?;
    let sides = [(&*old, &old_mapping), (&*new, &new_mapping)];
    for typed in strip {
        let users = sides.iter().filter(|(list, mapping)| mapping.typed(list, typed).is_some());
        match users.min_by_key(|(list, _)| list.is_manifest) {
            None => return Err(mapping::matches_nothing(typed)),
            Some((list, _)) if list.is_manifest => return Err(mapping::never_remapped(list)),
            Some(_) => {}
        }
    }
    let options = sides.map(|(list, mapping)| PrefixOptions::new(list, mapping, strip));
    let ([old_prefix, new_prefix], declined) = choose(options);
    let mut notices = Vec::new();
    if let Some([old_root, new_root]) = declined {
        let mut roots = [old_mapping.as_listed(&old_root), new_mapping.as_listed(&new_root)];
        // The longer must come first, since one may lie within the other.
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        let [first, second] = roots.map(|root| mapping::quoted(&root));
        notices.push(format!(
            "the lists' folders differ as they would after a move{}",
            hint(format!("; if they are copies of one tree, add --strip-prefix {first} --strip-prefix {second}"))
        ));
    }
    old_mapping.strip(old, old_prefix)?;
    new_mapping.strip(new, new_prefix)?;
    for (list, mapping, other) in [(&*old, old_mapping, &*new), (new, new_mapping, old)] {
        if !list.is_manifest {
            notices.extend(mapping.notices(list, &|path| other.entries.find(path).is_some()));
        }
    }
    Ok(notices)
}

/// Runs two jobs side by side, or in turn if no thread can start.
pub fn both<T: Send>(
    first: impl FnOnce() -> Result<T>,
    mut second: impl FnMut() -> Result<T> + Send,
) -> Result<(T, T)> {
    let (first, joined) = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &mut second);
        (first(), thread.map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))))
    });
    Ok((first?, joined.unwrap_or_else(|_| second())?))
}

/// The paths in which a backslash is certainly an ordinary character.
fn names_with_backslashes(list: &LoadedList) -> HashSet<Vec<u8>> {
    if !list.is_manifest && mapping::looks_like_windows(&list.entries) {
        return HashSet::default();
    }
    let paths = list.entries.paths().filter(|path| memchr::memchr(b'\\', path).is_some());
    paths.map(|path| path.strip_prefix(b"./").unwrap_or(path).into()).collect()
}

fn tidy(list: &mut LoadedList, other_names: &HashSet<Vec<u8>>) -> Result<PathMapping> {
    let mapping = match list.is_manifest {
        true => PathMapping::default(),
        false => PathMapping::tidy(list, &|path| other_names.contains(path)),
    };
    list.entries.sort();
    list.entries.compact();
    list.consolidate().map(|()| mapping)
}

/// What may be taken off one list's paths.
struct PrefixOptions<'a> {
    list: &'a LoadedList,
    prefixes: Vec<Vec<u8>>,
    /// The folder that was hashed, if the header says.
    hashed: Option<Vec<u8>>,
    is_inferred: bool,
}

impl<'a> PrefixOptions<'a> {
    fn new(list: &'a LoadedList, mapping: &PathMapping, strip: &[PathBuf]) -> Self {
        let typed = || strip.iter().find_map(|typed| mapping.typed(list, typed));
        if let Some(given) = list.is_manifest.then(Vec::new).or_else(typed) {
            return Self { list, prefixes: vec![given], hashed: None, is_inferred: false };
        }
        let prefixes = inferable(list, &[]);
        let hashed = hashed_folder(list, prefixes.iter().map(Vec::as_slice)).map(Vec::from);
        Self { list, prefixes, hashed, is_inferred: true }
    }
}

/// The old and the new prefix that leave most paths in common. If they differ as they would after a
/// move, like `/srv/2024/` and `/srv/trash/`, their shared part is chosen and they come second.
fn choose([mut old, mut new]: [PrefixOptions; 2]) -> ([Vec<u8>; 2], Option<[Vec<u8>; 2]>) {
    if let (Some(first), Some(second)) = (&old.hashed, &new.hashed) {
        // One list may be of a subfolder of the other, and then both lose the outer folder.
        old.prefixes.retain(|prefix| prefix == first || prefix == second);
        new.prefixes.retain(|prefix| prefix == first || prefix == second);
    }
    let fits = new.prefixes.iter().map(|new_prefix| {
        let exists = |path: &[u8]| new.list.entries.find(&[new_prefix, path].concat()).is_some();
        let (old_prefix, found) = best_prefix(&old.list.entries, &old.prefixes, None, &exists);
        (found, new_prefix.clone(), old_prefix)
    });
    let (found, new_prefix, old_prefix) = fits.max().unwrap_or_default();
    let are_hashed =
        [old.hashed.as_ref() == Some(&old_prefix), new.hashed.as_ref() == Some(&new_prefix)];
    let shared = common_folder([&old_prefix[..], &new_prefix].into_iter()).to_vec();
    let is_nested = shared == old_prefix || shared == new_prefix;
    let could_be_move = match are_hashed {
        _ if !old.is_inferred || !new.is_inferred => false,
        _ if shared.is_empty() || old_prefix == new_prefix => false,
        [true, true] => false,
        [false, false] => is_nested || !holds_mount_points(&shared),
        _ => is_nested,
    };
    let best = [old_prefix, new_prefix];
    if could_be_move {
        ([shared.clone(), shared], (found > 0).then_some(best))
    } else {
        (best, None)
    }
}

/// Whether the folders in this one are, by convention, volumes or shares.
fn holds_mount_points(folder: &[u8]) -> bool {
    let parts: Vec<_> = folder.split(|&byte| byte == b'/').collect();
    matches!(
        parts[..],
        [b"", b""]
            | [b"", b"" | b"mnt" | b"media" | b"Volumes", b""]
            | [b"", b"", _, b""]
            | [b"", b"run", b"media", _, b""]
    )
}
