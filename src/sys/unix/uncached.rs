//! Makes a file's bytes come from its medium, and not from the page cache.

use std::fs::File;
use std::io;

use memmap2::MmapOptions;

use super::file::sync;
use super::metadata::stat_open;
use crate::sys::Kind;

/// Makes every later read of `file` reach its medium, or fails with the reason.
#[cfg(target_os = "linux")]
pub fn bypass_cache(file: &mut File) -> io::Result<()> {
    let is_honoured = crate::sys::storage::honours_direct(file);
    if is_honoured == Some(false) || !crate::sys::storage::set_direct(file, true) {
        return drop_cached(file);
    }
    if is_honoured.is_none() {
        // Btrfs does not say, and reads a compressed file through the cache.
        _ = drop_cached(file);
    }
    Ok(())
}

/// Makes every later read of `file` reach its medium, or fails with the reason.
#[cfg(not(target_os = "linux"))]
pub fn bypass_cache(file: &mut File) -> io::Result<()> {
    // This keeps new pages out of the cache, but reads still use those that are there.
    #[cfg(target_vendor = "apple")]
    rustix::fs::fcntl_nocache(&*file, true)?;
    drop_cached(file)
}

/// Writes out and drops the file's cached pages, and fails unless they are then seen to be gone.
pub fn drop_cached(file: &File) -> io::Result<()> {
    /// Mapped at a time, so that any size fits in the address space.
    const WINDOW: u64 = 256 << 20;
    let stat = stat_open(file)?;
    if stat.kind != Kind::File {
        return Err(io::Error::other(
            "cannot bypass the cache: this device cannot be read directly",
        ));
    }
    if crate::sys::storage::lives_in_memory(file) {
        return Ok(());
    }
    for offset in (0..stat.size).step_by(WINDOW as usize) {
        let length = WINDOW.min(stat.size - offset) as usize;
        let is_gone = || drop_pages(file, offset, length).unwrap_or(false);
        // A page that is yet to be written cannot be dropped.
        if !(is_gone() || (sync(file).is_ok() && is_gone())) {
            return Err(io::Error::other(
                "cannot bypass the cache: its file system has no direct reads, and its pages \
                 were not seen to leave; is it mapped by a program, or another user's?",
            ));
        }
    }
    Ok(())
}

/// True if none of the range is cached afterwards. Linux calls every page cached for a user who
/// neither owns the file nor may write to it.
fn drop_pages(file: &File, offset: u64, length: usize) -> io::Result<bool> {
    let map = MmapOptions::new().offset(offset).len(length).map_raw_read_only(file)?;
    let start = map.as_mut_ptr().cast();
    #[cfg(target_os = "linux")]
    crate::sys::storage::evict(file, offset, 0);
    // SAFETY: the range is `map`, which is live, and nothing refers to its bytes.
    #[cfg(not(target_os = "linux"))]
    unsafe {
        libc::msync(start, length, libc::MS_INVALIDATE)
    };
    let mut pages = vec![0_u8; length.div_ceil(rustix::param::page_size())];
    // SAFETY: the range is `map`, which is live, and `pages` has a byte for each of its pages.
    if unsafe { libc::mincore(start, length, pages.as_mut_ptr().cast()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(pages.iter().all(|page| page & 1 == 0))
}
