//! What a hashing run tells a list format.

use super::command_line::CommandLine;
use super::row::Row;
use super::style::LineStyle;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::core::text::{Output, Part};

#[derive(Clone, Copy)]
pub enum ListEvent<'a> {
    Start,
    /// Precedes the inputs of each argument, in a run that takes a share or filters, or if the
    /// writer needs it.
    Argument(&'a [u8]),
    /// Follows an argument that has no file beneath it.
    EmptyArgument,
    /// An input or piece that the run selected.
    Row(&'a Row<'a>),
    /// Follows the rows, if any, of each input that did not fail.
    InputDone {
        whole: &'a Row<'a>,
        was_cut: bool,
    },
    /// Follows the rows, if any, of each input that failed.
    InputFailed {
        name: &'a [u8],
        reason: &'a str,
    },
    /// A line about the run: an audit's finding or verdict, or an unused entry.
    Line(&'a [Part<'a>]),
    End,
}

/// What a writer prints besides a row's own digests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// [`Row::stat`], even for a piece.
    pub stat: bool,
    pub head: bool,
    /// The digests of a whole input that is cut into pieces.
    pub whole: bool,
    /// A [`ListEvent::Argument`] for each argument.
    pub arguments: bool,
    /// A row without digests for each folder, link and special file.
    pub every_entry: bool,
}

/// What the flags say about how a list is written.
#[derive(Default)]
pub struct WriterSettings {
    pub columns: Algorithms,
    pub style: LineStyle,
    pub command_line: CommandLine,
    pub has_pieces: bool,
    /// The columns of `--times`, or none.
    pub times: &'static [&'static str],
    /// Say which known entry matched, or that none did (`-w`).
    pub which: bool,
    /// Leave out the inputs that failed (`-s`).
    pub is_silent: bool,
    /// Put `*` before each name of a `sum` list, as `sha256sum -b` does.
    pub marks_binary: bool,
    pub rows: RowContent,
}

/// What DFXML shows of a selected row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowContent {
    #[default]
    Digests,
    /// Digests, then `<matched>` if it matched, as md5deep has it.
    MarkedDigests,
    /// The line that hashdeep's `-m` or `-x` would print.
    MatchLine,
}

/// One list format.
pub trait ListWriter {
    fn needs(&self) -> Needs {
        Needs::default()
    }

    /// The report format in which the run's gaps and notices follow the rows.
    fn ends_as(&self) -> Option<&'static str> {
        None
    }

    /// Ends a comment that follows the rows.
    fn end_comment(&self, out: &mut Output, terminator: u8) -> Result<()> {
        out.end_with(terminator)
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()>;

    /// Any event but a row. Most formats have nothing to write for these.
    fn other(&mut self, _out: &mut Output, _event: ListEvent) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        if let ListEvent::Row(row) = event { self.row(out, row) } else { self.other(out, event) }
    }
}
