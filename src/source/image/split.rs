//! A raw disk cut into files that are numbered `.001`, `.002` and so on, or by another counter.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::content::{DiskOrFiles, OpenedImage};
use super::counter::NameCounter;
use super::disk::LayeredDisk;
use super::errors::{in_file, missing_segment};
use super::layer::{Extent, Run};
use super::place::Place;
use crate::core::names;

const DIGITS: usize = 3;

/// The number in a name such as `disk.002`.
pub fn number(path: &Path) -> Option<u64> {
    let digits = path.extension()?.to_str()?;
    let is_number = digits.len() >= DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().ok())?
}

/// `path` with another number, as wide as its own if that has leading zeros.
pub fn numbered(path: &Path, number: u64) -> PathBuf {
    let padded = path.extension().map(names::bytes).filter(|digits| digits[0] == b'0');
    path.with_extension(format!("{number:00$}", padded.map_or(DIGITS, <[u8]>::len)))
}

/// The first segment of the set that `path` belongs to, if its name makes it a segment.
pub fn first_segment(place: &dyn Place, path: &Path) -> Option<PathBuf> {
    let Some(own) = number(path) else { return NameCounter::of(place, path)?.first_part() };
    let [zero, one] = [0, 1].map(|number| numbered(path, number));
    if place.exists(&zero) {
        return Some(zero);
    }
    // Alone, `backup.2024` is only a name, but `disk.002` has lost its beginning.
    let is_segment = own < 100 || place.exists(&one) || place.exists(&numbered(path, own - 1));
    is_segment.then_some(one)
}

/// Every segment from `first` on, in order.
fn segments(place: &dyn Place, first: &Path) -> io::Result<Vec<PathBuf>> {
    if let (None, Some(counter)) = (number(first), NameCounter::of(place, first)) {
        return counter.parts();
    }
    let mut found = BTreeMap::new();
    for name in place.names_beside(first)? {
        let path = first.with_file_name(name);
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

pub fn open(place: &dyn Place, first: &Path) -> io::Result<OpenedImage> {
    let (mut disk, mut extents) = (LayeredDisk::default(), Vec::new());
    for path in segments(place, first)? {
        let file = place.open(&path).map_err(in_file("segment", &path))?;
        let tables = Some(disk.files.add(&path, &file));
        extents.push(Extent { tables, ..Extent::new(file.size, Run::Stored(0)) });
    }
    if extents.is_empty() {
        return Err(missing_segment(first));
    }
    disk.push(0, extents)?;
    let segments = disk.files.ids().collect();
    Ok(OpenedImage::new(DiskOrFiles::disk(disk, Vec::new(), 0), segments))
}
