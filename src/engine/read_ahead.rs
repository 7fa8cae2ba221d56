//! The files of a stream that have been read into memory, and wait for the workers.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;

use super::settings::Settings;
use super::stored::read_whole;
use super::task::InputIndex;
use crate::core::error::describe;
use crate::source::{Medium, Origin, Source, StoredFile, StoredPlace};

/// The lanes fill only if many large files wait at once.
const MOST_HELD: u64 = 64 << 20;
const WORTH_HANDING_OUT: u64 = 4 << 20;
/// A smaller file is copied. A larger one keeps the stream's own buffers, and so some bytes beside it.
const LEAST_SHARED: u64 = 256 << 10;

#[derive(Default)]
pub struct ReadAhead {
    sizes: HashMap<InputIndex, u64>,
    held: u64,
    not_handed_out: u64,
}

impl ReadAhead {
    pub fn limit(settings: &Settings) -> u64 {
        settings.memory.map_or(MOST_HELD, |memory| memory.min(MOST_HELD))
    }

    pub fn held(&self) -> u64 {
        self.held
    }

    pub fn read(&mut self, index: InputIndex, file: &dyn StoredFile) -> Origin {
        let size = file.size();
        let copy = || {
            let mut bytes = vec![0; size as usize + 1];
            read_whole(file, &mut bytes).map(|length| bytes.truncate(length))?;
            Ok(Medium::of_bytes(bytes))
        };
        let shared = if size < LEAST_SHARED { Ok(None) } else { file.share() };
        let bytes = shared.and_then(|it| it.map_or_else(copy, |it| Ok(Medium::new(it, size))));
        self.sizes.insert(index, size);
        self.held += size;
        self.not_handed_out += size;
        let place = StoredPlace { is_in_turn: false, ..file.place() };
        Origin::Stored(Arc::new(HeldFile(place, bytes.map_err(|error| describe(&error)))))
    }

    /// If so, the caller must hand out its tasks.
    pub fn is_worth_handing_out(&mut self) -> bool {
        let is_worth = self.not_handed_out >= WORTH_HANDING_OUT;
        if is_worth {
            self.not_handed_out = 0;
        }
        is_worth
    }

    /// Call with every input that has its result.
    pub fn release(&mut self, index: InputIndex) {
        if !self.sizes.is_empty() {
            self.held -= self.sizes.remove(&index).unwrap_or(0);
        }
    }
}

/// A file's bytes, or why they could not be read.
struct HeldFile(StoredPlace, Result<Medium, String>);

impl StoredFile for HeldFile {
    fn size(&self) -> u64 {
        self.1.as_ref().map_or(0, Medium::len)
    }

    fn place(&self) -> StoredPlace {
        self.0
    }

    fn open(&self) -> io::Result<Box<dyn Source>> {
        Ok(Box::new(self.1.clone().map_err(io::Error::other)?))
    }
}
