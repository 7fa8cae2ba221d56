//! Turns what a list reader gives into a set's entries.

use std::path::Path;

use super::entry::{self, Entry, Shape, Source};
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithm, Algorithms};
use crate::list::{self, Item, Kind, List};

/// Passes on every entry that has a digest, then describes the list.
/// An entry that lacks a `required` digest counts as a damaged line, unless all do.
pub fn read(
    list: &mut List,
    hint: &Algorithms,
    required: Option<Algorithm>,
    on_damage: &mut dyn FnMut(Error) -> Result<()>,
    mut each: impl FnMut(Entry<'_>) -> Result<()>,
) -> Result<Source> {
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
            listed.digests().any(|has| candidates(has.kind, hint).any(|one| one == it))
        };
        if let Some(missing) = required.filter(|&required| !has(required)) {
            lacking.push((listed.line, missing));
        } else {
            each(converter.convert(listed, hint))?;
            entries += 1;
        }
        if entries > 0 && !lacking.is_empty() {
            lacking.drain(..).try_for_each(|(line, it)| on_damage(lacks(&path, line, it)))?;
        }
    }
    let named = list.kinds().iter().filter(|kind| !kind.long_shots.is_empty());
    Ok(Source {
        name: path,
        format: list.about().format.to_string(),
        columns: list.kinds().iter().map(|kind| candidates(kind, hint).collect()).collect(),
        suggested: named.flat_map(|kind| kind.candidates.iter().copied()).collect(),
        entries: Some(entries),
    })
}

fn lacks(list: &Path, line: u64, algorithm: Algorithm) -> Error {
    Error::damaged(list, Some(line), format!("no {algorithm} digest on this line"))
}

/// The buffers that every entry of a list is converted in.
#[derive(Default)]
struct Converter {
    shape: Shape,
    /// The reader's number for each of the shape's columns.
    kinds: Vec<usize>,
    digests: Vec<u8>,
}

impl Converter {
    fn convert<'a>(&'a mut self, listed: list::Entry<'a>, hint: &Algorithms) -> Entry<'a> {
        let Self { shape, kinds, digests } = self;
        let listed_kinds = listed.digests().map(|digest| digest.kind.index);
        if !listed_kinds.clone().eq(kinds.iter().copied()) {
            *kinds = listed_kinds.collect();
            shape.columns =
                listed.digests().map(|it| candidates(it.kind, hint).collect()).collect();
        }
        let (size, name, package) = (listed.size, listed.name, listed.label);
        (shape.sized, shape.named) = (size.is_some(), name.is_some());
        shape.packaged = package.is_some();
        digests.clear();
        for digest in listed.digests() {
            entry::put_digest(digests, digest.kind.candidates[0], digest.bytes);
        }
        Entry { shape, digests, size, name, package }
    }
}

/// A list's file name rules out no algorithm that the user has named.
fn candidates(kind: &Kind, hint: &Algorithms) -> impl Iterator<Item = Algorithm> {
    kind.candidates.iter().chain(kind.long_shots.iter().filter(|it| hint.contains(it))).copied()
}
