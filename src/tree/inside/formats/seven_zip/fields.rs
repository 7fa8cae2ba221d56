//! The numbers and vectors that a 7-Zip header is made of. Each gives `None` if it makes no sense.

use crate::source::kit::Le;

/// How many folders, coders and streams one header may describe, which bounds its memory.
const MOST_ITEMS: usize = 1 << 22;

pub struct Fields<'a> {
    pub rest: &'a [u8],
    items_left: usize,
}

impl<'a> Fields<'a> {
    pub fn new(rest: &'a [u8]) -> Self {
        Self { rest, items_left: MOST_ITEMS }
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    pub fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        self.rest.split_off(..usize::try_from(length).ok()?)
    }

    /// Takes a property's id, if that comes next.
    pub fn take(&mut self, id: u8) -> bool {
        self.rest.strip_prefix(&[id]).inspect(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, id: u8) -> Option<()> {
        self.take(id).then_some(())
    }

    /// The leading ones of the first byte count the bytes that follow. Its other bits are the highest.
    pub fn number(&mut self) -> Option<u64> {
        let first = self.byte()?;
        let more = first.leading_ones();
        let high = u64::from(first) & (0x7f >> more);
        Some(self.bytes(more.into())?.iter().rfold(high, |it, &byte| it << 8 | u64::from(byte)))
    }

    /// Shows `each` the id and the bytes of every property, up to the id 0.
    pub fn properties(&mut self, mut each: impl FnMut(u64, &'a [u8])) -> Option<()> {
        while !self.take(0) {
            let (id, length) = (self.number()?, self.number()?);
            each(id, self.bytes(length)?);
        }
        Some(())
    }

    /// The number of some things that will each take memory.
    pub fn count(&mut self) -> Option<usize> {
        let count = usize::try_from(self.number()?).ok()?;
        self.items_left = self.items_left.checked_sub(count)?;
        Some(count)
    }

    /// Which of `count` items have a value: all of them, or those of a vector of bits.
    pub fn defined(&mut self, count: usize) -> Option<impl Iterator<Item = bool> + use<'a>> {
        let has_all = self.byte()? != 0;
        let vector = if has_all { &[] } else { self.bytes(count.div_ceil(8) as u64)? };
        Some(bits(vector).take(count).map(move |bit| bit || has_all))
    }

    pub fn crcs(&mut self, count: usize) -> Option<Vec<Option<u32>>> {
        let defined = self.defined(count)?;
        defined
            .map(|has| if has { Some(Some(Le(self.bytes(4)?).u32(0))) } else { Some(None) })
            .collect()
    }
}

/// The highest of each byte first, and then false for ever.
pub fn bits(vector: &[u8]) -> impl Iterator<Item = bool> {
    (0..).map(|at: usize| vector.get(at / 8).is_some_and(|byte| byte << (at % 8) & 0x80 != 0))
}
