//! Reads files for the workers, one after another.

use std::time::{Duration, Instant};

use super::deferred::DeferredFiles;
use super::group::FileGroup;
use crate::engine::batch::FileBatch;
use crate::engine::context::RunContext;
use crate::engine::first_pass::{SLOW_FILE, SMALL_FILES_PER_PROBE};
use crate::engine::lanes::{OpenInput, send_head};
use crate::engine::queue::{JobQueue, WorkerJob};
use crate::engine::segments::SegmentedInput;
use crate::engine::task::{CacheState, InputTask, TASKS_PER_JOB, TaskResult};
use crate::source::{OpenFile, Origin, PathOpener};
use crate::sys::{self, FileRing, Kind};

/// How much of a large file is prefetched before a lane takes it. The system's read-ahead does the rest.
const PREFETCH_SIZE: u64 = 2 << 20;
/// How many prefetched files may wait for each lane.
const WAITING_PER_LANE: usize = 3;

/// Which files a reader reads itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadScope {
    EveryFile,
    /// Larger ones are begun, and passed to the lanes.
    SmallFiles,
}

pub struct FileReader<'a> {
    context: &'a RunContext,
    queue: &'a JobQueue,
    deferred: &'a DeferredFiles,
    scope: ReadScope,
    ring: Option<&'a mut FileRing>,
    opener: PathOpener,
    /// Its buffer comes from the pool.
    batch: Option<FileBatch>,
    /// Waits for the ring to read it.
    group: FileGroup,
    /// These proved to be cached, so the workers are quicker at them.
    warm: Vec<InputTask>,
    failures: Vec<TaskResult>,
    seen: CacheFindings,
}

/// What the files so far have shown.
#[derive(Default)]
struct CacheFindings {
    uncached_files: u32,
    small_files: usize,
    /// Some file system could not say what is cached.
    is_unsure: bool,
    /// What the latest small file that was asked said of the page cache.
    small_is_cached: Option<bool>,
    /// Whether the file system takes direct reads, once one of its files has been asked.
    honours_direct: Option<(u64, bool)>,
}

impl<'a> FileReader<'a> {
    pub fn new(
        queue: &'a JobQueue,
        deferred: &'a DeferredFiles,
        scope: ReadScope,
        ring: Option<&'a mut FileRing>,
    ) -> Self {
        Self {
            context: &queue.context,
            queue,
            deferred,
            scope,
            ring,
            opener: PathOpener::default(),
            batch: None,
            group: FileGroup::default(),
            warm: Vec::new(),
            failures: Vec::new(),
            seen: CacheFindings::default(),
        }
    }

    /// Returns whether the files had to come from the disk.
    pub fn read_all(mut self, tasks: Vec<InputTask>) -> bool {
        let (context, count, started) = (self.context, tasks.len() as u32, Instant::now());
        for task in tasks.into_iter().take_while(|_| !context.is_stopped()) {
            self.open_then(task, Self::take);
            if self.warm.len() == TASKS_PER_JOB {
                self.queue.push_unopened(std::mem::take(&mut self.warm));
            }
        }
        self.send_group();
        self.send_batch();
        self.queue.push_unopened(self.warm);
        context.send_results(&mut self.failures);
        self.seen.uncached_files > count / 2
            || (self.seen.is_unsure && started.elapsed() > SLOW_FILE * count)
    }

    fn open_then(&mut self, task: InputTask, next: fn(&mut Self, InputTask, OpenFile)) {
        if !matches!(task.origin, Origin::Path { .. }) {
            return self.queue.push_large(vec![task]);
        }
        let reading = self.context.meter.reading.start();
        let opened = task.origin.open_file(&mut self.opener);
        drop(reading);
        match opened {
            Ok(file) => next(self, task, file),
            Err(error) => self.failures.push(task.pending.failed(error)),
        }
    }

