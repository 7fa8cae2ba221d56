//! What every writer shares. Text is appended to a line of bytes, which an [`Output`] sends on.

pub mod csv;
mod field;
pub mod json;
mod output;
pub mod screen;
mod spelling;
mod time;
pub mod xml;

pub use field::{Field, FieldValue, field};
pub use output::Output;
pub use spelling::{Part, Spelling, Tone};
pub use time::Utc;

use crate::core::record::Algorithm;

/// Appends a number in decimal.
pub fn number(line: &mut Vec<u8>, number: u64) {
    line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends bytes as lower-case hex.
pub fn hex(line: &mut Vec<u8>, bytes: &[u8]) {
    let start = line.len();
    line.resize(start + 2 * bytes.len(), 0);
    const_hex::encode_to_slice(bytes, &mut line[start..]).expect("there are two digits to a byte");
}

/// Appends an exact digest as hex, or a similarity digest as the text that it is.
pub fn digest(line: &mut Vec<u8>, algorithm: Algorithm, digest: &[u8]) {
    if algorithm.is_exact() { hex(line, digest) } else { line.extend_from_slice(digest) }
}

/// The parts before and after the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}
