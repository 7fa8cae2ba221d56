//! Messages for the user that are not results.

use std::{fmt, io};

use super::standing::Standing;
use crate::core::error::describe;
use crate::core::names;

/// A message that the command line prints on stderr. What it displays is safe for a terminal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Notice<'a> {
    /// The file that it is about, if it is about one.
    pub name: Option<&'a [u8]>,
    /// What happened.
    pub kind: NoticeKind<'a>,
}

/// What a [`Notice`] says.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum NoticeKind<'a> {
    /// Something worth knowing, such as which prefix was mapped.
    Remark(&'a str),
    /// Part of what was asked for was not done.
    Incomplete(&'a str),
    /// Something is wrong with the data, and no one file's result shows it.
    Fault(&'a str),
    /// The file could not be read.
    Unread(&'a io::Error),
    /// A digest agrees with a known entry's, while another digest or the size does not.
    Collision {
        /// The entry's name.
        known: &'a [u8],
        /// Whether a digest differs, and not only the size.
        digests_differ: bool,
    },
}

impl Notice<'_> {
    /// Whether the run's answer lacks something because of this.
    pub fn is_incomplete(&self) -> bool {
        self.standing() == Standing::Gap
    }

    pub(crate) fn standing(&self) -> Standing {
        match self.kind {
            NoticeKind::Remark(_) | NoticeKind::Collision { .. } => Standing::Notice,
            NoticeKind::Fault(_) => Standing::Fault,
            NoticeKind::Incomplete(_) | NoticeKind::Unread(_) => Standing::Gap,
        }
    }

    /// What it says, without the file's name.
    pub(crate) fn note(&self) -> String {
        Self { name: None, ..*self }.to_string()
    }
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name {
            write!(f, "{}: ", names::printable(name))?;
        }
        match self.kind {
            NoticeKind::Remark(text) | NoticeKind::Incomplete(text) | NoticeKind::Fault(text) => {
                f.write_str(text)
            }
            NoticeKind::Unread(error) => f.write_str(&names::shown(&describe(error))),
            NoticeKind::Collision { known, digests_differ } => {
                let words = if digests_differ { "partial hash match" } else { "Hash collision" };
                write!(f, "{words} with {}", names::printable(known))
            }
        }
    }
}
