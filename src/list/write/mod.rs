//! The formats of hashing and matching runs: one [`ListWriter`] for each.

mod dfxml;
mod hashdeep;
mod md5deep;
mod row;
pub mod share;
mod similar;
mod style;
mod sums;
mod tables;
mod writer;

pub use dfxml::{DfxmlRows, DfxmlWriter};
pub use hashdeep::{CommandLine, HashdeepWriter, NamesWriter};
pub use md5deep::{Md5deepLayout, Md5deepMatches, Md5deepWriter};
pub use row::{HEAD_SIZE, Matched, Row, without_offsets};
pub use share::ShareWriter;
pub use similar::SimilarityWriter;
pub use style::LineStyle;
pub use sums::{BsdSums, GnuSums};
pub use tables::{CsvWriter, JsonWriter};
pub use writer::{ListEvent, ListWriter, Needs};
