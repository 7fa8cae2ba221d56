//! Tells the three sorts of LIST apart, and opens each in its own way.

use std::path::Path;

use super::entry::Entry;
use super::index::Index;
use super::part::Part;
use super::table::Table;
use super::text;
use crate::core::error::{Error, Result};
use crate::core::record::{Algorithm, Algorithms};
use crate::list::{self, List};

pub enum Opened {
    /// To be read once, from start to end.
    Text(Box<List>),
    /// Searched where it lies.
    Stored(Box<dyn Part>),
}

impl Opened {
    /// Reads a text list into memory, as [`text::read`] does.
    pub fn into_part(
        self,
        hint: &Algorithms,
        required: Option<Algorithm>,
        on_damage: &mut dyn FnMut(Error) -> Result<()>,
    ) -> Result<Box<dyn Part>> {
        match self {
            Self::Stored(part) => Ok(part),
            Self::Text(mut list) => {
                let mut table = Table::default();
                let push = |entry: Entry<'_>| table.push(entry);
                table.source = text::read(&mut list, hint, required, on_damage, push)?;
                Ok(Box::new(table))
            }
        }
    }
}

pub fn open(path: &Path, hint: &Algorithms) -> Result<Opened> {
    // A reader that has a hint forgets every other candidate, so it gets one only for blkhash,
    // which it would never think of. Other hints are applied to the candidates afterwards.
    let has_blkhash = hint.iter().any(|algorithm| matches!(algorithm, Algorithm::Blk(_)));
    Ok(match list::open(path, if has_blkhash { hint } else { &[] })? {
        list::ListFile::Text(list) => Opened::Text(list),
        list::ListFile::Index => Opened::Stored(Box::new(Index::open(path)?)),
        list::ListFile::Database => Opened::Stored(database(path, hint)?),
    })
}

/// The refusal of a list that would make every file look unknown.
pub fn no_entries(path: &Path) -> Error {
    Error::damaged(path, None, "the list holds no digests; is it the right file, and complete?")
}

#[cfg(feature = "nsrl")]
fn database(path: &Path, hint: &Algorithms) -> Result<Box<dyn Part>> {
    Ok(Box::new(super::nsrl::Database::open(path, hint)?))
}

#[cfg(not(feature = "nsrl"))]
fn database(path: &Path, _: &Algorithms) -> Result<Box<dyn Part>> {
    Err(Error::Refused(format!(
        "{}: this deepsum was built without the `nsrl` feature, so it reads no SQLite databases; \
         use a default build, or an index that one made from the database",
        crate::core::names::shown(path)
    )))
}
