//! TLSH (Oliver, Cheng and Chen 2013) by the fast-tlsh crate: 128 buckets, one checksum byte.

use tlsh::generate::GeneratorOptions;
use tlsh::{FuzzyHashType, GeneratorType, Tlsh, TlshGenerator};

use super::Malformed;

/// What TLSH's own tools print for an input that has no digest.
pub const NO_TLSH: &str = "TNULL";

/// The most bytes that TLSH's length code can stand for.
pub const LARGEST_FOR_TLSH: u64 = 4_224_281_216;

/// The length of a digest before TLSH 4 put `T1` in front.
pub const HEX_DIGITS: usize = Tlsh::LEN_IN_STR_EXCEPT_PREFIX;

#[derive(Default)]
pub struct TlshHasher(TlshGenerator);

impl TlshHasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Option<String> {
        // TLSH has used integers here since 4.12.1. Floats round differently on large inputs.
        let options = GeneratorOptions::new().pure_integer_qratio_computation(true);
        self.0.finalize_with_options(options).ok().map(|digest| digest.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TlshDigest(Tlsh);

impl TlshDigest {
    pub fn parse(text: &[u8]) -> Result<Self, Malformed> {
        let digits = text.strip_prefix(b"T1").or(text.strip_prefix(b"t1")).unwrap_or(text);
        Tlsh::from_str_bytes(digits, Some(tlsh::hash::HexStringPrefix::Empty))
            .map(Self)
            .map_err(|_| Malformed("a tlsh digest is T1 and 70 hex digits"))
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    pub fn distance(&self, other: &Self) -> u32 {
        self.0.compare(&other.0)
    }
}

impl std::hash::Hash for TlshDigest {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.body().data().hash(state);
    }
}
