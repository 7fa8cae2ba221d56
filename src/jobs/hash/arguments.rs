//! The paths that a run starts from: those of a list of names, then those of the command line.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::naming::{PathStyle, PrintedRoot};
use crate::core::error::{Error, Result};
use crate::tree::{Failure, FolderTree, ListedNames, Name, NameList, StdinTree, Tree};

#[derive(Debug)]
pub struct PathArguments {
    /// Its names come before `paths`.
    pub names_from: Option<NameList>,
    pub paths: Vec<PathBuf>,
    pub style: PathStyle,
}

impl PathArguments {
    pub fn is_stdin(&self) -> bool {
        self.paths.is_empty() && self.names_from.is_none()
    }
}

/// A tree for each argument in turn.
pub struct ArgumentTrees<'a> {
    /// The name of standard input, if that is to be entered.
    stdin: Option<&'static str>,
    list: Option<(&'a Path, ListedNames)>,
    paths: slice::Iter<'a, PathBuf>,
    is_past_list: bool,
    style: PathStyle,
    working_folder: PathBuf,
}

impl<'a> ArgumentTrees<'a> {
    pub fn new(arguments: &'a PathArguments, stdin: Option<&'static str>) -> Result<Self> {
        let PathArguments { names_from, paths, style } = arguments;
        let open = |list: &'a NameList| Ok((&*list.path, list.names()?));
        let is_needed = *style != PathStyle::AsGiven && paths.iter().any(|it| it.is_relative());
        let working_folder = if is_needed { std::env::current_dir() } else { Ok(PathBuf::new()) };
        Ok(Self {
            stdin,
            list: names_from.as_ref().map(open).transpose()?,
            paths: paths.iter(),
            is_past_list: false,
            style: *style,
            working_folder: working_folder.map_err(Error::at(Path::new(".")))?,
        })
    }

    /// Names `path` as the latest argument is named. As in hashdeep, those of `-f` stay relative.
    pub fn printed(&self, path: &Path) -> PrintedRoot {
        let base = if self.is_past_list { &self.working_folder } else { Path::new("") };
        PrintedRoot::new(path, self.style, base)
    }
}

impl Iterator for ArgumentTrees<'_> {
    type Item = std::result::Result<Arc<dyn Tree>, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(name) = self.stdin.take() {
            return Some(Ok(Arc::new(StdinTree(name))));
        }
        if let Some((list, names)) = &mut self.list {
            match names.next() {
                Some(name) => {
                    return Some(
                        name.map(FolderTree::at).map_err(|it| Failure::new(Name::root(list), it)),
                    );
                }
                None => self.list = None,
            }
        }
        self.is_past_list = true;
        let path = self.paths.next();
        if path.is_none() {
            // Only values of `--only` are named from now on.
            (self.style, self.working_folder) = (PathStyle::AsGiven, PathBuf::new());
        }
        path.map(|path| Ok(FolderTree::at(path)))
    }
}
