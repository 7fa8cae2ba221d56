//! LZNT1, as section 2.5 of Microsoft's [MS-XCA] describes it.

use crate::source::kit::copy_match;

const BLOCK: usize = 4096;

/// Decompresses as much as `output` holds. It must hold zeros, which stand for what is left out.
pub fn decompress(mut input: &[u8], output: &mut [u8]) -> Option<()> {
    for output in output.chunks_mut(BLOCK) {
        let Some((&header, rest)) = input.split_first_chunk() else { break };
        let header = usize::from(u16::from_le_bytes(header));
        if header == 0 {
            break;
        }
        let (packed, mut block);
        (packed, input) = rest.split_at_checked((header & 0xfff) + 1)?;
        block = [0; BLOCK];
        if header & 0x8000 == 0 {
            block[..packed.len()].copy_from_slice(packed);
        } else {
            decompress_block(packed, &mut block)?;
        }
        output.copy_from_slice(&block[..output.len()]);
    }
    Some(())
}

fn decompress_block(input: &[u8], block: &mut [u8]) -> Option<()> {
    let (mut input, mut at) = (input.iter().copied(), 0);
    while let Some(flags) = input.next() {
        for bit in 0..8 {
            let Some(byte) = input.next() else { break };
            if flags >> bit & 1 == 0 {
                *block.get_mut(at)? = byte;
                at += 1;
            } else {
                // The distance gets as many bits as it takes to reach the start of the block.
                let token = usize::from(u16::from_le_bytes([byte, input.next()?]));
                let length_bits = 16 - at.max(16).next_power_of_two().ilog2();
                at = copy_match(
                    block,
                    at,
                    (token >> length_bits) + 1,
                    token % (1 << length_bits) + 3,
                )?;
            }
        }
    }
    Some(())
}
