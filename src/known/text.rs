//! Turns what a list reader gives into a set's entries.

use itertools::Itertools;

use super::entry::{self, KnownEntry, Shape, SourceList};
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithm, Algorithms};
use crate::list::{Basis, Item, List, ListEntry};

/// Passes on every entry that has a digest, then describes the list.
///
/// An entry that lacks a `required` digest counts as a damaged line. If all entries lack it, none is
/// reported, so that the caller can refuse the list in one message.
pub fn read(
    list: &mut List,
    hint: &Algorithms,
    required: Option<Algorithm>,
    on_damage: &mut dyn FnMut(Error) -> Result<()>,
    mut each: impl FnMut(KnownEntry<'_>) -> Result<()>,
) -> Result<SourceList> {
    let path = list.path().to_owned();
    let (mut converter, mut entries, mut lacking) = (Converter::default(), 0, Vec::new());
    while let Some(item) = list.next_item()? {
        let listed = match item {
            Item::Entry(listed) if listed.digests().len() > 0 => listed,
            Item::Entry(_) | Item::Comment(_) => continue,
            Item::Damaged(damage) => {
                on_damage(damage)?;
                continue;
            }
        };
        let has = |it: Algorithm| {
            listed.digests().any(|has| has.column.searched(hint).any(|one| one == it))
        };
        if let Some(missing) = required.filter(|&required| !has(required)) {
            lacking.push((listed.line, missing));
        } else {
            each(converter.convert(listed, hint))?;
            entries += 1;
        }
        if entries > 0 && !lacking.is_empty() {
            for (line, missing) in lacking.drain(..) {
                let problem = format!("no {missing} digest on this line");
                on_damage(Error::damaged(&path, Some(line), problem))?;
            }
        }
    }
    let named = list.columns().iter().filter(|column| column.basis() == Basis::FileName);
    // A list may state an algorithm on some lines and leave it to its name on others.
    let columns = list.columns().iter().map(|it| it.searched(hint).collect::<Algorithms>());
    let caveats = list.about().caveat().map(String::from).into_iter().chain(list.other_rows());
    Ok(SourceList {
        name: path,
        format: list.about().format.to_string(),
        columns: columns.unique().collect(),
        suggested: named.flat_map(|column| column.likely().to_vec()).collect(),
        entries: Some(entries),
        caveat: caveats.reduce(|first, second| format!("{first}; {second}")),
    })
}

/// The buffers that every entry of a list is converted in.
#[derive(Default)]
struct Converter {
    shape: Shape,
    /// The reader's number for each of the shape's columns.
    column_numbers: Vec<usize>,
    digests: Vec<u8>,
}

impl Converter {
    fn convert<'a>(&'a mut self, listed: ListEntry<'a>, hint: &Algorithms) -> KnownEntry<'a> {
        let Self { shape, column_numbers, digests } = self;
        let listed_numbers = listed.digests().map(|digest| digest.column.index);
        if !listed_numbers.clone().eq(column_numbers.iter().copied()) {
            *column_numbers = listed_numbers.collect();
            shape.columns = listed.digests().map(|it| it.column.searched(hint).collect()).collect();
        }
        let (size, name, package) = (listed.size, listed.name, listed.label);
        (shape.sized, shape.named) = (size.is_some(), name.is_some());
        shape.packaged = package.is_some();
        digests.clear();
        for digest in listed.digests() {
            entry::put_digest(digests, digest.column.likeliest(), digest.bytes);
        }
        KnownEntry { shape, digests, size, name, package }
    }
}
