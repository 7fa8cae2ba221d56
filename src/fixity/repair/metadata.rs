//! The mode, owner, mtime and extended attributes that a restored file or folder is given.

use std::fs::File;
use std::io;
use std::time::SystemTime;

use crate::core::names;
use crate::sys::{self, ExtendedAttributes};
use crate::tree::Entry;

const SET_ID: u32 = 0o6000;

/// What a tree does not know is `None`.
#[derive(Clone, Default)]
pub struct Metadata {
    pub mode: Option<u32>,
    pub owner: Option<(u32, u32)>,
    pub modified: Option<SystemTime>,
    pub attributes: ExtendedAttributes,
}

impl Metadata {
    /// Without `has_modes`, the entry's mode and owner are its mount's and are passed over.
    pub fn of(entry: &Entry, has_modes: bool) -> io::Result<Self> {
        let stored = entry.metadata()?;
        Ok(Self {
            mode: stored.mode.filter(|_| has_modes),
            owner: stored.owner.filter(|_| has_modes),
            modified: stored.modified.map(sys::system_time),
            attributes: entry.attributes()?,
        })
    }

    /// A replica cannot make a program run with its owner's rights.
    pub fn without_set_id(self) -> Self {
        Self { mode: self.mode.map(|mode| mode & !SET_ID), ..self }
    }

    /// What something new in this folder gets, if nothing else is known of it.
    pub fn inherited(&self, is_folder: bool) -> Self {
        let mode = self.mode.map(|mode| mode & if is_folder { 0o2755 } else { 0o644 });
        Self { mode, owner: self.owner, ..Self::default() }
    }

    /// With `other`'s values where it has none.
    pub fn or(mut self, mut other: Self) -> Self {
        other.attributes.append(&mut self.attributes);
        Self {
            mode: self.mode.or(other.mode),
            owner: self.owner.or(other.owner),
            modified: self.modified.or(other.modified),
            attributes: other.attributes,
        }
    }

    /// For a file that was rewritten in place. It keeps its owner, and gets no right for others that
    /// it lacks now, since a replica made with `cp -r` has lost both.
    pub fn within(self, own: &Self) -> Self {
        let mode = self.mode.map(|mode| mode & (own.mode.unwrap_or(mode) | !0o077));
        Self { mode, owner: own.owner.or(self.owner), ..self }
    }

    /// Returns what could not be given, in words. A new owner clears some attributes and mode bits,
    /// and a read-only mode forbids attributes, so the order matters.
    pub fn give_to(&self, file: &File) -> io::Result<Vec<String>> {
        let mut lacking = Vec::new();
        let has_owner = self.owner.is_none_or(|owner| sys::set_owner(file, owner).is_ok());
        lacking.extend((!has_owner).then(|| "its owner".to_owned()));
        for (name, value) in &self.attributes {
            if sys::set_extended_attribute(file, name, value).is_err() {
                lacking.push(format!("its extended attribute {}", names::printable(name)));
            }
        }
        let mode = self.mode.map(|mode| if has_owner { mode } else { mode & !SET_ID });
        if mode.is_some_and(|mode| sys::set_mode(file, mode).is_err()) {
            lacking.push("its mode".into());
        }
        self.modified.map_or(Ok(()), |time| sys::set_modified(file, time)).map(|()| lacking)
    }
}
