//! Computes a digest in one pass. The block size depends on the whole input, so every level is
//! followed until it is certain not to be chosen.

use super::{ALPHABET, MAX_LETTERS, MAX_LEVEL, block_size, pieces};
use crate::digest::similarity::cpu::Cpu;
use crate::digest::similarity::rolling::{self, BATCH, RollingWindow};

/// The last level only ever gives a second signature.
const LEVELS: usize = MAX_LEVEL + 2;

/// The longest first and second signature. The last letter of each covers all remaining pieces.
const LIMITS: [usize; 2] = [MAX_LETTERS, MAX_LETTERS / 2];

/// A level with fewer cuts than this gives way to the one below.
const ENOUGH_CUTS: usize = MAX_LETTERS / 2;

pub struct SsdeepHasher {
    cpu: Cpu,
    length: u64,
    window: RollingWindow,
    /// The levels below this one can no longer be chosen.
    lowest: usize,
    /// Each level's signature as the first of a digest, and as the second.
    signatures: [[PartialSignature; 2]; LEVELS],
    /// The hash of each signature's open piece, in the same order.
    open: [u8; 2 * LEVELS],
}

#[derive(Clone, Copy)]
struct PartialSignature {
    /// Once this reaches the limit, the last letter is only provisional.
    length: usize,
    letters: [u8; MAX_LETTERS],
}

impl PartialSignature {
    /// Writes a piece's letter. Returns whether there is room for another after it.
    fn cut(&mut self, hash: u8, limit: usize) -> bool {
        self.length = limit.min(self.length + 1);
        self.letters[self.length - 1] = ALPHABET[usize::from(hash % 64)];
        self.length < limit
    }
}

impl SsdeepHasher {
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            length: 0,
            window: RollingWindow::default(),
            lowest: 0,
            signatures: [[PartialSignature { length: 0, letters: [0; MAX_LETTERS] }; 2]; LEVELS],
            open: [pieces::INITIAL; 2 * LEVELS],
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let mut marks = [0; BATCH];
        for batch in bytes.chunks(BATCH) {
            self.cpu.run(
                #[inline(always)]
                || self.update_batch(batch, &mut marks[..batch.len()]),
            );
        }
    }

    /// A cut at some level needs that many ones at the low end of the rolling hash. The low byte
    /// rules out nearly every position, and only the rest are examined in full.
    #[inline(always)]
    fn update_batch(&mut self, bytes: &[u8], marks: &mut [u8]) {
        rolling::mark(&self.window, bytes, marks, rolling::low_byte);
        let (mut examined, mut hashed) = (0, 0);
        while let Some(gap) = next_with_low_ones(&marks[examined..], self.lowest) {
            examined += gap + 1;
            let rolled = rolling::hash(&rolling::advanced(&self.window, &bytes[..examined]));
            let highest = rolled.trailing_ones() as usize;
            if rolled % 3 == 2 && highest >= self.lowest {
                pieces::advance(self.cpu, &mut self.open, &bytes[hashed..examined]);
                hashed = examined;
                self.cut_up_to(highest);
            }
        }
        pieces::advance(self.cpu, &mut self.open, &bytes[hashed..]);
        self.window = rolling::advanced(&self.window, bytes);
    }

    fn cut_up_to(&mut self, highest: usize) {
        for level in self.lowest..=highest.min(MAX_LEVEL) {
            for (side, limit) in LIMITS.into_iter().enumerate() {
                let open = &mut self.open[2 * level + side];
                if self.signatures[level][side].cut(*open, limit) {
                    *open = pieces::INITIAL;
                }
            }
        }
        while self.outgrows(self.lowest) && self.has_enough_cuts(self.lowest + 1) {
            self.lowest += 1;
        }
    }

    fn outgrows(&self, level: usize) -> bool {
        self.length > block_size(level) * MAX_LETTERS as u64
    }

    fn has_enough_cuts(&self, level: usize) -> bool {
        self.signatures[level][0].length >= ENOUGH_CUTS
    }

    pub fn finish(self) -> Option<String> {
        let fitting = (self.lowest..=MAX_LEVEL).find(|&level| !self.outgrows(level))?;
        let level = (self.lowest..=fitting).rfind(|&level| self.has_enough_cuts(level));
        let level = level.unwrap_or(self.lowest);
        let mut text = block_size(level).to_string();
        for (side, limit) in LIMITS.into_iter().enumerate() {
            let mut partial = self.signatures[level + side][side];
            // ssdeep leaves out the open piece when the input ends in seven zeros.
            if rolling::hash(&self.window) != 0 {
                partial.cut(self.open[2 * (level + side) + side], limit);
            }
            text.push(':');
            text.extend(partial.letters[..partial.length].iter().map(|&letter| char::from(letter)));
        }
        Some(text)
    }
}

/// The first mark whose lowest `ones` bits, or all eight, are set.
#[inline(always)]
fn next_with_low_ones(marks: &[u8], ones: usize) -> Option<usize> {
    if ones >= 8 {
        return memchr::memchr(u8::MAX, marks);
    }
    let ignored = u8::MAX << ones;
    let (words, rest) = marks.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let missing = !(u64::from_le_bytes(*word) | u64::from_le_bytes([ignored; 8]));
        // The lowest bit of this lies in the first byte of `missing` that is zero.
        let zeros = missing.wrapping_sub(0x0101_0101_0101_0101) & !missing & 0x8080_8080_8080_8080;
        if zeros != 0 {
            return Some(8 * index + zeros.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|mark| mark | ignored == u8::MAX).map(|place| 8 * words.len() + place)
}
