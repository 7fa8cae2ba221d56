//! LZX, as Microsoft's [MS-PATCH] describes it, in the form that WIM and WOF use: each chunk of
//! 32 KiB stands alone, has no header, and has its x86 calls translated.

use super::bits::{HuffmanCode, WordBits};
use crate::source::kit::{Le, copy_match};

const VERBATIM: usize = 1;
const ALIGNED: usize = 2;
const UNCOMPRESSED: usize = 3;

const WINDOW: usize = 32 << 10;
const DISTANCE_SLOTS: usize = 30;
const TRANSLATION_SIZE: i32 = 12_000_000;

/// What one block hands on to the next.
struct LzxState {
    main_lengths: [u8; 256 + 8 * DISTANCE_SLOTS],
    match_lengths: [u8; 249],
    recent_distances: [usize; 3],
}

pub fn decompress(input: &[u8], output: &mut [u8]) -> Option<()> {
    let mut state =
        LzxState { main_lengths: [0; _], match_lengths: [0; _], recent_distances: [1; 3] };
    let (mut input, mut at) = (WordBits::new(input), 0);
    while at < output.len() {
        let kind = input.take(3);
        let size = if input.take(1) == 1 { WINDOW } else { input.take(16) };
        let output = output.get_mut(..at + size).filter(|_| size > 0)?;
        match kind {
            VERBATIM | ALIGNED => state.decode_block(&mut input, kind, output, at)?,
            UNCOMPRESSED => {
                let rest = input.after_word()?;
                state.recent_distances = [0, 4, 8].map(|at| Le(rest).u32(at) as usize);
                output[at..].copy_from_slice(rest.get(12..12 + size)?);
                input = WordBits::new(rest.get(12 + size + size % 2..).unwrap_or_default());
            }
            _ => return None,
        }
        at += size;
        input.is_within_input().then_some(())?;
    }
    restore_calls(output);
    Some(())
}

impl LzxState {
    /// Fills `output` from `at` on.
    fn decode_block(
        &mut self,
        input: &mut WordBits,
        kind: usize,
        output: &mut [u8],
        mut at: usize,
    ) -> Option<()> {
        let aligned = match kind {
            ALIGNED => Some(HuffmanCode::new(&[(); 8].map(|()| input.take(3) as u8))?),
            _ => None,
        };
        update_lengths(input, &mut self.main_lengths[..256])?;
        update_lengths(input, &mut self.main_lengths[256..])?;
        update_lengths(input, &mut self.match_lengths)?;
        let (main, long) =
            (HuffmanCode::new(&self.main_lengths)?, HuffmanCode::new(&self.match_lengths)?);
        while at < output.len() {
            let symbol = main.decode(input)?;
            if let Ok(byte) = u8::try_from(symbol) {
                output[at] = byte;
                at += 1;
                continue;
            }
            let (slot, length) = ((symbol - 256) / 8, symbol % 8);
            let length = 2 + length + if length == 7 { long.decode(input)? } else { 0 };
            if slot < 3 {
                self.recent_distances.swap(0, slot);
            } else {
                let bits = slot as u32 / 2 - 1;
                let low = match &aligned {
                    Some(code) if bits >= 3 => input.take(bits - 3) << 3 | code.decode(input)?,
                    _ => input.take(bits),
                };
                let [first, second, _] = self.recent_distances;
                self.recent_distances = [((2 + slot % 2) << bits) + low - 2, first, second];
            }
            at = copy_match(output, at, self.recent_distances[0], length)?;
        }
        Some(())
    }
}

/// Code lengths are stored as differences from the last block's, under a code of their own.
fn update_lengths(input: &mut WordBits, mut lengths: &mut [u8]) -> Option<()> {
    let code = HuffmanCode::new(&[(); 20].map(|()| input.take(4) as u8))?;
    while let Some(&old) = lengths.first() {
        let less =
            |difference: usize| (difference <= 16).then(|| (old + 17 - difference as u8) % 17);
        let (count, length) = match code.decode(input)? {
            17 => (4 + input.take(4), 0),
            18 => (20 + input.take(5), 0),
            19 => (4 + input.take(1), less(code.decode(input)?)?),
            difference => (1, less(difference)?),
        };
        lengths.split_off_mut(..count.min(lengths.len()))?.fill(length);
    }
    Some(())
}

/// The compressor made the target of each x86 call absolute, so that calls to one place match.
fn restore_calls(output: &mut [u8]) {
    let (mut at, end) = (0, output.len().saturating_sub(10));
    while let Some(found) = output.get(at..end).and_then(|rest| memchr::memchr(0xe8, rest)) {
        at += found;
        let (target, position) = (Le(output).u32(at + 1) as i32, at as i32);
        if (-position..TRANSLATION_SIZE).contains(&target) {
            let relative = if target >= 0 { target - position } else { target + TRANSLATION_SIZE };
            output[at + 1..at + 5].copy_from_slice(&relative.to_le_bytes());
        }
        at += 5;
    }
}

#[cfg(test)]
mod tests {
    /// The compressor that made the fixtures never writes such blocks.
    #[test]
    fn uncompressed_blocks_are_padded_to_whole_words() {
        let block = |text: &[u8]| {
            let header = 0b0110 << 28 | (text.len() as u32) << 12;
            let words = [(header >> 16) as u16, header as u16].map(u16::to_le_bytes);
            [words.as_flattened(), &[1, 0, 0, 0].repeat(3), text, &vec![0; text.len() % 2]].concat()
        };
        let (input, mut output) = ([block(b"odd"), block(b"even")].concat(), [0; 7]);
        assert_eq!(super::decompress(&input, &mut output), Some(()));
        assert_eq!(&output, b"oddeven");
        assert_eq!(super::decompress(&input[..input.len() - 1], &mut output), None);
    }
}
