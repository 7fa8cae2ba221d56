//! One line of a list that is being written.

use std::borrow::Cow;

use crate::core::record::{Algorithm, Digests, Similarity};
use crate::core::text;
use crate::digest::similarity::NO_TLSH;
use crate::sys::Stat;
use crate::tree::{Entry, FileTimes, StoredMetadata};

/// An input, or one piece of it.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    /// The input's name, with no offsets.
    pub name: &'a [u8],
    /// The part of its path that lies below the argument, which decides its place in the order.
    pub below_argument: &'a [u8],
    pub is_stdin: bool,
    pub entry: Option<&'a Entry>,
    pub stat: Option<&'a Stat>,
    /// For a file within an image or an archive.
    pub stored: Option<&'a StoredMetadata>,
    /// Where a piece begins.
    pub offset: Option<u64>,
    pub size: u64,
    /// `None` for a file that was listed without being read (`-I`).
    pub digests: Option<&'a Digests>,
    /// The digests of the input's first [`HEAD_SIZE`] bytes, if the writer needs them.
    pub head: Option<&'a Digests>,
    /// The known entry that it matched.
    pub matched: Option<Matched<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Matched<'a> {
    pub name: &'a [u8],
    /// How near it is, if only a similarity digest matched.
    pub score: Option<u32>,
}

/// Stands between the name of a piece's input and its offsets.
const OFFSET: &[u8] = b" offset ";

/// How much of a file md5deep's triage format hashes by itself.
pub const HEAD_SIZE: usize = 512;

impl Row<'_> {
    /// Appends what follows the name of a piece: ` offset FIRST-LAST`.
    pub fn append_offsets(&self, line: &mut Vec<u8>) {
        if let Some(first) = self.offset {
            line.extend_from_slice(OFFSET);
            text::number(line, first);
            line.push(b'-');
            text::number(line, first + self.size.saturating_sub(1));
        }
    }

    pub fn name_with_offsets(&self) -> Cow<'_, [u8]> {
        let mut name = Cow::from(self.name);
        if self.offset.is_some() {
            self.append_offsets(name.to_mut());
        }
        name
    }

    pub(super) fn times(&self) -> FileTimes {
        FileTimes::of(self.stored, self.stat)
    }

    pub(super) fn digest(&self, column: usize) -> Option<&[u8]> {
        self.digests?.get(column)
    }

    /// Appends `size,DIGEST...,`.
    pub(super) fn append_cells(&self, line: &mut Vec<u8>, columns: &[Algorithm]) {
        text::number(line, self.size);
        for (column, &algorithm) in columns.iter().enumerate() {
            line.push(b',');
            self.append_digest(line, column, algorithm);
        }
        line.push(b',');
    }

    /// Appends a column as text: stars if the file was not read.
    pub(super) fn append_digest(&self, line: &mut Vec<u8>, column: usize, algorithm: Algorithm) {
        match self.digests.map(|digests| digests.get(column)) {
            Some(Some(digest)) => text::digest(line, algorithm, digest),
            Some(None) if algorithm == Similarity::Tlsh.into() => line.extend(NO_TLSH.bytes()),
            Some(None) => {}
            None => append_stars(line, algorithm),
        }
    }
}

/// The name of the input that a piece was cut from. Any other name stays as it is.
pub fn without_offsets(name: &[u8]) -> &[u8] {
    let offsets = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-')).count();
    name[..name.len() - offsets].strip_suffix(OFFSET).unwrap_or(name)
}

pub(super) fn append_stars(line: &mut Vec<u8>, algorithm: Algorithm) {
    line.resize(line.len() + algorithm.length().map_or(1, |length| 2 * length), b'*');
}
