//! What `--check` says of each file.

use super::standing::Standing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckVerdict {
    Matches,
    Differs,
    Unread,
}

impl CheckVerdict {
    pub fn standing(self) -> Standing {
        if self == Self::Unread {
            Standing::Unread
        } else {
            Standing::fault_if(self == Self::Differs)
        }
    }
}

pub struct CheckedFile<'a> {
    pub name: &'a [u8],
    pub verdict: CheckVerdict,
}
