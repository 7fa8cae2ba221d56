//! Finds a listed path that another system spelt differently.

use std::borrow::Cow;

use super::inventory::Inventory;
use super::table::PathTable;
use crate::tree::composed;

/// The composed (NFC) spellings of a list's paths, where they differ from the paths themselves.
pub struct Aliases(PathTable<u32>);

impl Aliases {
    /// `respell` gives a second reading of a path, if it has one.
    pub fn new(listed: &Inventory, respell: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Self {
        let mut table = PathTable::default();
        for (row, path) in listed.paths().enumerate() {
            if let Cow::Owned(alias) = composed(path) {
                table.push(&alias, &[], row as u32);
            }
            if let Some(respelt) = respell(path) {
                table.push(&composed(&respelt), &[], row as u32);
            }
        }
        table.sort();
        Self(table)
    }

    /// The row that `path` could be another spelling of.
    pub(super) fn find(&self, listed: &Inventory, path: &[u8]) -> Option<usize> {
        let key = composed(path);
        let as_listed = if *key == *path { None } else { listed.find(&key) };
        as_listed.or_else(|| self.0.find(&key).map(|alias| *self.0.detail(alias) as usize))
    }

    /// The rows at or beneath any spelling of `folder`. Some may be given twice.
    pub(super) fn beneath<'a>(
        &'a self,
        listed: &Inventory,
        folder: &[u8],
    ) -> impl Iterator<Item = usize> + use<'a> {
        let key = composed(folder);
        let aliased = self.0.beneath(&key).map(|alias| *self.0.detail(alias) as usize);
        listed.beneath(&key).chain(aliased)
    }
}
