//! Linux, macOS and the BSDs.

mod file;
mod folder;
mod map_guard;
mod metadata;
mod process;
mod trail;
mod uncached;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub use file::*;
pub use folder::{Folder, open, open_below, stat, sync_folder};
#[cfg(target_os = "linux")]
pub(super) use folder::{flags_to_read, keep_access_time};
pub(super) use map_guard::MapGuard;
pub use metadata::stat_open;
pub use process::*;
pub use trail::Trail;
pub use uncached::{bypass_cache, drop_cached};

pub fn name_from_bytes(bytes: &[u8]) -> std::borrow::Cow<'_, OsStr> {
    OsStr::from_bytes(bytes).into()
}
