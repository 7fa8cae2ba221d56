//! All the folders that can be decoded, as one stream in which each file has its place.

use std::io::{self, Read};
use std::sync::Arc;

use super::folder::Folder;
use crate::source::Medium;
use crate::source::kit::damaged;
use crate::tree::inside::compression::Decoder;

/// Each with whether all its files have CRCs.
pub type Folders = Arc<[(Folder, bool)]>;

pub fn decoder(archive: &Medium, folders: Folders) -> Decoder {
    Box::new(Solid { archive: archive.clone(), folders, begun: 0, decoder: None, left: 0 })
}

struct Solid {
    archive: Medium,
    folders: Folders,
    begun: usize,
    /// That of the latest folder, until it fails, and how many of its bytes are to come.
    decoder: Option<Decoder>,
    left: u64,
}

impl Solid {
    /// Zeros stand for the rest of a damaged folder, so that the later ones keep their places. Its own
    /// files then fail by their CRCs.
    fn pass_damage(&mut self, error: io::Error) -> io::Result<()> {
        let (folder, has_crcs) = &self.folders[self.begun - 1];
        let is_credible = self.left / 2000 <= folder.packed_size().min(self.archive.len());
        self.decoder = None;
        if *has_crcs && is_credible && error.raw_os_error().is_none() { Ok(()) } else { Err(error) }
    }
}

impl Read for Solid {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 {
            let Some((folder, _)) = self.folders.get(self.begun) else { return Ok(0) };
            (self.begun, self.left, self.decoder) = (self.begun + 1, folder.size(), None);
            match folder.decoder(&self.archive) {
                Ok(decoder) => self.decoder = Some(decoder),
                Err(error) => self.pass_damage(error)?,
            }
        }
        let mut length = self.left.min(buffer.len() as u64) as usize;
        match self.decoder.as_mut().map(|decoder| decoder.read(&mut buffer[..length])) {
            Some(Ok(0)) if length > 0 => self.pass_damage(damaged("it ends early"))?,
            Some(Ok(read)) => length = read,
            Some(Err(error)) => self.pass_damage(error)?,
            None => {}
        }
        if self.decoder.is_none() {
            buffer[..length].fill(0);
        }
        self.left -= length as u64;
        Ok(length)
    }
}
