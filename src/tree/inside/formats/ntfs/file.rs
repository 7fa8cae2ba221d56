//! A file, put together from the attributes of all its records.

use std::io;

use smallvec::SmallVec;

use super::record::{
    ATTRIBUTE_LIST, DATA, FILE_NAME, FileReference, MftRecord, STANDARD_INFORMATION,
    VOLUME_INFORMATION,
};
use super::stream::NtfsStream;
use crate::source::kit::{Le, damaged, filetime, require, slice, utf16_le};
use crate::tree::entry::{Deletion, StoredMetadata};
use crate::tree::inside::member::component;

/// The first records may be in use without a name.
const RESERVED_RECORDS: u64 = 24;

#[derive(Default)]
pub struct NtfsFile {
    pub number: u64,
    pub sequence: u16,
    pub is_folder: bool,
    /// Its bytes are marked as kept elsewhere.
    pub is_offline: bool,
    pub metadata: StoredMetadata,
    pub names: SmallVec<[NtfsName; 2]>,
    pub streams: SmallVec<[NtfsStream; 1]>,
    /// Why the rest of this cannot be trusted.
    pub damage: Option<String>,
}

pub struct NtfsName {
    pub folder: FileReference,
    pub name: Vec<u8>,
    /// An 8.3 name that stands beside a long one.
    pub is_alias: bool,
}

impl NtfsName {
    pub fn parse(value: &[u8]) -> io::Result<Self> {
        let [length, namespace] = Le(value).u16(64).to_le_bytes();
        require(length != 0, "a name is empty")?;
        let name = component(&utf16_le(slice(value, 66, 2 * usize::from(length))?)).into();
        Ok(Self { folder: FileReference::at(value, 0), name, is_alias: namespace == 2 })
    }
}

impl NtfsFile {
    /// With no attributes yet.
    pub fn new(record: &MftRecord) -> Self {
        let deletion = if record.is_live() { Deletion::Live } else { Deletion::Deleted };
        Self {
            number: record.number,
            sequence: record.sequence(),
            is_folder: record.is_folder(),
            metadata: StoredMetadata { deletion, ..Default::default() },
            ..Default::default()
        }
    }

    pub fn is_live(&self) -> bool {
        self.metadata.deletion == Deletion::Live
    }

    pub fn stream(&self, kind: u32, name: &[u8]) -> Option<&NtfsStream> {
        self.streams.iter().find(|stream| stream.kind == kind && stream.name == name)
    }

    pub fn contents(&self) -> io::Result<&NtfsStream> {
        self.stream(DATA, b"").ok_or_else(|| damaged("its record has no data attribute"))
    }

    pub fn add_attributes(&mut self, record: &MftRecord) -> io::Result<()> {
        const OFFLINE_OR_RECALLED: u32 = 0x1000 | 0x40_0000;
        for attribute in record.attributes() {
            let attribute = attribute?;
            match attribute.kind {
                STANDARD_INFORMATION => {
                    let (fields, times) = (Le(attribute.value()?), &mut self.metadata);
                    [times.created, times.modified, times.changed, times.accessed] =
                        [0, 8, 16, 24].map(|at| filetime(fields.u64(at)));
                    self.is_offline = fields.u32(32) & OFFLINE_OR_RECALLED != 0;
                }
                FILE_NAME => self.names.push(NtfsName::parse(attribute.value()?)?),
                ATTRIBUTE_LIST | VOLUME_INFORMATION.. => {
                    self.streams.push(record.stream(&attribute)?)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Joins the pieces of each stream, and drops the 8.3 names.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.names.iter().any(|name| !name.is_alias) {
            self.names.retain(|name| !name.is_alias);
        }
        let mut fits = true;
        self.streams.sort_by(|a, b| (a.kind, &a.name, a.start).cmp(&(b.kind, &b.name, b.start)));
        self.streams.dedup_by(|piece, stream| {
            let is_same = (piece.kind, &piece.name) == (stream.kind, &stream.name);
            fits &= !is_same || (piece.start > 0 && piece.start == stream.runs.len());
            if is_same && fits {
                stream.runs.extend(piece.runs.iter());
            }
            is_same
        });
        if !fits {
            Err(damaged("the pieces of a stream do not fit together"))
        } else if self.is_live() && self.names.is_empty() && self.number >= RESERVED_RECORDS {
            Err(damaged("it has no name"))
        } else if self.is_folder && self.stream(DATA, b"").is_some() {
            Err(damaged("it is both a file and a folder"))
        } else {
            Ok(())
        }
    }
}
