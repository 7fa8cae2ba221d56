//! Says where a read that is to reach the medium may still be answered from a cache.

use std::collections::HashMap;
use std::path::Path;

use crate::sys::{self, Stat, Volume};

#[derive(Default)]
pub struct CacheWatch {
    /// By device. `None` once there is nothing more to say of it.
    volumes: HashMap<u64, Option<Volume>>,
}

impl CacheWatch {
    /// Is given each file before it is read. Empties the caches that can be emptied, and for any
    /// other gives a notice, once for each volume.
    pub fn see(&mut self, path: &Path, device: u64, stat: Option<&Stat>) -> Option<String> {
        let examine = || Some(Volume::of(path)).filter(|volume| !volume.drop_drive_cache());
        let volume = self.volumes.entry(device).or_insert_with(examine);
        let stat = || stat.copied().or_else(|| sys::stat(path, true).ok());
        let why = (*volume)?.cache_in_the_way(&stat()?)?;
        *volume = None;
        Some(cache_notice(why))
    }
}

pub fn cache_notice(why: &str) -> String {
    format!(
        "a cache could not be bypassed here: {why}; mount it anew and audit it to read the medium"
    )
}
