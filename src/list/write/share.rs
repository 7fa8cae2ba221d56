//! Shares: hashdeep manifests of a part of a run, with the comments that let them be merged.
//!
//! ```text
//! (hashdeep's header)
//! ## deepsum share, version 2: I/N
//! ## settings: WORDS
//! ## at ARGUMENT PATH        before the records of each input
//! ## empty ARGUMENT          for a folder in which the walk met no file at all
//! ## end: R records, U unread, arguments DIGEST, names SUM
//! ```

use std::io::Write;

use super::{HashdeepWriter, ListEvent, ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{self, Output};
use crate::list::formats::ending::{END, NAMES, OPENING};
use crate::tree::{Shard, WalkLog};

pub const VERSION: &str = "2";
pub const SETTINGS: &str = "## settings: ";
/// The word of the settings which says that the lines after them end in NUL.
pub const NUL_SETTING: &str = "nul";
pub const PLACE: &str = "## at ";
pub const EMPTY: &str = "## empty ";

/// Writes one share.
pub struct ShareWriter {
    manifest: HashdeepWriter,
    shard: Shard,
    log: WalkLog,
    /// Everything but the arguments that decides what a run writes.
    settings: String,
    terminator: u8,
    arguments: u64,
    argument_names: blake3::Hasher,
    records: u64,
    unread: u64,
}

impl ShareWriter {
    /// `log` is that of the run's walk.
    pub fn new(writing: WriterSettings, shard: Shard, log: WalkLog, settings: String) -> Self {
        let (terminator, manifest) = (writing.style.terminator(), HashdeepWriter::new(writing));
        let (arguments, argument_names, records, unread) = Default::default();
        Self {
            manifest,
            shard,
            log,
            settings,
            terminator,
            arguments,
            argument_names,
            records,
            unread,
        }
    }
}

impl ListWriter for ShareWriter {
    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        if row.offset.is_none_or(|offset| offset == 0) {
            let path = names::with_slashes(row.below_argument);
            let spelling =
                if out.is_terminal() { text::Spelling::Shown } else { text::Spelling::Escaped };
            _ = write!(out.line(), "{PLACE}{} ", self.arguments);
            spelling.name(out.line(), &path);
            out.end_with(self.terminator)?;
        }
        self.records += 1;
        self.manifest.row(out, row)
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        match event {
            ListEvent::Start => {
                self.manifest.header(out);
                let nul =
                    if self.terminator == 0 { format!("{NUL_SETTING} ") } else { String::new() };
                let Self { shard, settings, .. } = self;
                _ = write!(out.line(), "{OPENING}{VERSION}: {shard}\n{SETTINGS}{nul}{settings}");
                out.end_line()
            }
            ListEvent::Argument(name) => {
                self.arguments += 1;
                self.argument_names.update(&names::with_slashes(name)).update(b"\0");
                Ok(())
            }
            ListEvent::EmptyArgument => {
                _ = write!(out.line(), "{EMPTY}{}", self.arguments);
                out.end_with(self.terminator)
            }
            ListEvent::InputFailed { .. } => {
                self.unread += 1;
                Ok(())
            }
            ListEvent::End => {
                let Self { records, unread, .. } = self;
                _ = write!(out.line(), "{END}{records} records, {unread} unread, arguments ");
                text::hex(out.line(), &self.argument_names.finalize().as_bytes()[..16]);
                _ = write!(out.line(), "{NAMES}{:016x}", self.log.sum_of_names());
                out.end_with(self.terminator)
            }
            _ => Ok(()),
        }
    }
}
