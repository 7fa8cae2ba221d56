//! Standard input as a tree of one pipe, for `--inside` to enter.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Name};
use super::interface::{Entries, ReadOrder, Tree};
use super::selection::{FolderTest, Selection};
use crate::source::Origin;
use crate::sys::Kind;

/// With the name that it goes by.
pub struct StdinTree(pub &'static str);

impl Tree for StdinTree {
    fn root(&self) -> &Path {
        Path::new(self.0)
    }

    fn read_order(&self) -> ReadOrder {
        ReadOrder::InTurn
    }

    fn walk<'a>(self: Arc<Self>, _: &'a Selection, _: Option<&'a FolderTest<'a>>) -> Entries<'a> {
        Box::new(self.find(b"", false).into_iter().map(Ok))
    }

    fn find(&self, path: &[u8], _: bool) -> Option<Entry> {
        let entry = Entry::read_once(Name::root(self.root()), None, Origin::Stdin, Vec::new());
        path.is_empty().then_some(Entry { kind: Kind::Fifo, ..entry })
    }

    fn identity(&self) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }
}
