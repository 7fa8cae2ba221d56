//! A compressed archive as a medium. Reading ahead skips, and reading far back starts again.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use crate::core::error::describe;
use crate::source::kit::damaged;
use crate::source::{Medium, Source, fill};
use crate::tree::inside::formats::compression::StreamCompression;

const PIECE: usize = 128 << 10;
/// The last 16 MiB are kept, since a file is read again for each hard link to it.
const PIECES_KEPT: usize = 128;

pub fn unpacked(packed: &Medium, compression: StreamCompression) -> Medium {
    let window = Mutex::new(DecodedWindow::new(compression.decoder(packed)));
    Medium::new(Arc::new(UnpackedStream { packed: packed.clone(), compression, window }), u64::MAX)
}

struct UnpackedStream {
    packed: Medium,
    compression: StreamCompression,
    window: Mutex<DecodedWindow>,
}

struct DecodedWindow {
    /// `None` once the stream has ended or failed.
    decoder: Option<Box<dyn Read + Send>>,
    failure: Option<String>,
    /// Where the first piece begins. Only the stream's last piece is short.
    start: u64,
    pieces: VecDeque<Vec<u8>>,
}

impl DecodedWindow {
    fn new(decoder: Box<dyn Read + Send>) -> Self {
        Self { decoder: Some(decoder), failure: None, start: 0, pieces: VecDeque::new() }
    }

    /// Some bytes from `offset` on, which must not precede the window. None at the stream's end.
    fn bytes_at(&mut self, offset: u64) -> io::Result<&[u8]> {
        while offset - self.start >= (self.pieces.len() * PIECE) as u64 {
            let Some(decoder) = &mut self.decoder else { break };
            let mut piece = Vec::new();
            if self.pieces.len() == PIECES_KEPT {
                piece = self.pieces.pop_front().unwrap_or_default();
                self.start += PIECE as u64;
            }
            piece.resize(PIECE, 0);
            let mut length = 0;
            let filled =
                fill(&mut piece, |_, rest| decoder.read(rest).inspect(|more| length += more));
            self.failure = filled.err().map(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => "the compressed stream is cut short".into(),
                _ => format!("the compressed stream cannot be decoded: {}", describe(&error)),
            });
            piece.truncate(length);
            self.pieces.push_back(piece);
            if length < PIECE {
                self.decoder = None;
            }
        }
        let within = usize::try_from(offset - self.start).unwrap_or(usize::MAX);
        let bytes = self.pieces.get(within / PIECE).and_then(|piece| piece.get(within % PIECE..));
        match (bytes.unwrap_or_default(), &self.failure) {
            ([], Some(failure)) => Err(damaged(failure)),
            (bytes, _) => Ok(bytes),
        }
    }
}

impl Source for UnpackedStream {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if offset < window.start {
            *window = DecodedWindow::new(self.compression.decoder(&self.packed));
        }
        fill(buffer, |done, rest| window.bytes_at(offset + done)?.read(rest))
    }

    fn finish(&self) -> io::Result<()> {
        self.packed.finish()
    }
}
