//! Lists a tree in memory, as a first `update` would on disk.

use std::collections::BTreeMap;

use super::loaded::LoadedList;
use super::scope::TreeScope;
use super::verdict::{Content, PathTable};
use crate::core::error::{Result, describe};
use crate::core::record::Algorithms;
use crate::engine::{Engine, Input, Plan, Taken};
use crate::list::DigestColumn;
use crate::sys::Kind;
use crate::tree::Walked;

/// The files and folders that could not be read, each with the reason as its body.
pub type Unread = PathTable<()>;

/// The devices, pipes and sockets of a tree, by path. No list has a record for one.
pub type SpecialFiles = BTreeMap<Vec<u8>, Kind>;

/// A list with no records yet.
pub fn begin(scope: &TreeScope, algorithms: &Algorithms) -> LoadedList {
    let mut list = LoadedList::empty(scope.tree.root());
    for (index, &algorithm) in algorithms.iter().enumerate() {
        list.columns.push(DigestColumn::stated(algorithm));
        list.columns[index].index = index;
    }
    list
}

/// Reads files into the list. Returns the special files, which it passes over.
pub fn add(
    engine: &Engine,
    list: &mut LoadedList,
    walked: impl Iterator<Item = Walked>,
    unread: &mut Unread,
) -> Result<SpecialFiles> {
    let mut special = SpecialFiles::new();
    let inputs = walked.map(Input::from);
    engine.run(&Plan::whole(list.algorithms()), inputs, &mut |walked, outcome| {
        match Taken::new(walked, outcome) {
            Taken::Read(entry, hashed) => {
                let content = Content::file(hashed.record.size, &hashed.record.digests);
                list.entries.add(&entry.name.relative(), content, 0);
            }
            Taken::LeftOut(entry) if entry.kind == Kind::Symlink => match entry.link_target() {
                Ok(target) => list.entries.add(&entry.name.relative(), Content::Link(&target), 0),
                Err(error) => unread.push(&entry.name.relative(), describe(&error).as_bytes(), ()),
            },
            Taken::LeftOut(entry) => _ = special.insert(entry.name.relative().into(), entry.kind),
            Taken::Unread(it) => {
                unread.push(&it.name.relative(), describe(&it.error).as_bytes(), ())
            }
        }
        Ok(())
    })?;
    unread.sort();
    Ok(special)
}
