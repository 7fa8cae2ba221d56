//! Keeps two updates of one manifest apart.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::sidecars::{LOCK, PREVIOUS, STATE, in_the_way, open_or_create, sidecar};
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

/// The system releases the lock when its process ends, so a file left by a kill blocks nobody.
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
        let failed = Error::at(manifest);
        let _file = loop {
            let file = open_or_create(&path).map_err(&failed)?;
            if !try_take(&file).map_err(&failed)? {
                let name = names::shown(manifest);
                return Err(Error::Refused(format!("another update of {name} is running")));
            }
            // The last holder may have removed the file between the open and the lock.
            let held = sys::stat_open(&file).map_err(&failed)?.id;
            match sys::stat(&path, true) {
                Ok(named) if named.id == held => break file,
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
                _ => {}
            }
        };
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

/// Whether the file is now locked by us, rather than by another process.
pub(super) fn try_take(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        // Without locks, runs can waste each other's work, but every file is still replaced whole.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
