//! What the algorithms' parsers and scores share.

/// The score of equal content, for every algorithm but TLSH.
pub const FULL_SCORE: u32 = 100;

/// Says what a digest should have been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed digest: {0}")]
pub struct Malformed(pub(super) &'static str);

/// Reads a field that is a number in decimal.
pub fn decimal<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    let digits = str::from_utf8(field).ok().filter(|text| !text.starts_with('+'))?;
    digits.parse().ok()
}
