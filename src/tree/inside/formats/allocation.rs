//! Which clusters or records of a volume are in use.

use std::io::{self, BufRead, Read};
use std::ops::Range;

/// Ranges in use, in order and apart.
#[derive(Default)]
pub struct Allocation(Vec<Range<u64>>);

impl Allocation {
    /// The lowest bit of the bitmap's first byte stands for `first`.
    pub fn from_bitmap(bitmap: impl BufRead, first: u64) -> io::Result<Self> {
        let mut allocation = Self::default();
        for (byte, start) in bitmap.bytes().zip((first..).step_by(8)) {
            match byte? {
                0 => {}
                0xff => allocation.push(start..start + 8),
                byte => (0..8)
                    .filter(|bit| byte >> bit & 1 == 1)
                    .for_each(|bit| allocation.push(start + bit..start + bit + 1)),
            }
        }
        Ok(allocation)
    }

    /// From ranges in any order, which may overlap.
    pub fn of(ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        let mut ranges = Vec::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }

    /// `range` must lie beyond all that were pushed before.
    pub fn push(&mut self, range: Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.0.push(range),
        }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn numbers(&self) -> impl Iterator<Item = u64> {
        self.ranges().flatten()
    }

    /// The ranges in use that end after `start`.
    fn after(&self, start: u64) -> &[Range<u64>] {
        &self.0[self.0.partition_point(|used| used.end <= start)..]
    }

    pub fn contains(&self, number: u64) -> bool {
        self.after(number).first().is_some_and(|used| used.start <= number)
    }

    pub fn overlaps(&self, range: Range<u64>) -> bool {
        self.after(range.start).first().is_some_and(|used| used.start < range.end)
    }

    /// The parts of `range` that are not in use.
    pub fn gaps(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let Range { mut start, end } = range;
        let used = self.after(start).iter().take_while(move |used| used.start < end).cloned();
        used.chain(std::iter::once(end..end))
            .map(move |used| std::mem::replace(&mut start, used.end)..used.start)
            .filter(|gap| !gap.is_empty())
    }
}

/// How many of a bitmap's first `bits` are set. It starts from the lowest bit of each byte.
pub fn count_set(mut bitmap: impl BufRead, bits: u64) -> io::Result<u64> {
    let (mut whole, mut count) = (bitmap.by_ref().take(bits / 8), 0);
    while let bytes @ [_, ..] = whole.fill_buf()? {
        count += bytes.iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>();
        let length = bytes.len();
        whole.consume(length);
    }
    let last = bitmap.fill_buf()?.first().map_or(0, |byte| byte & ((1 << (bits % 8)) - 1));
    Ok(count + u64::from(last.count_ones()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_agree_with_the_bits() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let bitmap = [0; 8].map(|_| [0, 0xff, random.u8(..)][random.usize(..3)]);
            let is_set = |number: u64| u64::from_le_bytes(bitmap) >> (number - 2) & 1 == 1;
            let allocation = Allocation::from_bitmap(&bitmap[..], 2).unwrap();
            let start = random.u64(2..66);
            let range = start..random.u64(start + 1..=66);
            let set = (2..start).filter(|&it| is_set(it)).count();
            assert_eq!(count_set(&bitmap[..], start - 2).unwrap(), set as u64);
            assert_eq!(allocation.contains(start), is_set(start));
            assert_eq!(allocation.overlaps(range.clone()), range.clone().any(is_set));
            assert!(allocation.gaps(range.clone()).flatten().eq(range.filter(|&it| !is_set(it))));
        }
    }
}
