//! LZO1X, as Linux's "LZO stream format" describes it, in the segments that Btrfs cuts it into.

use crate::source::kit::{Le, copy_match};

/// After the length of the whole, each segment has its own, and holds one sector of the output.
pub fn decompress(input: &[u8], sector: usize, output: &mut [u8]) -> Option<()> {
    let (input, mut at) = (input.get(..Le(input).u32(0) as usize)?, 4);
    for output in output.chunks_mut(sector) {
        // A length does not straddle two sectors.
        if sector - at % sector < 4 {
            at = at.next_multiple_of(sector);
        }
        if at >= input.len() {
            break;
        }
        let segment = input.get(at + 4..)?.get(..Le(input).u32(at) as usize)?;
        decompress_segment(segment, output)?;
        at += 4 + segment.len();
    }
    Some(())
}

fn byte(input: &mut &[u8]) -> Option<usize> {
    input.split_off_first().map(|&byte| byte.into())
}

/// The bits of `code` under `mask`. If they are zero, the length goes on in the bytes that follow.
fn length(input: &mut &[u8], code: usize, mask: usize) -> Option<usize> {
    if code & mask != 0 {
        return Some(code & mask);
    }
    let zeros = input.iter().position(|&byte| byte != 0)?;
    *input = &input[zeros..];
    Some(mask + 255 * zeros + byte(input)?)
}

/// Each instruction is a match and up to three literals, or a longer run of literals alone. The
/// meaning of the lowest codes depends on how many literals came last.
fn decompress_segment(mut input: &[u8], output: &mut [u8]) -> Option<()> {
    let (input, mut at, mut literals) = (&mut input, 0, 0);
    if *input.first()? > 17 {
        literals = byte(input)? - 17;
    }
    loop {
        output.get_mut(at..at + literals)?.copy_from_slice(input.split_off(..literals)?);
        at += literals;
        let code = byte(input)?;
        let (matched, distance, last) = match code {
            0..16 if literals == 0 => {
                literals = 3 + length(input, code, 15)?;
                continue;
            }
            0..16 if literals < 4 => (2, (byte(input)? << 2) + (code >> 2) + 1, code),
            0..16 => (3, (byte(input)? << 2) + (code >> 2) + 2049, code),
            16..64 => {
                let matched = 2 + length(input, code, if code < 32 { 7 } else { 31 })?;
                let word = byte(input)? | byte(input)? << 8;
                match (code < 32, (code & 8) << 11 | word >> 2) {
                    (true, 0) => return Some(()),
                    (true, far) => (matched, far + 16384, word),
                    (false, _) => (matched, (word >> 2) + 1, word),
                }
            }
            _ => ((code >> 5) + 1, (byte(input)? << 3) + (code >> 2 & 7) + 1, code),
        };
        at = copy_match(output, at, distance, matched)?;
        literals = last & 3;
    }
}
