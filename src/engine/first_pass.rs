//! The first look at a group of tasks: small files are hashed on the spot, and the rest sorted out.

use std::time::{Duration, Instant};
use std::vec::IntoIter;

use super::batch::FileBatch;
use super::context::RunContext;
use super::lanes::CACHE_LINE;
use super::stored;
use super::task::{CacheState, InputTask, TaskResult};
use crate::source::{OpenFile, Origin, PathOpener, StoredFile};
use crate::sys::{self, FileRing, Kind};

/// Only one small file in this many is asked whether it is cached. Asking costs a system call,
/// and its neighbours nearly always have the same answer.
pub const SMALL_FILES_PER_PROBE: usize = 16;
/// After this many small files in a row, the next is read before its size is known.
const RUN_OF_SMALL_FILES: usize = 4;
/// With fewer files, reading them together would save too few system calls.
const FEWEST_IN_A_GROUP: usize = 3;
/// Opening and reading a cached small file takes far less than this.
pub const SLOW_FILE: Duration = Duration::from_micros(400);

pub struct FirstPass<'a> {
    pub results: Vec<TaskResult>,
    /// Too large for a batch, or not regular files.
    pub large: Vec<InputTask>,
    /// For their disk's readers.
    pub cold: Vec<InputTask>,
    context: &'a RunContext,
    opener: PathOpener,
    reading_since: Instant,
    /// Added to the meter once, at the end.
    small_files: usize,
    small_bytes: u64,
    /// How many files in a row have been small.
    small_run: usize,
    /// How many files were tried in a group, and then had to be taken by themselves.
    misfits: usize,
    /// Once one file proves cold, the others on its device are taken to be cold too.
    cold_device: Option<u64>,
}

impl<'a> FirstPass<'a> {
    pub fn run(
        context: &'a RunContext,
        batch: &mut FileBatch,
        mut ring: Option<&mut FileRing>,
        tasks: Vec<InputTask>,
    ) -> Self {
        if batch.buffer.is_empty() {
            batch.buffer = vec![0; context.budget.batch_size];
        }
        let mut pass = Self {
            results: Vec::with_capacity(tasks.len()),
            large: Vec::new(),
            cold: Vec::new(),
            context,
            opener: PathOpener::default(),
            reading_since: Instant::now(),
            small_files: 0,
            small_bytes: 0,
            small_run: 0,
            misfits: 0,
            cold_device: None,
        };
        let mut tasks = tasks.into_iter();
        while let Some(task) = tasks.next().filter(|_| !context.is_stopped()) {
            pass.take(batch, task);
            while let Some(ring) = ring.as_deref_mut().filter(|_| pass.expects_small_files())
                && pass.take_group(batch, ring, &mut tasks)
            {}
        }
        pass.digest(batch);
        context.meter.files_sized.add(pass.small_files as u64);
        context.meter.bytes_found.add(pass.small_bytes);
        pass
    }

    fn take(&mut self, batch: &mut FileBatch, mut task: InputTask) {
        let context = self.context;
        let may_go_to_reader =
            task.cache == CacheState::Unknown && context.settings.readers != Some(0);
        let is_probed = may_go_to_reader && self.small_files.is_multiple_of(SMALL_FILES_PER_PROBE);
        let (opened, device) = match &task.origin {
            Origin::Path { kind: Kind::File, id, .. }
                if may_go_to_reader && self.cold_device == Some(id.device) =>
            {
                return self.cold.push(task);
            }
            Origin::Path { kind: Kind::File, id, path, followed }
                if self.small_run >= RUN_OF_SMALL_FILES
                    && !is_probed
                    && !context.settings.uncached
                    && sys::has_true_sizes(id.device) =>
            {
                if batch.is_worth_hashing(context.budget.lanes) {
                    self.digest(batch);
                }
                let spare = batch.spare(context.settings.parallel_threshold);
                match self.opener.open_and_read(path, *followed as usize, spare) {
                    Ok((file, Some(length))) => {
                        self.count_small(&mut task, length as u64);
                        return batch.keep(task.pending, batch.used(), file.stat);
                    }
                    opened => {
                        self.small_run = 0;
                        (opened.map(|(file, _)| file), id.device)
                    }
                }
            }
            Origin::Path { kind: Kind::File, id, .. } => {
                (task.origin.open_file(&mut self.opener), id.device)
            }
            Origin::Path { kind: Kind::BlockDevice, .. } if may_go_to_reader => {
                return self.cold.push(task);
            }
            &Origin::Custom { size: Some(size), .. } => return self.put_off(task, size),
            Origin::Stored(file) => {
                let file = file.clone();
                return self.take_stored(batch, task, &*file);
            }
            _ => return self.large.push(task),
        };
        let file = match opened {
            Ok(file) => file,
            Err(error) => return self.results.push(task.pending.failed(error)),
        };
        let size = file.stat.size;
        let is_small = self.is_small(batch, size);
        self.small_run = if is_small { self.small_run + 1 } else { 0 };
        if (is_probed || (may_go_to_reader && !is_small)) && self.is_cold(batch, &file) {
            self.cold_device = Some(device);
            return self.cold.push(task);
        }
        if !is_small {
            return self.put_off(task, size);
        }
        self.make_room(batch, &mut task, size);
        self.large.extend(batch.read(context, task, file, &mut self.results));
    }

