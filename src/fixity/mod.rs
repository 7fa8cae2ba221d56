//! Compares a tree with a list, and keeps manifests, their state and their signatures.
//!
//! A list is [`loaded`], its [`paths`] are mapped onto the tree, and a [`scan`] of the tree gives one
//! [`verdict`] for each file. [`update`] decides from the verdicts what the [`manifest`] is to hold,
//! and its [`collection`] writes that.

pub mod attributes;
pub mod audit;
pub mod collection;
pub mod columns;
pub mod damage;
pub mod diff;
pub mod hashing;
pub mod line_endings;
pub mod links;
pub mod loaded;
pub mod manifest;
pub mod package;
pub mod paths;
pub mod placement;
pub mod repair;
pub mod rolling;
pub mod scan;
pub mod scope;
pub mod sign;
pub mod snapshot;
pub mod tracking;
pub mod update;
pub mod verdict;
