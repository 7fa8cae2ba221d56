//! What a comparison notes about each listed row, and about each path that is not as listed.

use super::classes::ContentClass;
use super::content::Content;
use super::finding::{Note, Status};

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
    pub difference: Option<Difference>,
    pub is_aliased: bool,
    /// Empty files and links are alike by chance, so they can be moved but are never copies.
    pub is_trivial: bool,
}

/// The notes that a comparison can make, in one byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Difference {
    NowLink,
    NowFile,
    NowSpecial,
    LinkTarget,
}

impl Difference {
    pub fn between(listed: Content, found: Option<Content>) -> Option<Self> {
        match (listed, found) {
            (_, None) => Some(Self::NowSpecial),
            (Content::File { .. }, Some(Content::File { .. })) => None,
            (Content::File { .. }, Some(Content::Link(_))) => Some(Self::NowLink),
            (Content::Link(_), Some(Content::File { .. })) => Some(Self::NowFile),
            (Content::Link(_), Some(Content::Link(_))) => Some(Self::LinkTarget),
        }
    }

    pub fn note(self) -> Note<'static> {
        match self {
            Self::NowLink => Note::NowLink,
            Self::NowFile => Note::NowFile,
            Self::NowSpecial => Note::NowSpecial,
            Self::LinkTarget => Note::LinkTarget,
        }
    }
}

impl Deviation {
    pub fn new(status: Status, row: Option<usize>) -> Self {
        let row = row.map(|row| row as u32);
        Self { status, row, class: None, difference: None, is_aliased: false, is_trivial: false }
    }
}
