//! Windows.

mod file;
mod folder;
mod metadata;
mod path;
mod process;

use std::io;

pub use file::*;
pub use folder::{Folder, Trail, open_below, sync_folder};
pub use metadata::{stat, stat_open};
pub use path::name_from_bytes;
pub use process::*;

/// Windows does not let a mapped file shrink, so there is nothing to guard against but a bad sector,
/// which ends the process with a failing status.
pub(super) struct MapGuard;

impl MapGuard {
    pub fn new(_mapping: &[u8]) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn has_faulted(&self) -> bool {
        false
    }
}

/// Turns a Win32 `BOOL` into a result.
fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
