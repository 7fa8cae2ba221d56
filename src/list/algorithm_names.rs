//! The spellings of algorithms in tags, headings and file names.

use itertools::Itertools;

use super::fields::{excerpt, letters, strip_prefix_any_case};
use crate::core::record::{Algorithm, Exact, Similarity};

/// The algorithm that a tag or a column's heading names, in any program's spelling.
pub fn named(name: &[u8]) -> Option<Algorithm> {
    const OTHER_SPELLINGS: [(&str, Exact); 13] = [
        ("sha2224", Exact::Sha224),
        ("sha2256", Exact::Sha256),
        ("sha2384", Exact::Sha384),
        ("sha2512", Exact::Sha512),
        ("sha2512256", Exact::Sha512_256),
        ("sha512t256", Exact::Sha512_256),
        ("blake2b512", Exact::Blake2b),
        ("xxhash32", Exact::Xxh32),
        ("xxhash64", Exact::Xxh64),
        ("xxhash3", Exact::Xxh3),
        ("xxhash128", Exact::Xxh128),
        ("rmd160", Exact::Ripemd160),
        ("b3", Exact::Blake3),
    ];
    let name = name.trim_ascii();
    if ["blk-", "blake2b-"].iter().any(|family| strip_prefix_any_case(name, family).is_some()) {
        return str::from_utf8(name).ok()?.parse().ok();
    }
    let letters = |name| {
        let kept = <[u8]>::iter(name).filter(|byte| !matches!(byte, b'-' | b'_' | b' ' | b'/'));
        kept.map(u8::to_ascii_lowercase)
    };
    let exact = Exact::ALL.iter().map(|&exact| (exact.name(), exact)).chain(OTHER_SPELLINGS);
    let similar = Similarity::ALL.map(|similarity| (similarity.name(), similarity.into()));
    let mut all = exact.map(|(spelling, exact)| (spelling, exact.into())).chain(similar);
    let initial = name.first()?.to_ascii_lowercase();
    all.find(|(spelling, _)| {
        spelling.as_bytes()[0] == initial && letters(spelling.as_bytes()).eq(letters(name))
    })
    .map(|(_, algorithm)| algorithm)
}

/// Whether this is a mere checksum. Beside another digest it is passed over, so that the CRC32
/// column of a reference set costs nothing.
pub fn is_secondary(algorithm: Algorithm) -> bool {
    matches!(algorithm, Algorithm::Exact(exact) if !exact.is_cryptographic())
}

/// Whether this names an algorithm that deepsum does not compute. Judged by its length, such a
/// digest would be taken for another and match nothing.
pub fn is_foreign(name: &[u8]) -> bool {
    const FOREIGN: [&str; 24] = [
        "adler",
        "aich",
        "blake2",
        "btih",
        "crc",
        "ed2k",
        "edonr",
        "gost",
        "has160",
        "hmac",
        "keccak",
        "mactripledes",
        "md2",
        "md4",
        "mdc2",
        "sha25122",
        "sha5122",
        "shake",
        "skein",
        "sm3",
        "snefru",
        "streebog",
        "tth",
        "xxh",
    ];
    let letters = letters(name);
    FOREIGN.iter().any(|start| letters.starts_with(start)) && named(name).is_none()
}

pub fn not_computed(name: &[u8]) -> String {
    format!(
        "deepsum does not compute {}; make the list again with another algorithm",
        excerpt(name)
    )
}

/// The algorithm that a record's tag states. `None` leaves it to the digest's length.
pub fn stated_by(tag: &[u8]) -> Result<Option<Algorithm>, String> {
    match named(tag) {
        None if is_foreign(tag) => Err(not_computed(tag)),
        algorithm => Ok(algorithm),
    }
}

/// The algorithms that a text such as `SHA256SUMS` or `photos.sha3-256.txt` names in whole words.
pub fn mentioned(text: &[u8]) -> Vec<Algorithm> {
    let text = String::from_utf8_lossy(text).to_ascii_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    let mut found = Vec::new();
    for (place, word) in words.iter().enumerate() {
        // `blk-sha256` is not SHA-256, and does not say its block size.
        if *word == "blk" {
            return Vec::new();
        }
        let with_next = words.get(place + 1).map(|next| format!("{word}-{next}"));
        let algorithm = with_next.as_deref().and_then(program).or_else(|| program(word));
        found.extend(algorithm);
        // `b2` means BLAKE2b only as an extension, as in `a.b2`, and not in `box-b2.txt`.
        let is_extension = place > 0 && place + 1 == words.len();
        match *word {
            "b2sum" | "b2sums" | "blake2" | "blake2sums" => found.push(Exact::Blake2b.into()),
            "b2" if is_extension => found.push(Exact::Blake2b.into()),
            "xxh" | "xxhash" | "xxhsum" | "xxhsums" => {
                found.extend([Exact::Xxh32, Exact::Xxh64, Exact::Xxh128].map(Algorithm::from));
            }
            _ => {}
        }
    }
    found.into_iter().unique().collect()
}

/// The algorithm that a list such as `MD4SUMS`, `a.blake2s` or `manifest-md2.txt` is named after, if
/// deepsum does not compute it for digests of `length` bytes.
pub fn foreign_in_file_name(name: &[u8], length: usize) -> Option<String> {
    const FOREIGN: [(&str, usize); 8] = [
        ("md2", 16),
        ("md4", 16),
        ("ed2k", 16),
        ("has160", 20),
        ("blake2s", 32),
        ("gost94", 32),
        ("keccak256", 32),
        ("sm3", 32),
    ];
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".asc").trim_end_matches(".txt");
    let word = (name.rsplit_once('.').map(|(_, extension)| extension))
        .or(name.strip_prefix("manifest-"))
        .or(name.strip_suffix("sums"))?;
    let word = word.trim_end_matches("sum");
    FOREIGN.contains(&(word, length)).then(|| word.to_ascii_uppercase())
}

/// The algorithm in a word such as `md5`, `b3sum` or `sha1deep`.
fn program(word: &str) -> Option<Algorithm> {
    ["", "sum", "sums", "deep", "hash", "hashes"]
        .iter()
        .find_map(|ending| named(word.strip_suffix(ending)?.as_bytes()))
}
