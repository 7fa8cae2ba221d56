//! Reads Git's own files.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::core::error::describe;
use crate::core::names;

/// The most that a file of rules or settings may hold, and an index.
pub const TEXT_LIMIT: u64 = 16 << 20;
pub const INDEX_LIMIT: u64 = 4 << 30;

/// `None` if there is no such regular file. A pipe is never opened, since that could wait for ever.
pub fn read(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let read = path.metadata().and_then(|found| match found.len() {
        _ if !found.is_file() => Ok(None),
        size if size > limit => Err(io::Error::other(format!("over {} MiB", limit >> 20))),
        _ => fs::read(path).map(Some),
    });
    read.or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
        kind => Err(io::Error::new(kind, unusable(path, describe(&error)))),
    })
}

/// A file of one line, such as `HEAD`.
pub fn read_line(path: &Path) -> io::Result<Option<Vec<u8>>> {
    Ok(read(path, TEXT_LIMIT)?.map(|text| text.trim_ascii_end().into()))
}

/// Settings and rules that belong to the user are absent, to Git, if the user may not read them.
pub fn unless_denied<T: Default>(read: io::Result<T>) -> io::Result<T> {
    read.or_else(|it| (it.kind() == ErrorKind::PermissionDenied).then(T::default).ok_or(it))
}

pub fn unusable(path: &Path, problem: impl Display) -> io::Error {
    io::Error::other(format!("cannot tell what Git ignores: {}: {problem}", names::shown(path)))
}

pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
