//! Reader threads, for files that are not in the page cache.
//!
//! A disk that [seeks](seek) gets one reader, which takes files in the order in which they lie.
//! Flash and network storage get many, so that many requests are in flight. Either way the bytes
//! reach the workers through a bounded channel.

mod deferred;
mod files;
mod group;
mod seek;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use hashbrown::HashMap;
use itertools::Itertools;

use super::queue::JobQueue;
use super::settings::Settings;
use super::task::{CacheState, InputTask, ThreadMessage};
use crate::source::Origin;
use crate::sys::{self, Disk, FileId, FileRing, Kind};
use deferred::DeferredFiles;
use files::{FileReader, ReadScope};

/// For a disk that serves many requests at once.
const MOST_READERS: usize = 16;
const TASKS_PER_LIST: usize = 48;
/// From a server each file takes several round trips, so more readers get fewer files each.
const MOST_REMOTE_READERS: usize = 32;
const TASKS_PER_REMOTE_LIST: usize = 12;
/// A directory, a file and a ring.
const READER_DESCRIPTORS: usize = 3;

/// Sends each task to the readers of its disk. Only the dispatcher uses it.
pub struct ReaderPool {
    queue: Arc<JobQueue>,
    /// From a [`volume`] to its disk's place in `disks`.
    by_volume: HashMap<FileId, usize>,
    disks: Vec<DiskReaders>,
}

struct DiskReaders {
    id: u64,
    state: Arc<DiskState>,
    task_lists: Sender<Vec<InputTask>>,
    /// For a disk that seeks, tasks wait here until the walk pauses, so that many are sorted at once.
    backlog: Vec<InputTask>,
    started: usize,
    is_remote: bool,
}

/// What the readers of one disk share.
struct DiskState {
    task_lists: Receiver<Vec<InputTask>>,
    /// Whether its latest files were not cached. If so, new ones come straight to its readers.
    is_cold: AtomicBool,
    /// What the system says of the disk, until a reader has measured it.
    seeks: AtomicBool,
    /// It is not to be measured.
    is_certain: bool,
    deferred: DeferredFiles,
}

impl ReaderPool {
    pub fn new(queue: Arc<JobQueue>) -> Self {
        Self { queue, by_volume: HashMap::new(), disks: Vec::new() }
    }

    /// Keeps the tasks that a reader should have, and returns the rest.
    pub fn divert(&mut self, mut tasks: Vec<InputTask>) -> Vec<InputTask> {
        let diverted: Vec<InputTask> = match self.queue.context.settings.skips_cache_check() {
            true => tasks.extract_if(.., |task| volume(task).is_some()).collect(),
            false if self.disks.is_empty() => return tasks,
            false => tasks.extract_if(.., |task| self.is_known_cold(task)).collect(),
        };
        self.take_cold(diverted);
        tasks
    }

    pub fn is_unused(&self) -> bool {
        self.disks.is_empty()
    }

    fn is_known_cold(&self, task: &InputTask) -> bool {
        let place = volume(task).and_then(|volume| self.by_volume.get(&volume));
        place.is_some_and(|&place| self.disks[place].state.is_cold.load(Relaxed))
    }

    pub fn take_cold(&mut self, tasks: Vec<InputTask>) {
        for task in tasks {
            let disk = self.disk_of(&task);
            disk.state.is_cold.store(true, Relaxed);
            disk.backlog.push(task);
        }
        let without_seeks = self.disks.iter_mut().filter(|disk| !disk.state.seeks.load(Relaxed));
        without_seeks.for_each(|disk| disk.send_backlog(&self.queue));
    }

    /// Call when the walk pauses: a disk that seeks can then be read without competing with it.
    pub fn send_backlogs(&mut self) {
        self.disks.iter_mut().for_each(|disk| disk.send_backlog(&self.queue));
    }

    fn disk_of(&mut self, task: &InputTask) -> &mut DiskReaders {
        let volume = volume(task).unwrap_or_default();
        let place = *self.by_volume.entry(volume).or_insert_with(|| {
            let (found, is_remote) = match &task.origin {
                Origin::Path { path, .. } => (sys::disk_of(path), sys::is_remote(path)),
                _ => (None, false),
            };
            let disk = found.unwrap_or(Disk { id: volume.device ^ volume.inode, may_seek: true });
            self.disks.iter().position(|known| known.id == disk.id).unwrap_or_else(|| {
                self.disks.push(DiskReaders::new(disk, is_remote, &self.queue.context.settings));
                self.disks.len() - 1
            })
        });
        &mut self.disks[place]
    }
}

