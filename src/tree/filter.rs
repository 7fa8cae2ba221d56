//! `--exclude` and `--only`: which relative paths take part.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::core::error::{Error, Result};
use crate::core::names::{self, lineage};
use crate::core::options::{EXCLUDE, ONLY, OptionName};

/// Selects paths that are relative to a root and use `/`. The default selects everything.
///
/// Names are compared in composed form (NFC), so `café` as typed selects `café` as macOS stores it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    excluded: GlobSet,
    /// As they were given.
    only: Vec<Vec<u8>>,
    /// The same, composed, and the folders on the way to them.
    wanted: PathSet,
    on_the_way: PathSet,
    has_streams: bool,
}

type PathSet = hashbrown::HashSet<Vec<u8>>;

impl Filter {
    /// A glob with a slash before its end is anchored at the root; any other matches at any depth.
    /// `only` holds files or folders, without `./`; if it is empty, it holds the root.
    pub fn new(exclude: &[String], only: Vec<Vec<u8>>) -> Result<Self> {
        let refuse = |error: globset::Error| {
            Error::Refused(format!("{EXCLUDE}: {}", names::shown(&error.to_string())))
        };
        let mut globs = GlobSetBuilder::new();
        for pattern in exclude {
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
                Some(rest) => rest.to_owned(),
                None if pattern.contains('/') => pattern.to_owned(),
                None => format!("**/{pattern}"),
            };
            if pattern.is_empty() {
                return Err(Error::Refused(format!(
                    "{EXCLUDE} needs a glob, such as '*.tmp' or /.git"
                )));
            }
            for spelling in BTreeSet::from([anchored.nfc().collect(), anchored]) {
                let mut glob = GlobBuilder::new(&spelling);
                let glob = glob.literal_separator(true).backslash_escape(true).build();
                globs.add(glob.map_err(refuse)?);
            }
        }
        let wanted: PathSet = only.iter().map(|path| composed(path).into()).collect();
        let on_the_way = wanted.iter().flat_map(|path| lineage(path)).map(Vec::from).collect();
        Ok(Self {
            excluded: globs.build().map_err(refuse)?,
            only,
            wanted,
            on_the_way,
            has_streams: false,
        })
    }

    /// From the values of `--exclude` and `--only`, as they were typed for these roots.
    pub fn from_flags(
        exclude: &[String],
        only: &[PathBuf],
        roots: &[impl AsRef<Path>],
    ) -> Result<Self> {
        Self::new(
            exclude,
            only.iter().map(|it| typed_path(ONLY, it, roots)).collect::<Result<_>>()?,
        )
    }

    /// Makes `--only p1/Users` select `p1/$Deleted/Users` too. Any folder may be a volume's root.
    pub fn with_deleted(mut self) -> Self {
        for path in self.only.iter().map(|path| composed(path)) {
            for start in std::iter::once(0).chain(memchr::memchr_iter(b'/', &path).map(|at| at + 1))
            {
                let deleted = [&path[..start], b"$Deleted/", &path[start..]].concat();
                self.on_the_way.extend(lineage(&deleted).map(Vec::from));
                self.wanted.insert(deleted);
            }
        }
        self
    }

    /// Makes `--only file` select `file:stream` too, which is how an image's streams are named.
    pub fn with_streams(self) -> Self {
        Self { has_streams: true, ..self }
    }

    pub fn only(&self) -> &[Vec<u8>] {
        &self.only
    }

    pub fn selects_everything(&self) -> bool {
        self.excluded.is_empty() && self.only.is_empty()
    }

    /// Whether a walk would yield this file. For the paths of a list.
    pub fn selects(&self, path: &[u8]) -> bool {
        self.reaches(path, false)
    }

    /// Whether a walk would yield this file, or enter this folder.
    pub fn reaches(&self, path: &[u8], is_folder: bool) -> bool {
        self.selects_everything() || (self.enters_folders_of(path) && self.admits(path, is_folder))
    }

    /// Whether a walk gets as far as the path's last slash.
    pub fn enters_folders_of(&self, path: &[u8]) -> bool {
        names::folders_above(path).all(|folder| self.admits(folder, true))
    }

    /// Whether a glob leaves out this path, or a folder above it.
    pub fn excludes(&self, path: &[u8]) -> bool {
        !self.excluded.is_empty()
            && lineage(path).any(|it| !it.is_empty() && self.matches_a_glob(it))
    }

    /// Whether a walk that has reached this entry's folder goes on to the entry.
    pub fn admits(&self, path: &[u8], is_folder: bool) -> bool {
        let is_wanted = || {
            let path = composed(path);
            let colons = memchr::memchr_iter(b':', &path).filter(|_| self.has_streams);
            lineage(&path).chain(colons.map(|at| &path[..at])).any(|it| self.wanted.contains(it))
                || (is_folder && self.on_the_way.contains(&*path))
        };
        (self.only.is_empty() || is_wanted()) && !self.matches_a_glob(path)
    }

    fn matches_a_glob(&self, path: &[u8]) -> bool {
        let matches = |path: &[u8]| self.excluded.is_match_candidate(&Candidate::from_bytes(path));
        !self.excluded.is_empty()
            && (matches(path) || matches!(composed(path), Cow::Owned(other) if matches(&other)))
    }
}

/// The values of `--only` that have matched nothing so far. A mistyped one must not let a run pass
/// for a check of what it meant. Iterating takes them out, in the order in which they were given.
#[derive(Default)]
pub struct UnmatchedOnly<'a> {
    given: std::slice::Iter<'a, Vec<u8>>,
    /// Composed.
    left: BTreeSet<Vec<u8>>,
}

