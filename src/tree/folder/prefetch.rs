//! Threads that list the directories which a walk is about to enter.
//!
//! Each listing that arrives names further directories, so the threads get ahead in depth too. They
//! take the earliest in the order of the walk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use super::listing::{DirectoryListing, Examine};
use crate::core::names;
use crate::sys::{self, Folder, Trail};

const THREADS: usize = 4;
const THREADS_FOR_A_SERVER: usize = 32;
/// A larger directory is left to the walk itself.
const MOST_NAMES: usize = 4096;
/// The listings that wait for the walk hold about this many names. Each costs some besides its own.
const MOST_HELD: usize = 64 << 10;
const NAMES_FOR_A_LISTING: usize = 8;
/// This many listings are timed before each decision.
const SAMPLE: u32 = 12;
/// Handing over a quicker listing would cost more than making it.
const WORTH_HANDING_OVER: Duration = Duration::from_micros(100);
/// The first listing of a sample that takes this long may have come from a server.
const ROUND_TRIP: Duration = Duration::from_micros(400);
/// Slower listings from a disk that may seek are seeks, and competing for its head makes them worse.
const SEEKING: Duration = Duration::from_millis(3);

/// A path with NUL for each separator, so that keys sort in the order of the walk.
type Key = Vec<u8>;
/// `None` if the directory is too large.
type Listed = Option<io::Result<DirectoryListing>>;
/// Whether the walk is likely to enter the directory at a path.
pub(super) type Wanted<'a> = &'a dyn Fn(&[u8]) -> bool;

fn swapped(path: &[u8], old: u8, new: u8) -> Vec<u8> {
    path.iter().map(|&byte| if byte == old { new } else { byte }).collect()
}

fn key_of(path: &[u8]) -> Key {
    swapped(path, MAIN_SEPARATOR as u8, 0)
}

fn path_of(key: &[u8]) -> Vec<u8> {
    swapped(key, 0, MAIN_SEPARATOR as u8)
}

fn cost(listed: &Listed) -> usize {
    NAMES_FOR_A_LISTING + listed.iter().flatten().map(DirectoryListing::left).sum::<usize>()
}

/// Decides whether prefetching would pay.
#[derive(Default)]
pub(super) struct ListingTimer {
    timed: u32,
    time: Duration,
}

impl ListingTimer {
    /// Notes how long the walk took to list `path`. Says how many threads to start, if any.
    pub fn observe(&mut self, path: &Path, time: Duration) -> Option<usize> {
        // The engine's budget leaves the walk only a few descriptors when they are short.
        const PLENTY: usize = 512;
        let may_start = |threads| (sys::spare_descriptors(PLENTY) == PLENTY).then_some(threads);
        if self.timed == 0 && time > ROUND_TRIP && sys::is_remote(path) {
            return may_start(THREADS_FOR_A_SERVER);
        }
        self.timed += 1;
        self.time += time;
        if self.timed < SAMPLE {
            return None;
        }
        let mean = std::mem::take(&mut self.time) / std::mem::take(&mut self.timed);
        let seeks = || mean > SEEKING && sys::disk_of(path).is_none_or(|disk| disk.may_seek);
        match mean > WORTH_HANDING_OVER {
            true if sys::is_remote(path) => may_start(THREADS_FOR_A_SERVER),
            true if !seeks() => may_start(THREADS),
            _ => None,
        }
    }
}

pub(super) struct ListingPrefetcher {
    requests: Sender<Key>,
    replies: Receiver<(Key, Listed)>,
    /// How many more requests may be made before a reply.
    free: usize,
    waiting: BTreeSet<Key>,
    requested: BTreeSet<Key>,
    listed: BTreeMap<Key, Listed>,
    held: usize,
}

impl ListingPrefetcher {
    pub fn start(threads: usize, examine: Examine) -> Self {
        let (requests, incoming) = crossbeam_channel::unbounded::<Key>();
        let (outgoing, replies) = crossbeam_channel::unbounded();
        let start = |_| {
            let (incoming, outgoing) = (incoming.clone(), outgoing.clone());
            let serve = move || {
                incoming.iter().try_for_each(|key| {
                    let path = names::to_path(&path_of(&key));
                    let read =
                        |it| DirectoryListing::read_if_small(&it, &path, examine, MOST_NAMES);
                    outgoing.send((key, Folder::open(&path).and_then(read).transpose())).ok()
                })
            };
            std::thread::Builder::new().stack_size(256 << 10).spawn(serve).ok()
        };
        // With no thread at all, nothing is requested and the walk lists for itself.
        let free = 2 * (0..threads).map_while(start).count();
        let (waiting, requested) = (BTreeSet::new(), BTreeSet::new());
        Self { requests, replies, free, waiting, requested, listed: BTreeMap::new(), held: 0 }
    }

    /// How many subdirectories each open directory should offer now. One may have millions.
    pub fn offers_wanted(&self) -> usize {
        if self.waiting.len() < MOST_NAMES { 64 } else { 1 }
    }

    /// Takes note of up to `most` more subdirectories of `folder`, whose path ends in a separator.
    pub fn offer(
        &mut self,
        folder: &[u8],
        listing: &mut DirectoryListing,
        most: usize,
        wanted: Wanted,
    ) {
        if Trail::is_deep(folder) {
            return;
        }
        for _ in 0..most {
            let Some(name) = listing.offer_folder() else { break };
            let path = [folder, name].concat();
            let key = key_of(&path);
            if wanted(&path) && !self.requested.contains(&key) && !self.listed.contains_key(&key) {
                self.waiting.insert(key);
            }
        }
    }

    /// The listing of `path`, unless the walk must make it. With `beyond`, the subdirectories of
    /// other listings are prefetched too.
    pub fn take(&mut self, path: &[u8], beyond: Option<Wanted>) -> Listed {
        let key = key_of(path);
        while self.waiting.first().is_some_and(|first| *first <= key) {
            self.waiting.pop_first();
        }
        while let Some(passed) = self.listed.first_entry().filter(|it| *it.key() < key) {
            self.held -= cost(&passed.remove());
        }
        loop {
            self.request_more();
            let reply = match self.requested.contains(&key) {
                true => self.replies.recv().ok(),
                false => self.replies.try_recv().ok(),
            };
            let Some((arrived, mut listed)) = reply else { break };
            self.requested.remove(&arrived);
            self.free += 1;
            if let (Some(Ok(listing)), Some(wanted), true) = (&mut listed, beyond, arrived >= key) {
                self.offer(&path_of(&[&arrived[..], &[0]].concat()), listing, usize::MAX, wanted);
            }
            self.held += cost(&listed);
            self.listed.insert(arrived, listed);
            if self.listed.contains_key(&key) && self.replies.is_empty() {
                self.request_more();
                break;
            }
        }
        self.listed.remove(&key).inspect(|listed| self.held -= cost(listed))?
    }

    fn request_more(&mut self) {
        while let Some(next) = self.waiting.first().filter(|_| self.free > 0) {
            if self.held > MOST_HELD {
                // What is far off must not keep out what is needed soon.
                let Some(last) = self.listed.last_entry().filter(|it| it.key() > next) else {
                    break;
                };
                let (key, listed) = last.remove_entry();
                self.held -= cost(&listed);
                self.waiting.insert(key);
            } else if let Some(key) = self.waiting.pop_first() {
                self.free -= 1;
                self.requested.insert(key.clone());
                _ = self.requests.send(key);
            }
        }
    }
}