    /// Whether nearly all files so far were small and cached, so that the next are likely to be.
    fn expects_small_files(&self) -> bool {
        self.small_files >= FEWEST_IN_A_GROUP
            && 4 * (self.large.len() + self.misfits) <= self.small_files
            && self.cold_device.is_none()
            && !self.context.settings.uncached
    }

    /// Takes together the next files that lie in the same folder as the last; false if too few do.
    fn take_group(
        &mut self,
        batch: &mut FileBatch,
        ring: &mut FileRing,
        tasks: &mut IntoIter<InputTask>,
    ) -> bool {
        let RunContext { budget, settings, .. } = self.context;
        // As many as fill the lanes evenly, each with a slot of an odd number of cache lines.
        let most = FileRing::CAPACITY - FileRing::CAPACITY % budget.lanes;
        let room = (batch.buffer.len() / most.max(1)).min(settings.parallel_threshold as usize);
        let slot_size = ((room / CACHE_LINE).saturating_sub(1) | 1) * CACHE_LINE;
        let free_slots = |batch: &FileBatch| {
            let fit = (batch.buffer.len() - batch.used()) / slot_size;
            fit.min(most.saturating_sub(batch.inputs.len()))
        };
        if free_slots(batch) < FEWEST_IN_A_GROUP {
            self.digest(batch);
        }
        let names = tasks.as_slice().iter().map_while(|task| match &task.origin {
            Origin::Path { kind: Kind::File, id, path, followed }
                if task.cache != CacheState::Cold && sys::has_true_sizes(id.device) =>
            {
                self.opener.name_in_folder(path, *followed as usize)
            }
            _ => None,
        });
        let names: Vec<_> = names.take(free_slots(batch)).collect();
        if names.len() < FEWEST_IN_A_GROUP {
            return false;
        }
        let Some(permit) = budget.descriptors.take(names.len()) else { return false };
        let starts = (batch.used()..).step_by(slot_size);
        let stats = self.opener.read_together(ring, &names, batch.spare(u64::MAX), slot_size);
        drop(permit);
        let mut misfits = Vec::new();
        for ((stat, start), mut task) in stats.into_iter().zip(starts).zip(tasks) {
            if let Some(stat) = stat {
                self.count_small(&mut task, stat.size);
                batch.keep(task.pending, start, stat);
            } else {
                misfits.push(task);
            }
        }
        self.misfits += misfits.len();
        for task in misfits {
            self.small_run = 0;
            self.take(batch, task);
        }
        true
    }

    fn take_stored(&mut self, batch: &mut FileBatch, mut task: InputTask, file: &dyn StoredFile) {
        if !self.is_small(batch, file.size()) {
            return self.put_off(task, file.size());
        }
        self.make_room(batch, &mut task, file.size());
        let start = batch.used();
        match stored::read_whole(file, &mut batch.buffer[start..]) {
            Ok(length) => batch.inputs.push((task.pending, start..start + length, None)),
            Err(error) => self.results.push(task.pending.failed(error)),
        }
    }

    fn is_small(&self, batch: &FileBatch, size: u64) -> bool {
        size < self.context.settings.parallel_threshold.min(batch.buffer.len() as u64)
    }

    fn make_room(&mut self, batch: &mut FileBatch, task: &mut InputTask, size: u64) {
        if !batch.has_room(size) || batch.is_worth_hashing(self.context.budget.lanes) {
            self.digest(batch);
        }
        self.count_small(task, size);
    }

    fn count_small(&mut self, task: &mut InputTask, size: u64) {
        if task.size.replace(size).is_none() {
            self.small_files += 1;
            self.small_bytes += size;
        }
    }

    fn put_off(&mut self, mut task: InputTask, size: u64) {
        self.context.learn_size(&mut task.size, size);
        self.large.push(task);
    }

    /// If the file system cannot say what is cached, files count as cold once they prove slow, or
    /// at once if readers were asked for.
    fn is_cold(&self, batch: &FileBatch, file: &OpenFile) -> bool {
        let have_been_slow = || {
            let seen = batch.inputs.len() + self.large.len();
            seen >= SMALL_FILES_PER_PROBE && self.reading_since.elapsed() > SLOW_FILE * seen as u32
        };
        let is_likely = || self.context.settings.readers.is_some() || have_been_slow();
        file.is_cached().map_or_else(is_likely, |cached| !cached)
    }

    fn digest(&mut self, batch: &mut FileBatch) {
        self.context.meter.reading.add(self.reading_since.elapsed());
        batch.digest(self.context, &mut self.results);
        self.reading_since = Instant::now();
    }
}
