//! A compressed file or a pipe as a medium. A thread decodes ahead of whoever reads it.
//!
//! Reading ahead skips, and reading far back starts again. A reader that keeps going back would take
//! quadratic time, so it gets a temporary copy.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::{Receiver, Sender};

use super::decoders::{DAMAGED_LZ4, Decoder, LARGEST_WINDOW};
use crate::core::error::describe;
use crate::source::kit::{damaged, refused};
use crate::source::{Medium, Source, fill};
use crate::tree::inside::spool::Spool;

const PIECE: usize = 256 << 10;
/// Enough for the decoder to go on while its reader waits for a core.
const PIECES_AHEAD: usize = 48;
/// A file's first bytes are read twice, and a small archive is decoded only once.
const PIECES_KEPT: usize = 16;
/// Listing, reading some lists within it, and hashing take one each.
const MOST_PASSES: u32 = 3;

pub struct Unpacked {
    packed: Medium,
    open: Box<dyn Fn(&Medium) -> Decoder + Send + Sync>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    window: Window,
    passes: u32,
    /// With why it ends early, if it does.
    copy: Option<(Medium, Option<String>)>,
}

#[derive(Default)]
struct Window {
    /// `None` once the stream has ended or failed.
    incoming: Option<Receiver<(Piece, io::Result<()>)>>,
    failure: Option<String>,
    /// Where the first piece begins. Only the stream's last piece is short.
    start: u64,
    pieces: VecDeque<Arc<Piece>>,
}

/// Its buffer goes back to the decoder, which spares the system from clearing new pages.
struct Piece(Vec<u8>, Sender<Vec<u8>>);

impl Drop for Piece {
    fn drop(&mut self) {
        _ = self.1.send(std::mem::take(&mut self.0));
    }
}

impl Unpacked {
    /// Its size is unknown. `open` is called for each pass, and only once if `packed` cannot seek.
    pub fn new(packed: &Medium, open: impl Fn(&Medium) -> Decoder + Send + Sync + 'static) -> Self {
        Self { packed: packed.clone(), open: Box::new(open), state: Mutex::default() }
    }

    pub fn into_medium(self) -> Medium {
        Medium::new(Arc::new(self), u64::MAX)
    }

    /// Starts a pass or makes the copy, unless `offset` is within reach.
    fn reach(&self, offset: u64) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.copy.is_some() || (state.passes > 0 && offset >= state.window.start) {
            return Ok(state);
        } else if state.passes > 0 && !self.packed.is_seekable() {
            return Err(refused("a pipe cannot be read again; give the archive as a file"));
        }
        if state.passes == MOST_PASSES {
            state.window = Window::default();
            // Without room for it, the passes go on.
            let kept = Spool::default().keep((self.open)(&self.packed)).ok();
            state.copy = kept.map(|(copy, read)| (copy, read.err().map(explain)));
        }
        if state.copy.is_none() {
            state.window = Window::decoding((self.open)(&self.packed))?;
        }
        state.passes += 1;
        Ok(state)
    }
}

pub fn explain(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "the compressed stream is cut short".into(),
        _ if error.get_ref().is_some_and(|it| it.is::<lz4_flex::frame::Error>()) => {
            explain(damaged(DAMAGED_LZ4))
        }
        // libzstd's words.
        _ if error.to_string().contains("too much memory") => {
            let limit = LARGEST_WINDOW >> 20;
            format!("its window is larger than the limit of {limit} MiB; unpack it into a pipe")
        }
        _ => format!("the compressed stream cannot be decoded: {}", describe(&error)),
    }
}

impl Window {
    /// The thread ends with the stream, or once the window is dropped.
    fn decoding(mut decoder: Decoder) -> io::Result<Self> {
        let (pieces, incoming) = crossbeam_channel::bounded(PIECES_AHEAD);
        let (give_back, free) = crossbeam_channel::unbounded();
        std::thread::Builder::new().spawn(move || {
            loop {
                let (mut bytes, mut length) =
                    (free.try_recv().unwrap_or_else(|_| vec![0; PIECE]), 0);
                let read =
                    fill(&mut bytes, |_, rest| decoder.read(rest).inspect(|it| length += it));
                bytes.truncate(length);
                let piece = Piece(bytes, give_back.clone());
                if pieces.send((piece, read.map(drop))).is_err() || length < PIECE {
                    break;
                }
            }
        })?;
        Ok(Self { incoming: Some(incoming), ..Self::default() })
    }

    /// The piece that holds `offset`, which must not precede the window. `None` at the stream's end.
    fn piece_at(&mut self, offset: u64) -> io::Result<Option<&Arc<Piece>>> {
        while offset - self.start >= (self.pieces.len() * PIECE) as u64
            && let Some(incoming) = self.incoming.take()
        {
            let Ok((piece, read)) = incoming.recv() else {
                self.failure = Some("its decoder failed; please report this".into());
                break;
            };
            self.incoming = (piece.0.len() == PIECE).then_some(incoming);
            self.failure = read.err().map(explain);
            if self.pieces.len() == PIECES_KEPT {
                self.pieces.pop_front();
                self.start += PIECE as u64;
            }
            self.pieces.push_back(piece.into());
        }
        let piece = self.pieces.get(((offset - self.start) / PIECE as u64) as usize);
        match (piece.filter(|it| it.0.len() > within_piece(offset)), &self.failure) {
            (None, Some(failure)) => Err(damaged(failure)),
            (piece, _) => Ok(piece),
        }
    }
}

fn within_piece(offset: u64) -> usize {
    (offset % PIECE as u64) as usize
}

impl Source for Unpacked {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let State { window, copy, .. } = &mut *self.reach(offset)?;
        fill(buffer, |done, rest| match (offset + done, &copy) {
            (at, Some((copy, Some(failure)))) if at >= copy.len() => Err(damaged(failure)),
            (at, Some((copy, _))) => copy.read_at(at, rest),
            (at, None) => {
                window.piece_at(at)?.map_or(Ok(0), |it| (&it.0[within_piece(at)..]).read(rest))
            }
        })
    }

    fn share(&self, offset: u64, length: u64) -> io::Result<Option<Arc<dyn Source>>> {
        let mut state = self.reach(offset)?;
        if state.copy.is_some() {
            return Ok(None);
        }
        let (skipped, mut pieces) = (within_piece(offset) as u64, Vec::new());
        for at in (offset - skipped..offset.saturating_add(length)).step_by(PIECE) {
            pieces.extend(state.window.piece_at(at)?.cloned());
        }
        let size = pieces.iter().map(|piece| piece.0.len() as u64).sum();
        if size < skipped + length {
            // The decoder's own failure, if it has one, says more.
            state.window.piece_at(offset.saturating_add(length))?;
            return Err(damaged("the archive is cut short within this file"));
        }
        Ok(Some(Arc::new(Medium::new(Arc::new(SharedPieces(pieces)), size).part(skipped, length))))
    }

    fn finish(&self) -> io::Result<()> {
        self.packed.finish()
    }
}

struct SharedPieces(Vec<Arc<Piece>>);

impl Source for SharedPieces {
    fn size(&self) -> Option<u64> {
        None
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| {
            let piece = self.0.get(((offset + done) / PIECE as u64) as usize);
            let bytes = piece.and_then(|it| it.0.get(within_piece(offset + done)..));
            bytes.unwrap_or_default().read(rest)
        })
    }
}
