//! What the conductor hands out, and what comes back to it.

use std::io;

use super::{Hashed, Origin, Outcome};
use crate::core::record::{Digests, Record};
use crate::sys::Stat;

/// An input's place in the order, counted from 0.
pub type Ticket = u64;

/// An input that has not been opened, or has been closed again.
pub struct Task {
    pub ticket: Ticket,
    pub origin: Origin,
    /// Known once it has been opened.
    pub size: Option<u64>,
    pub cache: Cache,
}

/// What is known about a file and the page cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cache {
    Unknown,
    /// A reader has seen it and left it to the workers.
    Warm,
    Cold,
}

/// A message to the conductor.
pub enum Report {
    Finished(Vec<Finished>),
    /// The next pieces of an input that has more to come.
    Pieces(Ticket, Vec<Record>),
    /// These would make a worker wait for their device.
    Cold(Vec<Task>),
    /// A thread has panicked, so some input will never finish.
    Died,
}

pub struct Finished {
    pub ticket: Ticket,
    /// Those not yet reported.
    pub pieces: Vec<Record>,
    pub outcome: Outcome,
}

impl Finished {
    pub fn hashed(ticket: Ticket, size: u64, digests: Digests, stat: Option<Stat>) -> Self {
        let record = Record { offset: 0, size, digests };
        Self { ticket, pieces: Vec::new(), outcome: Outcome::Hashed(Hashed { record, stat }) }
    }

    pub fn failed(ticket: Ticket, error: io::Error) -> Self {
        Self { ticket, pieces: Vec::new(), outcome: Outcome::Failed(error) }
    }
}
