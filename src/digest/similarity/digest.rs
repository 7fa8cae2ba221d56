//! A digest of any algorithm, parsed for comparing.

use super::parse::{FULL_SCORE, Malformed};
use super::{mrsh, sdhash, ssdeep, tlsh};
use crate::core::record::Similarity;

/// Whether the algorithm's scores are distances, which are lower for closer files.
pub fn is_distance(algorithm: Similarity) -> bool {
    algorithm == Similarity::Tlsh
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ParsedDigest {
    /// An exact digest, which is near only to its equal.
    Exact(Box<[u8]>),
    Ssdeep(Box<ssdeep::SsdeepDigest>),
    Tlsh(tlsh::TlshDigest),
    Sdhash(sdhash::SdhashDigest),
    Mrsh(mrsh::MrshDigest),
}

impl ParsedDigest {
    pub fn parse(algorithm: Similarity, text: &[u8]) -> Result<Self, Malformed> {
        Ok(match algorithm {
            Similarity::Ssdeep => Self::Ssdeep(ssdeep::SsdeepDigest::parse(text)?.into()),
            Similarity::Tlsh => Self::Tlsh(tlsh::TlshDigest::parse(text)?),
            Similarity::Sdhash => Self::Sdhash(sdhash::SdhashDigest::parse(text)?),
            Similarity::MrshV2 => Self::Mrsh(mrsh::MrshDigest::parse(text)?),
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
