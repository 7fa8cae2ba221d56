//! The paths that a run starts from: those of `-f`, then those of the command line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::slice;

use super::naming::{Naming, Root};
use super::selection::Selection;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys::{self, Kind};

/// The longest line of a `-f` file.
const LONGEST_NAME: u64 = 1 << 20;

pub struct Arguments<'a> {
    list: Option<(&'a Path, BufReader<File>)>,
    paths: slice::Iter<'a, PathBuf>,
    naming: Naming,
    working_folder: PathBuf,
}

pub struct Argument {
    pub path: PathBuf,
    pub root: Root,
    /// Why the rest of the `-f` file, which is then the `path`, cannot be read.
    pub error: Option<io::Error>,
}

impl<'a> Arguments<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self> {
        let open = |path: &'a Path| Ok((path, open_list(path).map_err(Error::at(path))?));
        let naming = selection.naming;
        let is_needed =
            naming != Naming::AsGiven && selection.paths.iter().any(|p| p.is_relative());
        let working_folder = if is_needed { std::env::current_dir() } else { Ok(PathBuf::new()) };
        Ok(Self {
            list: selection.names_from.as_deref().map(open).transpose()?,
            paths: selection.paths.iter(),
            naming,
            working_folder: working_folder.map_err(Error::at(Path::new(".")))?,
        })
    }

    /// Names `path` as the latest argument is named. As in hashdeep, those of `-f` stay relative.
    pub fn root(&self, path: &Path) -> Root {
        let base = if self.list.is_some() { Path::new("") } else { &self.working_folder };
        Root::new(path, self.naming, base)
    }

    fn next_listed(&mut self) -> Option<Argument> {
        let (list, lines) = self.list.as_mut()?;
        let (path, error) = match next_name(lines) {
            Ok(Some(path)) => (path, None),
            Ok(None) => return self.list.take().and(None),
            Err(error) => (list.to_path_buf(), Some(error)),
        };
        let root = self.root(&path);
        self.list.take_if(|_| error.is_some());
        Some(Argument { root, path, error })
    }
}

impl Iterator for Arguments<'_> {
    type Item = Argument;

    fn next(&mut self) -> Option<Argument> {
        self.next_listed().or_else(|| {
            let path = self.paths.next()?.clone();
            let root = self.root(&path);
            Some(Argument { path, root, error: None })
        })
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
