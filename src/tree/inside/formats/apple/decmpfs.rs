//! Files that macOS compressed. An attribute says how, and holds the bytes unless the resource fork
//! does, in blocks.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use flate2::bufread::ZlibDecoder;
use lzfse_rust::LzfseRingDecoder;

use super::lzvn;
use crate::source::image::{damaged, refused};
use crate::source::{Decoded, Medium, Source};
use crate::tree::inside::fields::{Be, Le};
use crate::tree::inside::member::{EncodedFile, MemberContent};

pub const ATTRIBUTE: &str = "com.apple.decmpfs";
const HEADER: u64 = 16;
const BLOCK: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum DecmpfsMethod {
    Plain,
    /// Not compressed either, but after a byte that says so.
    Marked,
    Zlib,
    Lzvn,
    Lzfse,
}

struct DecmpfsFile {
    method: DecmpfsMethod,
    size: u64,
    /// The resource fork if it is in blocks, and otherwise the attribute.
    packed: MemberContent,
    is_in_blocks: bool,
}

pub fn as_medium(fork: &MemberContent, medium: &Medium) -> io::Result<Medium> {
    Ok(Medium::new(fork.open(medium)?.into(), fork.size()))
}

/// Takes the resource fork, if that is where the file's bytes are.
pub fn content(
    attribute: MemberContent,
    resources: &mut Option<MemberContent>,
    medium: &Medium,
) -> io::Result<MemberContent> {
    let header = as_medium(&attribute, medium)?.up_to(0, HEADER as usize)?;
    if header.len() < HEADER as usize || !header.starts_with(b"fpmc") {
        return Err(bad_block());
    }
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
    let packed = if is_in_blocks { resources.take().ok_or_else(bad_block)? } else { attribute };
    Ok(MemberContent::Encoded(size, Arc::new(DecmpfsFile { method, size, packed, is_in_blocks })))
}

fn bad_block() -> io::Error {
    damaged("its compressed data is damaged")
}

impl EncodedFile for DecmpfsFile {
    fn position(&self) -> u64 {
        self.packed.position().unwrap_or(0)
    }

    fn open(&self, medium: &Medium) -> io::Result<Box<dyn Source>> {
        let (packed, &Self { method, size, is_in_blocks, .. }) =
            (as_medium(&self.packed, medium)?, self);
        let (done, block, lzfse) = Default::default();
        Ok(Decoded::boxed(DecmpfsReader { packed, method, size, is_in_blocks, done, block, lzfse }))
    }
}

struct DecmpfsReader {
    packed: Medium,
    method: DecmpfsMethod,
    size: u64,
    is_in_blocks: bool,
    /// How many bytes have been decoded, and the last block of them.
    done: u64,
    block: Cursor<Vec<u8>>,
    lzfse: Option<LzfseRingDecoder>,
}

impl DecmpfsReader {
    /// The next block as it is stored, and its size when decoded.
    fn next_packed(&self) -> io::Result<(Vec<u8>, u64)> {
        let (index, size) = (self.done / BLOCK, BLOCK.min(self.size - self.done));
        let pair =
            |at| self.packed.bytes(at, 8).map(|it| [0, 4].map(|at| u64::from(Le(&it).u32(at))));
        let (offset, length, size) = if !self.is_in_blocks {
            (HEADER, self.packed.len() - HEADER, self.size)
        } else if self.method == DecmpfsMethod::Zlib {
            // A real resource, with its length and then a count and each block's offset and length.
            let table = u64::from(Be(&self.packed.bytes(0, 4)?).u32(0)) + 4;
            let [offset, length] = pair(table + 4 + 8 * index)?;
            (table + offset, length, size)
        } else {
            let [start, end] = pair(4 * index)?;
            (start, end.checked_sub(start).ok_or_else(bad_block)?, size)
        };
        if length > 2 * BLOCK || size > Medium::LARGEST_STRUCTURE {
            return Err(bad_block());
        }
        Ok((self.packed.bytes(offset, length)?, size))
    }

    fn decode(&mut self, packed: &[u8], size: u64) -> Option<Vec<u8>> {
        let all = |decoder: &mut dyn Read| {
            let mut block = Vec::new();
            decoder.take(size + 1).read_to_end(&mut block).ok().map(|_| block)
        };
        // A block that would not shrink follows a byte that cannot begin a compressed one.
        let block = match (self.method, packed) {
            (DecmpfsMethod::Plain, block)
            | (DecmpfsMethod::Marked, [0xcc, block @ ..])
            | (DecmpfsMethod::Zlib | DecmpfsMethod::Lzfse, [0xff, block @ ..])
            | (DecmpfsMethod::Lzvn, [0x06, block @ ..]) => block.to_vec(),
            (DecmpfsMethod::Marked, _) => return None,
            (DecmpfsMethod::Zlib, _) => all(&mut ZlibDecoder::new(packed))?,
            (DecmpfsMethod::Lzvn, _) => lzvn::decode(packed, size as usize)?,
            (DecmpfsMethod::Lzfse, _) => {
                all(&mut self.lzfse.get_or_insert_default().reader(packed))?
            }
        };
        (block.len() as u64 == size).then_some(block)
    }
}

impl Read for DecmpfsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 && self.done < self.size {
            let (packed, size) = self.next_packed()?;
            self.block = Cursor::new(self.decode(&packed, size).ok_or_else(bad_block)?);
            self.done += size;
        }
        self.block.read(buffer)
    }
}
