//! The paths that a run starts from: those of `-f`, then those of the command line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::naming::{PathStyle, PrintedRoot};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys::{self, Kind};
use crate::tree::{Failure, FolderTree, Name, Tree};

/// The longest line of a `-f` file.
const LONGEST_NAME: u64 = 1 << 20;

#[derive(Debug)]
pub struct PathArguments {
    /// A file with a name on each line. Its names come before `paths`.
    pub names_from: Option<PathBuf>,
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
    list: Option<(&'a Path, BufReader<File>)>,
    paths: slice::Iter<'a, PathBuf>,
    is_past_list: bool,
    style: PathStyle,
    working_folder: PathBuf,
}

impl<'a> ArgumentTrees<'a> {
    pub fn new(arguments: &'a PathArguments) -> Result<Self> {
        let PathArguments { names_from, paths, style } = arguments;
        let open = |path: &'a Path| Ok((path, open_list(path).map_err(Error::at(path))?));
        let is_needed = *style != PathStyle::AsGiven && paths.iter().any(|it| it.is_relative());
        let working_folder = if is_needed { std::env::current_dir() } else { Ok(PathBuf::new()) };
        Ok(Self {
            list: names_from.as_deref().map(open).transpose()?,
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
        if let Some((list, mut lines)) = self.list.take() {
            match next_name(&mut lines) {
                Ok(Some(path)) => {
                    self.list = Some((list, lines));
                    return Some(Ok(FolderTree::at(path)));
                }
                Ok(None) => {}
                Err(error) => return Some(Err(Failure::new(Name::root(list), error))),
            }
        }
        self.is_past_list = true;
        self.paths.next().map(|path| Ok(FolderTree::at(path)))
    }
}

fn open_list(path: &Path) -> io::Result<BufReader<File>> {
    if sys::stat(path, true)?.kind == Kind::Directory {
        return Err(io::Error::other("-f takes a file of names, not a directory"));
    }
    File::open(path).map(BufReader::new)
}

/// The next line that is not empty, less its LF or CRLF.
fn next_name(lines: &mut impl BufRead) -> io::Result<Option<PathBuf>> {
    let mut line = Vec::new();
    while line.is_empty() {
        if lines.take(LONGEST_NAME + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        line.pop_if(|byte| *byte == b'\n');
        if line.len() as u64 > LONGEST_NAME {
            return Err(io::Error::other("a line is longer than 1 MiB; -f takes one name a line"));
        }
        line.pop_if(|byte| *byte == b'\r');
    }
    Ok(Some(names::to_path(&line)))
}
