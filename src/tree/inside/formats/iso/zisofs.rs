//! zisofs and zisofs2: a header, a table of offsets, and blocks that are deflated one by one.

use std::io::{self, Cursor, Read};

use flate2::{Decompress, FlushDecompress, Status};

use crate::source::image::damaged;
use crate::source::{Decoded, Medium, Source};
use crate::tree::inside::fields::Le;
use crate::tree::inside::formats::unix::require;
use crate::tree::inside::member::{ByteRuns, EncodedFile};

const MAGIC: &[u8] = b"\x37\xe4\x53\x96\xc9\xdb\xd6\x07";
const MAGIC_2: &[u8] = b"\xef\x22\x55\xa1\xbc\x1b\x95\xa0";
const BAD_HEADER: &str = "its zisofs header is damaged";

pub struct ZisofsFile {
    pub runs: ByteRuns,
    pub stored: u64,
    pub size: u64,
}

impl EncodedFile for ZisofsFile {
    fn position(&self) -> u64 {
        self.runs.first().and_then(|run| run.offset).unwrap_or(0)
    }

    fn open(&self, medium: &Medium) -> io::Result<Box<dyn Source>> {
        let stored = medium.joined(&self.runs, self.stored);
        let header = stored.bytes(0, 20)?;
        let (size, header_words, block_bits, pointer_size) = match &header[..8] {
            MAGIC => (Le(&header).u32(8).into(), header[12], header[13], 4),
            MAGIC_2 => (Le(&header).u64(12), header[9], header[11], 8),
            _ => return Err(damaged(BAD_HEADER)),
        };
        require(size == self.size && (15..=20).contains(&block_bits), BAD_HEADER)?;
        Ok(Decoded::boxed(ZisofsReader {
            stored,
            pointer_at: u64::from(header_words) * 4,
            pointer_size,
            block_size: 1 << block_bits,
            left: size,
            block: Cursor::default(),
            inflater: Decompress::new(true),
        }))
    }
}

struct ZisofsReader {
    stored: Medium,
    pointer_at: u64,
    pointer_size: u64,
    block_size: u64,
    left: u64,
    block: Cursor<Vec<u8>>,
    inflater: Decompress,
}

impl ZisofsReader {
    fn next_block(&mut self) -> io::Result<Vec<u8>> {
        let pointers = self.stored.bytes(self.pointer_at, 2 * self.pointer_size)?;
        let [start, end] = [0, 1].map(|index| match self.pointer_size {
            4 => Le(&pointers).u32(index * 4).into(),
            _ => Le(&pointers).u64(index * 8),
        });
        self.pointer_at += self.pointer_size;
        let is_possible =
            start >= self.pointer_at && start <= end && end - start <= 2 * self.block_size;
        require(is_possible, "its table of zisofs blocks is damaged")?;
        let mut block = vec![0; self.left.min(self.block_size) as usize];
        self.left -= block.len() as u64;
        // A block of zeros is not stored.
        if start < end {
            let deflated = self.stored.bytes(start, end - start)?;
            self.inflater.reset(true);
            let status = self.inflater.decompress(&deflated, &mut block, FlushDecompress::Finish);
            let is_whole = matches!(status, Ok(Status::StreamEnd))
                && self.inflater.total_out() == block.len() as u64;
            require(is_whole, "a zisofs block is damaged")?;
        }
        Ok(block)
    }
}

impl Read for ZisofsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 && self.left > 0 {
            self.block = Cursor::new(self.next_block()?);
        }
        self.block.read(buffer)
    }
}
