//! Millions of paths, each with some bytes and a fixed detail, in two allocations.

use std::cmp::Ordering;
use std::ops::Range;

use crate::core::names;

/// Rows are numbered from 0. Lookups need the table to be [sorted](Self::sort).
pub struct PathTable<D> {
    rows: Vec<TableRow<D>>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct TableRow<D> {
    span: Span,
    detail: D,
}

/// Packed, so that a row has no padding unless its detail has.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Span {
    /// Where the path begins. The body follows it.
    start: usize,
    path_length: u32,
    body_length: u32,
}

impl Span {
    fn path(self) -> Range<usize> {
        self.start..self.start + self.path_length as usize
    }

    fn body(self) -> Range<usize> {
        self.path().end..self.path().end + self.body_length as usize
    }
}

/// Remembers where the last lookup ended, so that lookups in order take constant time.
#[derive(Clone, Copy, Default)]
pub struct TableCursor(usize);

impl<D> Default for PathTable<D> {
    fn default() -> Self {
        Self { rows: Vec::new(), bytes: Vec::new() }
    }
}

impl<D> PathTable<D> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn push(&mut self, path: &[u8], body: &[u8], detail: D) {
        let (path_length, body_length) = (path.len() as u32, body.len() as u32);
        let span = Span { start: self.bytes.len(), path_length, body_length };
        self.rows.push(TableRow { span, detail });
        self.bytes.extend_from_slice(path);
        self.bytes.extend_from_slice(body);
    }

    pub fn path(&self, row: usize) -> &[u8] {
        &self.bytes[self.rows[row].span.path()]
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.rows.iter().map(|row| &self.bytes[row.span.path()])
    }

    pub fn body(&self, row: usize) -> &[u8] {
        &self.bytes[self.rows[row].span.body()]
    }

    pub fn detail(&self, row: usize) -> &D {
        &self.rows[row].detail
    }

    pub fn detail_mut(&mut self, row: usize) -> &mut D {
        &mut self.rows[row].detail
    }

    /// Lets `edit` rewrite each path in place. It returns the part that remains.
    pub fn edit_paths(&mut self, mut edit: impl FnMut(&mut [u8]) -> Range<usize>) {
        for TableRow { span, .. } in &mut self.rows {
            let path = &mut self.bytes[span.path()];
            let kept = edit(path);
            let lost = path.len() - kept.len();
            if kept.start != lost {
                path.copy_within(kept, lost);
            }
            span.start += lost;
            span.path_length -= lost as u32;
        }
    }

    /// Gives a row another body. The old one's memory is not reused.
    pub fn set_body(&mut self, row: usize, body: &[u8]) {
        let span = &mut self.rows[row].span;
        let path = span.path();
        (span.start, span.body_length) = (self.bytes.len(), body.len() as u32);
        self.bytes.extend_from_within(path);
        self.bytes.extend_from_slice(body);
    }

    /// Keeps the rows whose numbers `keep` approves, and renumbers them.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &D) -> bool) {
        let mut numbers = 0..;
        self.rows.retain(|row| numbers.next().is_some_and(|number| keep(number, &row.detail)));
    }

    /// Sorts by [`names::order`]. Rows with one path stay in the order of their pushing.
    pub fn sort(&mut self)
    where
        D: Copy,
    {
        if self.paths().is_sorted_by(|left, right| names::order(left, right).is_le()) {
            return;
        }
        // Comparing paths would miss the cache at every step. Instead, rows are sorted by a key made
        // of a few bytes of their paths, and each run of equal keys by the next few.
        let mut keyed: Vec<(u64, usize)> = (0..self.len()).map(|row| (0, row)).collect();
        let mut runs = vec![(0..self.len(), 0)];
        while let Some((run, depth)) = runs.pop() {
            let (mut start, keyed) = (run.start, &mut keyed[run]);
            keyed.iter_mut().for_each(|(key, row)| *key = sort_key(&self.path(*row)[depth..]));
            keyed.sort_unstable();
            for tied in keyed.chunk_by(|left, right| left.0 == right.0) {
                if tied.len() > 1 && self.path(tied[0].1).len() >= depth + KEY_BYTES {
                    runs.push((start..start + tied.len(), depth + KEY_BYTES));
                }
                start += tied.len();
            }
        }
        self.rows = keyed.iter().map(|&(_, row)| self.rows[row]).collect();
    }

    /// Lays the bytes out in the order of the rows, which for a moment takes twice the memory.
    /// After a sort, this spares every later pass a cache miss for each row.
    pub fn compact(&mut self) {
        if self.rows.is_sorted_by_key(|row| row.span.start) {
            return;
        }
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for TableRow { span, .. } in &mut self.rows {
            let whole = span.start..span.body().end;
            span.start = bytes.len();
            bytes.extend_from_slice(&self.bytes[whole]);
        }
        self.bytes = bytes;
    }

    /// The number of rows, from the first, whose paths satisfy `is_before`.
    fn count_while(&self, is_before: impl Fn(&[u8]) -> bool) -> usize {
        self.rows.partition_point(|row| is_before(&self.bytes[row.span.path()]))
    }

    /// The last row with this path.
    pub fn find(&self, path: &[u8]) -> Option<usize> {
        let end = self.count_while(|other| names::order(other, path).is_le());
        end.checked_sub(1).filter(|&row| self.path(row) == path)
    }

    /// As [`find`](Self::find), in a table where no path is repeated.
    pub fn seek(&self, cursor: &mut TableCursor, path: &[u8]) -> Option<usize> {
        let order_at = |row: usize| match self.rows.get(row) {
            Some(row) => names::order(&self.bytes[row.span.path()], path),
            None => Ordering::Greater,
        };
        let is_in_place = match order_at(cursor.0) {
            Ordering::Less => false,
            Ordering::Equal => true,
            Ordering::Greater => cursor.0 == 0 || order_at(cursor.0 - 1).is_lt(),
        };
        if !is_in_place {
            cursor.0 = self.count_while(|other| names::order(other, path).is_lt());
        }
        let found = (cursor.0 < self.len() && self.path(cursor.0) == path).then_some(cursor.0);
        cursor.0 += usize::from(found.is_some());
        found
    }

    /// The rows at `folder` or beneath it. The empty folder is the root.
    pub fn beneath(&self, folder: &[u8]) -> Range<usize> {
        let is_before = |path: &[u8]| names::order(path, folder).is_lt();
        let is_within = |path: &[u8]| names::contains(folder, path);
        self.count_while(is_before)..self.count_while(|path| is_before(path) || is_within(path))
    }
}

