//! XPRESS with Huffman codes, as section 2.2 of Microsoft's [MS-XCA] describes it.

use super::bits::{HuffmanCode, WordBits};
use crate::source::kit::copy_match;

/// Fills `output`, which is one block of at most 64 KiB.
pub fn decompress(input: &[u8], output: &mut [u8]) -> Option<()> {
    let (table, input) = input.split_first_chunk::<256>()?;
    let code = HuffmanCode::new(table.map(|byte| [byte & 15, byte >> 4]).as_flattened())?;
    let (mut input, mut at) = (WordBits::new(input), 0);
    while at < output.len() {
        let symbol = code.decode(&mut input)?;
        if let Ok(byte) = u8::try_from(symbol) {
            output[at] = byte;
            at += 1;
            continue;
        }
        let length = match symbol & 15 {
            15 => match input.byte() {
                255 => Some(input.word() as usize).filter(|&length| length >= 15)?,
                more => 15 + more as usize,
            },
            length => length,
        };
        let distance_bits = (symbol >> 4 & 15) as u32;
        at = copy_match(output, at, 1 << distance_bits | input.take(distance_bits), length + 3)?;
    }
    input.is_within_input().then_some(())
}
