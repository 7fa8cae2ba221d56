//! `MANIFEST.pending`: the files that await a decision, when they are too many for a command line.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::files::Collection;
use crate::core::atomic::Replacement;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::fixity::manifest::{self, PENDING};

const HEADER: &[u8] = b"deepsum pending 1\n";

impl Collection {
    pub fn write_pending(&self, paths: impl Iterator<Item = PathBuf>) -> Result<PathBuf> {
        let path = self.side_file(PENDING);
        if path.symlink_metadata().is_ok() && !is_ours(&path) {
            return Err(manifest::in_the_way(&path));
        }
        let mut text = HEADER.to_vec();
        for name in paths {
            names::escape_into(&mut text, names::bytes(&name));
            text.push(b'\n');
        }
        let draft = Replacement::begin(&path)?;
        manifest::keep_as_private(&self.path, draft.file());
        draft.file().write_all(&text).map_err(Error::at(&path))?;
        draft.commit().map(|()| path)
    }

    pub fn remove_pending(&self) {
        let path = self.side_file(PENDING);
        if is_ours(&path) {
            _ = fs::remove_file(path);
        }
    }
}

fn is_ours(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_file())
        && read_start(path, HEADER.len() as u64).is_ok_and(|start| start == HEADER)
}

/// The names in `MANIFEST.pending`, or in any file that has one a line or ends each with NUL. `-` is
/// standard input.
#[cfg(feature = "cli")]
pub fn read_names(path: &Path) -> Result<Vec<PathBuf>> {
    use std::fs::File;
    use std::io::{self, Read};

    let mut text = Vec::new();
    let read = match path.as_os_str() == "-" {
        true => io::stdin().read_to_end(&mut text),
        false => File::open(path).and_then(|mut file| file.read_to_end(&mut text)),
    };
    read.map_err(Error::at(path))?;
    if encoding_rs::Encoding::for_bom(&text).is_some() {
        text = encoding_rs::UTF_8.decode(&text).0.into_owned().into();
    }
    let end = if text.contains(&0) { 0 } else { b'\n' };
    let lines = text.split(|&byte| byte == end);
    let lines = lines.map(|it| it.strip_suffix(b"\r").filter(|_| end != 0).unwrap_or(it));
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();
    let is_escaped = lines.next_if_eq(&HEADER.trim_ascii_end()).is_some();
    let name = |line: &[u8]| match is_escaped {
        true => names::unescape(line).map(|name| names::to_path(&name)),
        false => Some(names::to_path(line)),
    };
    lines
        .map(name)
        .collect::<Option<_>>()
        .ok_or_else(|| Error::damaged(path, None, "a name is damaged"))
}
