//! Why something is not in a destination.

use std::io;

use crate::core::error::describe;
use crate::jobs::event::copy::CopyStatus;

pub type Refusal = (CopyStatus, String);

pub fn failed(error: io::Error) -> Refusal {
    (CopyStatus::Failed, describe(&error))
}

pub fn cannot(action: &str, error: io::Error) -> Refusal {
    (CopyStatus::Failed, format!("cannot {action}: {}", describe(&error)))
}

pub fn conflict(why: &str) -> Refusal {
    (CopyStatus::Conflict, format!("{why}; it was left alone"))
}
