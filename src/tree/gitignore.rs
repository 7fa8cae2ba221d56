//! `--gitignore`: which paths beneath a folder Git ignores.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::core::names;

const REPOSITORY: &str = ".git";

/// It keeps the rules on the way to the latest path, so it is quickest in the order of a walk.
pub struct IgnoreRules {
    root: PathBuf,
    /// From the top of the repository down.
    folders: Vec<FolderRules>,
}

struct FolderRules {
    path: PathBuf,
    /// The strongest first.
    lists: Vec<Gitignore>,
    /// The rules of the folders above do not reach into a repository.
    is_top: bool,
    is_ignored: bool,
}

impl IgnoreRules {
    /// The root itself is never ignored, since the user has named it.
    pub fn beneath(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or(root.into());
        let above = root.ancestors().position(|it| it.join(REPOSITORY).exists()).unwrap_or(0);
        let mut folders = Vec::from_iter(root.ancestors().take(above + 1).map(FolderRules::read));
        folders.reverse();
        Self { root, folders }
    }

    /// Whether this path, or a folder on the way to it, is ignored.
    pub fn ignores(&mut self, relative: &[u8], is_folder: bool) -> bool {
        let path = self.root.join(names::to_path(relative));
        let Some(parent) = path.parent().filter(|it| it.starts_with(&self.root)) else {
            return false;
        };
        while self.folders.pop_if(|it| !parent.starts_with(&it.path)).is_some() {}
        let depth = self.folders.last().map_or(0, |it| it.path.components().count());
        let missing = parent.ancestors().take(parent.components().count() - depth);
        for folder in Vec::from_iter(missing).into_iter().rev() {
            let is_ignored = self.ignores_in_last(folder, true);
            self.folders.push(FolderRules { is_ignored, ..FolderRules::read(folder) });
        }
        self.ignores_in_last(&path, is_folder)
    }

    fn ignores_in_last(&self, path: &Path, is_folder: bool) -> bool {
        let top = self.folders.iter().rposition(|it| it.is_top).unwrap_or(0);
        let lists = self.folders[top..].iter().rev().flat_map(|it| &it.lists);
        let mut matches = lists.map(|list| list.matched(path, is_folder));
        self.folders.last().is_some_and(|it| it.is_ignored)
            || path.ends_with(REPOSITORY)
            || matches.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}

impl FolderRules {
    /// A list that cannot be read ignores nothing, so no file escapes a check by it.
    fn read(folder: &Path) -> Self {
        let list = |name: &str| {
            let (mut builder, path) = (GitignoreBuilder::new(folder), folder.join(name));
            // Git follows no link to one.
            path.symlink_metadata().ok().filter(|it| it.is_file())?;
            builder.add(path);
            builder.build().ok()
        };
        let is_top = folder.join(REPOSITORY).exists();
        let mut lists = Vec::from_iter(list(".gitignore"));
        if is_top {
            lists.extend(list(".git/info/exclude"));
            lists.push(GitignoreBuilder::new(folder).build_global().0);
        }
        Self { path: folder.into(), lists, is_top, is_ignored: false }
    }
}
