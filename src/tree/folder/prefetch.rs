//! Threads that list the directories which a walk is about to enter.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::listing::{DirectoryListing, Examine};
use crate::sys;

const THREADS: usize = 4;
/// A larger directory is left to the walk itself, which bounds the names held ahead of it.
const MOST_NAMES: usize = 4096;
/// This many listings are timed before each decision.
const SAMPLE: u32 = 12;
/// Handing over a quicker listing would cost more than making it.
const WORTH_HANDING_OVER: Duration = Duration::from_micros(100);
/// Slower listings from a disk that may seek are seeks, and competing for its head makes them worse.
const SEEKING: Duration = Duration::from_millis(3);

/// A listing on its way. `None` arrives if the directory is too large.
pub(super) type PendingListing = Receiver<Option<io::Result<DirectoryListing>>>;
type ListingRequest = (PathBuf, Sender<Option<io::Result<DirectoryListing>>>);

#[derive(Default)]
pub(super) struct ListingPrefetcher {
    requests: Option<Sender<ListingRequest>>,
    timed: u32,
    time: Duration,
}

impl ListingPrefetcher {
    /// Notes how long the walk took to list `path`, and starts the threads once they would pay.
    pub fn observe(&mut self, path: &Path, time: Duration, examine: Examine) {
        self.timed += 1;
        self.time += time;
        if self.timed < SAMPLE || self.is_running() {
            return;
        }
        let mean = std::mem::take(&mut self.time) / std::mem::take(&mut self.timed);
        let seeks = || mean > SEEKING && sys::disk_of(path).is_none_or(|disk| disk.may_seek);
        // The engine's budget leaves the walk only a few descriptors when they are short.
        const PLENTY: usize = 512;
        if mean > WORTH_HANDING_OVER && !seeks() && sys::spare_descriptors(PLENTY) == PLENTY {
            self.start(examine);
        }
    }

    pub fn start(&mut self, examine: Examine) {
        let (sender, requests) = crossbeam_channel::unbounded::<ListingRequest>();
        for _ in 0..THREADS {
            let requests = requests.clone();
            let serve = move || {
                for (path, reply) in requests {
                    _ = reply.send(
                        DirectoryListing::read_if_small(&path, examine, MOST_NAMES).transpose(),
                    );
                }
            };
            // With no thread at all, requests fail and the walk lists for itself.
            _ = std::thread::Builder::new().stack_size(256 << 10).spawn(serve);
        }
        self.requests = Some(sender);
    }

    pub fn is_running(&self) -> bool {
        self.requests.is_some()
    }

    pub fn request(&self, path: PathBuf) -> Option<PendingListing> {
        let (reply, pending) = crossbeam_channel::bounded(1);
        self.requests.as_ref()?.send((path, reply)).ok()?;
        Some(pending)
    }
}
