//! zisofs and zisofs2: a header, a table of offsets, and blocks that are deflated one by one.

use std::io;

use crate::source::kit::{Codec, Le, damaged, in_blocks, require};
use crate::source::{Medium, Source};
use crate::tree::inside::member::MemberContent;

const MAGIC: &[u8] = b"\x37\xe4\x53\x96\xc9\xdb\xd6\x07";
const MAGIC_2: &[u8] = b"\xef\x22\x55\xa1\xbc\x1b\x95\xa0";
const BAD_HEADER: &str = "its zisofs header is damaged";

pub fn content(stored: MemberContent, size: u64) -> MemberContent {
    MemberContent::encoded(size, stored.position(), move |medium| {
        open(stored.as_medium(medium)?, size)
    })
}

fn open(stored: Medium, size: u64) -> io::Result<Box<dyn Source>> {
    let header = stored.bytes(0, 20)?;
    let (stated, header_words, block_bits, width) = match &header[..8] {
        MAGIC => (Le(&header).wide32(8), header[12], header[13], 4),
        MAGIC_2 => (Le(&header).u64(12), header[9], header[11], 8),
        _ => return Err(damaged(BAD_HEADER)),
    };
    require(stated == size && (15..=20).contains(&block_bits), BAD_HEADER)?;
    Ok(in_blocks(size, 1 << block_bits, move |number, block| {
        let at = u64::from(header_words) * 4 + number * width;
        let pointers = stored.bytes(at, 2 * width)?;
        let [start, end] = match width {
            4 => [0, 4].map(|at| Le(&pointers).wide32(at)),
            _ => [0, 8].map(|at| Le(&pointers).u64(at)),
        };
        let is_possible = start >= at + width && start <= end && end - start <= 2 << block_bits;
        require(is_possible, "its table of zisofs blocks is damaged")?;
        // A block of zeros is not stored.
        if start == end {
            block.fill(0);
            return Ok(());
        }
        let inflated = Codec::Zlib.inflate(&stored.bytes(start, end - start)?, block);
        require(inflated == Ok(block.len()), "a zisofs block is damaged")
    }))
}
