//! Keeps apart the runs that write one file. A lock ends with its process, so a kill blocks nobody.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::sidecars::{LOCK, PREVIOUS, STATE, in_the_way, open_or_create, sidecar};
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

/// The right to replace a manifest and its state.
pub struct UpdateLock {
    path: PathBuf,
    _file: File,
}

impl UpdateLock {
    /// Also clears away the drafts of an update that was killed.
    pub fn take(manifest: &Path) -> Result<Self> {
        let path = sidecar(manifest, LOCK);
        let left = path.symlink_metadata().ok();
        if left.as_ref().is_some_and(|found| !found.is_file() || found.len() > 0) {
            return Err(in_the_way(&path));
        }
        let _file = open_locked(&path, false).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => {
                Error::Refused(format!("another update of {} is running", names::shown(manifest)))
            }
            _ => Error::at(manifest)(error),
        })?;
        if left.is_some() {
            for suffix in ["", STATE, PREVIOUS] {
                atomic::remove_drafts(&sidecar(manifest, suffix));
            }
        }
        Ok(Self { path, _file })
    }
}

impl Drop for UpdateLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Opens or creates a file, and locks it. If another process has it, this either `waits` or fails
/// with [`ErrorKind::WouldBlock`]. Where locks do not work, as on NFS without its lock service, runs
/// can waste each other's work, but every file is still replaced whole.
pub(super) fn open_locked(path: &Path, waits: bool) -> io::Result<File> {
    loop {
        let file = open_or_create(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if waits => _ = file.lock(),
            Err(TryLockError::WouldBlock) => return Err(ErrorKind::WouldBlock.into()),
            _ => {}
        }
        // The last holder may have removed or replaced the file between the open and the lock.
        match sys::stat(path, true) {
            Ok(named) if named.id == sys::stat_open(&file)?.id => return Ok(file),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}
