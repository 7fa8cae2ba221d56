//! What every layer shares: errors, names, records, text and atomic files.

pub mod atomic;
pub mod error;
#[cfg(test)]
pub mod mutation;
pub mod names;
pub mod options;
pub mod own_file;
pub mod record;
pub mod text;
