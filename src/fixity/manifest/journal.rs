//! Records each file as it is hashed, so that an interrupted run need not read it again.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::frames::{
    CHECKPOINT_MAGIC, FrameDecoder, FrameEncoder, FrameKind, Observation, PriorState, STATE_MAGIC,
    StateOpened,
};
use super::lock::open_locked;
use super::sidecars::{STATE, in_the_way, keep_as_private, open_or_create, sidecar};
use super::stored::StoredState;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::RESUME;
use crate::sys;

/// A kill loses at most this many files, or this many bytes of reading.
const FLUSH_FILES: u64 = 256;
const FLUSH_BYTES: u64 = 1 << 20;
/// A power cut loses this much more.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

/// What was read before a longer pause says too little about the files today.
const LONGEST_PAUSE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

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

/// A journal to append to, and the files that interrupted runs had finished.
pub struct Resume {
    pub journal: Journal,
    pub finished: StoredState,
}

impl Resume {
    /// Opens a manifest's state, or begins one. The caller holds the manifest's lock.
    /// Observations of another root are still given: times may have been copied with the files.
    pub fn of_state(
        manifest: &Path,
        root: &[u8],
        mut each: impl FnMut(FrameKind, &Observation),
    ) -> Result<(Self, StateOpened)> {
        let path = &sidecar(manifest, STATE);
        // A link there must not lead `update` to overwrite another file.
        if path.is_symlink() {
            return Err(in_the_way(path));
        }
        let (failed, is_new) = (Error::at(path), !path.exists());
        if is_new {
            // All at once, since a state that is empty or has no end counts as damaged.
            let (draft, mut encoder) =
                (Replacement::begin(path)?, FrameEncoder::begin(STATE_MAGIC, root));
            encoder.end(&[]);
            encoder.write_to(draft.file()).map_err(&failed)?;
            draft.commit()?;
        }
        let mut file = open_or_create(path).map_err(&failed)?;
        let length = file.metadata().map_err(&failed)?.len();
        let (mut decoder, mut finished) = (FrameDecoder::new(&file), StoredState::default());
        let each = |kind, observation: &Observation| {
            each(kind, observation);
            if kind == FrameKind::Journal {
                finished.add(observation);
            }
        };
        let mut state = decoder.read_state(root, length, each).map_err(&failed)?;
        let sound_length = decoder.sound_length;
        if state.prior == PriorState::Foreign {
            return Err(in_the_way(path));
        } else if state.is_damaged {
            // With this version and no end, it still counts as damaged once its tail is cut off.
            file.rewind().and_then(|()| file.write_all(STATE_MAGIC)).map_err(&failed)?;
        } else if state.root.is_none() {
            state.prior = PriorState::Missing;
        }
        keep_as_private(manifest, &file);
        finished.sort();
        let journal = Journal::append(file, path, sound_length, STATE_MAGIC, root);
        Ok((Self { journal: journal.map_err(failed)?, finished }, state))
    }

    /// Opens and locks a checkpoint. One that is stale or was made for another root is emptied. It
    /// holds what files contained, not whether they matched, so it outlasts changes to the list.
    pub fn of_checkpoint(path: &Path, root: &[u8]) -> Result<(Self, PriorState)> {
        let (failed, name) = (Error::at(path), names::shown(path));
        let file = open_locked(path, false).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => {
                Error::Refused(format!("another audit is using the checkpoint {name}"))
            }
            _ => failed(error),
        })?;
        let (mut decoder, mut finished) = (FrameDecoder::new(&file), StoredState::default());
        let written = file.metadata().and_then(|it| it.modified()).map_err(&failed)?;
        let is_stale = written.elapsed().is_ok_and(|pause| pause > LONGEST_PAUSE);
        let prior = match decoder.open(CHECKPOINT_MAGIC, root).map_err(&failed)? {
            PriorState::Same if is_stale => PriorState::Stale,
            prior => prior,
        };
        let sound_length = match prior {
            PriorState::Same => decoder
                .replay(&mut Vec::new(), |_, seen| finished.add(seen))
                .map(|_| decoder.sound_length)
                .map_err(&failed)?,
            PriorState::Other | PriorState::Stale | PriorState::Missing => 0,
            PriorState::Damaged | PriorState::Foreign => {
                let advice = format!("give {RESUME} the name of a new file");
                return Err(Error::Refused(format!("{name} is not a checkpoint; {advice}")));
            }
        };
        finished.sort();
        let journal = Journal::append(file, path, sound_length, CHECKPOINT_MAGIC, root);
        Ok((Self { journal: journal.map_err(failed)?, finished }, prior))
    }
}

impl Journal {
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
            sys::sync(&file)?;
            // Not every file system can sync a folder, and a lost journal costs only time.
            _ = sys::sync_folder(atomic::folder_of(path));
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
            sys::sync(&self.file).map_err(Error::at(&self.path))?;
        }
        Ok(())
    }

    /// Deletes the checkpoint of an audit that has read everything. It is emptied first, so that
    /// one which cannot be deleted spares no reading.
    pub fn remove(self) -> Result<()> {
        let emptied = self.file.set_len(0).and_then(|()| sys::sync(&self.file));
        fs::remove_file(&self.path).or(emptied).map_err(Error::at(&self.path))
    }
}
