//! Decodes the independent parts of a stream on several threads.
//!
//! Finding the parts takes a guess or two, so nothing here judges a stream. At any trouble the plain
//! decoder starts from the beginning, and says whether the stream is damaged.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::thread::{self, JoinHandle};

use super::decoders::{Concatenated, Decoder, Part};
use super::format::StreamCompression;
use super::{bzip2_blocks, zstd_frames};
use crate::source::{Medium, Source};

/// How much of a part is decoded ahead of its turn.
const AHEAD: u64 = 16 << 20;

/// Gives each part in turn. Fails if it cannot tell where the next one ends.
type Splitter = Box<dyn FnMut() -> io::Result<Option<Part>> + Send>;

impl StreamCompression {
    /// As [`decoder`](Self::decoder), on as many threads as the stream has independent parts for.
    pub fn parallel_decoder(self, packed: &Medium, threads: usize) -> Decoder {
        let can_split = packed.is_seekable();
        let (splitter, most): (Splitter, _) = match self {
            Self::Bzip2 if can_split => (Box::new(bzip2_blocks::of(packed)), 32),
            // Eight decode faster than one thread can hand their bytes on.
            Self::Zstd if can_split && threads > 1 => (Box::new(zstd_frames::of(packed)), 8),
            // liblzma finds the blocks of xz by itself.
            _ => return Box::new(Concatenated::new(self, packed, threads)),
        };
        Box::new(Parallel {
            compression: self,
            packed: packed.clone(),
            splitter: Some(splitter),
            threads: threads.min(most),
            pending: VecDeque::new(),
            current: Box::new(io::empty()),
            delivered: 0,
        })
    }
}

struct Parallel {
    compression: StreamCompression,
    packed: Medium,
    /// `None` once the plain decoder has taken over.
    splitter: Option<Splitter>,
    threads: usize,
    pending: VecDeque<io::Result<JoinHandle<io::Result<Decoder>>>>,
    current: Decoder,
    delivered: u64,
}

impl Parallel {
    fn next_part(&mut self) -> Option<io::Result<Decoder>> {
        let splitter = self.splitter.as_mut()?;
        while self.pending.len() <= self.threads
            && self.pending.back().is_none_or(Result::is_ok)
            && let Some(part) = splitter().transpose()
        {
            let start = |part| thread::Builder::new().spawn(move || begin(part));
            self.pending.push_back(part.and_then(start));
        }
        let joined = self.pending.pop_front()?.map(JoinHandle::join);
        Some(joined.and_then(|it| it.unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))))
    }

    fn start_over(&mut self) -> io::Result<()> {
        (self.splitter, self.current) = (None, self.compression.decoder(&self.packed));
        self.pending.clear();
        io::copy(&mut self.current.by_ref().take(self.delivered), &mut io::sink()).map(drop)
    }
}

fn begin(part: Part) -> io::Result<Decoder> {
    let (mut decoder, mut bytes) = (part()?, Vec::with_capacity(1 << 20));
    let length = decoder.by_ref().take(AHEAD).read_to_end(&mut bytes)? as u64;
    let bytes = Cursor::new(bytes);
    Ok(if length < AHEAD { Box::new(bytes) } else { Box::new(bytes.chain(decoder)) })
}

impl Read for Parallel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.splitter.is_some() && !buffer.is_empty() {
            match self.current.read(buffer) {
                Ok(0) => match self.next_part() {
                    Some(Ok(next)) => self.current = next,
                    Some(Err(_)) => self.start_over()?,
                    None => return Ok(0),
                },
                Ok(length) => {
                    self.delivered += length as u64;
                    return Ok(length);
                }
                Err(_) => self.start_over()?,
            }
        }
        self.current.read(buffer)
    }
}
