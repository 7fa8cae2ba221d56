//! Digests that can be near each other, and their scores. No I/O happens here.
//!
//! A digest travels as its reference program's text, less the file name.

mod bloom;
mod collection;
mod cpu;
mod digest;
mod mrsh;
mod parse;
mod rolling;
mod row;
mod sdhash;
mod ssdeep;
#[cfg(test)]
mod tests;
mod tlsh;

pub use collection::{ClassMatch, Collection};
pub(super) use cpu::Cpu;
pub use digest::{ParsedDigest, is_distance};
pub use parse::Malformed;
#[cfg(fuzzing)]
pub use row::exercise;
pub use row::{SSDEEP_HEADER, canonical, is_ssdeep_header, parse_row, recognise};
pub use sdhash::with_name as sdhash_with_name;
pub use tlsh::{LARGEST_FOR_TLSH, NO_TLSH};

use crate::core::record::Similarity;

/// The running state of one similarity digest over one stream.
pub enum SimilarityHasher {
    Ssdeep(Box<ssdeep::SsdeepHasher>),
    Tlsh(Box<tlsh::TlshHasher>),
    Sdhash(Box<sdhash::SdhashHasher>),
    Mrsh(Box<mrsh::MrshHasher>),
}

impl SimilarityHasher {
    #[cfg(test)]
    pub fn new(algorithm: Similarity) -> Self {
        Self::on(Cpu::detect(), algorithm)
    }

    pub(super) fn on(cpu: Cpu, algorithm: Similarity) -> Self {
        match algorithm {
            Similarity::Ssdeep => Self::Ssdeep(ssdeep::SsdeepHasher::new(cpu).into()),
            Similarity::Tlsh => Self::Tlsh(Box::default()),
            Similarity::Sdhash => Self::Sdhash(sdhash::SdhashHasher::new(cpu).into()),
            Similarity::MrshV2 => Self::Mrsh(mrsh::MrshHasher::new(cpu).into()),
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Ssdeep(hasher) => hasher.update(bytes),
            Self::Tlsh(hasher) => hasher.update(bytes),
            Self::Sdhash(hasher) => hasher.update(bytes),
            Self::Mrsh(hasher) => hasher.update(bytes),
        }
    }

    /// The digest's text, or `None` if the input has none: see [`why_absent`].
    pub fn finish(self) -> Option<Vec<u8>> {
        let text = match self {
            Self::Ssdeep(hasher) => hasher.finish(),
            Self::Tlsh(hasher) => hasher.finish(),
            Self::Sdhash(hasher) => hasher.finish(),
            Self::Mrsh(hasher) => Some(hasher.finish()),
        };
        text.map(String::into_bytes)
    }
}

/// Why an input may have no digest, or one that can match nothing. Follows its name in a message.
pub fn why_absent(algorithm: Similarity) -> &'static str {
    match algorithm {
        Similarity::Ssdeep => "too large for ssdeep, which stops at 192 GiB",
        Similarity::Tlsh => {
            "too small, too uniform or too large for tlsh, which needs 50 bytes to 3.9 GiB of varied data"
        }
        Similarity::Sdhash => {
            "too small or too uniform for sdhash, which needs 512 bytes to hash and about 1 KiB of varied data to compare"
        }
        Similarity::MrshV2 => {
            "too small or too uniform for mrsh-v2, which needs about 2 KiB of varied data to compare"
        }
    }
}
