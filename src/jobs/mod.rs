//! One driver for each job, and the parts that several share.

pub mod compare;
pub mod event;
pub mod exit;
pub mod fixity;
pub mod hash;
pub mod library;
mod lookup;
pub mod merge;
pub mod triage;
pub mod verify;
