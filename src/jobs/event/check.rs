//! What `check` says of each file.

use super::image::{Examined, ImageStatus};
use super::standing::Standing;
use crate::core::record::{Algorithms, Record};
use crate::fixity::verdict::{Finding, Status};
use crate::list::ListedFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckVerdict {
    Matches,
    Differs,
    Unread,
    /// Any other failure, such as a missing file.
    Failed(Status, Standing),
    /// An image that has not passed.
    Image(ImageStatus, Standing),
}

impl CheckVerdict {
    pub fn standing(self) -> Standing {
        match self {
            Self::Matches => Standing::Matched,
            Self::Differs => Standing::Fault,
            Self::Unread => Standing::Unread,
            Self::Failed(_, standing) | Self::Image(_, standing) => standing,
        }
    }

    /// What a summary counts it as.
    pub fn status(self) -> Status {
        match self {
            Self::Matches | Self::Image(ImageStatus::Ok, _) => Status::Ok,
            Self::Differs | Self::Image(ImageStatus::Unexpected, _) => Status::Changed,
            Self::Unread | Self::Image(ImageStatus::Unreadable, _) => Status::Unreadable,
            Self::Image(ImageStatus::Damaged, _) => Status::Corrupt,
            Self::Image(ImageStatus::Unchecked, _) => Status::Unchecked,
            Self::Failed(status, _) => status,
        }
    }
}

/// What a verdict rests on.
#[derive(Clone, Copy)]
pub enum CheckBasis<'a> {
    /// The row is for a whole tree, an index or a signature, or for something that was not read.
    None,
    /// A file of a manifest or a package.
    Finding(&'a Finding<'a>),
    /// A file's line in a list, unless its digest was typed, and what was read of it.
    Read(Option<&'a ListedFile>, Option<(&'a Algorithms, &'a Record)>),
    Image(&'a Examined),
}

pub struct CheckedFile<'a> {
    pub name: &'a [u8],
    pub verdict: CheckVerdict,
    pub note: Option<&'a str>,
    pub basis: CheckBasis<'a>,
}
