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
use crate::tree::{Boundary, Entry, Failure, ImageUse, Name, Selected, Selection, Selector};

pub struct NamedInput {
    /// `None` for standard input.
    pub selected: Option<Selected>,
    pub place: Rc<InputPlace>,
}

/// The argument, and perhaps the image, in which inputs lie.
pub struct InputPlace {
    root: PrintedRoot,
    /// The image's path below the argument, by which everything in it is placed in a share.
    image: Option<Vec<u8>>,
}

pub fn of<'a>(
    arguments: &'a PathArguments,
    selection: &'a Selection,
    needs: Needs,
) -> Result<impl Iterator<Item = Input<NamedInput>>> {
    let as_given = PrintedRoot::new(Path::new(""), PathStyle::AsGiven, Path::new(""));
    let place_at = |root, image| Rc::new(InputPlace { root, image });
    let mut place = place_at(as_given, None);
    let stdin = NamedInput { selected: None, place: place.clone() };
    let is_entered = arguments.is_stdin() && selection.inside.is_some();
    let stdin = (arguments.is_stdin() && !is_entered)
        .then_some(Input { origin: Origin::Stdin, tag: stdin });

    let needs_roots =
        needs.arguments || selection.shard.is_some() || !selection.filter.selects_everything();
    let mut selector =
        Selector::new(selection, ArgumentTrees::new(arguments, is_entered.then_some(STDIN))?);
    let named = iter::from_fn(move || {
        loop {
            let selected = selector.next()?;
            let printed = |name: &Name| selector.trees().printed(&name.path);
            match &selected {
                // An argument may be a later segment, while its image is named after the first.
                Selected::At(Boundary::Image, name) => {
                    let root = if name.is_root() { printed(name) } else { place.root.clone() };
                    let is_one_input = selection.images != ImageUse::AsFile;
                    place = place_at(root, is_one_input.then(|| name.relative().into()));
                    continue;
                }
                Selected::At(Boundary::Root, name) => place = place_at(printed(name), None),
                Selected::Found(Err(Failure { name, .. })) if name.is_root() => {
                    place = place_at(printed(name), None);
                }
                _ => {}
            }
            let (origin, selected) = match selected {
                Selected::At(Boundary::Root, _) if !needs_roots => continue,
                Selected::Found(walked) => {
                    let Input { origin, tag } = Input::from(walked);
                    (origin, Some(Selected::Found(tag)))
                }
                other => (Origin::Nothing, Some(other)),
            };
            return Some(Input { origin, tag: NamedInput { selected, place: place.clone() } });
        }
    });
    Ok(stdin.into_iter().chain(named))
}

/// What standard input is called.
pub const STDIN: &str = "stdin";

impl InputPlace {
    /// The name for messages, which `-b` does not shorten. It is built in `room` if need be.
    pub fn full_name<'a>(&'a self, name: &'a Name, room: &'a mut Vec<u8>) -> &'a [u8] {
        self.root.name(names::bytes(&*name.path), room)
    }

    /// A row that lacks only what reading tells. Standard input has no entry.
    pub fn row<'a>(&'a self, entry: Option<&'a Entry>, room: &'a mut Vec<u8>) -> Row<'a> {
        let Self { root, image } = self;
        let path = entry.map_or(STDIN.as_bytes(), |entry| names::bytes(&*entry.name.path));
        Row {
            name: if root.is_bare { last_component(path) } else { root.name(path, room) },
            below_argument: image.as_deref().unwrap_or_else(|| root.below(path)),
            is_stdin: entry.is_none(),
            entry,
            stat: entry.and_then(|entry| entry.stat.as_deref()),
            stored: entry.and_then(Entry::stored_metadata),
            ..Row::default()
        }
    }
}
