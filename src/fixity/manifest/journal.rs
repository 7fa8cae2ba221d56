//! Records each file as it is hashed, so that an interrupted run need not read it again.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::frames::{
    CHECKPOINT_MAGIC, FrameDecoder, FrameEncoder, FrameKind, Observation, PriorState, STATE_MAGIC,
};
use super::lock;
use super::sidecars::{STATE, in_the_way, keep_as_private, open_or_create, sidecar};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

/// A kill loses at most this many files, or this many bytes of reading.
const FLUSH_FILES: u64 = 256;
const FLUSH_BYTES: u64 = 1 << 20;
/// A power cut loses this much more.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

/// A state file or checkpoint, open for appending.
pub struct Journal {
    file: File,
    path: PathBuf,
    encoder: FrameEncoder,
    unflushed_files: u64,
    unflushed_bytes: u64,
    /// When the first frame that is not yet synced was written.
    unsynced_at: Option<Instant>,
}

impl Journal {
    /// Opens a manifest's state, or begins one. The caller holds the manifest's lock.
    /// Observations of another root are still given: times may have been copied with the files.
    pub fn of_state(
        manifest: &Path,
        root: &[u8],
        each: impl FnMut(FrameKind, &Observation),
    ) -> Result<(Self, PriorState)> {
        let path = &sidecar(manifest, STATE);
        // A link there must not lead `update` to overwrite another file.
        if path.is_symlink() {
            return Err(in_the_way(path));
        }
        let failed = Error::at(path);
        let file = open_or_create(path).map_err(&failed)?;
        let mut decoder = FrameDecoder::new(&file);
        let prior = decoder.open(STATE_MAGIC, root).map_err(&failed)?;
        match prior {
            PriorState::Same | PriorState::Other => decoder.replay(each).map_err(&failed)?,
            PriorState::Missing | PriorState::Damaged => {}
            PriorState::Foreign => return Err(in_the_way(path)),
        }
        let sound_length = decoder.sound_length;
        keep_as_private(manifest, &file);
        Ok((Self::append(file, path, sound_length, STATE_MAGIC, root).map_err(failed)?, prior))
    }

    /// Opens and locks a checkpoint. One that has another `subject` is emptied.
    pub fn of_checkpoint(
        path: &Path,
        subject: &[u8],
        each: impl FnMut(FrameKind, &Observation),
    ) -> Result<(Self, PriorState)> {
        let (failed, name) = (Error::at(path), names::shown(path));
        let file = open_or_create(path).map_err(&failed)?;
        if !lock::try_take(&file).map_err(&failed)? {
            return Err(Error::Refused(format!("another audit is using the checkpoint {name}")));
        }
        let mut decoder = FrameDecoder::new(&file);
        let prior = decoder.open(CHECKPOINT_MAGIC, subject).map_err(&failed)?;
        let sound_length = match prior {
            PriorState::Same => {
                decoder.replay(each).map(|()| decoder.sound_length).map_err(&failed)?
            }
            PriorState::Other | PriorState::Missing => 0,
            PriorState::Damaged | PriorState::Foreign => {
                let advice = "give --resume the name of a new file";
                return Err(Error::Refused(format!("{name} is not a checkpoint; {advice}")));
            }
        };
        let journal = Self::append(file, path, sound_length, CHECKPOINT_MAGIC, subject);
        Ok((journal.map_err(failed)?, prior))
    }

    /// Cuts off whatever follows the sound part, and begins the file if there is none.
    fn append(
        mut file: File,
        path: &Path,
        sound_length: u64,
        magic: &[u8],
        binding: &[u8],
    ) -> io::Result<Self> {
        if file.metadata()?.len() != sound_length {
            file.set_len(sound_length)?;
        }
        file.seek(SeekFrom::Start(sound_length))?;
        if sound_length == 0 {
            FrameEncoder::begin(magic, binding).write_to(&file)?;
            file.sync_all()?;
            sys::sync_folder(crate::core::atomic::folder_of(path))?;
        }
        let (path, encoder) = (path.into(), FrameEncoder::default());
        Ok(Self { file, path, encoder, unflushed_files: 0, unflushed_bytes: 0, unsynced_at: None })
    }

    pub fn record(&mut self, observation: &Observation) -> Result<()> {
        self.encoder.observe(FrameKind::Journal, observation);
        self.unflushed_files += 1;
        self.unflushed_bytes += observation.baseline.stamp.size;
        if self.unflushed_files >= FLUSH_FILES || self.unflushed_bytes >= FLUSH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.unflushed_files > 0 {
            self.encoder.write_to(&self.file).map_err(Error::at(&self.path))?;
            (self.unflushed_files, self.unflushed_bytes) = (0, 0);
            self.unsynced_at.get_or_insert_with(Instant::now);
        }
        if self.unsynced_at.take_if(|since| since.elapsed() >= SYNC_INTERVAL).is_some() {
            self.file.sync_data().map_err(Error::at(&self.path))?;
        }
        Ok(())
    }

    /// Deletes a checkpoint whose audit has been reported.
    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).map_err(Error::at(&self.path))
    }
}
