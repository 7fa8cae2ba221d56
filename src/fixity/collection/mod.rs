//! The one owner of a manifest, its side files and their lock.
//!
//! A job opens a [`Collection`], gathers [`Observations`] of its files, and commits a [`Revision`].

mod amend;
mod baselines;
mod files;
mod observations;
mod pending;
mod recover;
mod root;

pub use files::{Collection, EachRecord, Revision};
pub use observations::Observations;
#[cfg(feature = "cli")]
pub use pending::read_names;
pub use recover::Discrepancies;
pub use root::RootProof;
