//! Lists a tree in memory, as a first `update` would on disk.

use super::loaded::LoadedList;
use super::scope::TreeScope;
use super::verdict::{Content, PathTable, pack};
use crate::core::error::{Result, describe};
use crate::core::record::Algorithms;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::list::DigestColumn;
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::Name;

/// The files and folders that could not be read, each with the reason as its body.
pub type Unread = PathTable<()>;

/// What the walk knows of an entry that is not to be hashed.
enum Unhashed {
    Link(Vec<u8>),
    Failed(String),
    Special,
}

/// Also returns how many special files were passed over. Without `has_links`, links count too.
pub fn take(
    engine: &Engine,
    scope: &TreeScope,
    algorithms: Algorithms,
    has_links: bool,
    unread: &mut Unread,
) -> Result<(LoadedList, usize)> {
    let mut list = LoadedList::empty(scope.tree.root());
    for (index, &algorithm) in algorithms.iter().enumerate() {
        list.columns.push(DigestColumn::new(&[algorithm], &[], &[]));
        list.columns[index].index = index;
    }
    let unhashed = |name, what| Input { origin: Origin::Nothing, tag: (name, what) };
    let inputs = scope.walk(None).map(|walked| match walked {
        Err(failure) => unhashed(failure.name, Unhashed::Failed(describe(&failure.error))),
        Ok(entry) if entry.kind == Kind::File => {
            Input { origin: entry.origin(), tag: (entry.name, Unhashed::Special) }
        }
        Ok(entry) if entry.kind == Kind::Symlink && has_links => {
            let target = entry.link_target();
            unhashed(
                entry.name,
                target.map_or_else(|it| Unhashed::Failed(describe(&it)), Unhashed::Link),
            )
        }
        Ok(entry) => unhashed(entry.name, Unhashed::Special),
    });
    let (mut packed, mut passed_over) = (Vec::new(), 0);
    engine.run(
        &Plan::whole(algorithms),
        inputs,
        &mut |(name, what): (Name, Unhashed), outcome| {
            let path = &*name.relative();
            match (outcome, what) {
                (Outcome::Hashed(hashed), _) => {
                    pack(&mut packed, hashed.record.digests.iter());
                    list.entries.add(
                        path,
                        Content::File { size: Some(hashed.record.size), digests: &packed },
                        0,
                    );
                }
                (Outcome::Failed(error), _) => unread.push(path, describe(&error).as_bytes(), ()),
                (_, Unhashed::Failed(reason)) => unread.push(path, reason.as_bytes(), ()),
                (_, Unhashed::Link(target)) => list.entries.add(path, Content::Link(&target), 0),
                (_, Unhashed::Special) => passed_over += 1,
            }
            Ok(())
        },
    )?;
    unread.sort();
    Ok((list, passed_over))
}
