//! `--exclude` and `--only`: which relative paths take part.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::core::error::{Error, Result};
use crate::core::names;

/// Selects paths that are relative to a root and use `/`. The default selects everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    excluded: GlobSet,
    only: Vec<Vec<u8>>,
}

impl Filter {
    /// A glob with a slash before its end is anchored at the root; any other matches at any depth.
    /// `only` holds files or folders, without `./`; if it is empty, it holds the root.
    pub fn new(exclude: &[String], only: Vec<Vec<u8>>) -> Result<Self> {
        let refuse = |error: globset::Error| {
            Error::Refused(format!("--exclude: {}", names::shown(&error.to_string())))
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
                return Err(Error::Refused(
                    "--exclude needs a glob, such as '*.tmp' or /.git".into(),
                ));
            }
            let mut glob = GlobBuilder::new(&anchored);
            globs.add(glob.literal_separator(true).backslash_escape(true).build().map_err(refuse)?);
        }
        Ok(Self { excluded: globs.build().map_err(refuse)?, only })
    }

    /// From the values of `--exclude` and `--only`, as they were typed.
    pub fn from_flags(exclude: &[String], only: &[PathBuf]) -> Result<Self> {
        Self::new(exclude, only.iter().map(|path| relative("--only", path)).collect::<Result<_>>()?)
    }

    pub fn only(&self) -> &[Vec<u8>] {
        &self.only
    }

    pub fn selects_everything(&self) -> bool {
        self.excluded.is_empty() && self.only.is_empty()
    }

    /// Whether a walk would yield this file. For the paths of a list.
    pub fn selects(&self, path: &[u8]) -> bool {
        self.selects_everything() || (self.enters_folders_of(path) && self.admits(path, false))
    }

    /// Whether a walk gets as far as the path's last slash.
    pub fn enters_folders_of(&self, path: &[u8]) -> bool {
        memchr::memchr_iter(b'/', path).all(|end| self.admits(&path[..end], true))
    }

    /// Whether a walk that has reached this entry's folder goes on to the entry.
    pub fn admits(&self, path: &[u8], is_folder: bool) -> bool {
        let wanted = |only: &Vec<u8>| {
            names::contains(only, path) || (is_folder && names::contains(path, only))
        };
        (self.only.is_empty() || self.only.iter().any(wanted))
            && (self.excluded.is_empty()
                || !self.excluded.is_match_candidate(&globset::Candidate::from_bytes(path)))
    }
}

/// A typed path as a walk names it. `option` is where it was typed.
pub fn relative(option: &str, path: &Path) -> Result<Vec<u8>> {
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
}
