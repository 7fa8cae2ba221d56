//! Pours lists of any sort into an index.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::Description;
use super::build::Builder;
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::known::entry::Entry;
use crate::known::open::{self, Opened};
use crate::known::text;

/// Progress is told after this many entries or keys.
const STRIDE: u64 = 1 << 14;

/// How far a compilation has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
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

/// Writes an index of `lists` to `file`, which is to become `target`. A damaged line stops it.
pub fn compile(
    lists: &[PathBuf],
    hint: &Algorithms,
    (file, target): (&File, &Path),
    scratch_folder: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<Description> {
    let failed = Error::at(target);
    let mut builder = Builder::new(file, scratch_folder);
    for (list, ordinal) in lists.iter().zip(1..) {
        let mut entries = 0;
        let mut push = |builder: &mut Builder<'_>, entry: Entry<'_>| {
            if entries % STRIDE == 0 {
                progress(Progress::Reading { list: ordinal, lists: lists.len(), entries });
            }
            entries += 1;
            builder.push(entry).map_err(&failed)
        };
        match open::open(list, hint)? {
            Opened::Text(mut list) => {
                let source =
                    text::read(&mut list, hint, None, &mut Err, |entry| push(&mut builder, entry))?;
                builder.end_source(source, hint).map_err(&failed)?;
            }
            Opened::Stored(part) => {
                for (number, source) in part.sources().iter().enumerate() {
                    part.scan(number, &mut |_, entry| {
                        push(&mut builder, entry).map(ControlFlow::Continue)
                    })?;
                    builder.end_source(source.clone(), hint).map_err(&failed)?;
                }
            }
        }
        if entries == 0 {
            return Err(open::no_entries(list));
        }
    }
    let finished = builder.finish(|done, digests| {
        if done % STRIDE == 0 {
            progress(Progress::Sorting { done, digests });
        }
    });
    let (header, catalogue) = finished.map_err(failed)?;
    Ok(Description::of(&header, &catalogue))
}
