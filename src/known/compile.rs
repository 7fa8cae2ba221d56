//! Compiles lists of any sort into an index.

use std::fmt;
use std::path::{Path, PathBuf};

use super::entry::KnownEntry;
use super::index::{Builder, IndexSummary};
use super::list::{self, KnownList, no_entries};
use super::text;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::list::ListFile;

/// Progress is reported after this many entries or keys.
const STRIDE: u64 = 1 << 14;

/// How far a compilation has come.
#[derive(Clone, Copy, Debug)]
pub enum IndexProgress {
    /// `list` is counted from 1, and `entries` within it.
    Reading {
        list: usize,
        lists: usize,
        entries: u64,
    },
    Sorting {
        done: u64,
        digests: u64,
    },
}

/// Replaces `target` with an index of `lists`. A damaged line stops it, and leaves `target` alone.
pub fn compile(
    lists: &[PathBuf],
    hint: &Algorithms,
    target: &Path,
    progress: &mut dyn FnMut(IndexProgress),
) -> Result<IndexSummary> {
    let failed = Error::at(target);
    let draft = Replacement::begin(target)?;
    // Keys are sorted beside the index, since the temporary folder may be small or in memory.
    let mut builder = Builder::new(draft.file(), atomic::folder_of(target));
    for (list, ordinal) in lists.iter().zip(1..) {
        let mut entries = 0;
        let mut push = |builder: &mut Builder<'_>, entry: KnownEntry<'_>| {
            if entries % STRIDE == 0 {
                progress(IndexProgress::Reading { list: ordinal, lists: lists.len(), entries });
            }
            entries += 1;
            builder.push(entry).map_err(&failed)
        };
        match list::open(list, hint)? {
            ListFile::Text(mut list) => {
                let source =
                    text::read(&mut list, hint, None, &mut Err, |entry| push(&mut builder, entry))?;
                builder.end_source(source, hint).map_err(&failed)?;
            }
            stored => {
                let store = KnownList::read(stored, list, hint, None, &mut Err)?.store;
                for (number, source) in store.sources().iter().enumerate() {
                    store.scan(number, &mut |_, entry| push(&mut builder, entry))?;
                    builder.end_source(source.clone(), hint).map_err(&failed)?;
                }
            }
        }
        if entries == 0 {
            return Err(no_entries(list));
        }
    }
    let finished = builder.finish(|done, digests| {
        if done % STRIDE == 0 {
            progress(IndexProgress::Sorting { done, digests });
        }
    });
    let summary = finished.map_err(failed)?;
    draft.commit().map(|_| summary)
}

impl fmt::Display for IndexProgress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Reading { list, lists, entries } => {
                write!(out, "reading list {list} of {lists}: {entries} entries")
            }
            Self::Sorting { done, digests } => {
                write!(out, "sorting {digests} digests: {}%", 100 * done / digests)
            }
        }
    }
}
