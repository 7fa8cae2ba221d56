//! One driver for each job, and the parts that several share.

pub mod advice;
pub mod audit;
pub mod check;
pub mod compare;
pub mod copy;
pub mod diff;
pub mod event;
pub mod expected;
pub mod findings;
#[cfg(feature = "cli")]
pub mod hash;
pub mod intake;
mod lookup;
#[cfg(feature = "cli")]
pub mod merge;
pub mod named;
pub mod package;
#[cfg(feature = "cli")]
pub mod provenance;
pub mod rebuild;
mod repair;
pub mod root;
mod signed;
pub mod tally;
pub mod triage;
pub mod undo;
pub mod update;
pub mod verify;
