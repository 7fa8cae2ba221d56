//! Turns the paths of a list made elsewhere into paths beneath the root.

use std::ops::Range;
use std::path::Path;

use super::prefixes::{self, PathTest, sample};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ONLY, STRIP_PREFIX, hint};
use crate::fixity::loaded::LoadedList;
use crate::fixity::scope;
use crate::fixity::verdict::Inventory;
use crate::list::PathOrigin;
use crate::tree::Tree;

/// What has been taken off a list's paths.
#[derive(Default)]
pub struct PathMapping {
    has_backslashes: bool,
    has_dot: bool,
    prefix: Vec<u8>,
}

/// Maps and consolidates a list for an audit of a tree, and returns notices of what was mapped.
/// `strip` is the value of `--strip-prefix`.
pub fn onto_tree(
    list: &mut LoadedList,
    tree: &dyn Tree,
    strip: Option<&Path>,
    is_root_assumed: bool,
) -> Result<Vec<String>> {
    match (list.is_manifest, strip) {
        (true, Some(_)) => return Err(never_remapped(list)),
        (true, None) => return list.consolidate().map(|()| Vec::new()),
        (false, _) => {}
    }
    let exists: PathTest = &|path| scope::exists(tree, path);
    let mut mapping = PathMapping::tidy(list, exists);
    let prefix = match strip {
        Some(typed) => mapping.typed(list, typed).ok_or_else(|| matches_nothing(typed))?,
        None => prefixes::for_tree(list, &scope::absolute_roots(tree), exists, is_root_assumed),
    };
    list.consolidate()?;
    mapping.strip(list, prefix)?;
    Ok(mapping.notices(list, exists))
}

pub fn never_remapped(manifest: &LoadedList) -> Error {
    let advice = format!("so {STRIP_PREFIX} does not apply; to audit part of it, use {ONLY}");
    manifest.refuse(None, &format!("a manifest written by update is never remapped, {advice}"))
}

pub fn matches_nothing(prefix: &Path) -> Error {
    Error::Refused(format!("{STRIP_PREFIX} {}: no listed path begins so", names::shown(prefix)))
}

impl PathMapping {
    /// Turns backslashes that separate into slashes, and drops `.` and empty components.
    pub fn tidy(list: &mut LoadedList, exists: PathTest) -> Self {
        let has_backslashes = backslashes_separate(list, exists);
        let mut has_dot = false;
        list.entries.edit_paths(|path| {
            has_dot |= path.starts_with(b"./") || (has_backslashes && path.starts_with(b".\\"));
            tidy(path, has_backslashes)
        });
        Self { has_backslashes, has_dot, prefix: Vec::new() }
    }

    /// The value of `--strip-prefix`, tidied as the paths were. `None` if no path begins with it.
    pub fn typed(&self, list: &LoadedList, typed: &Path) -> Option<Vec<u8>> {
        let mut prefix = tidied(&names::with_slashes(names::bytes(typed)), self.has_backslashes);
        if !prefix.is_empty() && !prefix.ends_with(b"/") {
            prefix.push(b'/');
        }
        list.entries.paths().any(|path| path.starts_with(&prefix)).then_some(prefix)
    }

    /// Paths that lack the prefix are left as they are. The list is consolidated before and after.
    pub fn strip(&mut self, list: &mut LoadedList, prefix: Vec<u8>) -> Result<()> {
        let mut stripped = 0;
        if !prefix.is_empty() {
            list.entries.edit_paths(|path| {
                let has_prefix = path.starts_with(&prefix);
                stripped += usize::from(has_prefix);
                (if has_prefix { prefix.len() } else { 0 })..path.len()
            });
        }
        // Paths that all lose one prefix keep their order.
        if ![0, list.entries.len()].contains(&stripped) {
            list.consolidate()?;
        }
        self.prefix = prefix;
        Ok(())
    }

    /// Says what was mapped, and what else would have to be for most paths to be found.
    pub fn notices(&self, list: &LoadedList, exists: PathTest) -> Vec<String> {
        let (name, mut notices) = (list.name(), Vec::new());
        let prefix = [if self.has_dot { &b"./"[..] } else { b"" }, &self.prefix].concat();
        if !prefix.is_empty() {
            let prefix = self.as_listed(&prefix);
            notices.push(format!("{name}: mapped the prefix {prefix} to the root"));
        }
        if let Some(shift) = prefixes::shift(&list.entries, exists) {
            let prefix = quoted(&self.as_listed(&[&self.prefix, shift].concat()));
            let advice =
                hint(format!("; if the files were not moved, add --strip-prefix {prefix}"));
            notices.push(format!("{name}: its paths have folders that are not here{advice}"));
        }
        notices
    }

    pub fn as_listed(&self, prefix: &[u8]) -> String {
        let text = names::printable(prefix);
        if self.has_backslashes { text.replace('/', "\\") } else { text.into() }
    }
}

/// As a POSIX shell or PowerShell needs it.
pub fn quoted(word: &str) -> String {
    if word.chars().all(|one| one.is_alphanumeric() || "/._-:".contains(one)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn tidied(path: &[u8], has_backslashes: bool) -> Vec<u8> {
    let mut path = path.to_vec();
    let kept = tidy(&mut path, has_backslashes);
    path[kept].to_vec()
}

/// Drops `.` and empty components but for the slashes that begin an absolute or UNC path.
fn tidy(path: &mut [u8], has_backslashes: bool) -> Range<usize> {
    if has_backslashes {
        path.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    }
    let lead = path.iter().take(2).take_while(|&&byte| byte == b'/').count();
    let (mut start, mut length) = (lead, lead);
    while start < path.len() {
        let end = memchr::memchr(b'/', &path[start..]).map_or(path.len(), |at| start + at + 1);
        if !matches!(&path[start..end], b"/" | b"./" | b".") {
            path.copy_within(start..end, length);
            length += end - start;
        }
        start = end;
    }
    0..length
}

/// Whether a list has backslashes, and either no slashes or a beginning that only Windows gives.
pub fn looks_like_windows(entries: &Inventory) -> bool {
    let begins_so =
        |path: &[u8]| matches!(path, [b'.' | b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..]);
    let has = |byte| entries.paths().any(|path| memchr::memchr(byte, path).is_some());
    has(b'\\') && (!has(b'/') || entries.paths().all(begins_so))
}

/// On Unix a backslash can be part of a name, so it separates only if more files are found that way.
fn backslashes_separate(list: &LoadedList, exists: PathTest) -> bool {
    if list.about.origin == PathOrigin::Image {
        return true;
    }
    if !looks_like_windows(&list.entries) {
        return false;
    }
    let paths = sample(list.entries.paths().filter(|path| path.contains(&b'\\')));
    let exact = paths.iter().filter(|path| exists(path)).count();
    exact == 0 || paths.iter().filter(|path| exists(&tidied(path, true))).count() > exact
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tidying_keeps_what_anchors_a_path() {
        for (listed, expected) in [
            ("./a", "a"),
            ("././a//b/./c", "a/b/c"),
            ("/a/./b", "/a/b"),
            ("//host/share//a", "//host/share/a"),
            ("../.a/..", "../.a/.."),
            (".", ""),
        ] {
            assert_eq!(tidied(listed.as_bytes(), false), expected.as_bytes());
        }
    }
}
