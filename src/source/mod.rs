//! Where bytes come from: files, devices and pipes here, disk images in `image`.

mod ahead;
mod file;
pub mod image;
mod mapped;
mod open;
mod origin;
mod peeked;
mod stream;

use std::fs::File;
use std::io;
use std::sync::Arc;

pub use ahead::ReadAhead;
pub use open::{Access, OpenFile, PathOpener, stdin};
#[allow(unused_imports, reason = "trees name it")]
pub use origin::Opener;
pub use origin::Origin;
pub use peeked::Peeked;

use crate::sys::{self, Stat};

/// Bytes to hash. Several workers may read one source at once if it [is seekable](Self::is_seekable).
pub trait Source: Send + Sync {
    /// The length to expect, if it is known. A hint: reading goes on until the end is met.
    fn size(&self) -> Option<u64>;

    /// Whether reads may come in any order. If not, each begins where the last one ended.
    fn is_seekable(&self) -> bool {
        true
    }

    /// Fills `buffer` from `offset`. Returns less than its length only at the end of the source.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// How many bytes from `offset` on are known to be zeros without reading them.
    /// It may understate, and never reaches beyond the end.
    fn zeros_at(&self, _offset: u64) -> io::Result<u64> {
        Ok(0)
    }

    /// Called after the last read. Fails if what was read cannot be trusted.
    fn finish(&self) -> io::Result<()> {
        Ok(())
    }
}

/// A source that is ready to read.
pub struct Opened {
    pub source: Arc<dyn Source>,
    /// The regular file behind it, as it was before the first read.
    pub stat: Option<Stat>,
}

/// Repeats a read that may come back short until `buffer` is full or the end is met.
/// `read` is given how much has been filled, and the rest of the buffer.
fn fill(
    buffer: &mut [u8],
    mut read: impl FnMut(u64, &mut [u8]) -> io::Result<usize>,
) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match read(filled as u64, &mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// The error for a file that was seen to change between its first read and its last.
pub fn changed_while_read() -> io::Error {
    io::Error::other("changed while it was being read; hash it again when nothing is writing to it")
}

/// An unplugged drive reads as if it had ended.
fn device_ended_early() -> io::Error {
    io::Error::other("the device ended before its size; was it disconnected?")
}

/// Fails if `file` is no longer as `before` describes it.
pub fn require_unchanged(file: &File, before: &Stat) -> io::Result<()> {
    let now = sys::stat_open(file)?;
    let same =
        (now.size, now.modified, now.changed) == (before.size, before.modified, before.changed);
    if same { Ok(()) } else { Err(changed_while_read()) }
}
