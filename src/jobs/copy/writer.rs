//! Writes one file's bytes to a draft in each destination, as the engine reads them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::engine::{Hashed, Sink};
use crate::sys;

/// Set if a draft could not be written. That is no fault of the source, or of the other drafts.
pub type DraftError = Arc<OnceLock<io::Error>>;

#[derive(Default)]
pub struct DraftWriter(Vec<OpenDraft>);

struct OpenDraft {
    path: PathBuf,
    file: Option<File>,
    error: DraftError,
}

impl DraftWriter {
    pub fn add(&mut self, path: PathBuf) -> DraftError {
        let error = DraftError::default();
        self.0.push(OpenDraft { path, file: None, error: error.clone() });
        error
    }

    fn with_each(&mut self, action: impl Fn(&mut File) -> io::Result<()>) {
        self.0.retain_mut(|OpenDraft { path, file, error }| {
            let done = match file {
                Some(file) => action(file),
                None => File::create_new(&path).and_then(|created| action(file.insert(created))),
            };
            // On a full disk, its space may still do for a smaller file.
            done.map_err(|cause| _ = (file.take(), fs::remove_file(path), error.set(cause))).is_ok()
        });
    }
}

impl Sink for DraftWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.with_each(|file| file.write_all(bytes));
        Ok(())
    }

    fn finish(mut self: Box<Self>, hashed: &Hashed) -> io::Result<()> {
        self.with_each(|file| {
            hashed.stat.iter().try_for_each(|stat| sys::set_times(file, stat))?;
            sys::begin_sync(file)
        });
        Ok(())
    }

    fn descriptors(&self) -> usize {
        self.0.len()
    }
}
