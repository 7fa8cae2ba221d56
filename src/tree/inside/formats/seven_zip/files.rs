//! The names and attributes of an archive's entries. Each property lists its value for them all.

use super::fields::{Fields, bits};
use crate::source::kit::{filetime, utf16_le};
use crate::tree::entry::StoredMetadata;

const HAS_NO_STREAM: u64 = 14;
const IS_EMPTY_FILE: u64 = 15;
const IS_ANTI: u64 = 16;
const NAMES: u64 = 17;
const CREATED: u64 = 18;
const ACCESSED: u64 = 19;
const MODIFIED: u64 = 20;
const ATTRIBUTES: u64 = 21;

/// In the attributes: their upper half is a Unix mode.
const HAS_MODE: u64 = 0x8000;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    /// It has the next of the archive's substreams.
    File,
    Link,
    Empty,
    Folder,
    /// It says to delete a file of an earlier archive.
    Anti,
}

pub struct Entry {
    pub path: Vec<u8>,
    pub sort: Sort,
    pub metadata: StoredMetadata,
}

/// An entry is `None` if its values are cut short.
pub fn parse<'a>(fields: &mut Fields<'a>) -> Option<impl Iterator<Item = Option<Entry>> + use<'a>> {
    let count = usize::try_from(fields.number()?).ok()?;
    let mut properties = [None; ATTRIBUTES as usize + 1];
    fields.properties(|id, bytes| {
        properties.get_mut(id as usize).into_iter().for_each(|it| *it = Some(bytes));
    })?;
    let property = |id: u64| properties[id as usize];
    let [mut has_no_stream, mut is_empty_file, mut is_anti] =
        [HAS_NO_STREAM, IS_EMPTY_FILE, IS_ANTI].map(|id| bits(property(id).unwrap_or_default()));
    let of = |id, width| values(property(id), count, width);
    let (mut created, mut accessed) = (of(CREATED, 8)?, of(ACCESSED, 8)?);
    let (mut modified, mut attributes) = (of(MODIFIED, 8)?, of(ATTRIBUTES, 4)?);
    let names = property(NAMES).map_or(Some(&[][..]), |names| names.strip_prefix(&[0]))?;
    let has_names = property(NAMES).is_some();
    let mut names = names.as_chunks::<2>().0.split_inclusive(|unit| *unit == [0; 2]);
    Some((0..count).map(move |_| {
        let name =
            if has_names { names.next()?.as_flattened().strip_suffix(&[0; 2])? } else { &[] };
        let path = utf16_le(name);
        let mode = attributes.next()?.filter(|it| it & HAS_MODE != 0).map(|it| (it >> 16) as u32);
        let sort = match has_no_stream.next()? {
            false if mode.is_some_and(|mode| mode >> 12 == 0o12) => Sort::Link,
            false => Sort::File,
            true => match (is_anti.next()?, is_empty_file.next()?) {
                (true, _) => Sort::Anti,
                (false, true) => Sort::Empty,
                (false, false) => Sort::Folder,
            },
        };
        let metadata = StoredMetadata {
            created: created.next()?.and_then(filetime),
            accessed: accessed.next()?.and_then(filetime),
            modified: modified.next()?.and_then(filetime),
            mode: mode.map(|mode| mode & 0o7777),
            ..Default::default()
        };
        // What came from a pipe has no name, and 7-Zip shows this one.
        let path = if path.is_empty() && sort != Sort::Folder { b"[Content]".into() } else { path };
        Some(Entry { path, sort, metadata })
    }))
}

/// For each entry, its number of `width` bytes if it has one. It ends where the numbers do.
fn values(
    property: Option<&[u8]>,
    count: usize,
    width: u64,
) -> Option<impl Iterator<Item = Option<u64>>> {
    let mut fields = Fields::new(property.unwrap_or_default());
    let mut defined = None;
    if property.is_some() {
        defined = Some(fields.defined(count)?);
        // They could lie in another stream, but no program writes that.
        fields.expect(0)?;
    }
    Some(std::iter::from_fn(move || match defined.as_mut().and_then(Iterator::next) {
        Some(true) => {
            Some(Some(fields.bytes(width)?.iter().rfold(0, |it, &byte| it << 8 | u64::from(byte))))
        }
        _ => Some(None),
    }))
}
