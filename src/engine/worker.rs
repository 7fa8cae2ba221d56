//! A worker's loop: it keeps its lanes full while there is work for them, and otherwise takes any job.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::batch::FileBatch;
use super::budget::DescriptorPermit;
use super::context::RunContext;
use super::first_pass::FirstPass;
use super::lanes::{OpenInput, WorkerLanes, send_head};
use super::queue::{JobQueue, WORTH_IDLE_LANES, WorkerJob};
use super::segments::{CompletedRead, SegmentStep, SegmentedInput, hash_stripe};
use super::task::{InputTask, TaskResult, ThreadMessage};
use crate::source::Origin;
use crate::sys::{FileRing, Kind};

/// Sharing a smaller input among the workers costs more than it gains.
const WORTH_SEGMENTS: u64 = 2 << 20;
/// Results from the lanes are gathered for this long, since each message wakes the dispatcher.
const SEND_INTERVAL: Duration = Duration::from_millis(10);

pub struct Worker<'a> {
    context: &'a RunContext,
    queue: &'a JobQueue,
    lanes: WorkerLanes,
    batch: FileBatch,
    /// Made for its first group of unopened files.
    ring: OnceCell<Option<(FileRing, DescriptorPermit)>>,
    results: Vec<TaskResult>,
    last_sent: Instant,
}

impl<'a> Worker<'a> {
    pub fn new(queue: &'a JobQueue) -> Self {
        let (lanes, batch) = (WorkerLanes::default(), FileBatch::default());
        let (context, last_sent) = (&queue.context, Instant::now());
        Self { context, queue, lanes, batch, ring: OnceCell::new(), results: Vec::new(), last_sent }
    }

    pub fn work(mut self) {
        while let Some(job) = self.queue.next_job() {
            self.perform(job);
            while !self.lanes.active.is_empty() && !self.context.is_stopped() {
                self.round();
            }
            self.send_results();
        }
    }

    fn send_results(&mut self) {
        if !self.results.is_empty() {
            self.context.send_results(&mut self.results);
            self.last_sent = Instant::now();
        }
    }

    fn perform(&mut self, job: WorkerJob) {
        let (context, queue) = (self.context, self.queue);
        match job {
            WorkerJob::FirstPass(tasks) => {
                self.ring.get_or_init(|| {
                    let permit = context.budget.descriptors.take(1)?;
                    Some((FileRing::new()?, permit))
                });
                let ring = self.ring.get_mut().and_then(|it| it.as_mut()).map(|(ring, _)| ring);
                let mut pass = FirstPass::run(context, &mut self.batch, ring, tasks);
                queue.push_large(pass.large);
                match pass.results.is_empty() {
                    // The dispatcher may be waiting to hand out more.
                    true => context.send(ThreadMessage::Results(Vec::new())),
                    false => context.send_results(&mut pass.results),
                }
                if !pass.cold.is_empty() {
                    context.send(ThreadMessage::Cold(pass.cold));
                }
            }
            WorkerJob::Start(task) => self.start(task, None),
            WorkerJob::TakeLanes(lanes) => self.lanes.active = lanes,
            WorkerJob::Batch(mut batch) => {
                batch.digest(context, &mut self.results);
                queue.with_segments(|segments| segments.buffers.give_back(Some(batch.buffer)));
            }
            WorkerJob::Segment(read) => self.add_segment(read),
            WorkerJob::Step(SegmentStep::Read(source, request)) => {
                self.add_segment(request.read(context, &*source));
            }
            WorkerJob::Step(SegmentStep::Stripe(source, request)) => {
                let pieces = hash_stripe(context, &*source, &request, &mut self.lanes.buffer);
                self.add_segment(request.complete_stripe(pieces));
            }
            WorkerJob::Step(SegmentStep::Hash { input, cursor, mut hasher, segment }) => {
                hasher.update(context, input, &segment);
                // The scheduler can reuse the segment's buffer only if no worker still holds it.
                drop(segment);
                let done = queue
                    .with_segments(|all| all.update(input, |it| it.return_hasher(cursor, hasher)));
                self.results.extend(done.map(SegmentedInput::finish));
            }
        }
    }

    fn add_segment(&mut self, mut read: CompletedRead) {
        read.hash_leaves(self.context);
        let done = self.queue.with_segments(|segments| segments.add_segment(read));
        self.results.extend(done.map(SegmentedInput::finish));
    }

    /// Does one short job if there is one, refills the lanes, and advances them.
    fn round(&mut self) {
        let short_job = self.queue.short_job();
        let was_busy = short_job.is_some();
        if let Some(job) = short_job {
            self.perform(job);
            self.queue.wake();
        }
        let is_full = self.fill_lanes();
        // A round costs the same with empty lanes, so first see whether other jobs fill them.
        if is_full || !(was_busy || self.awaits_inputs()) {
            self.lanes.advance(self.context, &mut self.results);
            if self.queue.has_spare_workers() && !self.is_filling(4 * WORTH_IDLE_LANES) {
                self.share_work();
            }
        }
        if !self.results.is_empty() && self.last_sent.elapsed() > SEND_INTERVAL {
            self.send_results();
        }
    }

