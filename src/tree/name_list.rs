//! A file of names, as `-f` and `--files0-from` take it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

const LONGEST_NAME: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct NameList {
    pub path: PathBuf,
    /// Each name ends in NUL, and `-` is standard input. Otherwise each ends in LF or CRLF.
    pub is_nul_ended: bool,
}

/// The names that are not empty. An error ends them.
pub struct ListedNames {
    list: Option<BufReader<File>>,
    end: u8,
}

impl NameList {
    pub fn names(&self) -> Result<ListedNames> {
        let file = match &self.path {
            path if self.is_nul_ended && path.as_os_str() == "-" => sys::stdin_file(),
            path if path.is_dir() => Err(io::Error::other("give a file of names, not a directory")),
            path => File::open(path),
        };
        let list = Some(BufReader::new(file.map_err(Error::at(&self.path))?));
        Ok(ListedNames { list, end: if self.is_nul_ended { 0 } else { b'\n' } })
    }
}

impl Iterator for ListedNames {
    type Item = io::Result<PathBuf>;

    fn next(&mut self) -> Option<Self::Item> {
        next_name(self.list.as_mut()?, self.end).inspect_err(|_| self.list = None).transpose()
    }
}

fn next_name(list: &mut impl BufRead, end: u8) -> io::Result<Option<PathBuf>> {
    let mut name = Vec::new();
    while name.is_empty() {
        if list.take(LONGEST_NAME + 1).read_until(end, &mut name)? == 0 {
            return Ok(None);
        }
        name.pop_if(|byte| *byte == end);
        if name.len() as u64 > LONGEST_NAME {
            let rule = "-f takes one name a line, and --files0-from names that end in NUL";
            return Err(io::Error::other(format!("a name is longer than 1 MiB; {rule}")));
        }
        name.pop_if(|byte| *byte == b'\r' && end == b'\n');
    }
    Ok(Some(names::to_path(&name)))
}
