//! A window on a stream that never holds more than one record, and the lines in it.

use std::io::{self, Read};
use std::path::Path;

use super::fields::{self, BOM};
use crate::core::error::Error;
use crate::core::record::size_with_unit;

pub type Bytes = Box<dyn Read + Send>;

/// The longest line, quoted row, JSON value or XML element, in bytes.
const LINE_LIMIT: usize = 16 << 20;

/// How much of a list its format is recognised from, and the size of a read.
pub const HEAD_BYTES: usize = 128 << 10;

/// Why the rest of a list cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Io(io::Error),
    #[error("{1}")]
    Damaged(Option<u64>, String),
}

/// The readers of gzip and of signed text wrap a `Stop` in an I/O error, and it is taken out here.
impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl Stop {
    pub fn on(line: u64, problem: impl Into<String>) -> Self {
        Self::Damaged(Some(line), problem.into())
    }

    pub fn whole(problem: impl Into<String>) -> Self {
        Self::Damaged(None, problem.into())
    }

    pub fn at(self, path: &Path) -> Error {
        match self {
            Self::Io(source) => Error::Io { path: path.into(), source },
            Self::Damaged(line, problem) => Error::damaged(path, line, problem),
        }
    }
}

/// The chunks that `next` gives, end to end, until one is empty.
pub fn from_chunks(next: impl FnMut() -> io::Result<Vec<u8>> + Send + 'static) -> Bytes {
    struct Chunks<F>(F, io::Cursor<Vec<u8>>);

    impl<F: FnMut() -> io::Result<Vec<u8>>> Read for Chunks<F> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let Self(next, chunk) = self;
            if chunk.position() == chunk.get_ref().len() as u64 {
                *chunk = io::Cursor::new(next()?);
            }
            chunk.read(buffer)
        }
    }
    Box::new(Chunks(next, io::Cursor::default()))
}

pub const ZEROED: &str = "the line holds NUL bytes, so part of the list has been lost";

pub struct Input {
    bytes: Bytes,
    buffer: Vec<u8>,
    /// `buffer[start..end]` has been read and not consumed.
    start: usize,
    end: usize,
    /// Whether [`rest`](Self::rest) reaches the end of the list.
    pub exhausted: bool,
    pub limit: usize,
    /// The line that `start` is on.
    pub line: u64,
}

impl Input {
    /// Reads the head, less any byte order mark.
    pub fn new(bytes: Bytes) -> Result<Self, Stop> {
        let buffer = vec![0; HEAD_BYTES];
        let mut input =
            Self { bytes, buffer, start: 0, end: 0, exhausted: false, limit: LINE_LIMIT, line: 1 };
        input.read_more()?;
        while input.rest().starts_with(BOM) {
            input.consume(BOM.len());
        }
        Ok(input)
    }

    /// What has been read and not consumed.
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// The stream again, from the first byte not consumed.
    pub fn into_bytes(self) -> Bytes {
        let rest = io::Cursor::new(self.rest().to_vec());
        if self.exhausted { Box::new(rest) } else { Box::new(rest.chain(self.bytes)) }
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Consumes text, and counts its lines.
    pub fn consume_text(&mut self, count: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.rest()[..count]).count() as u64;
        self.consume(count);
    }

    /// Lengthens [`rest`](Self::rest). False if the list has no more.
    pub fn read_more(&mut self) -> Result<bool, Stop> {
        if self.exhausted {
            return Ok(false);
        }
        let kept = self.end - self.start;
        if kept > self.limit {
            return Err(self.too_long());
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, kept);
        if kept == self.buffer.len() {
            let size = (2 * kept).min(self.limit + 1);
            let problem = "too long for the memory that is left; is this a hash list?";
            self.buffer.try_reserve_exact(size - kept).map_err(|_| Stop::on(self.line, problem))?;
            self.buffer.resize(size, 0);
        }
        // A full buffer makes the result independent of how a pipe delivers the bytes.
        while self.end < self.buffer.len() && !self.exhausted {
            match self.bytes.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.end > kept)
    }

    pub fn too_long(&self) -> Stop {
        let limit = size_with_unit(self.limit as u64).to_uppercase();
        let (count, unit) = limit.split_at(limit.len() - 1);
        let problem = format!("longer than the limit of {count} {unit}iB; is this a hash list?");
        Stop::on(self.line, problem)
    }
}

/// One line, without its ending.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub number: u64,
    /// Whether it holds a NUL, as a list does where a disk lost a block.
    pub zeroed: bool,
    /// Whether the list stops without ending it.
    pub unfinished: bool,
}