    fn take(&mut self, mut task: InputTask, file: OpenFile) {
        let context = self.context;
        if file.stat.kind == Kind::BlockDevice {
            return self.take_device(task, file);
        }
        let size = file.stat.size;
        context.learn_size(&mut task.size, size);
        let batched_below = match self.scope {
            ReadScope::EveryFile => u64::MAX,
            ReadScope::SmallFiles => context.settings.parallel_threshold,
        };
        let is_small = size < batched_below.min(context.budget.segment_size as u64);
        match self.is_cached(&file, is_small) {
            Some(true) => {
                return self.warm.push(InputTask { cache: CacheState::Warm, ..task });
            }
            Some(false) => {
                task.cache = CacheState::Cold;
                self.seen.uncached_files += 1;
                let to_read =
                    if context.skips_holes() { size.min(file.stat.allocated) } else { size };
                context.meter.bytes_cold.add(to_read);
            }
            None => (task.cache, self.seen.is_unsure) = (CacheState::Warm, true),
        }
        if !is_small {
            self.take_large(task, file);
        } else if let Some((task, file)) = self.join_group(task, file)
            && let Some(too_long) = self.read_into_batch(task, file)
        {
            self.open_then(too_long, Self::take_large);
        }
    }

    fn is_cached(&mut self, file: &OpenFile, is_small: bool) -> Option<bool> {
        if self.context.settings.skips_cache_check() {
            return Some(false);
        }
        // On a disk that seeks, a worker that met one uncached file would disturb the order.
        if !is_small || self.scope == ReadScope::EveryFile {
            return file.is_cached();
        }
        if self.seen.small_files.is_multiple_of(SMALL_FILES_PER_PROBE) {
            self.seen.small_is_cached = file.is_cached();
        }
        self.seen.small_files += 1;
        self.seen.small_is_cached
    }

    /// Direct reads win on flash, for a file that is not cached anyway: nothing is allocated for it.
    fn prefers_direct(&mut self, task: &InputTask, file: &OpenFile) -> bool {
        let device = file.stat.id.device;
        if self.seen.honours_direct.is_none_or(|(asked, _)| asked != device) {
            let honours =
                sys::has_true_sizes(device) && sys::honours_direct(&file.file) == Some(true);
            self.seen.honours_direct = Some((device, honours));
        }
        task.cache == CacheState::Cold
            && !self.context.settings.map_files
            && self.seen.honours_direct == Some((device, true))
    }

    /// Gives the file back if it must be read by itself.
    fn join_group(&mut self, task: InputTask, mut file: OpenFile) -> Option<(InputTask, OpenFile)> {
        let RunContext { budget, settings, .. } = self.context;
        // Nothing reads ahead of direct reads, so on a disk that seeks each might wait for a turn.
        let suits = (self.scope == ReadScope::SmallFiles || settings.uncached)
            && self.ring.is_some()
            && sys::has_true_sizes(file.stat.id.device)
            && FileGroup::default().has_room(&file, budget.segment_size);
        if !suits {
            return Some((task, file));
        }
        let mut permit = budget.descriptors.take(1);
        if permit.is_none() || !self.group.has_room(&file, budget.segment_size) {
            self.send_group();
            permit = permit.or_else(|| budget.descriptors.take(1));
        }
        let Some(permit) = permit else { return Some((task, file)) };
        match file.bypass_cache(self.context.access(task.cache)) {
            Ok(is_bypassed) => {
                if !is_bypassed {
                    let is_direct = self.prefers_direct(&task, &file);
                    sys::set_direct(&file.file, is_direct);
                }
                self.group.add(task, file, permit);
            }
            Err(error) => self.failures.push(task.pending.failed(error)),
        }
        None
    }

    fn send_group(&mut self) {
        if self.group.is_empty() {
            return;
        }
        self.send_batch();
        let group = std::mem::take(&mut self.group);
        let (Some(mut batch), Some(ring)) = (self.new_batch(), &mut self.ring) else { return };
        let reading = self.context.meter.reading.start();
        let too_long = group.read(self.context, ring, &mut batch, &mut self.failures);
        drop(reading);
        self.queue.send_to_workers(WorkerJob::Batch(batch));
        self.queue.push_large(too_long);
    }

