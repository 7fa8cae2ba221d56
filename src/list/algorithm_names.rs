//! The spellings of algorithms in tags, headings and file names.

use super::fields::{excerpt, letters, strip_prefix_any_case};
use crate::core::record::{Algorithm, Exact, Similarity};

/// The algorithm that a tag or a column's heading names, in any program's spelling.
pub fn named(name: &[u8]) -> Option<Algorithm> {
    const OTHER_SPELLINGS: [(&str, Exact); 6] = [
        ("sha2224", Exact::Sha224),
        ("sha2256", Exact::Sha256),
        ("sha2384", Exact::Sha384),
        ("sha2512", Exact::Sha512),
        ("rmd160", Exact::Ripemd160),
        ("b3", Exact::Blake3),
    ];
    let name = name.trim_ascii();
    if strip_prefix_any_case(name, "blk-").is_some() {
        return str::from_utf8(name).ok()?.parse().ok();
    }
    let letters = |name| {
        let kept = <[u8]>::iter(name).filter(|byte| !matches!(byte, b'-' | b'_' | b' '));
        kept.map(u8::to_ascii_lowercase)
    };
    let exact = Exact::all().map(|exact| (exact.name(), exact)).chain(OTHER_SPELLINGS);
    let similar = Similarity::ALL.map(|similarity| (similarity.name(), similarity.into()));
    let mut all = exact.map(|(spelling, exact)| (spelling, exact.into())).chain(similar);
    let initial = name.first()?.to_ascii_lowercase();
    all.find(|(spelling, _)| {
        spelling.as_bytes()[0] == initial && letters(spelling.as_bytes()).eq(letters(name))
    })
    .map(|(_, algorithm)| algorithm)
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
    FOREIGN.iter().any(|start| letters.starts_with(start))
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
        found.extend(algorithm.filter(|algorithm| !found.contains(algorithm)));
    }
    found
}

/// The algorithm in a word such as `md5`, `b3sum` or `sha1deep`.
fn program(word: &str) -> Option<Algorithm> {
    ["", "sum", "sums", "deep", "hash", "hashes"]
        .iter()
        .find_map(|ending| named(word.strip_suffix(ending)?.as_bytes()))
}
