//! What `--check` says of each file.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckVerdict {
    Matches,
    Differs,
    Unread,
}

pub struct CheckedFile<'a> {
    pub name: &'a [u8],
    pub verdict: CheckVerdict,
}
