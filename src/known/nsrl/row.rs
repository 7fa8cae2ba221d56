//! Turns a database's rows into entries.

use std::hash::BuildHasher;

use hashbrown::HashMap;
use rusqlite::Row;
use rusqlite::types::ValueRef;

use super::connection::{DIGESTS, NAME, PACKAGE, SIZE};
use crate::core::names;
use crate::known::entry::{KnownEntry, Shape};

#[derive(Default)]
pub struct Decoder {
    /// Which of [`DIGESTS`] the latest row has, and those digests end to end.
    present: [bool; DIGESTS.len()],
    digests: Vec<u8>,
    shape: Shape,
    package: Vec<u8>,
}

impl Decoder {
    /// Reads a row's digests, or says what is wrong with one.
    pub fn digests(&mut self, row: &Row<'_>) -> Result<impl Iterator<Item = &[u8]>, String> {
        self.digests.clear();
        let mut present = [false; DIGESTS.len()];
        for (column, algorithm) in DIGESTS.into_iter().enumerate() {
            let hex = match row.get_ref_unwrap(column) {
                ValueRef::Null | ValueRef::Text(b"") => continue,
                value => value.as_bytes().unwrap_or_default(),
            };
            let start = self.digests.len();
            self.digests.resize(start + algorithm.length(), 0);
            if const_hex::decode_to_slice(hex, &mut self.digests[start..]).is_err() {
                let name = names::printable(row.get_ref_unwrap(NAME).as_bytes().unwrap_or(b"?"));
                return Err(format!("the row for {name} has a malformed {}", algorithm.name()));
            }
            present[column] = true;
        }
        let algorithms = DIGESTS.into_iter().zip(present).filter_map(|(it, has)| has.then_some(it));
        if std::mem::replace(&mut self.present, present) != present {
            self.shape.columns = algorithms.clone().map(|it| [it].into_iter().collect()).collect();
        }
        let mut rest = self.digests.as_slice();
        Ok(algorithms.map_while(move |algorithm| rest.split_off(..algorithm.length())))
    }

    /// The entry of the row whose digests were just read, and its place. A view's rows have no
    /// numbers, so the place is a hash of all but the package.
    pub fn entry<'a>(
        &'a mut self,
        row: &'a Row<'_>,
        packages: &'a HashMap<i64, Vec<u8>>,
    ) -> (u64, KnownEntry<'a>) {
        let size = row.get_ref_unwrap(SIZE).as_i64().ok().and_then(|size| size.try_into().ok());
        let name = row.get_ref_unwrap(NAME).as_bytes().ok().filter(|name| !name.is_empty());
        let package = row.get_ref_unwrap(PACKAGE).as_i64().ok().map(|id| {
            packages.get(&id).unwrap_or_else(|| {
                self.package = format!("package {id}").into();
                &self.package
            })
        });
        (self.shape.sized, self.shape.named) = (size.is_some(), name.is_some());
        self.shape.packaged = package.is_some();
        let (digests, package) = (self.digests.as_slice(), package.map(Vec::as_slice));
        let place = foldhash::quality::FixedState::default().hash_one((digests, size, name));
        (place, KnownEntry { shape: &self.shape, digests, size, name, package })
    }
}
