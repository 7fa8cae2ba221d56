//! Reads hash lists in any format, and indexes them.

use std::fmt;
use std::iter::FusedIterator;
use std::path::Path;

use super::digests::Digests;
use crate::core::error::{Error, Result};
use crate::core::record::Algorithms;
use crate::jobs::event::{Event, Notice};
use crate::jobs::triage;
use crate::list::{self, Item, ListEntry};

/// The records of a hash list, in its own order. The format is recognised by the content.
///
/// A line that cannot be used gives an [`Error::Damaged`], and the next can still be read. A
/// manifest's links and attributes are not records.
pub struct List {
    reader: list::List,
    has_ended: bool,
}

/// One record of a [`List`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedFile {
    /// The name's exact bytes, with the format's quoting undone. Some lists have only digests.
    pub path: Option<Vec<u8>>,
    /// Where the record begins, counted from 1.
    pub line: u64,
    /// Its size and digests.
    pub digests: Digests,
    /// Whether some digest goes by the likeliest algorithm of its length, since nothing names one.
    pub is_guess: bool,
}

impl List {
    /// Opens a list, which may be compressed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { reader: list::List::open(path.as_ref(), &[])?, has_ended: false })
    }

    /// As [`open`](Self::open), where unlabelled digests are by these algorithms, such as `"blake3"`.
    pub fn open_as(path: impl AsRef<Path>, digests: &str) -> Result<Self> {
        let hint: Algorithms = digests.parse().map_err(Error::Refused)?;
        Ok(Self { reader: list::List::open(path.as_ref(), &hint)?, has_ended: false })
    }

    /// What to know before relying on the list, such as that its signature was not checked.
    pub fn caveat(&self) -> Option<&str> {
        self.reader.about().caveat()
    }
}

impl Iterator for List {
    type Item = Result<ListedFile>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended {
            match self.reader.next_item() {
                Ok(Some(Item::Entry(entry))) => return Some(Ok(listed(&entry))),
                Ok(Some(Item::Damaged(error))) => return Some(Err(error)),
                Ok(Some(Item::Comment(_))) => {}
                ended => {
                    self.has_ended = true;
                    return ended.err().map(Err);
                }
            }
        }
        None
    }
}

impl FusedIterator for List {}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("List").field("path", &self.reader.path()).finish_non_exhaustive()
    }
}

/// Compiles hash lists, NSRL databases and other indexes into an `index` that a triage opens at
/// once, as `deepsum index` does. It replaces only an earlier index, and fails on any damage.
pub fn build_index(
    index: impl AsRef<Path>,
    lists: impl IntoIterator<Item: AsRef<Path>>,
    mut on_notice: impl FnMut(Notice),
) -> Result<()> {
    let lists = Vec::from_iter(lists.into_iter().map(|it| it.as_ref().into()));
    if lists.is_empty() {
        return Err(Error::Refused("an index needs a list".into()));
    }
    triage::build_index(index.as_ref(), &lists, &Algorithms::default(), &mut |_| {}, &mut |event| {
        if let Event::Notice(notice) = event {
            on_notice(notice);
        }
        Ok(())
    })
}

fn listed(entry: &ListEntry) -> ListedFile {
    let digests = entry.digests().map(|it| (it.column.likeliest(), it.bytes));
    ListedFile {
        path: entry.name.map(Vec::from),
        line: entry.line,
        digests: Digests::new(entry.size, digests),
        is_guess: entry.digests().any(|it| it.column.algorithm().is_none()),
    }
}
