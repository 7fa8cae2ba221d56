//! The hash formats of ASC MHL, and how each is spelt.

use crate::core::record::{Algorithm, Exact};

/// Each format's element, in the order that the schema wants. C4 is SHA-512 in base 58.
pub const HASH_FORMATS: [(&str, Exact); 6] = [
    ("c4", Exact::Sha512),
    ("md5", Exact::Md5),
    ("sha1", Exact::Sha1),
    ("xxh128", Exact::Xxh128),
    ("xxh3", Exact::Xxh3),
    ("xxh64", Exact::Xxh64),
];
/// The first is the trade's usual one.
pub const WRITTEN_DIGESTS: &[Exact] =
    &[Exact::Xxh64, Exact::Xxh3, Exact::Xxh128, Exact::Md5, Exact::Sha1, Exact::Sha512];

const BASE_58: &[u8; 58] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
const C4_DIGITS: usize = 88;

pub fn spelt(algorithm: Algorithm, digest: &[u8]) -> String {
    if algorithm != Exact::Sha512.into() {
        return const_hex::encode(digest);
    }
    let digits = rebase(digest.iter().copied(), 256, 58, C4_DIGITS).unwrap_or_default();
    "c4".chars().chain(digits.iter().map(|&digit| BASE_58[usize::from(digit)].into())).collect()
}

pub fn parse(exact: Exact, text: &str) -> Option<Vec<u8>> {
    if exact != Exact::Sha512 {
        return const_hex::decode(text).ok().filter(|digest| digest.len() == exact.length());
    }
    let digit = |letter| BASE_58.iter().position(|&it| it == letter).map(|digit| digit as u8);
    let digits: Vec<_> = text.strip_prefix("c4")?.bytes().map(digit).collect::<Option<_>>()?;
    rebase(digits.iter().copied(), 58, 256, exact.length()).filter(|_| digits.len() == C4_DIGITS)
}

/// A number's digits in another base, the highest first. `None` if they are more than `length`.
fn rebase(digits: impl Iterator<Item = u8>, from: u32, to: u32, length: usize) -> Option<Vec<u8>> {
    let mut result = vec![0; length];
    for digit in digits {
        let carry = result.iter_mut().rfold(u32::from(digit), |carry, place| {
            let value = u32::from(*place) * from + carry;
            *place = (value % to) as u8;
            value / to
        });
        (carry == 0).then_some(())?;
    }
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest::digest_of;

    #[test]
    fn c4_has_the_published_identifier_of_nothing() {
        const EMPTY: &str = "c459dsjfscH38cYeXXYogktxf4Cd9ibshE3BHUo6a58hBXmRQdZrAkZzsWcbWtDg5oQstpDuni4Hirj75GEmTc1sFT";
        let digest = digest_of(Exact::Sha512.into(), b"");
        assert_eq!(spelt(Exact::Sha512.into(), &digest), EMPTY);
        assert_eq!(parse(Exact::Sha512, EMPTY), Some(digest));
        assert_eq!(parse(Exact::Sha512, &format!("c4{}", "z".repeat(88))), None);
    }
}
