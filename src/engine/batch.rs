//! The sequential path: small files are read whole, one after another, then hashed together.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Origin;
use super::shared::Shared;
use super::streams::{digest_all, digest_pieces};
use super::task::{Cache, Finished, Task, Ticket};
use crate::core::record::Record;
use crate::source::{Access, OpenFile, PathOpener};
use crate::sys::{Kind, Stat};

/// Hashing this much at a time finds it still in L2.
const CACHED_BYTES: usize = 128 << 10;
/// Hashing less than this at a time is mostly overhead.
const FEWEST_BYTES: usize = 32 << 10;
/// Asking costs a system call, and neighbours are nearly always cached alike.
const SMALL_FILES_PER_PROBE: usize = 16;
/// Opening and reading a cached small file takes microseconds.
pub const SLOW_FILE: Duration = Duration::from_micros(400);

/// Whole inputs in one buffer, waiting to be hashed.
#[derive(Default)]
pub struct Batch {
    pub buffer: Vec<u8>,
    inputs: Vec<(Ticket, Range<usize>, Option<Stat>)>,
}

impl Batch {
    pub fn new(buffer: Vec<u8>) -> Self {
        Self { buffer, inputs: Vec::new() }
    }

    fn used(&self) -> usize {
        self.inputs.last().map_or(0, |(_, range, _)| range.end)
    }

    /// Whether an input of this size would fit, with a byte to spare for finding its end.
    pub fn has_room(&self, size: u64) -> bool {
        size < (self.buffer.len() - self.used()) as u64
    }

    /// Whether waiting for more would fill the lanes no better, and only take the bytes out of cache.
    fn is_worth_hashing(&self, lanes: usize) -> bool {
        let (count, used) = (self.inputs.len(), self.used());
        let longest = || self.inputs.iter().map(|(_, range, _)| range.len()).max().unwrap_or(0);
        count.is_multiple_of(lanes)
            && used >= FEWEST_BYTES
            && ((count >= 2 * lanes && used >= CACHED_BYTES) || used >= lanes * longest())
    }

    /// Reads a file into the batch; false if it proves longer than there is room for.
    pub fn read(&mut self, ticket: Ticket, file: OpenFile, access: Access) -> io::Result<bool> {
        let (start, stat) = (self.used(), file.stat);
        let length = file.read_whole(&mut self.buffer[start..], access)?;
        self.inputs.extend(length.map(|length| (ticket, start..start + length, Some(stat))));
        Ok(length.is_some())
    }

    /// Hashes the inputs and empties the batch.
    pub fn digest(&mut self, shared: &Shared, finished: &mut Vec<Finished>) {
        let _hashing = shared.meter.hashing.start();
        let (plan, kernels) = (&shared.plan, shared.settings.kernels);
        let wholes: Vec<_> =
            self.inputs.iter().map(|(_, range, _)| &self.buffer[range.clone()]).collect();
        let rows = digest_all(plan.whole_algorithms(), kernels, &wholes);
        let first = finished.len();
        for ((ticket, range, stat), digests) in self.inputs.iter().zip(rows) {
            finished.push(Finished::hashed(*ticket, range.len() as u64, digests, *stat));
        }
        let inputs = &mut finished[first..];
        if let Some(size) = plan.head_size {
            add_starts(shared, size as u64, &wholes, inputs);
        }
        if let Some(size) = plan.piece_size {
            // Most small files are one piece, so first pieces share the lanes.
            add_starts(shared, size, &wholes, inputs);
            for (input, whole) in inputs.iter_mut().zip(&wholes) {
                if size < whole.len() as u64 {
                    let rest = &whole[size as usize..];
                    input.pieces.extend(digest_pieces(&plan.algorithms, kernels, size, size, rest));
                }
            }
        }
        shared.meter.bytes_done.add(self.used() as u64);
        self.inputs.clear();
    }
}

/// Gives each input the record of its first `size` bytes.
fn add_starts(shared: &Shared, size: u64, wholes: &[&[u8]], inputs: &mut [Finished]) {
    let starts: Vec<_> =
        wholes.iter().map(|whole| &whole[..size.min(whole.len() as u64) as usize]).collect();
    let rows = digest_all(&shared.plan.algorithms, shared.settings.kernels, &starts);
    for ((input, start), digests) in inputs.iter_mut().zip(starts).zip(rows) {
        input.pieces.reserve_exact(1);
        input.pieces.push(Record { offset: 0, size: start.len() as u64, digests });
    }
}

