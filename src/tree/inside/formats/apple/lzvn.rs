//! Apple's LZVN. Each instruction copies some literal bytes, and then a match.

use crate::source::kit::Le;

/// `None` unless it decodes to exactly `size` bytes.
pub fn decode(mut input: &[u8], size: usize) -> Option<Vec<u8>> {
    let (mut output, mut distance) = (Vec::new(), 0);
    while output.len() < size {
        let code = usize::from(*input.first()?);
        let (byte, word) = (usize::from(Le(input).u8(1)), usize::from(Le(input).u16(1)));
        let (width, literals, matched) = match code {
            0x0e | 0x16 => (1, 0, 0),
            0x06 | 0x1e | 0x26 | 0x2e | 0x36 | 0x3e | 0x70..=0x7f | 0xd0..=0xdf => return None,
            0xa0..=0xbf => {
                distance = word >> 2;
                (3, code >> 3 & 3, ((code & 7) << 2 | word & 3) + 3)
            }
            0xe0 => (2, byte + 16, 0),
            0xe1..=0xef => (1, code & 15, 0),
            0xf0 => (2, 0, byte + 16),
            0xf1..=0xff => (1, 0, code & 15),
            _ => {
                let width;
                (width, distance) = match code & 7 {
                    6 => (1, distance),
                    7 => (3, word),
                    high => (2, high << 8 | byte),
                };
                (width, code >> 6, (code >> 3 & 7) + 3)
            }
        };
        output.extend_from_slice(input.get(width..width + literals)?);
        input = &input[width + literals..];
        for _ in 0..matched {
            output.push(*output.get(output.len().checked_sub(distance)?)?);
        }
    }
    (output.len() == size).then_some(output)
}
