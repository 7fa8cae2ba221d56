//! `storage` for the systems that tell us nothing about caches and disks.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::Disk;

pub fn is_cached(_: &File, _offset: u64) -> Option<bool> {
    None
}

pub fn cached_bytes(_: &File, _offset: u64, _length: u64) -> Option<u64> {
    None
}

pub fn honours_direct(_: &File) -> Option<bool> {
    None
}

pub fn unshare_credentials() {}

pub fn give_way() {}

pub fn has_true_sizes(_device: u64) -> bool {
    false
}

pub fn stores_nothing(_: &File) -> bool {
    false
}

#[cfg(unix)]
pub(super) fn lives_in_memory(_: &File) -> bool {
    false
}

pub fn set_direct(_: &File, _is_on: bool) -> bool {
    false
}

pub fn memory_size() -> Option<u64> {
    None
}

pub fn time_without_a_core() -> Option<Duration> {
    None
}

pub fn expect_sequential_reads(_: &File) {}

pub fn widen_pipe(_: &File) {}

pub fn prefetch(_: &File, _: Range<u64>) {}

pub fn evict(_: &File, _offset: u64, _length: u64) {}

pub fn position_on_disk(_: &File) -> Option<u64> {
    None
}

pub fn disk_of(_: &Path) -> Option<Disk> {
    None
}

/// Windows gives the real path of a share, mapped or not, as `\\?\UNC\server\share`.
pub fn is_remote(path: &Path) -> bool {
    let is_share = |real: std::path::PathBuf| real.to_string_lossy().starts_with(r"\\?\UNC\");
    cfg!(windows) && path.canonicalize().is_ok_and(is_share)
}
