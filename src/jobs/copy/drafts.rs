//! Where a copy writes its files until they are verified. It also keeps two copies apart.
//!
//! A lock does that where locks work. On a share where they do nothing, each run has a folder of its
//! own, and everything that it publishes is renamed out of that. A run that finds another's folder
//! either gives way or removes it, and then the other can publish nothing more.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::core::names;
use crate::fixity::manifest::open_or_create;
use crate::sys;

pub const DRAFTS: &str = ".deepsum-drafts";
const LOCK: &str = "lock";
const RUN: &str = "run-";
/// Another machine's run is taken to be dead once it has written nothing for this long.
const SILENT_SECONDS: u64 = 120;
/// Thousands of drafts in one folder make each name slow to add, and threads wait for its lock.
const SUBFOLDERS: usize = 128;
const ROWS_PER_SUBFOLDER: usize = 128;
const ROWS_WITHOUT_SUBFOLDERS: usize = 1024;

pub struct Drafts {
    shared: PathBuf,
    own: PathBuf,
    lock: Option<File>,
    /// Whether each could be made, once it has been wanted.
    subfolders: Vec<OnceLock<bool>>,
}

impl Drafts {
    /// `shared` is the folder of drafts, which exists. What killed runs left in it is removed.
    pub fn take(shared: PathBuf) -> io::Result<Self> {
        let lock = open_or_create(&shared.join(LOCK))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(io::Error::other("another copy is writing to it"));
        }
        let prefix = format!("{RUN}{:08x}-", crc32fast::hash(sys::describe_host()[3].as_bytes()));
        let own = tempfile::Builder::new().prefix(&prefix).tempdir_in(&shared)?.keep();
        let own = shared.join(own.file_name().unwrap_or_default());
        let subfolders = vec![OnceLock::new(); SUBFOLDERS];
        let drafts = Self { shared, own, lock: Some(lock), subfolders };
        // By the destination's clock, which may not be ours.
        let now = sys::stat(&drafts.own, false)?.modified.seconds;
        for entry in fs::read_dir(&drafts.shared)? {
            let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            let name = names::bytes(&name);
            if name.iter().all(u8::is_ascii_digit) {
                _ = fs::remove_file(path);
            } else if name.starts_with(RUN.as_bytes()) && path != drafts.own {
                if !name.starts_with(prefix.as_bytes()) && was_written_about(&path, now) {
                    return Err(io::Error::other(
                        "a copy on another machine is writing to it; if that was stopped, run this \
                         again in two minutes",
                    ));
                }
                // At once, since its run may still be adding to it.
                let taken = drafts.own.join(names::to_path(name));
                fs::rename(path, &taken)?;
                _ = fs::remove_dir_all(taken);
            }
        }
        Ok(drafts)
    }

    pub fn path(&self, name: impl ToString) -> PathBuf {
        self.own.join(name.to_string())
    }

    /// The draft of a small file. A large one must lie where another run sees that it is growing.
    pub fn path_of_small(&self, row: usize) -> PathBuf {
        let number = row / ROWS_PER_SUBFOLDER % SUBFOLDERS;
        let folder = self.path(format!("small-{number}"));
        let is_made = || *self.subfolders[number].get_or_init(|| fs::create_dir(&folder).is_ok());
        match row >= ROWS_WITHOUT_SUBFOLDERS && is_made() {
            true => folder.join(row.to_string()),
            false => self.path(row),
        }
    }

    /// A place for a file that is to outlive this run, and not the next.
    pub fn set_aside(&self, number: usize) -> PathBuf {
        self.shared.join(number.to_string())
    }

    /// A file on the destination's volume that has been open since before the first write.
    pub fn handle(&self) -> Option<&File> {
        self.lock.as_ref()
    }

    pub fn require_held(&self) -> io::Result<()> {
        let problem = "another copy has taken it over; run this again once that has ended";
        if self.own.is_dir() { Ok(()) } else { Err(io::Error::other(problem)) }
    }

    /// Replaces `target` all at once, and syncs it.
    pub fn publish(&self, target: &Path, content: &[u8]) -> io::Result<()> {
        let draft = self.path("list");
        let mut file = File::create_new(&draft)?;
        file.write_all(content).and_then(|()| sys::sync(&file))?;
        drop(file);
        fs::rename(draft, target).and_then(|()| sys::sync_name(target))
    }

    /// Removes the folder, which changes the destination's time. Nothing can be written afterwards.
    pub fn release(&mut self) {
        if self.lock.is_some() {
            _ = fs::remove_dir_all(&self.own);
            // FUSE and NFS hide an open file in place of removing it.
            self.lock = None;
            _ = (fs::remove_file(self.shared.join(LOCK)), fs::remove_dir(&self.shared));
        }
    }
}

impl Drop for Drafts {
    fn drop(&mut self) {
        self.release();
    }
}

fn was_written_about(folder: &Path, now: i64) -> bool {
    let inner = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut stats = [folder.into()].into_iter().chain(inner).flat_map(|it| sys::stat(&it, false));
    stats.any(|stat| stat.modified.seconds.abs_diff(now) < SILENT_SECONDS)
}