impl<'a> UnmatchedOnly<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        let left = filter.wanted.iter().filter(|path| !path.is_empty()).cloned().collect();
        Self { given: filter.only.iter(), left }
    }

    pub fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    /// Notes a path that exists. If it `is_unreadable`, anything may lie beneath it.
    pub fn see(&mut self, path: &[u8], is_unreadable: bool) {
        let path = composed(path);
        lineage(&path).for_each(|path| _ = self.left.remove(path));
        if is_unreadable {
            self.left.retain(|only| !names::contains(&path, only));
        }
    }
}

impl<'a> Iterator for UnmatchedOnly<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.given.find(|only| self.left.remove(&*composed(only))).map(Vec::as_slice)
    }
}

/// A path in composed form (NFC). Borrowed exactly when it is so already.
pub fn composed(path: &[u8]) -> Cow<'_, [u8]> {
    if path.is_ascii() || path.utf8_chunks().all(|chunk| is_nfc(chunk.valid())) {
        return path.into();
    }
    let mut composed = Vec::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        composed.extend(chunk.valid().nfc().collect::<String>().bytes());
        composed.extend(chunk.invalid());
    }
    composed.into()
}

/// A path as it stands, then its composed and decomposed forms unless it is ASCII.
pub fn spellings(path: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let text = if path.is_ascii() { None } else { str::from_utf8(path).ok() };
    let forms = text.into_iter().flat_map(|text| [text.nfc().collect(), text.nfd().collect()]);
    std::iter::once(path.into()).chain(forms.map(|form: String| form.into_bytes().into()))
}

/// The path that an option gives, as a walk names it. It is relative to a root. But a shell
/// completes paths from the working folder, so with the root `photos`, `photos/a` is taken for `a`
/// unless the root holds a `photos/a`.
pub fn typed_path(option: OptionName, path: &Path, roots: &[impl AsRef<Path>]) -> Result<Vec<u8>> {
    let mut roots = roots.iter().map(AsRef::as_ref);
    let holds = |root: &Path, rest: &Path| root.join(rest).symlink_metadata().is_ok();
    if relative(option, path).is_ok() && roots.clone().any(|root| holds(root, path)) {
        return relative(option, path);
    }
    let absolute = std::path::absolute(path).unwrap_or_default();
    let within = roots.find_map(|root| {
        let mut spelt = [std::path::absolute(root), root.canonicalize()].into_iter().flatten();
        let rest = spelt.find_map(|root| absolute.strip_prefix(root).ok());
        rest.filter(|rest| path.is_absolute() || holds(root, rest)).or(path.strip_prefix(root).ok())
    });
    relative(option, within.unwrap_or(path))
}

fn relative(option: OptionName, path: &Path) -> Result<Vec<u8>> {
    let name = |part| match part {
        Component::Normal(name) => Ok(names::bytes(name)),
        _ => {
            Err(Error::Refused(format!("{option} {} is not beneath the root", names::shown(path))))
        }
    };
    let parts = path.components().filter(|&part| part != Component::CurDir).map(name);
    Ok(parts.collect::<Result<Vec<_>>>()?.join(&b'/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(exclude: &[&str], only: &[&str]) -> Vec<&'static str> {
        let exclude: Vec<_> = exclude.iter().map(|&glob| glob.to_owned()).collect();
        let filter = Filter::new(&exclude, only.iter().map(|&p| p.into()).collect()).unwrap();
        let paths = [".git/a", "a.tmp", "d/.git/a", "d/b.tmp", "d/e/c", "de"];
        paths.into_iter().filter(|path| filter.selects(path.as_bytes())).collect()
    }

    #[test]
    fn a_slash_anchors_a_glob() {
        assert_eq!(selected(&[".git", "*.tmp"], &[]), ["d/e/c", "de"]);
        assert_eq!(
            selected(&["/.git/", "d/*.tmp", "*.TMP"], &[]),
            ["a.tmp", "d/.git/a", "d/e/c", "de"]
        );
        assert_eq!(selected(&["./d"], &[]), [".git/a", "a.tmp", "de"]);
    }

    #[test]
    fn an_empty_glob_does_not_exclude_everything() {
        assert!(
            ["", "/", "//"].iter().all(|&glob| Filter::new(&[glob.into()], Vec::new()).is_err())
        );
    }

    #[test]
    fn only_takes_whole_components() {
        assert_eq!(selected(&["*.tmp"], &["d"]), ["d/.git/a", "d/e/c"]);
        assert_eq!(selected(&[], &["d/e/c", "a.tmp"]), ["a.tmp", "d/e/c"]);
    }

    #[test]
    fn lookups_agree_with_a_search_of_every_only() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut path = || {
            let parts = (0..rng.usize(1..4)).map(|_| rng.choice(["a", "ab", "é", "e\u{301}"]));
            parts.flatten().collect::<Vec<_>>().join("/").into_bytes()
        };
        for _ in 0..500 {
            let (only, seen) = (vec![path(), path()], path());
            let filter = Filter::new(&[], only.clone()).unwrap();
            let holds = |only: &[u8]| names::contains(&composed(only), &composed(&seen));
            assert_eq!(filter.selects(&seen), only.iter().any(|only| holds(only)));
            let mut unmatched = UnmatchedOnly::new(&filter);
            unmatched.see(&seen, false);
            let unmatched: Vec<_> = unmatched.collect();
            assert!(unmatched.iter().all(|only| !holds(only)));
            assert_eq!(unmatched.is_empty(), only.iter().all(|only| holds(only)));
        }
    }
}
