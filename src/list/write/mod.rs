//! The formats of hashing and matching runs: one [`Writer`] for each.

mod dfxml;
mod hashdeep;
mod md5deep;
pub mod share;
mod similar;
mod similarity_rows;
mod style;
mod sums;
mod tables;

pub use dfxml::{Dfxml, Selected};
pub use hashdeep::{Invocation, Manifest, Names};
pub use md5deep::{Md5deep, Md5deepLayout, Md5deepMatches};
pub use share::Share;

pub use crate::tree::Shard;
pub use similar::SimilarityList;
pub use style::Style;
pub use sums::{BsdSums, GnuSums};
pub use tables::{Csv, Json};

use std::borrow::Cow;

use crate::core::error::Result;
use crate::core::record::{Algorithm, Digests, Similarity};
use crate::core::text::{self, Output, Part};
use crate::digest::similarity::NO_TLSH;
use crate::sys::Stat;

/// An input, or one piece of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row<'a> {
    /// The input's name, with no offsets.
    pub name: &'a [u8],
    /// The part of its path that lies below the argument, which decides its place in the order.
    pub below_argument: &'a [u8],
    pub is_stdin: bool,
    pub stat: Option<&'a Stat>,
    /// Where a piece begins.
    pub offset: Option<u64>,
    pub size: u64,
    /// `None` for a file that was listed without being read (`-I`).
    pub digests: Option<&'a Digests>,
    /// The digests of the input's first [`HEAD_SIZE`] bytes, if the writer [needs](Needs) them.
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

/// What a writer prints besides a row's own digests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// [`Row::stat`], even for a piece.
    pub stat: bool,
    pub head: bool,
    /// The digests of a whole input that is cut into pieces.
    pub whole: bool,
}

/// Turns the events of a run into text.
pub trait Writer {
    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn start(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Precedes the inputs of each argument, in a run that takes a share.
    fn argument(&mut self, _name: &[u8]) {}

    /// Follows an argument that has no file beneath it, in a run that takes a share.
    fn empty_argument(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    /// An input or piece that the run selected.
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()>;

    /// Follows the rows, if any, of each input that did not fail.
    fn end_input(&mut self, _out: &mut Output, _whole: &Row, _was_cut: bool) -> Result<()> {
        Ok(())
    }

    /// Follows the rows, if any, of each input that failed.
    fn fail_input(&mut self, _out: &mut Output, _name: &[u8], _reason: &str) -> Result<()> {
        Ok(())
    }

    /// A line about the run: an audit's finding or verdict, or an unused entry.
    fn report(&mut self, out: &mut Output, parts: &[Part]) -> Result<()> {
        out.report(parts)
    }

    fn finish(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }
}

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

    fn digest(&self, column: usize) -> Option<&[u8]> {
        self.digests?.get(column)
    }

    /// Appends a column as text: stars if the file was not read.
    fn append_digest(&self, line: &mut Vec<u8>, column: usize, algorithm: Algorithm) {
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

fn append_stars(line: &mut Vec<u8>, algorithm: Algorithm) {
    line.resize(line.len() + algorithm.length().map_or(1, |length| 2 * length), b'*');
}
