//! Files that macOS compressed. An attribute says how, and holds the bytes unless the resource fork
//! does, in blocks.

use std::cell::RefCell;
use std::io::{self, Read};

use lzfse_rust::LzfseRingDecoder;

use super::lzvn;
use crate::source::Medium;
use crate::source::kit::{Be, Codec, Le, damaged, in_blocks, refused, require};
use crate::tree::inside::member::MemberContent;

pub const ATTRIBUTE: &str = "com.apple.decmpfs";
const HEADER: u64 = 16;
const BLOCK: u64 = 64 << 10;
const BAD_BLOCK: &str = "its compressed data is damaged";

#[derive(Clone, Copy, PartialEq)]
enum DecmpfsMethod {
    Plain,
    /// Not compressed either, but after a byte that says so.
    Marked,
    Zlib,
    Lzvn,
    Lzfse,
}

/// Takes the resource fork, if that is where the file's bytes are.
pub fn content(
    attribute: MemberContent,
    resources: &mut Option<MemberContent>,
    medium: &Medium,
) -> io::Result<MemberContent> {
    let header = attribute.as_medium(medium)?.up_to(0, HEADER as usize)?;
    require(header.len() == HEADER as usize && header.starts_with(b"fpmc"), BAD_BLOCK)?;
    let (kind, size) = (Le(&header).u32(4), Le(&header).u64(8));
    let method = match kind {
        1 => DecmpfsMethod::Plain,
        3 | 4 => DecmpfsMethod::Zlib,
        7 | 8 => DecmpfsMethod::Lzvn,
        9 | 10 => DecmpfsMethod::Marked,
        11 | 12 => DecmpfsMethod::Lzfse,
        _ => {
            return Err(refused(format!(
                "it is compressed as type {kind}, which deepsum does not read"
            )));
        }
    };
    let is_in_blocks = kind % 2 == 0;
    let packed =
        if is_in_blocks { resources.take().ok_or_else(|| damaged(BAD_BLOCK))? } else { attribute };
    let block_size = if is_in_blocks { BLOCK } else { size };
    Ok(MemberContent::encoded(size, packed.position(), move |medium| {
        require(block_size <= Medium::LARGEST_STRUCTURE, BAD_BLOCK)?;
        let packed = packed.as_medium(medium)?;
        Ok(in_blocks(size, block_size, move |number, block| {
            let (offset, length) = match is_in_blocks {
                true => locate(&packed, method, number)?,
                false => (HEADER, packed.len() - HEADER),
            };
            require(length <= 2 * BLOCK, BAD_BLOCK)?;
            require(decode(method, &packed.bytes(offset, length)?, block), BAD_BLOCK)
        }))
    }))
}

/// The offset and length of a block in the resource fork.
fn locate(fork: &Medium, method: DecmpfsMethod, number: u64) -> io::Result<(u64, u64)> {
    let pair = |at| fork.bytes(at, 8).map(|it| [0, 4].map(|at| Le(&it).wide32(at)));
    if method == DecmpfsMethod::Zlib {
        // A real resource, with its length and then a count and each block's offset and length.
        let table = Be(&fork.bytes(0, 4)?).wide32(0) + 4;
        return pair(table + 4 + 8 * number).map(|[offset, length]| (table + offset, length));
    }
    pair(4 * number).map(|[start, end]| (start, end.wrapping_sub(start)))
}

/// Returns whether `packed` fills `block` exactly.
fn decode(method: DecmpfsMethod, packed: &[u8], block: &mut [u8]) -> bool {
    thread_local!(static LZFSE: RefCell<LzfseRingDecoder> = RefCell::default());
    let size = block.len();
    let mut fill = |plain: &mut dyn Read| {
        plain.read_exact(block).is_ok() && matches!(plain.read(&mut [0]), Ok(0))
    };
    // A block that would not shrink follows a byte that cannot begin a compressed one.
    match (method, packed) {
        (DecmpfsMethod::Plain, plain)
        | (DecmpfsMethod::Marked, [0xcc, plain @ ..])
        | (DecmpfsMethod::Zlib | DecmpfsMethod::Lzfse, [0xff, plain @ ..])
        | (DecmpfsMethod::Lzvn, [0x06, plain @ ..]) => fill(&mut &*plain),
        (DecmpfsMethod::Marked, _) => false,
        (DecmpfsMethod::Zlib, _) => inflate(packed, block),
        (DecmpfsMethod::Lzvn, _) => lzvn::decode(packed, size).is_some_and(|it| fill(&mut &*it)),
        (DecmpfsMethod::Lzfse, _) => LZFSE.with_borrow_mut(|it| fill(&mut it.reader(packed))),
    }
}

/// macOS may leave out the Adler-32 at the end. One that is there must be right.
fn inflate(packed: &[u8], block: &mut [u8]) -> bool {
    let fills = |codec: Codec, packed: &[u8], block: &mut [u8]| {
        codec.inflate(packed, block) == Ok(block.len())
    };
    fills(Codec::Zlib, packed, block)
        || fills(Codec::Deflate, packed.get(2..).unwrap_or_default(), block) && {
            let adler = zlib_rs::adler32::adler32(1, block).to_be_bytes();
            fills(Codec::Zlib, &[packed, &adler].concat(), block)
        }
}