/// What became of a list of tasks.
#[derive(Default)]
pub struct Sorted {
    pub finished: Vec<Finished>,
    /// Too large for a batch.
    pub large: Vec<Task>,
    /// For their device's reader.
    pub cold: Vec<Task>,
}

/// Opens each task, hashes the small ones and sorts out the rest.
pub fn sift(shared: &Shared, batch: &mut Batch, tasks: Vec<Task>) -> Sorted {
    let mut sifter = Sifter {
        sorted: Sorted { finished: Vec::with_capacity(tasks.len()), ..Sorted::default() },
        opener: PathOpener::default(),
        reading_since: Instant::now(),
        small_files: 0,
        small_bytes: 0,
        cold_device: None,
        shared,
        batch,
    };
    for task in tasks {
        sifter.take(task);
    }
    sifter.digest();
    shared.meter.files_sized.add(sifter.small_files as u64);
    shared.meter.bytes_found.add(sifter.small_bytes);
    sifter.sorted
}

struct Sifter<'a> {
    shared: &'a Shared,
    batch: &'a mut Batch,
    opener: PathOpener,
    sorted: Sorted,
    reading_since: Instant,
    small_files: usize,
    small_bytes: u64,
    cold_device: Option<u64>,
}

impl Sifter<'_> {
    fn take(&mut self, mut task: Task) {
        let watched = task.cache == Cache::Unknown && self.shared.settings.readers.is_none();
        let opened = match &task.origin {
            Origin::Path { kind: Kind::File, id, .. }
                if watched && self.cold_device == Some(id.device) =>
            {
                return self.sorted.cold.push(task);
            }
            Origin::Path { path, kind: Kind::File, id } => {
                self.opener.open(path, Kind::File).map(|file| (file, id.device))
            }
            Origin::Path { kind: Kind::BlockDevice, .. } if watched => {
                return self.sorted.cold.push(task);
            }
            Origin::Custom { size: Some(size), .. } => {
                self.shared.learn_size(&mut task.size, *size);
                return self.sorted.large.push(task);
            }
            _ => return self.sorted.large.push(task),
        };
        let (file, device) = match opened {
            Ok(opened) => opened,
            Err(error) => return self.sorted.finished.push(Finished::failed(task.ticket, error)),
        };
        let size = file.stat.size;
        let is_small =
            size < self.shared.settings.parallel_threshold && size < self.batch.buffer.len() as u64;
        if watched
            && (!is_small || self.small_files.is_multiple_of(SMALL_FILES_PER_PROBE))
            && self.is_cold(&file)
        {
            self.cold_device = Some(device);
            return self.sorted.cold.push(task);
        }
        match if is_small { self.read(&task, file) } else { Ok(false) } {
            Ok(true) => {}
            Ok(false) => {
                self.shared.learn_size(&mut task.size, size);
                self.sorted.large.push(task);
            }
            Err(error) => self.sorted.finished.push(Finished::failed(task.ticket, error)),
        }
    }

    /// Where the file system cannot say what is cached, the time that files have taken tells.
    fn is_cold(&self, file: &OpenFile) -> bool {
        file.is_cached().map_or_else(
            || {
                let seen = self.batch.inputs.len() + self.sorted.large.len();
                seen >= SMALL_FILES_PER_PROBE
                    && self.reading_since.elapsed() > SLOW_FILE * seen as u32
            },
            |cached| !cached,
        )
    }

    fn read(&mut self, task: &Task, file: OpenFile) -> io::Result<bool> {
        let size = file.stat.size;
        if !self.batch.has_room(size) || self.batch.is_worth_hashing(self.shared.budget.lanes) {
            self.digest();
        }
        let fitted = self.batch.read(task.ticket, file, self.shared.access(task.cache))?;
        if fitted && task.size.is_none() {
            self.small_files += 1;
            self.small_bytes += size;
        }
        Ok(fitted)
    }

    fn digest(&mut self) {
        self.shared.meter.reading.add(self.reading_since.elapsed());
        self.batch.digest(self.shared, &mut self.sorted.finished);
        self.reading_since = Instant::now();
    }
}
