//! A raw disk cut into files that are numbered `.001`, `.002` and so on, or by another counter.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::counter::NameCounter;
use super::errors::{in_file, missing_segment};
use super::files::{Handle, ImageFiles};
use crate::core::atomic::folder_of;
use crate::core::names;
use crate::source::kit::{refused, within};
use crate::source::read::{ReadOptions, Source, fill};

const DIGITS: usize = 3;

/// The number in a name such as `disk.002`.
fn number(path: &Path) -> Option<u64> {
    let digits = path.extension()?.to_str()?;
    let is_number = digits.len() >= DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().ok())?
}

/// `path` with another number, as wide as its own if that has leading zeros.
fn numbered(path: &Path, number: u64) -> PathBuf {
    let padded = path.extension().map(names::bytes).filter(|digits| digits[0] == b'0');
    path.with_extension(format!("{number:00$}", padded.map_or(DIGITS, <[u8]>::len)))
}

/// The first segment of the set that `path` belongs to, if its name makes it a segment.
pub fn first_segment(path: &Path) -> Option<PathBuf> {
    let Some(own) = number(path) else { return NameCounter::of(path)?.first_part() };
    let [zero, one] = [0, 1].map(|number| numbered(path, number));
    if zero.exists() {
        return Some(zero);
    }
    // Alone, `backup.2024` is only a name, but `disk.002` has lost its beginning.
    let is_segment = own < 100 || one.exists() || numbered(path, own - 1).exists();
    is_segment.then_some(one)
}

/// Every segment from `first` on, in order.
fn segments(first: &Path) -> io::Result<Vec<PathBuf>> {
    if let (None, Some(counter)) = (number(first), NameCounter::of(first)) {
        return counter.parts();
    }
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder_of(first))? {
        let path = first.with_file_name(entry?.file_name());
        if let Some(number) = number(&path).filter(|&number| numbered(first, number) == path) {
            found.insert(number, path);
        }
    }
    let expected = number(first).unwrap_or_default()..;
    match found.keys().zip(expected).find(|(found, expected)| *found != expected) {
        Some((_, missing)) => Err(missing_segment(&numbered(first, missing))),
        None => Ok(found.into_values().collect()),
    }
}

pub struct Split {
    pub files: ImageFiles,
    /// Where each segment ends in the disk.
    ends: Vec<u64>,
}

impl Split {
    pub fn open(first: &Path, options: ReadOptions) -> io::Result<Self> {
        let (mut files, mut ends) = (ImageFiles::default(), Vec::<u64>::new());
        for path in segments(first)? {
            let handle = Handle::open(&path, options).map_err(in_file("segment", &path))?;
            files.add(&path, &handle);
            let end = handle.size.checked_add(ends.last().copied().unwrap_or(0));
            ends.push(end.ok_or_else(|| refused("the segments add up to more than 16 EiB"))?);
        }
        if ends.is_empty() {
            return Err(missing_segment(first));
        }
        Ok(Self { files, ends })
    }

    pub fn length(&self) -> u64 {
        self.ends[self.ends.len() - 1]
    }

    /// The segment that holds `offset`, and the offset within it.
    fn locate(&self, offset: u64) -> io::Result<(Handle, u64)> {
        let index = self.ends.partition_point(|&end| end <= offset);
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Ok((self.files.get(index)?, offset - start))
    }
}

impl Source for Split {
    fn size(&self) -> Option<u64> {
        Some(self.length())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(within(buffer, offset, self.length()), |done, rest| {
            let (segment, start) = self.locate(offset + done)?;
            let part = within(rest, start, segment.size);
            segment.fill(start, part).map(|()| part.len())
        })
    }

    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        if offset >= self.length() {
            return Ok(0);
        }
        self.locate(offset).map(|(segment, start)| segment.hole_at(start))
    }

    fn finish(&self) -> io::Result<()> {
        self.files.confirm_read()
    }
}