/// Identifies the file system or block device that holds a task's bytes, if a reader can take it.
fn volume(task: &InputTask) -> Option<FileId> {
    match task.origin {
        Origin::Path { kind: Kind::File, id, .. } => Some(FileId { inode: 0, ..id }),
        Origin::Path { kind: Kind::BlockDevice, id, .. } => Some(id),
        _ => None,
    }
}

impl DiskReaders {
    fn new(disk: Disk, is_remote: bool, settings: &Settings) -> Self {
        let (task_lists, receiver) = crossbeam_channel::unbounded();
        // A single reader for a network disk is the user's word that it seeks, whatever it measures.
        let is_certain =
            settings.disks_seek || (settings.readers == Some(1) && !sys::has_true_sizes(disk.id));
        let seeks =
            (is_certain || settings.readers.map_or(disk.may_seek, |readers| readers == 1)).into();
        let state = Arc::new(DiskState {
            task_lists: receiver,
            is_cold: true.into(),
            seeks,
            is_certain,
            deferred: DeferredFiles::default(),
        });
        Self { id: disk.id, state, task_lists, backlog: Vec::new(), started: 0, is_remote }
    }

    fn send_backlog(&mut self, queue: &Arc<JobQueue>) {
        if self.backlog.is_empty() {
            return;
        }
        let mut backlog = std::mem::take(&mut self.backlog);
        let seeks = self.state.seeks.load(Relaxed);
        let (most, length) = match self.is_remote {
            true => (MOST_REMOTE_READERS, TASKS_PER_REMOTE_LIST),
            false => (MOST_READERS, TASKS_PER_LIST),
        };
        let lists = if seeks { 1 } else { backlog.len().div_ceil(length) };
        let most = if seeks { 1 } else { queue.context.settings.readers.unwrap_or(most) };
        let wanted = most.min(self.started + lists);
        while self.started < wanted && self.start_reader(queue) {
            self.started += 1;
        }
        if self.started == 0 {
            // The workers read these themselves. Marking them keeps them from coming back.
            backlog.iter_mut().for_each(|task| task.cache = CacheState::Cold);
            return queue.push_unopened(backlog);
        }
        let length = backlog.len().div_ceil(lists);
        for list in &backlog.into_iter().chunks(length) {
            _ = self.task_lists.send(list.collect());
        }
    }

    /// False if descriptors or threads have run out.
    fn start_reader(&self, queue: &Arc<JobQueue>) -> bool {
        const STACK: usize = 512 << 10;
        let context = &queue.context;
        let Some(permit) = context.budget.descriptors.take(READER_DESCRIPTORS) else {
            return false;
        };
        let (queue, disk) = (queue.clone(), self.state.clone());
        let reader = move || {
            let _permit = permit;
            sys::unshare_credentials();
            queue.context.failure.raise_on_panic(|| read_task_lists(&queue, &disk));
        };
        let started = std::thread::Builder::new().stack_size(STACK).spawn(reader).is_ok();
        context.meter.readers.fetch_add(started.into(), Relaxed);
        started
    }
}

/// Starts deferred files until there is a list to read. `None` once the run is over.
fn next_list(queue: &JobQueue, disk: &DiskState) -> Option<Vec<InputTask>> {
    /// How often a reader that waits for room looks for a list, and whether the run has stopped.
    const PATIENCE: Duration = Duration::from_millis(20);
    while disk.deferred.start_next(queue, Duration::ZERO) {}
    while !queue.context.is_stopped() {
        match disk.task_lists.try_recv() {
            Ok(tasks) => return Some(tasks),
            Err(_) if disk.deferred.is_empty() => return disk.task_lists.recv().ok(),
            Err(_) => disk.deferred.start_next(queue, PATIENCE),
        };
    }
    None
}

/// A reader's loop.
fn read_task_lists(queue: &JobQueue, disk: &DiskState) {
    let (mut is_measured, mut ring) = (disk.is_certain, FileRing::new());
    while let Some(mut tasks) = next_list(queue, disk) {
        let seeks = disk.seeks.load(Relaxed);
        if seeks && !is_measured {
            let measured = seek::disk_seeks(&tasks, queue.context.settings.uncached);
            is_measured = measured.is_some();
            if measured == Some(false) {
                // The dispatcher shares the tasks out again, now among many readers.
                disk.seeks.store(false, Relaxed);
                queue.context.send(ThreadMessage::Cold(tasks));
                continue;
            }
        }
        if seeks {
            tasks.extend(disk.task_lists.try_iter().flatten());
            seek::sort_by_position(&queue.context, &mut tasks);
        }
        let scope = if seeks { ReadScope::EveryFile } else { ReadScope::SmallFiles };
        disk.is_cold.store(
            FileReader::new(queue, &disk.deferred, scope, ring.as_mut()).read_all(tasks),
            Relaxed,
        );
    }
}
