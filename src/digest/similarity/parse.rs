//! What the algorithms' parsers and scores share.

use std::fmt;

/// The score of equal content, for every algorithm but TLSH.
pub const FULL_SCORE: u32 = 100;

/// Says what a digest should have been.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub(super) &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "malformed digest: {}", self.0)
    }
}

/// Reads a field that is a number in decimal.
pub fn decimal<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    let digits = str::from_utf8(field).ok().filter(|text| !text.starts_with('+'))?;
    digits.parse().ok()
}

/// The parts before and after the first `separator`.
pub fn split_at_first(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|place| (&text[..place], &text[place + 1..]))
}
