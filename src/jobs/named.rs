//! Hashes files that are named one by one, as `sha256sum` does. `-` is standard input.

use std::io;
use std::iter::once;

use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithms, Record};
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::source::Origin;
use crate::tree::{FolderTree, Selection};

pub const STDIN: &[u8] = b"-";

/// Gives `each` every item in turn, with what was read of the file that it names. At most one may
/// be standard input, since files are read side by side. An item without a name gets an error.
pub(super) fn hash<T>(
    engine: &Engine,
    algorithms: &Algorithms,
    items: impl Iterator<Item = T>,
    name_of: impl Fn(&T) -> Option<&[u8]>,
    mut each: impl FnMut(T, io::Result<Record>) -> Result<()>,
) -> Result<()> {
    let selection = Selection { recursive: false, ..Selection::default() };
    let inputs = items.map(|item| match name_of(&item).map(|name| origin(&selection, name)) {
        Some(Ok(origin)) => Input { origin, tag: (item, None) },
        failed => Input { origin: Origin::Nothing, tag: (item, failed.and_then(|it| it.err())) },
    });
    let mut consumer = |(item, error): (T, Option<io::Error>), outcome| match outcome {
        Outcome::Hashed(hashed) => each(item, Ok(hashed.record)),
        Outcome::Failed(error) => each(item, Err(error)),
        Outcome::NotRead => each(item, Err(error.unwrap_or(io::ErrorKind::InvalidInput.into()))),
    };
    engine.run(&Plan::whole(algorithms.clone()), inputs, &mut consumer)
}

/// What is read of one file.
pub(super) fn hash_one(
    engine: &Engine,
    algorithms: &Algorithms,
    name: &[u8],
) -> Result<io::Result<Record>> {
    let mut result = None;
    let keep = |_, read| {
        result = Some(read);
        Ok(())
    };
    hash(engine, algorithms, once(name), |name| Some(name), keep)?;
    Ok(result.expect("the engine gives an outcome for each input"))
}

fn origin(selection: &Selection, name: &[u8]) -> io::Result<Origin> {
    if name == STDIN {
        return Ok(Origin::Stdin);
    }
    let found = selection.in_tree(FolderTree::at(names::to_path(name)), None).next();
    found.expect("a root is a file or a failure").map(|it| it.origin()).map_err(|it| it.error)
}
