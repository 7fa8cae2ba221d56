//! What every source promises, and the checks that hold it to that.

use std::fs::File;
use std::io;
use std::sync::Arc;

use crate::core::options::either;
use crate::sys::{self, Stat};

/// Bytes to hash. Several workers may read one source at once if it [is seekable](Self::is_seekable).
pub trait Source: Send + Sync {
    /// The length to expect, if it is known. Reading goes on until the end is met, however late,
    /// but an end before this length is an error.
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

    /// As [`zeros_at`](Self::zeros_at), but also takes the file system's word for where an image's
    /// files have holes. Only blkhash, which gains much by that, asks.
    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        self.zeros_at(offset)
    }

    /// For a stream that has these bytes in memory anyway: a view that keeps them, with no copy.
    fn share(&self, _offset: u64, _length: u64) -> io::Result<Option<Arc<dyn Source>>> {
        Ok(None)
    }

    /// Called after the last read. Fails if what was read cannot be trusted.
    fn finish(&self) -> io::Result<()> {
        Ok(())
    }
}

/// How to read a file. None of this changes the bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    pub map: bool,
    /// Ask the file system where the holes are, and do not read them.
    pub skip_holes: bool,
    /// Drop what has been read from the page cache.
    pub evict: bool,
    /// Read the medium and not the page cache, or fail.
    pub uncached: bool,
    /// The file system gives the present time as a file's own, so only a size shows a change.
    pub unstable_times: bool,
}

/// A source that is ready to read.
#[derive(Clone)]
pub struct Opened {
    pub source: Arc<dyn Source>,
    /// The regular file behind it, as it was before the first read.
    pub stat: Option<Stat>,
    /// It must not end before this many bytes. 0 if it has no size that can be believed.
    pub least_size: u64,
}

impl Opened {
    /// Call when the source has ended after `length` bytes. Fails if they cannot be trusted.
    pub fn finish(&self, length: u64) -> io::Result<()> {
        self.source.finish()?;
        if length < self.least_size { Err(ended_early()) } else { Ok(()) }
    }
}

/// Repeats a read that may come back short until `buffer` is full or the end is met.
/// `read` is given how much has been filled, and the rest of the buffer.
pub fn fill(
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

/// The error for a source that ends before its size, as a file on a failing network share may.
pub fn ended_early() -> io::Error {
    let problem = "ended before its stated size; is it damaged, or was its device disconnected?";
    io::Error::new(io::ErrorKind::UnexpectedEof, problem)
}

/// Fails if `file` is no longer as `before` describes it.
pub fn require_unchanged(file: &File, before: &Stat, access: ReadOptions) -> io::Result<()> {
    require_same(before, &sys::stat_open(file)?, access)
}

/// Fails if two looks at one file show that it changed between them.
pub fn require_same(before: &Stat, now: &Stat, access: ReadOptions) -> io::Result<()> {
    if now.size != before.size {
        return Err(changed_while_read());
    }
    if access.unstable_times || (now.modified, now.changed) == (before.modified, before.changed) {
        return Ok(());
    }
    Err(match sys::has_true_sizes(now.id.device) {
        true => changed_while_read(),
        false => io::Error::other(format!(
            "{}, or{}",
            changed_while_read(),
            either(
                ", if its file system always gives the present time, add --unstable-times",
                " its file system always gives the present time"
            )
        )),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::Timestamp;

    #[test]
    fn unstable_times_excuse_a_new_time_and_never_a_new_size() {
        let (before, strict) = (Stat::default(), ReadOptions::default());
        let lenient = ReadOptions { unstable_times: true, ..strict };
        let later = Stat { changed: Timestamp { seconds: 1, nanoseconds: 0 }, ..before };
        let error = require_same(&before, &later, strict).unwrap_err();
        assert!(error.to_string().contains("present time"));
        assert!(require_same(&before, &later, lenient).is_ok());
        assert!(require_same(&before, &Stat { size: 1, ..before }, lenient).is_err());
    }
}