    /// `None` if the run has stopped.
    fn new_batch(&self) -> Option<FileBatch> {
        let mut buffer = self.queue.await_buffer(|segments| segments.buffers.take())?;
        buffer.resize(self.context.budget.segment_size, 0);
        Some(FileBatch { buffer, inputs: Vec::new() })
    }

    /// Workers read flash faster than one reader could.
    fn take_device(&mut self, mut task: InputTask, device: OpenFile) {
        if self.scope == ReadScope::SmallFiles {
            return self.queue.push_large(vec![task]);
        }
        if let Some(size) = device.size() {
            self.context.learn_size(&mut task.size, size);
        }
        self.read_in_segments(task, device);
    }

    /// Gives the task back if its file is longer than it claimed, and does not fit.
    fn read_into_batch(&mut self, task: InputTask, file: OpenFile) -> Option<InputTask> {
        if self.batch.as_ref().is_some_and(|batch| !batch.has_room(file.stat.size)) {
            self.send_batch();
        }
        if self.batch.is_none() {
            self.batch = self.new_batch();
        }
        let _reading = self.context.meter.reading.start();
        self.batch.as_mut()?.read(self.context, task, file, &mut self.failures)
    }

    fn send_batch(&mut self) {
        if let Some(batch) = self.batch.take() {
            self.queue.send_to_workers(WorkerJob::Batch(batch));
        }
    }

    fn take_large(&mut self, task: InputTask, file: OpenFile) {
        let RunContext { budget, meter, .. } = self.context;
        if self.scope == ReadScope::EveryFile {
            return self.read_in_segments(task, file);
        }
        if self.suits_read_ahead(&task, &file) {
            return self.deferred.add(task);
        }
        while self.queue.large_waiting() > WAITING_PER_LANE * budget.lanes * budget.threads
            && !self.context.is_stopped()
        {
            // The workers may need the batch's buffer before they can go on.
            self.send_batch();
            let _waiting = meter.readers_waiting.start();
            std::thread::sleep(Duration::from_millis(2));
        }
        if !self.context.settings.uncached {
            sys::prefetch(&file.file, 0..PREFETCH_SIZE.min(file.stat.size));
        }
        self.queue.push_large(vec![task]);
    }

    /// Whether the file is to be read directly, ahead of its lane.
    fn suits_read_ahead(&mut self, task: &InputTask, file: &OpenFile) -> bool {
        let (context, stat) = (self.context, file.stat);
        // Stripes and holes are not read from start to end.
        let is_swept = stat.size > 0
            && (context.plan.whole || context.plan.piece_size.is_none())
            && !(context.skips_holes() && stat.allocated < stat.size);
        is_swept
            && (context.settings.uncached || self.prefers_direct(task, file))
            && context.direct_pool().is_some()
    }

    /// Reads a file to its end, while the workers hash its segments.
    fn read_in_segments(&mut self, task: InputTask, file: OpenFile) {
        let (context, queue, index) = (self.context, self.queue, task.pending.index);
        self.send_group();
        self.send_batch();
        sys::expect_sequential_reads(&file.file);
        let opened = file.into_source(context.access(task.cache));
        let opened = match opened.and_then(|opened| send_head(context, index, opened)) {
            Ok(opened) => opened,
            Err(error) => return self.failures.push(task.pending.failed(error)),
        };
        let input = OpenInput::new(context, task.pending, opened.clone(), None);
        let input = SegmentedInput::new(context, input).without_source();
        queue.with_segments(|segments| segments.add(input));
        while let Some(request) = queue.await_buffer(|it| it.request_for_reader(index)) {
            let mut read = request.read(context, &*opened.source);
            let length = read.request.offset + read.segment.length;
            read.end = read.end.map(|reason| reason.and_then(|()| opened.finish(length)));
            let is_last = read.end.is_some();
            queue.send_to_workers(WorkerJob::Segment(read));
            if is_last {
                break;
            }
        }
    }
}
