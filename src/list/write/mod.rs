//! The formats of hashing and matching runs: one [`ListWriter`] for each.

mod body;
mod command_line;
mod dfxml;
mod formats;
mod hashdeep;
mod md5deep;
mod row;
pub mod share;
mod similar;
mod style;
mod sums;
mod tables;
mod tree;
mod verb;
mod writer;

pub use command_line::CommandLine;
pub use formats::{Holds, OUTPUT_FORMATS, OutputFormat};
pub use hashdeep::{HashdeepWriter, NamesWriter};
pub use md5deep::{Md5deepLayout, Md5deepMatches, Md5deepWriter};
pub use row::{HEAD_SIZE, Matched, Row, without_offsets};
pub use share::ShareWriter;
pub use style::LineStyle;
pub use sums::{BsdSums, GnuSums, tag};
pub use verb::VerbWriter;
pub use writer::{ListEvent, ListWriter, Needs, RowContent, WriterSettings};