const KEY_BYTES: usize = 7;

/// The first bytes of a path at nine bits each, so that its end sorts first and a slash next.
fn sort_key(path: &[u8]) -> u64 {
    let rank = |at| match path.get(at) {
        None => 0,
        Some(b'/') => 1,
        Some(&byte) => u64::from(byte) + 2,
    };
    (0..KEY_BYTES).fold(0, |key, at| key << 9 | rank(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_path(rng: &mut fastrand::Rng) -> Vec<u8> {
        (0..rng.usize(1..5)).map(|_| *rng.choice(b"/.ab").unwrap()).collect()
    }

    #[test]
    fn lookups_equal_a_scan() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut table = PathTable::default();
            for path in (0..rng.usize(..40)).map(|_| random_path(&mut rng)) {
                if !table.paths().any(|other| other == path) {
                    table.push(&path, &path, ());
                }
            }
            table.sort();
            let mut cursor = TableCursor::default();
            for path in (0..100).map(|_| random_path(&mut rng)) {
                let row = table.paths().position(|other| other == path);
                assert_eq!((table.find(&path), table.seek(&mut cursor, &path)), (row, row));
                assert!(row.is_none_or(|row| table.body(row) == path));
                let is_within = |&row: &usize| crate::core::names::contains(&path, table.path(row));
                assert!(table.beneath(&path).eq((0..table.len()).filter(is_within)));
            }
        }
    }

    #[test]
    fn sorting_equals_a_stable_sort_by_comparison() {
        let mut rng = fastrand::Rng::with_seed(2);
        let pieces: [&[u8]; 6] = [b"/", b"\0", b"\xff", b".", b"sevenfo", b"sixfol"];
        for _ in 0..200 {
            let (mut table, mut expected) = (PathTable::default(), Vec::new());
            for number in 0..rng.usize(..200) {
                let parts: Vec<_> =
                    (0..rng.usize(..5)).filter_map(|_| rng.choice(pieces)).collect();
                table.push(&parts.concat(), &[], number);
                expected.push((parts.concat(), number));
            }
            table.sort();
            expected.sort_by(|left, right| names::order(&left.0, &right.0));
            let sorted = (0..table.len()).map(|row| (table.path(row).to_vec(), *table.detail(row)));
            assert_eq!(Vec::from_iter(sorted), expected);
        }
    }

    #[test]
    fn editing_paths_leaves_bodies_alone() {
        let mut table = PathTable::default();
        table.push(b"abcd", b"one", ());
        table.push(b"efgh", b"two", ());
        table.edit_paths(|_| 1..3);
        table.set_body(0, b"three");
        table.compact();
        assert!(table.paths().eq([b"bc", b"fg"]));
        assert_eq!([table.body(0), table.body(1)], [&b"three"[..], b"two"]);
    }
}