    /// Whether more inputs are coming, and those in the lanes have less than `bytes` left.
    fn is_filling(&self, bytes: u64) -> bool {
        let left = self.lanes.active.iter().map(OpenInput::remaining);
        self.queue.more_are_coming() && left.fold(0, u64::saturating_add) < bytes
    }

    fn awaits_inputs(&mut self) -> bool {
        self.is_filling(WORTH_IDLE_LANES) && {
            self.send_results();
            self.queue.await_inputs()
        }
    }

    /// Opens waiting inputs; false if the lanes could have taken more.
    fn fill_lanes(&mut self) -> bool {
        let context = self.context;
        while self.lanes.active.len() < context.budget.lanes {
            let (mut permit, mut lacks_descriptors) = (None, false);
            let next = self.queue.pop_large_if(|task| {
                permit = context.budget.descriptors.take(descriptors_for(task));
                lacks_descriptors = permit.is_none();
                !lacks_descriptors && suits_a_lane(context, task)
            });
            let Some(task) = next else { return lacks_descriptors };
            self.start(task, permit);
        }
        true
    }

    fn start(&mut self, task: InputTask, permit: Option<DescriptorPermit>) {
        let (context, in_a_lane) = (self.context, suits_a_lane(self.context, &task));
        let InputTask { pending, origin, mut size, cache, started } = task;
        let _reading = context.meter.reading.start();
        let (opened, permit) = match started.map(|started| *started) {
            Some((opened, held)) => (Ok(opened), Some(held.joined(permit))),
            None => (origin.open(context.access(cache)), permit),
        };
        let input = match opened.and_then(|opened| send_head(context, pending.index, opened)) {
            Ok(opened) => OpenInput::new(context, pending, opened, permit),
            Err(error) => return self.results.push(pending.failed(error)),
        };
        if let Some(found) = input.opened.source.size() {
            context.learn_size(&mut size, found);
        }
        if in_a_lane && !self.should_run_alone(&input) {
            self.lanes.active.push(input);
        } else {
            self.hash_in_segments(input);
        }
    }

    /// An input that is more than one worker's share of all that is left decides when the run
    /// ends. It gets there sooner in segments than in a lane beside others.
    fn should_run_alone(&self, input: &OpenInput) -> bool {
        let RunContext { meter, budget, .. } = self.context;
        let left = meter.bytes_found.get().saturating_sub(meter.bytes_done.get());
        self.lanes.active.is_empty()
            && input.remaining() >= least_for_segments(self.context)
            && input.remaining() > left / budget.threads as u64
            && !self.queue.has_unopened()
            && (input.remaining() >= WORTH_IDLE_LANES || !self.queue.more_are_coming())
    }

    fn hash_in_segments(&self, input: OpenInput) {
        let input = SegmentedInput::new(self.context, input);
        self.queue.with_segments(|segments| segments.add(input));
    }

    /// Gives an idle worker half of the lanes, or a part in the only input that is left.
    fn share_work(&mut self) {
        let least = least_for_segments(self.context);
        if self.lanes.active.len() > 1 {
            self.queue.push_lanes(self.lanes.split_off_half());
        } else if let Some(input) = self.lanes.active.pop_if(|input| input.remaining() >= least) {
            self.hash_in_segments(input);
        }
    }
}

/// An image keeps a few of its files open.
fn descriptors_for(task: &InputTask) -> usize {
    task.pending.sink.descriptors()
        + match task.origin {
            _ if task.started.is_some() => 0,
            Origin::Custom { .. } => 3,
            Origin::Stored(_) => 0,
            _ => 1,
        }
}

fn least_for_segments(context: &RunContext) -> u64 {
    WORTH_SEGMENTS.max(context.settings.parallel_threshold)
}

/// An input that does not suit a lane is hashed in segments from its start.
fn suits_a_lane(context: &RunContext, task: &InputTask) -> bool {
    // A pipe would hold up the other lanes, and so might a device.
    let never_blocks = matches!(
        task.origin,
        Origin::Path { kind: Kind::File, .. } | Origin::Custom { .. } | Origin::Stored(_)
    );
    let Some(size) = task.size.filter(|_| never_blocks) else { return false };
    let piece_size = context.plan.piece_size;
    // Blocks and pieces fill the lanes by themselves, and an image may hold many descriptors.
    let prefers_segments = context.skips_holes()
        || matches!(task.origin, Origin::Custom { .. })
        || piece_size.is_some_and(|piece_size| size / piece_size >= context.budget.lanes as u64);
    let pieces_shorten_reads =
        piece_size.is_some_and(|piece_size| piece_size < context.budget.read_size as u64);
    !(pieces_shorten_reads || (prefers_segments && size >= least_for_segments(context)))
}
