//! Which algorithm made a digest: stated by the list, or inferred from the digest's length.

use std::path::Path;

use super::fields::{excerpt, strip_prefix_any_case};
use super::headings;
use crate::core::names;
use crate::core::record::{Algorithm, Exact, Similarity};

/// What some of a list's digests were made with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    /// Its place in [`List::kinds`](super::List::kinds), for callers that keep something per kind.
    pub index: usize,
    /// The algorithms to try, likeliest first. Several remain when the list does not say, and
    /// neither the caller's hint nor the list's file name decides.
    pub candidates: Vec<Algorithm>,
    /// Algorithms of the same length that only the file name rules out. A name can mislead, so
    /// try these before calling every file changed.
    pub long_shots: Vec<Algorithm>,
}

impl Kind {
    pub fn likeliest(&self) -> Algorithm {
        self.candidates[0]
    }

    /// The algorithm, if there is only one candidate.
    pub fn algorithm(&self) -> Option<Algorithm> {
        (self.candidates.len() == 1).then(|| self.likeliest())
    }
}

/// The kinds that one list has used so far.
pub struct Kinds {
    all: Vec<Kind>,
    by_length: Vec<(usize, usize)>,
    hinted: Vec<Algorithm>,
    in_file_name: Vec<Algorithm>,
}

impl Kinds {
    pub fn new(list: &Path, hint: &[Algorithm]) -> Self {
        let in_file_name = mentioned(names::bytes(list.file_name().unwrap_or_default()));
        Self { all: Vec::new(), by_length: Vec::new(), hinted: hint.into(), in_file_name }
    }

    pub fn all(&self) -> &[Kind] {
        &self.all
    }

    /// The kind of a digest whose algorithm the list states.
    pub fn stated(&mut self, algorithm: Algorithm) -> usize {
        self.intern(&[algorithm], &[])
    }

    /// The kind of a digest of `length` bytes, if any algorithm has that length.
    pub fn of_length(&mut self, length: usize) -> Option<usize> {
        if let Some(&(_, kind)) = self.by_length.iter().find(|known| known.0 == length) {
            return Some(kind);
        }
        let fitting = |algorithms: &[Algorithm]| -> Vec<_> {
            algorithms.iter().copied().filter(|each| each.length() == Some(length)).collect()
        };
        let mut possible = fitting(&Exact::all().map(Algorithm::from).collect::<Vec<_>>());
        possible.sort_by_key(|&algorithm| rarity(algorithm));
        let (hinted, named) = (fitting(&self.hinted), fitting(&self.in_file_name));
        let kind = if !hinted.is_empty() {
            self.intern(&hinted, &[])
        } else if !named.is_empty() {
            possible.retain(|algorithm| !named.contains(algorithm));
            self.intern(&named, &possible)
        } else if !possible.is_empty() {
            self.intern(&possible, &[])
        } else {
            return None;
        };
        self.by_length.push((length, kind));
        Some(kind)
    }

    fn intern(&mut self, candidates: &[Algorithm], long_shots: &[Algorithm]) -> usize {
        let same = |kind: &Kind| kind.candidates == candidates && kind.long_shots == long_shots;
        self.all.iter().position(same).unwrap_or_else(|| {
            let index = self.all.len();
            self.all.push(Kind {
                index,
                candidates: candidates.into(),
                long_shots: long_shots.into(),
            });
            index
        })
    }
}

/// Orders the algorithms of one length by how seldom lists use them.
fn rarity(algorithm: Algorithm) -> u8 {
    use Exact::*;
    match algorithm {
        Algorithm::Exact(Md5 | Sha1 | Sha224 | Sha256 | Sha384 | Sha512) => 0,
        Algorithm::Exact(Blake3 | Whirlpool) => 1,
        _ => 2,
    }
}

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
    let letters = headings::letters(name);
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