/// Splits a stream at whichever of LF, CRLF, CR and NUL it ends its records with.
pub struct Lines {
    pub input: Input,
    ending: u8,
    /// The current line's length with its ending, and how many physical lines it joins.
    taken: usize,
    joined: u64,
    zeroed: bool,
    unfinished: bool,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        let ending = match input.rest() {
            head if ends_records_with_nul(head, input.exhausted) => 0,
            head if head.contains(&b'\r') && !head.contains(&b'\n') => b'\r',
            _ => b'\n',
        };
        Self { input, ending, taken: 0, joined: 0, zeroed: false, unfinished: false }
    }

    /// The lines at the start of the list. The last may be cut short, if it is the only one.
    pub fn head(&self) -> Vec<&[u8]> {
        let (mut rest, mut lines) = (self.input.rest(), Vec::new());
        while !rest.is_empty() {
            let end = match self.ending {
                0 if is_remark(rest) => memchr::memchr2(b'\n', 0, rest),
                ending => memchr::memchr(ending, rest),
            };
            let (line, after) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            if end.is_some() || self.input.exhausted || line.len() > HEAD_BYTES / 2 {
                lines.push(without_ending(line, self.ending));
            }
            rest = after;
        }
        lines
    }

    /// Moves to the next line. False at the end.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Stop> {
        self.input.consume(self.taken);
        self.input.line += self.joined;
        self.put_back();
        self.join_next()
    }

    /// Makes the next [`advance`](Self::advance) arrive at the current line again.
    pub fn put_back(&mut self) {
        (self.taken, self.joined, self.zeroed) = (0, 0, false);
    }

    /// Makes the next line part of the current one. False at the end.
    #[inline]
    pub fn join_next(&mut self) -> Result<bool, Stop> {
        let mut searched = self.taken;
        let end = loop {
            let rest = self.input.rest();
            let ending = if self.ending == 0 && is_remark(rest) { b'\n' } else { self.ending };
            let unseen = &rest[searched..];
            let found = match self.zeroed {
                false => memchr::memchr2(ending, 0, unseen),
                true => memchr::memchr(ending, unseen),
            };
            match found {
                Some(at) if unseen[at] == 0 && self.ending != 0 => self.zeroed = true,
                Some(at) => break Some(searched + at + 1),
                None => {
                    searched = rest.len();
                    if !self.input.read_more()? {
                        break None;
                    }
                }
            }
        };
        let before = std::mem::replace(&mut self.taken, end.unwrap_or(searched));
        self.unfinished = end.is_none();
        self.joined += u64::from(self.taken > before);
        Ok(self.taken > before)
    }

    #[inline]
    pub fn current(&self) -> Line<'_> {
        let text = without_ending(&self.input.rest()[..self.taken], self.ending);
        Line { text, number: self.input.line, zeroed: self.zeroed, unfinished: self.unfinished }
    }

    /// Moves to the next line that is neither empty nor a comment.
    pub fn next_with_content(&mut self) -> Result<Option<Line<'_>>, Stop> {
        self.next_after(fields::is_blank_or_comment)
    }

    /// Moves past the lines that hold nothing. The mark of an incomplete list is never one.
    pub fn next_after(
        &mut self,
        holds_nothing: fn(&[u8]) -> bool,
    ) -> Result<Option<Line<'_>>, Stop> {
        while self.advance()? {
            let text = self.current().text;
            if self.zeroed || !holds_nothing(text) || fields::says_incomplete(text) {
                return Ok(Some(self.current()));
            }
        }
        Ok(None)
    }

    /// Passes over the lines above a header, unless one may be what is left of a record.
    pub fn below_titles(mut self, count: usize) -> Result<Self, Stop> {
        for _ in 0..count {
            self.advance()?;
            let Line { text, number, zeroed, .. } = self.current();
            if zeroed {
                return Err(Stop::on(number, ZEROED));
            }
            if !fields::is_comment(text) && fields::longest_hex_run(text) >= 16 {
                return Err(Stop::on(number, fields::not_a_record(text)));
            }
        }
        self.advance()?;
        self.put_back();
        Ok(self)
    }
}

/// Headers and comments end in LF even where records end in NUL.
fn is_remark(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'%' | b'#' | b'\n'))
}

#[inline]
fn without_ending(line: &[u8], ending: u8) -> &[u8] {
    if ending == 0 && !is_remark(line) {
        return line.strip_suffix(b"\0").unwrap_or(line);
    }
    let mut text = line.strip_suffix(b"\n").unwrap_or(line);
    while let [before @ .., b'\r'] = text {
        text = before;
    }
    text
}

/// Tells `-0` from damage, whose zeros come in runs or stand alone among ordinary lines.
fn ends_records_with_nul(head: &[u8], is_whole: bool) -> bool {
    /// More line breaks than a name is likely to hold.
    const MANY: usize = 16;
    let Some(last) = memchr::memrchr(0, head) else { return false };
    let lines = |text: &[u8]| {
        text.split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty() && !is_remark(line))
            .count()
    };
    let (before, after) = (&head[..last], &head[last + 1..]);
    let is_stray = (is_whole && !after.is_empty())
        || lines(before) > if before.ends_with(b"\n") { 1 } else { MANY };
    let is_alone = !before.contains(&0) && is_stray;
    let is_followed = lines(after) > if is_whole { 0 } else { MANY };
    !is_alone && !is_followed && memchr::memmem::find(head, b"\0\0").is_none()
}
