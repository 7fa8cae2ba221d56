//! Gives the engine what the selection takes, with the names under which it is printed.

use std::iter;
use std::path::Path;
use std::rc::Rc;

use super::arguments::{ArgumentTrees, PathArguments};
use super::naming::{PathStyle, PrintedRoot, last_component};
use crate::core::error::Result;
use crate::core::names;
use crate::engine::Input;
use crate::list::write::{Needs, Row};
use crate::source::Origin;
use crate::tree::{Entry, Failure, ImageUse, Name, Selected, Selection, Selector};

pub struct NamedInput {
    /// `None` for standard input.
    pub selected: Option<Selected>,
    place: Rc<InputPlace>,
}

/// The argument, and perhaps the image, in which inputs lie.
struct InputPlace {
    root: PrintedRoot,
    /// The image's path below the argument, by which everything in it is placed in a share.
    image: Option<Vec<u8>>,
}

pub fn of<'a>(
    arguments: &'a PathArguments,
    selection: &'a Selection,
    needs: Needs,
) -> Result<impl Iterator<Item = Input<NamedInput>>> {
    let as_given = || PrintedRoot::new(Path::new(""), PathStyle::AsGiven, Path::new(""));
    let place_at = |root, image| Rc::new(InputPlace { root, image });
    let mut place = place_at(as_given(), None);
    let stdin = NamedInput { selected: None, place: place.clone() };
    let stdin = arguments.is_stdin().then_some(Input { origin: Origin::Stdin, tag: stdin });

    let needs_roots =
        needs.arguments || selection.shard.is_some() || !selection.filter.selects_everything();
    let mut selector = Selector::new(selection, ArgumentTrees::new(arguments)?);
    let named = iter::from_fn(move || {
        loop {
            let selected = selector.next()?;
            let printed = |name: &Name| selector.trees().printed(&name.path);
            match &selected {
                // An argument may be a later segment, while its image is named after the first.
                Selected::Image(name) => {
                    let root = if name.is_root() { printed(name) } else { place.root.clone() };
                    let is_one_input = selection.images != ImageUse::AsFile;
                    place = place_at(root, is_one_input.then(|| name.relative().into()));
                    continue;
                }
                Selected::Root(name) => place = place_at(printed(name), None),
                Selected::Failed(Failure { name, .. }) if name.is_root() => {
                    place = place_at(printed(name), None);
                }
                Selected::Unmatched(_) => place = place_at(as_given(), None),
                _ => {}
            }
            if needs_roots || !matches!(selected, Selected::Root(_)) {
                let (origin, place) = (selected.origin(), place.clone());
                return Some(Input { origin, tag: NamedInput { selected: Some(selected), place } });
            }
        }
    });
    Ok(stdin.into_iter().chain(named))
}

impl NamedInput {
    fn path(&self) -> &[u8] {
        match &self.selected {
            None => b"stdin",
            Some(Selected::Unmatched(only)) => only,
            Some(selected) => selected.name().map_or(b"", |name| names::bytes(&*name.path)),
        }
    }

    /// The name for messages, which `-b` does not shorten. It is built in `room` if need be.
    pub fn full_name<'a>(&'a self, room: &'a mut Vec<u8>) -> &'a [u8] {
        self.place.root.name(self.path(), room)
    }

    /// A row that lacks only what reading tells.
    pub fn row<'a>(&'a self, room: &'a mut Vec<u8>) -> Row<'a> {
        let (InputPlace { root, image }, path) = (&*self.place, self.path());
        let entry = match &self.selected {
            Some(Selected::File(entry) | Selected::TooLarge(entry, _)) => Some(entry),
            _ => None,
        };
        Row {
            name: if root.is_bare { last_component(path) } else { root.name(path, room) },
            below_argument: image.as_deref().unwrap_or_else(|| root.below(path)),
            is_stdin: self.selected.is_none(),
            stat: entry.and_then(|entry| entry.stat.as_deref()),
            stored: entry.and_then(Entry::metadata),
            ..Row::default()
        }
    }
}
