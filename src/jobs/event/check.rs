//! What `check` says of each file.

use super::image::ImageStatus;
use super::standing::Standing;
use crate::fixity::verdict::Status;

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

pub struct CheckedFile<'a> {
    pub name: &'a [u8],
    pub verdict: CheckVerdict,
    pub note: Option<&'a str>,
}
