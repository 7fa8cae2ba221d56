//! What a comparison notes about each listed row, and about each path that is not as listed.

use super::classes::ContentClass;
use super::content::Content;
use super::finding::{Note, Status};
use crate::sys::Kind;

/// What has been learnt about a listed row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RowState {
    Unselected,
    Absent,
    Matched,
    MatchedEarlier,
    /// Found, with nothing to compare.
    Uncompared,
    /// Its finding is made from a [`Deviation`].
    Deviates,
}

/// A path that is changed, unlisted, unreadable or spelt otherwise than in the list. The body of an
/// unreadable one says why.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    pub status: Status,
    /// The row at this path, or the one that it was moved or copied from.
    pub row: Option<u32>,
    pub class: Option<ContentClass>,
    /// Any special file is [`Kind::Other`].
    pub kind: Kind,
    pub is_aliased: bool,
    /// Empty files and links are alike by chance, so they can be moved but are never copies.
    pub is_trivial: bool,
}

impl Deviation {
    pub fn new(status: Status, row: Option<usize>) -> Self {
        let row = row.map(|row| row as u32);
        Self { status, row, class: None, kind: Kind::File, is_aliased: false, is_trivial: false }
    }

    /// How a changed path differs from its record, if not just in its bytes.
    pub fn note(self, listed: Content) -> Option<Note<'static>> {
        match (listed, self.kind) {
            (Content::File { .. }, Kind::File) => None,
            (Content::File { .. }, Kind::Symlink) => Some(Note::NowLink),
            (Content::Link(_), Kind::File) => Some(Note::NowFile),
            (Content::Link(_), Kind::Symlink) => Some(Note::LinkTarget),
            _ => Some(Note::NowSpecial),
        }
    }
}
