//! The one owner of a manifest, its side files and their lock.
//!
//! A job opens a [`Collection`], gathers [`Observations`] of its files, and commits a [`Revision`].

mod amend;
mod baselines;
mod files;
mod observations;

pub use files::{Collection, EachRecord, Revision};
pub use observations::Observations;
