//! `--expect`: a digest that the one input must have.

use std::str::FromStr;

use crate::core::record::Algorithm;

#[derive(Clone, Debug)]
pub struct ExpectedDigest {
    pub algorithm: Algorithm,
    pub digest: Vec<u8>,
}

impl ExpectedDigest {
    /// What to say of an input with this digest, unless it is the expected one.
    pub fn mismatch(&self, digest: &[u8]) -> Option<String> {
        let (found, expected) = (const_hex::encode(digest), const_hex::encode(&self.digest));
        (found != expected)
            .then(|| format!("its {} is {found}, not the expected {expected}", self.algorithm))
    }
}

impl FromStr for ExpectedDigest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, hex) = text.split_once(':').ok_or("give ALG:HEX, such as sha256:9f86d0...")?;
        let algorithm: Algorithm = name.trim().parse()?;
        let length =
            algorithm.length().ok_or("a similarity digest cannot show that a file is right")?;
        match const_hex::decode(hex.trim()) {
            Ok(digest) if digest.len() == length => Ok(Self { algorithm, digest }),
            _ => Err(format!("a digest by {algorithm} has {} hex digits", 2 * length)),
        }
    }
}
