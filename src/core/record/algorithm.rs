//! The names of the digests that `-c` takes.

use std::fmt;
use std::ops::{Deref, RangeInclusive};
use std::str::FromStr;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{parse_size, size_with_unit};

macro_rules! declare {
    ($($variant:ident, $name:literal, $length:literal, $_hasher:expr;)*) => {
        /// A digest that depends on every bit of its input. Declared in column order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Exact { $($variant),* }

        impl Exact {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        const EXACT: &[(&str, usize)] = &[$(($name, $length)),*];
    };
}
super::exact_digests!(declare);

impl Exact {
    /// The five that hashdeep knows.
    pub const HASHDEEP: [Self; 5] =
        [Self::Md5, Self::Sha1, Self::Sha256, Self::Tiger, Self::Whirlpool];

    /// Those that a digest's length alone may suggest. The others are too short to tell from a
    /// number, or would make every list of a commoner digest cost one more pass.
    pub fn guessable() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(|&exact| exact <= Self::Blake3 || exact == Self::Blake2b)
    }

    /// Whether it was designed to resist forgery, even if it no longer does, as MD5 and SHA-1.
    /// The others are checksums, which only show accidents.
    pub fn is_cryptographic(self) -> bool {
        use Exact::*;
        !matches!(self, Xxh32 | Xxh64 | Xxh3 | Xxh128 | Crc32 | Crc32c)
    }

    pub fn name(self) -> &'static str {
        EXACT[self as usize].0
    }

    /// The digest's length in bytes.
    pub fn length(self) -> usize {
        EXACT[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|exact| same_name(exact.name(), name))
    }
}

/// blkhash: `outer(inner(block 1) ‖ … ‖ inner(block n) ‖ length)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Blk {
    pub inner: Exact,
    pub outer: Exact,
    pub block_size: u32,
}

impl Blk {
    pub const DEFAULT_BLOCK_SIZE: u32 = 64 << 10;
    const BLOCK_SIZES: RangeInclusive<u64> = 512..=1 << 30;

    /// Reads `INNER[+OUTER][@SIZE]`.
    fn parse(text: &str) -> Result<Self, String> {
        let (digests, size) = text.split_once('@').map_or((text, None), |(d, s)| (d, Some(s)));
        let (inner, outer) = digests.split_once('+').unwrap_or((digests, digests));
        let exact = |name| match Exact::named(name) {
            Some(exact) if exact.is_cryptographic() => Ok(exact),
            Some(exact) => Err(format!(
                "blkhash needs a cryptographic digest, and {} is only a checksum",
                exact.name()
            )),
            None => Err(unknown(name)),
        };
        let block_size = size.map_or(Ok(Self::DEFAULT_BLOCK_SIZE.into()), parse_size)?;
        if !Self::BLOCK_SIZES.contains(&block_size) {
            return Err("a blkhash block must be between 512 bytes and 1g".into());
        }
        Ok(Self { inner: exact(inner)?, outer: exact(outer)?, block_size: block_size as u32 })
    }
}

/// A digest whose values can be near each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Similarity {
    Ssdeep,
    Tlsh,
    Sdhash,
    MrshV2,
}

impl Similarity {
    pub const ALL: [Self; 4] = [Self::Ssdeep, Self::Tlsh, Self::Sdhash, Self::MrshV2];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the digest lengthens with its input, which keeps it out of manifests.
    pub fn grows(self) -> bool {
        matches!(self, Self::Sdhash | Self::MrshV2)
    }
}

/// Anything that `-c` can name. Ordered as the columns of a manifest are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Exact(Exact),
    /// BLAKE2b of this many bytes, below 64. It is no part of the longer digest.
    ShortBlake2b(u8),
    Blk(Blk),
    Similarity(Similarity),
}

impl Algorithm {
    /// `None` unless `bits` is a multiple of 8, from 8 to 512.
    pub fn blake2b(bits: usize) -> Option<Self> {
        match bits {
            512 => Some(Exact::Blake2b.into()),
            8..512 if bits.is_multiple_of(8) => Some(Self::ShortBlake2b((bits / 8) as u8)),
            _ => None,
        }
    }

    /// The digest's length in bytes. Similarity digests are text and have none.
    pub fn length(self) -> Option<usize> {
        match self {
            Self::Exact(exact) | Self::Blk(Blk { outer: exact, .. }) => Some(exact.length()),
            Self::ShortBlake2b(length) => Some(length.into()),
            Self::Similarity(_) => None,
        }
    }

    /// Whether it was designed to resist forgery: not a checksum, nor a similarity digest.
    pub fn is_cryptographic(self) -> bool {
        match self {
            Self::Exact(exact) => exact.is_cryptographic(),
            // Collisions are within reach of anything shorter.
            Self::ShortBlake2b(length) => length >= 28,
            Self::Blk(blk) => blk.inner.is_cryptographic() && blk.outer.is_cryptographic(),
            Self::Similarity(_) => false,
        }
    }

    /// Whether its digests are compared for equality, rather than scored.
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Similarity(_))
    }
}

impl From<Exact> for Algorithm {
    fn from(exact: Exact) -> Self {
        Self::Exact(exact)
    }
}

