//! ssdeep: context triggered piecewise hashing (Kornblum 2006), as version 2.14 computes it.
//!
//! A digest is `BLOCKSIZE:SIGNATURE:SIGNATURE`. The input is cut where a rolling hash says so, on
//! average once a block, and each piece gives one letter. The second signature has blocks twice as
//! large. Block sizes are `3 << level`.

mod hasher;
mod index;
mod pieces;

pub use hasher::SsdeepHasher;
pub use index::SsdeepIndex;

use super::parse::{FULL_SCORE, Malformed, decimal};

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const MAX_LETTERS: usize = 64;
const MAX_LEVEL: usize = 30;

/// Signatures score 0 unless they have this many letters in a row in common.
const GRAM: usize = 7;

/// Longer runs of one letter say little, and are cut to this before comparing.
const MAX_RUN: usize = 3;

/// Below this level, short signatures stand for so few bytes that their score is capped.
const FIRST_UNCAPPED_LEVEL: u8 = 4;

fn block_size(level: usize) -> u64 {
    3 << level
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SsdeepDigest([SsdeepSignature; 2]);

impl SsdeepDigest {
    pub fn parse(text: &[u8]) -> Result<Self, Malformed> {
        let mut fields = text.split(|&byte| byte == b':');
        let [Some(size), Some(fine), Some(coarse), None] = [(); 4].map(|()| fields.next()) else {
            return Err(Malformed("an ssdeep digest is BLOCKSIZE:HASH:HASH"));
        };
        let size = decimal(size);
        let level = ((0..=MAX_LEVEL).find(|&level| size == Some(block_size(level))))
            .ok_or(Malformed("an ssdeep block size is 3 times a power of two"))?
            as u8;
        Ok(Self([SsdeepSignature::parse(level, fine)?, SsdeepSignature::parse(level + 1, coarse)?]))
    }

    /// From 0 to 100: the best score of two signatures with one block size.
    pub fn score(&self, other: &Self) -> u32 {
        if self == other {
            return FULL_SCORE;
        }
        let scores = self.0.iter().filter_map(|own| {
            let theirs = other.at_level(own.level)?;
            let related = own.grams().any(|gram| theirs.grams().any(|other| other == gram));
            related.then(|| Scorer::new(own).score(theirs))
        });
        scores.max().unwrap_or(0)
    }

    fn at_level(&self, level: u8) -> Option<&SsdeepSignature> {
        self.0.get(usize::from(level.checked_sub(self.0[0].level)?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct SsdeepSignature {
    level: u8,
    length: u8,
    /// Places in [`ALPHABET`], then zeros.
    letters: [u8; MAX_LETTERS],
}

impl SsdeepSignature {
    fn parse(level: u8, text: &[u8]) -> Result<Self, Malformed> {
        if text.len() > MAX_LETTERS {
            return Err(Malformed("an ssdeep hash has at most 64 characters"));
        }
        let mut signature = Self { level, length: 0, letters: [0; MAX_LETTERS] };
        for run in text.chunk_by(u8::eq) {
            let letter = memchr::memchr(run[0], ALPHABET)
                .ok_or(Malformed("an ssdeep hash has only letters, digits, + and /"))?;
            for _ in 0..run.len().min(MAX_RUN) {
                signature.letters[usize::from(signature.length)] = letter as u8;
                signature.length += 1;
            }
        }
        Ok(signature)
    }

    fn letters(&self) -> &[u8] {
        &self.letters[..self.length.into()]
    }

    /// Each [`GRAM`] letters in a row, at six bits a letter.
    fn grams(&self) -> impl Iterator<Item = u64> {
        let grams = self.letters().iter().scan(0, |gram, &letter| {
            *gram = (*gram << 6 | u64::from(letter)) % (1 << (6 * GRAM));
            Some(*gram)
        });
        grams.skip(GRAM - 1)
    }
}

/// A signature made ready to be scored against many.
struct Scorer {
    /// For each letter, a bit for each place where it stands.
    places: [u64; ALPHABET.len()],
    length: u32,
}

impl Scorer {
    fn new(signature: &SsdeepSignature) -> Self {
        let mut places = [0; ALPHABET.len()];
        for (place, &letter) in signature.letters().iter().enumerate() {
            places[usize::from(letter)] |= 1 << place;
        }
        Self { places, length: signature.length.into() }
    }

    /// The score against a signature of the same level that shares a gram.
    fn score(&self, other: &SsdeepSignature) -> u32 {
        let total = self.length + u32::from(other.length);
        let edits = total - 2 * self.longest_common_subsequence(other.letters());
        // ssdeep rounds down twice.
        let scale = MAX_LETTERS as u32;
        let score = FULL_SCORE - edits * scale / total * FULL_SCORE / scale;
        if other.level < FIRST_UNCAPPED_LEVEL {
            score.min(self.length.min(other.length.into()) << other.level)
        } else {
            score
        }
    }

    /// Keeps a whole row of the usual table in one word, with a zero wherever the row steps up.
    fn longest_common_subsequence(&self, letters: &[u8]) -> u32 {
        let row = letters.iter().fold(u64::MAX, |row, &letter| {
            let matched = row & self.places[usize::from(letter) % ALPHABET.len()];
            row.wrapping_add(matched) | (row & !matched)
        });
        row.count_zeros()
    }
}
