//! The counters that `split` and other programs put at the end of a name, such as `.aa` or `.00`.
//!
//! Ordinary files have such names too, so a set is known by its neighbours and their sizes.

use std::io;
use std::path::{Path, PathBuf};

use super::errors::missing_segment;
use super::place::Place;
use crate::core::names;
use crate::core::options::hint;
use crate::source::kit::refused;

/// How many parts in a row may be lost, and the set still be noticed.
const LONGEST_GAP: u64 = 8;

#[derive(Clone, Copy)]
enum Numerals {
    /// At least this many.
    Digits(usize),
    /// Two, counted from this `a` or `A`.
    Letters(u8),
}

pub struct NameCounter<'a> {
    place: &'a dyn Place,
    path: &'a Path,
    /// The name without its counter.
    stem: &'a [u8],
    numerals: Numerals,
    own: u64,
}

impl<'a> NameCounter<'a> {
    pub fn of(place: &'a dyn Place, path: &'a Path) -> Option<Self> {
        let name = names::bytes(path.file_name()?);
        let width = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        if width > 0 {
            let (stem, digits) = name.split_at(name.len() - width);
            // `disk1` and `disk2` are two disks.
            let is_counter = stem == b"x"
                || stem.ends_with(b".")
                || stem.ends_with(b"part")
                || (stem.ends_with(b"_") && width > 2);
            let own = str::from_utf8(digits).ok()?.parse::<u32>().ok()?.into();
            return is_counter.then_some(Self {
                place,
                path,
                stem,
                numerals: Numerals::Digits(width),
                own,
            });
        }
        let (stem, a, high, low) = match *name {
            [ref stem @ .., high @ b'a'..=b'z', low @ b'a'..=b'z'] => (stem, b'a', high, low),
            [ref stem @ .., high @ b'A'..=b'Z', low @ b'A'..=b'Z'] => (stem, b'A', high, low),
            _ => return None,
        };
        let own = u64::from(high - a) * 26 + u64::from(low - a);
        Some(Self { place, path, stem, numerals: Numerals::Letters(a), own })
    }

    fn with_suffix(&self, suffix: &[u8]) -> PathBuf {
        self.path.with_file_name(names::to_path(&[self.stem, suffix].concat()))
    }

    fn part(&self, number: u64) -> PathBuf {
        match self.numerals {
            Numerals::Digits(width) => self.with_suffix(format!("{number:0width$}").as_bytes()),
            Numerals::Letters(a) => {
                self.with_suffix(&[a + (number / 26) as u8, a + (number % 26) as u8])
            }
        }
    }

    fn size(&self, number: u64) -> Option<u64> {
        self.place.size(&self.part(number))
    }

    /// Whether only a program that cuts files up would write this name with a counter of zero.
    fn is_plainly_a_counter(&self) -> bool {
        let stem = match self.numerals {
            Numerals::Digits(1) => return false,
            Numerals::Digits(_) => self.stem,
            // `split -a 3` writes `aaa`.
            Numerals::Letters(a) => {
                &self.stem[..self.stem.iter().rposition(|&byte| byte != a).map_or(0, |at| at + 1)]
            }
        };
        stem == b"x" || stem.ends_with(b".")
    }

    /// The first part of the set that this file seems to be in. It may be missing.
    pub fn first_part(&self) -> Option<PathBuf> {
        let has_digits = matches!(self.numerals, Numerals::Digits(_));
        let first = u64::from(has_digits && self.size(0).is_none());
        let is_plain = first == 0 && self.is_plainly_a_counter();
        let Some(size) = self.size(first) else {
            let is_in_row = || self.size(self.own + 1).or(self.size(self.own - 1)).is_some();
            let has_lost_start = is_plain && (1..=LONGEST_GAP).contains(&self.own) && is_in_row();
            return has_lost_start.then(|| self.part(0));
        };
        let is_in_set = match self.own == first {
            true => (1..=LONGEST_GAP).find_map(|step| self.size(first + step))? <= size,
            false => self.size(self.own.checked_sub(1)?)? == size && self.size(self.own)? <= size,
        };
        (is_in_set && size > 0 && (is_plain || size % 512 == 0)).then(|| self.part(first))
    }

    /// Every part, given the first.
    pub fn parts(&self) -> io::Result<Vec<PathBuf>> {
        let rename = "rename the parts to .001, .002 and so on";
        if self.own != 0 || !self.is_plainly_a_counter() {
            return Err(refused(format!(
                "it may be the first part of a split disk; if it is, {rename}{}",
                hint(", and if not, hash it without --image")
            )));
        }
        // From here on, `split` makes its counter longer.
        let most = match self.numerals {
            Numerals::Digits(width) => 9 * 10_u64.pow(width.min(9) as u32 - 1),
            Numerals::Letters(_) => 25 * 26,
        };
        let count = (0..most).find(|&number| self.size(number).is_none());
        let count = count.ok_or_else(|| refused(format!("it has too many parts; {rename}")))?;
        // `disk.dd` may lie beside `disk.aa`, so a distant name counts only with a part's size.
        let is_part = |number| {
            self.size(number)
                .is_some_and(|size| number <= count + LONGEST_GAP || Some(size) == self.size(0))
        };
        match (count..most.min(count + 1000)).any(is_part) {
            true => Err(missing_segment(&self.part(count))),
            false => Ok((0..count).map(|number| self.part(number)).collect()),
        }
    }
}