impl From<Similarity> for Algorithm {
    fn from(similarity: Similarity) -> Self {
        Self::Similarity(similarity)
    }
}

impl FromStr for Algorithm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(blk) = name.to_ascii_lowercase().strip_prefix("blk-") {
            return Blk::parse(blk).map(Self::Blk);
        }
        let blake2b =
            || Self::blake2b(name.to_ascii_lowercase().strip_prefix("blake2b-")?.parse().ok()?);
        let similar = || Similarity::ALL.into_iter().find(|kind| same_name(kind.name(), name));
        (Exact::named(name).map(Self::Exact))
            .or_else(blake2b)
            .or_else(|| similar().map(Self::Similarity))
            .ok_or_else(|| unknown(name))
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exact(exact) => f.pad(exact.name()),
            Self::ShortBlake2b(length) => f.pad(&format!("blake2b-{}", 8 * u16::from(length))),
            Self::Similarity(similarity) => f.pad(similarity.name()),
            Self::Blk(Blk { inner, outer, block_size }) => {
                let mut name = format!("blk-{}", inner.name());
                if outer != inner {
                    name = format!("{name}+{}", outer.name());
                }
                if block_size != Blk::DEFAULT_BLOCK_SIZE {
                    name = format!("{name}@{}", size_with_unit(block_size.into()));
                }
                f.pad(&name)
            }
        }
    }
}

/// Names ignore case and dashes, as in hashdeep.
fn same_name(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b'-').map(|byte| byte.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}

fn unknown(name: &str) -> String {
    format!(
        "unknown algorithm '{}'; choose from {}, blake2b-BITS, blk-INNER[+OUTER][@SIZE], {}",
        crate::core::names::shown(name),
        Exact::ALL.iter().copied().map(Exact::name).join(", "),
        Similarity::ALL.map(Similarity::name).join(", "),
    )
}

/// A set of algorithms, in column order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Algorithms(SmallVec<[Algorithm; 2]>);

impl Algorithms {
    /// What a run computes unless told otherwise.
    pub fn standard() -> Self {
        [Exact::Md5, Exact::Sha256].into_iter().collect()
    }

    pub fn insert(&mut self, algorithm: Algorithm) {
        if let Err(place) = self.0.binary_search(&algorithm) {
            self.0.insert(place, algorithm);
        }
    }

    /// Where an algorithm's digest stands in a record.
    pub fn column(&self, algorithm: Algorithm) -> Option<usize> {
        self.0.iter().position(|&member| member == algorithm)
    }
}

impl Deref for Algorithms {
    type Target = [Algorithm];

    fn deref(&self) -> &[Algorithm] {
        &self.0
    }
}

impl<A: Into<Algorithm>> Extend<A> for Algorithms {
    fn extend<I: IntoIterator<Item = A>>(&mut self, algorithms: I) {
        algorithms.into_iter().for_each(|algorithm| self.insert(algorithm.into()));
    }
}

impl<A: Into<Algorithm>> FromIterator<A> for Algorithms {
    fn from_iter<I: IntoIterator<Item = A>>(algorithms: I) -> Self {
        let mut set = Self::default();
        set.extend(algorithms);
        set
    }
}

impl FromStr for Algorithms {
    type Err = String;

    /// Reads the value of `-c`: names between commas, where `all` means hashdeep's five.
    fn from_str(list: &str) -> Result<Self, String> {
        let mut set = Self::default();
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            if name.eq_ignore_ascii_case("all") {
                set.extend(Exact::HASHDEEP);
            } else {
                set.insert(name.parse()?);
            }
        }
        if set.is_empty() {
            return Err("name at least one algorithm, such as md5,sha256".into());
        }
        Ok(set)
    }
}

impl fmt::Display for Algorithms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_settle_into_column_order() {
        for (typed, columns) in [
            ("SHA-256,md5,MD5", "md5,sha256"),
            ("all", "md5,sha1,sha256,tiger,whirlpool"),
            ("mrshv2,BLAKE3,sha3256", "sha3-256,blake3,mrsh-v2"),
            ("blk-sha256+sha256@64k", "blk-sha256"),
            ("BLK-sha3-256+md5@1024k", "blk-sha3-256+md5@1m"),
        ] {
            assert_eq!(typed.parse::<Algorithms>().unwrap().to_string(), columns);
        }
        for typed in ["", ",", "md4", "blk-", "blk-ssdeep", "blk-md5@0", "blk-md5@2g", "blk-md5+"] {
            assert!(typed.parse::<Algorithms>().is_err(), "{typed}");
        }
    }

    #[test]
    fn a_checksum_is_not_cryptographic_and_makes_no_blkhash() {
        for name in ["xxh32", "xxh64", "xxh3", "xxh128", "crc32", "crc32c"] {
            assert!(!name.parse::<Algorithm>().unwrap().is_cryptographic(), "{name}");
            for blk in [format!("blk-{name}+sha256"), format!("blk-sha256+{name}")] {
                assert!(blk.parse::<Algorithm>().unwrap_err().contains("only a checksum"), "{blk}");
            }
        }
        for name in ["md5", "blake2b", "sha512-256", "blk-blake2b"] {
            assert!(name.parse::<Algorithm>().unwrap().is_cryptographic(), "{name}");
        }
    }
}
