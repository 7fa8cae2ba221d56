//! Finds the changed text files that would match with other line endings.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;

use super::columns::ColumnResolver;
use super::verdict::{Content, Inventory, Note, PackedDigests, Status, Verdict, Verdicts};
use crate::core::error::Result;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::source::{Origin, ReadOptions, Source};
use crate::tree::{Entry, ReadOrder, Tree};

const LF: &[u8] = b"\n";
const CRLF: &[u8] = b"\r\n";

/// The rows of those files. A file is read again only if its size allows that explanation, and only
/// up to its first NUL.
pub fn find(
    engine: &Engine,
    tree: &dyn Tree,
    listed: &Inventory,
    verdicts: &Verdicts,
    columns: &mut ColumnResolver,
) -> Result<HashSet<usize>> {
    let attempts = |Verdict { finding, row, .. }| {
        let row = row.filter(|_| finding.status == Status::Changed && finding.note.is_none())?;
        let entry =
            tree.find(finding.path, true).filter(|_| tree.read_order() == ReadOrder::Any)?;
        let endings = worth_trying(listed.content(row).size(), entry.size()?);
        Some(endings.iter().map(move |&ending| {
            let entry = entry.clone();
            let open = Box::new(move || Converted::open(&entry, ending));
            Input { origin: Origin::Custom { open, size: None }, tag: row }
        }))
    };
    let mut inputs = verdicts.deviations().filter_map(attempts).flatten().peekable();
    let mut rows = HashSet::default();
    if inputs.peek().is_some() {
        let plan = Plan::whole(columns.possible());
        engine.run(&plan, inputs, &mut |row, outcome| {
            let Outcome::Hashed(hashed) = outcome else { return Ok(()) };
            let digests =
                columns.translate(PackedDigests::of(&plan.algorithms, &hashed.record.digests));
            let converted = Content::file(hashed.record.size, &digests);
            if listed.content(row).agrees_with(converted) == Some(true) {
                rows.insert(row);
            }
            Ok(())
        })?;
    }
    Ok(rows)
}

/// Adds the note to a changed file whose row [`find`] gave.
pub fn annotate(verdict: &mut Verdict, rows: &HashSet<usize>) {
    if verdict.finding.status == Status::Changed && verdict.row.is_some_and(|it| rows.contains(&it))
    {
        verdict.finding.note = Some(Note::LineEndings);
    }
}

/// The endings that could turn a file of `size` into one of the `recorded` size.
fn worth_trying(recorded: Option<u64>, size: u64) -> &'static [&'static [u8]] {
    match recorded {
        None => &[LF, CRLF],
        Some(recorded) if recorded < size && recorded >= size / 2 => &[LF],
        Some(recorded) if recorded > size && recorded / 2 <= size => &[CRLF],
        Some(_) => &[],
    }
}

/// A text file with every line ending replaced.
struct Converted(Mutex<Conversion>);

/// Fills a buffer from an offset of the text.
type ReadAt = Box<dyn Fn(u64, &mut [u8]) -> io::Result<usize> + Send>;

struct Conversion {
    text: ReadAt,
    offset: u64,
    ending: &'static [u8],
    /// The last byte read was a CR, which an LF may follow.
    holds_return: bool,
    ready: VecDeque<u8>,
}

impl Converted {
    fn new(text: ReadAt, ending: &'static [u8]) -> Self {
        let (offset, holds_return, ready) = Default::default();
        Self(Conversion { text, offset, ending, holds_return, ready }.into())
    }

    fn open(entry: &Entry, ending: &'static [u8]) -> io::Result<Box<dyn Source>> {
        let source = entry.origin().open(ReadOptions::default())?.source;
        Ok(Box::new(Self::new(Box::new(move |at, buffer| source.read_at(at, buffer)), ending)))
    }
}

impl Source for Converted {
    fn size(&self) -> Option<u64> {
        None
    }

    fn is_seekable(&self) -> bool {
        false
    }

    fn read_at(&self, _offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).fill(buffer)
    }
}

impl Conversion {
    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.len() < buffer.len() {
            let length = (self.text)(self.offset, buffer)?;
            self.offset += length as u64;
            if length == 0 {
                self.release_return();
                break;
            }
            self.convert(&buffer[..length])?;
        }
        let length = self.ready.len().min(buffer.len());
        self.ready.read_exact(&mut buffer[..length]).map(|()| length)
    }

    fn convert(&mut self, mut text: &[u8]) -> io::Result<()> {
        while !text.is_empty() {
            let plain = memchr::memchr3(b'\n', b'\r', 0, text).unwrap_or(text.len());
            match text[0] {
                0 => return Err(io::ErrorKind::InvalidData.into()),
                b'\n' => self.ready.extend(self.ending),
                _ => self.release_return(),
            }
            self.holds_return = text[0] == b'\r';
            self.ready.extend(&text[..plain]);
            text = &text[plain.max(1)..];
        }
        Ok(())
    }

    fn release_return(&mut self) {
        if std::mem::take(&mut self.holds_return) {
            self.ready.push_back(b'\r');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converting_in_pieces_equals_replacing_in_the_whole() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3_000 {
            let text: String =
                (0..rng.usize(..12)).filter_map(|_| rng.choice(['a', '\r', '\n'])).collect();
            let ending = rng.choice(["\n", "\r\n"]).unwrap();
            let bytes = text.clone().into_bytes();
            let read = move |at, buffer: &mut [u8]| (&bytes[at as usize..]).read(buffer);
            let source = Converted::new(Box::new(read), ending.as_bytes());
            let (mut converted, mut buffer) = (Vec::<u8>::new(), vec![0; rng.usize(1..5)]);
            while let length @ 1.. = source.read_at(0, &mut buffer).unwrap() {
                converted.extend(&buffer[..length]);
            }
            let expected = text.replace("\r\n", "\n").replace('\n', ending);
            assert_eq!(converted, expected.as_bytes(), "{text:?}");
            let size = text.len() as u64;
            let is_tried = worth_trying(Some(expected.len() as u64), size) == [ending.as_bytes()];
            assert!(is_tried || expected == text, "{text:?}");
        }
    }
}
