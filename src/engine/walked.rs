//! The one adapter between a selection and the engine.

use std::io;

use super::input::{Hashed, Input, Outcome};
use crate::source::Origin;
use crate::tree::{Entry, Failure, Walked};

/// What became of something that a walk met.
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Taken {
    Read(Entry, Hashed),
    LeftOut(Entry),
    Unread(Failure),
}

impl From<Walked> for Input<Walked> {
    /// What is not read goes through the engine too, to keep its place in the order.
    fn from(walked: Walked) -> Self {
        let to_read = walked.as_ref().ok().filter(|entry| entry.left_out.is_none());
        Self { origin: to_read.map_or(Origin::Nothing, Entry::origin), tag: walked }
    }
}

impl Taken {
    pub fn new(walked: Walked, outcome: Outcome) -> Self {
        match (walked, outcome) {
            (Err(failure), _) => Self::Unread(failure),
            (Ok(entry), Outcome::Hashed(hashed)) => Self::Read(entry, hashed),
            (Ok(entry), Outcome::Failed(error)) => Self::Unread(Failure::new(entry.name, error)),
            (Ok(entry), Outcome::NotRead) if entry.left_out.is_some() => Self::LeftOut(entry),
            (Ok(entry), Outcome::NotRead) => {
                Self::Unread(Failure::new(entry.name, io::Error::other("it was not read")))
            }
        }
    }
}
