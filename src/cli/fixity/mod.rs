//! The command lines of `audit`, `update`, `diff`, `keygen` and `sign`.

pub mod audit;
pub mod diff;
mod flags;
pub mod keys;
pub mod update;
