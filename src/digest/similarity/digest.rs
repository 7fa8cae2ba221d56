//! A digest of any algorithm, parsed for comparing.

use std::fmt;

use super::{mrsh, sdhash, ssdeep, tlsh};
use crate::core::record::Similarity;

/// The score of equal content, for every algorithm but TLSH.
pub const FULL_SCORE: u32 = 100;

/// Whether the algorithm's scores are distances, which are lower for closer files.
pub fn is_distance(algorithm: Similarity) -> bool {
    algorithm == Similarity::Tlsh
}

/// Says what a digest should have been.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub(super) &'static str);

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "malformed digest: {}", self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Digest {
    /// An exact digest, which is near only to its equal.
    Exact(Box<[u8]>),
    Ssdeep(Box<ssdeep::Digest>),
    Tlsh(tlsh::Digest),
    Sdhash(sdhash::Digest),
    Mrsh(mrsh::Digest),
}

impl Digest {
    pub fn parse(algorithm: Similarity, text: &[u8]) -> Result<Self, Malformed> {
        Ok(match algorithm {
            Similarity::Ssdeep => Self::Ssdeep(ssdeep::Digest::parse(text)?.into()),
            Similarity::Tlsh => Self::Tlsh(tlsh::Digest::parse(text)?),
            Similarity::Sdhash => Self::Sdhash(sdhash::Digest::parse(text)?),
            Similarity::MrshV2 => Self::Mrsh(mrsh::Digest::parse(text)?),
        })
    }

    /// The reference program's score. Digests of different algorithms have none.
    pub fn score(&self, other: &Self) -> Option<u32> {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => (a == b).then_some(FULL_SCORE),
            (Self::Ssdeep(a), Self::Ssdeep(b)) => Some(a.score(b)),
            (Self::Tlsh(a), Self::Tlsh(b)) => Some(a.distance(b)),
            (Self::Sdhash(a), Self::Sdhash(b)) => Some(a.score(b)),
            (Self::Mrsh(a), Self::Mrsh(b)) => Some(a.score(b)),
            _ => None,
        }
    }

    /// Whether it has so few features that it scores 0 against everything, even itself.
    pub fn is_too_sparse(&self) -> bool {
        match self {
            Self::Sdhash(digest) => digest.is_too_sparse(),
            Self::Mrsh(digest) => digest.is_too_sparse(),
            Self::Exact(_) | Self::Ssdeep(_) | Self::Tlsh(_) => false,
        }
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
