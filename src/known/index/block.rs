//! A block: the rows that begin on one page. Only a lone row ever needs more than that page.

use super::pages::PAYLOAD;
use crate::known::entry::{KnownEntry, Shape};
use crate::known::wire::{self, put_number, put_text};

pub const MOST_ROWS: u8 = 64;
/// The length that precedes a block of one page takes two bytes.
const ROOM: usize = PAYLOAD - 2;
/// The most that a shape's number and a count of rows can take.
const RUN_HEADER: usize = 11;

/// A block being filled: runs of rows, each after its shape's number and its length in rows.
#[derive(Default)]
pub struct Writer {
    runs: Vec<u8>,
    rows: u8,
    /// The last run's shape, and where its length stands.
    run: Option<(usize, usize)>,
}

impl Writer {
    pub fn has_room(&self, row: &[u8]) -> bool {
        self.rows < MOST_ROWS && self.runs.len() + RUN_HEADER + row.len() <= ROOM
    }

    pub fn push(&mut self, shape: usize, row: &[u8]) {
        match self.run {
            Some((last, count_at)) if last == shape => self.runs[count_at] += 1,
            _ => {
                put_number(&mut self.runs, shape as u64);
                self.run = Some((shape, self.runs.len()));
                self.runs.push(1);
            }
        }
        self.runs.extend_from_slice(row);
        self.rows += 1;
    }

    /// The block's bytes, unless it has no rows. Another block begins.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        self.run.take()?;
        let mut bytes = Vec::with_capacity(PAYLOAD);
        put_text(&mut bytes, &self.runs);
        self.runs.clear();
        self.rows = 0;
        Some(bytes)
    }
}

/// How many bytes the block that begins with these has in all.
pub fn length(start: &[u8]) -> Option<u64> {
    let mut rest = wire::Reader(start);
    rest.number()?.checked_add((start.len() - rest.0.len()) as u64)
}

/// Reads the entries of a block in turn. Its methods give `None` if the block makes no sense.
pub struct Reader<'a> {
    rest: wire::Reader<'a>,
    shapes: &'a [Shape],
    /// The present run's shape, and how many of its rows are still to come.
    run: Option<(&'a Shape, usize)>,
    row: usize,
}

impl<'a> Reader<'a> {
    pub fn of(block: &'a [u8], shapes: &'a [Shape]) -> Option<Self> {
        let rest = wire::Reader(wire::Reader(block).text()?);
        Some(Self { rest, shapes, run: None, row: 0 })
    }

    /// Moves to the next row that may hold `wanted`, and says whether there is one. Rows that are
    /// only a digest are compared here, which is faster than decoding them.
    pub fn seek(&mut self, wanted: Option<&[u8]>) -> Option<bool> {
        loop {
            let (shape, left) = match self.run {
                Some(run @ (_, 1..)) => run,
                _ if self.rest.0.is_empty() => return Some(false),
                _ => (
                    self.shapes.get(self.rest.count()?)?,
                    self.rest.count().filter(|&rows| rows > 0)?,
                ),
            };
            let mut passed = 0;
            if let Some(wanted) = wanted.filter(|wanted| is_bare(shape, wanted.len())) {
                let rows = self.rest.0.get(..left.checked_mul(wanted.len())?)?;
                let differs = |row: &&[u8]| row[0] != wanted[0] || *row != wanted;
                passed = rows.chunks(wanted.len()).take_while(differs).count();
                self.rest.take(passed * wanted.len())?;
            }
            self.row += passed;
            self.run = Some((shape, left - passed));
            if passed < left {
                return Some(true);
            }
        }
    }

    /// The row that [`seek`](Self::seek) found, and its number in the block.
    pub fn take(&mut self) -> Option<(u8, KnownEntry<'a>)> {
        let (shape, left) = self.run.as_mut()?;
        *left = left.checked_sub(1)?;
        let row = u8::try_from(self.row).ok().filter(|&row| row < MOST_ROWS)?;
        self.row += 1;
        let entry = KnownEntry::decode(shape, &mut self.rest)?;
        (*left == 0 || !self.rest.0.is_empty()).then_some((row, entry))
    }
}

/// Whether a row of this shape is one digest of `length` bytes and nothing else.
fn is_bare(shape: &Shape, length: usize) -> bool {
    let is_alone = !(shape.sized || shape.named || shape.packaged);
    is_alone && matches!(&shape.columns[..], [only] if only[0].length() == Some(length))
}
