//! `--gitignore`: which paths beneath a folder `git ls-files --cached --others --exclude-standard`
//! leaves out.
//!
//! Git's files are read here, and Git is never run: a repository's settings can make it run any
//! program.

mod config;
mod files;
mod index;
mod pattern;
mod repository;
mod rules;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::core::names;
use index::Tracked;
use repository::{DOT_GIT, Repository};
pub use rules::Rules;

/// It keeps the rules on the way to the latest path, so it is quickest in the order of a walk.
pub struct IgnoreRules {
    /// The top of the root's repository, or outside any the root. Found when first needed.
    top: PathBuf,
    /// The path from `top` to the root, and that to the innermost of `folders`. Each component
    /// ends in a slash.
    root: Vec<u8>,
    path: Vec<u8>,
    /// From `top` down.
    folders: Vec<Folder>,
}

#[derive(Default)]
struct Folder {
    /// The length of its path.
    end: usize,
    /// The innermost repository around it, and the place of its top among the folders. The rules
    /// above that do not reach it.
    repository: Arc<Repository>,
    top: usize,
    rules: Rules,
    untracked: Untracked,
    error: Option<io::Error>,
}

/// What becomes of the files beneath a folder that the index does not name.
#[derive(Clone, Copy, Default, PartialEq)]
enum Untracked {
    #[default]
    ByRules,
    Ignored,
    /// Any of them may be tracked, so none is ignored.
    Taken,
}

impl IgnoreRules {
    /// The root itself is never ignored, since the user has named it.
    pub fn beneath(root: &Path) -> Self {
        Self { top: root.into(), root: Vec::new(), path: Vec::new(), folders: Vec::new() }
    }

    /// Reads what Git would for a folder. After an error, nothing beneath it is ignored.
    pub fn enter(&mut self, folder: &[u8]) -> io::Result<()> {
        let slash: &[u8] = if folder.is_empty() { b"" } else { b"/" };
        self.move_above(&[folder, slash].concat());
        self.folders.iter_mut().find_map(|it| it.error.take()).map_or(Ok(()), Err)
    }

    /// Whether Git leaves out this file, or everything in this folder.
    pub fn ignores(&mut self, relative: &[u8], is_folder: bool) -> bool {
        let path = self.move_above(relative);
        let Some(parent) = self.folders.last().filter(|it| it.end < path.len()) else {
            return false;
        };
        let (index, within) = (&parent.repository.index, self.within(parent, &path));
        let is_tracked = index.get(&within).is_some() || (is_folder && index.has_beneath(&within));
        !is_tracked && self.excludes(parent, &path, is_folder)
    }

    /// Makes `folders` those above a path, and returns the path as it is from `top`.
    fn move_above(&mut self, relative: &[u8]) -> Vec<u8> {
        if self.folders.is_empty() {
            self.find_top();
        }
        let path = [&self.root[..], &names::with_slashes(relative)].concat();
        while self.folders.pop_if(|it| !path.starts_with(&self.path[..it.end])).is_some() {}
        let known = self.folders.last().map_or(0, |it| it.end);
        for slash in memchr::memchr_iter(b'/', &path[known..]) {
            path[..=known + slash].clone_into(&mut self.path);
            self.push(self.child(&path[..known + slash]));
        }
        path
    }

    fn find_top(&mut self) {
        let root = self.top.canonicalize().unwrap_or(self.top.clone());
        let found = repository::around(&root);
        self.top = found.as_ref().map_or(&*root, |it| it.0).into();
        for name in root.strip_prefix(&self.top).into_iter().flatten() {
            self.root.extend([names::bytes(name), b"/"].concat());
        }
        let repository = found.map(|(top, git_dir)| Repository::open(top, &git_dir?)).transpose();
        let repository = repository.map(|it| it.unwrap_or_default().into());
        self.push(repository.map(|repository| Folder { repository, ..Folder::default() }));
    }

    /// A folder within the innermost, still without its own rules.
    fn child(&self, path: &[u8]) -> io::Result<Folder> {
        let parent = &self.folders[self.folders.len() - 1];
        let (on_disk, within) = (self.top.join(names::to_path(path)), self.within(parent, path));
        let (tracked, is_link) = (parent.repository.index.get(&within), on_disk.is_symlink());
        let untracked = match tracked {
            Some(Tracked::SparseFolder) => Untracked::Taken,
            Some(Tracked::File) if is_link => Untracked::Taken,
            _ if path.len() >= self.root.len() && self.excludes(parent, path, !is_link) => {
                Untracked::Ignored
            }
            _ => parent.untracked,
        };
        // A folder with tracked files is no repository of its own, whatever it holds.
        let may_be_top =
            untracked != Untracked::Ignored && !parent.repository.index.has_beneath(&within);
        let git_dir = match tracked {
            Some(Tracked::Submodule) => repository::git_dir_of(&on_disk).transpose()?,
            _ => may_be_top.then(|| repository::git_dir_of(&on_disk)?.ok()).flatten(),
        };
        if git_dir.is_none() && tracked != Some(Tracked::Submodule) {
            let repository = parent.repository.clone();
            return Ok(Folder { repository, top: parent.top, untracked, ..Folder::default() });
        }
        let repository = git_dir.map(|git_dir| Repository::open(&on_disk, &git_dir)).transpose()?;
        let repository = repository.unwrap_or_default().into();
        Ok(Folder { repository, top: self.folders.len(), ..Folder::default() })
    }

    /// Adds the folder at `self.path`, with its `.gitignore`.
    fn push(&mut self, folder: io::Result<Folder>) {
        let folder = folder.and_then(|mut folder| {
            let file = self.top.join(names::to_path(&self.path)).join(".gitignore");
            // Git follows no link to one.
            if folder.untracked == Untracked::ByRules && !file.is_symlink() {
                folder.rules = Rules::read(&file, folder.repository.index.ignores_case)?;
            }
            Ok(folder)
        });
        let folder = folder.unwrap_or_else(|error| Folder {
            untracked: Untracked::Taken,
            error: Some(error),
            ..Folder::default()
        });
        self.folders.push(Folder { end: self.path.len(), ..folder });
    }

    /// A path as the index of its parent's repository has it.
    fn within<'a>(&self, parent: &Folder, path: &'a [u8]) -> std::borrow::Cow<'a, [u8]> {
        parent.repository.spelt(&path[self.folders[parent.top].end..])
    }

    /// Whether an entry of `parent` is ignored if it is not tracked.
    fn excludes(&self, parent: &Folder, path: &[u8], is_folder: bool) -> bool {
        let repository = &parent.repository;
        if *repository.spelt(names::file_name(path)) == *DOT_GIT.as_bytes() {
            return true;
        }
        if parent.untracked != Untracked::ByRules {
            return parent.untracked == Untracked::Ignored;
        }
        let folders = &self.folders[parent.top..];
        let own = folders.iter().rev().map(|it| (&it.rules, it.end));
        let mut all = own.chain(repository.excludes.iter().map(|rules| (rules, folders[0].end)));
        let verdict = |(rules, start): (&Rules, usize)| {
            rules.ignores(&repository.spelt(&path[start..]), is_folder)
        };
        all.find_map(verdict).unwrap_or(false)
    }
}

/// Reads `bytes` as each of Git's files, and must not panic. Returns whether they were an index.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    _ = Rules::parse(bytes, true).ignores(bytes, true);
    _ = config::parse(bytes);
    // Git may leave the checksum as zeros, and next to nothing would get past a real one.
    let Ok(file) = index::File::parse(&[bytes, &[0; 20]].concat(), false) else { return false };
    _ = file.clone().over(file);
    true
}
