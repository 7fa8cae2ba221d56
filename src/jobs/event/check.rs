//! What `check` says of each file.

use super::standing::Standing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckVerdict {
    Matches,
    Differs,
    Unread,
    /// Any other failure, by its word in reports, such as `missing`.
    Failed(&'static str, Standing),
}

impl CheckVerdict {
    pub fn standing(self) -> Standing {
        match self {
            Self::Matches => Standing::Matched,
            Self::Differs => Standing::Fault,
            Self::Unread => Standing::Unread,
            Self::Failed(_, standing) => standing,
        }
    }
}

pub struct CheckedFile<'a> {
    pub name: &'a [u8],
    pub verdict: CheckVerdict,
    pub note: Option<&'a str>,
}
