//! Small files are read whole, one after another, and then hashed together.

use std::ops::Range;

use super::context::RunContext;
use super::pieces::{digest_all, digest_pieces, digest_starts};
use super::task::{InputTask, PendingResult, TaskResult};
use crate::source::OpenFile;
use crate::sys::Stat;

/// This much is still in the L2 cache when it is hashed.
const CACHED_BYTES: usize = 128 << 10;
/// Hashing less than this at a time is mostly overhead.
const FEWEST_BYTES: usize = 32 << 10;

/// Whole inputs in one buffer, waiting to be hashed.
#[derive(Default)]
pub struct FileBatch {
    pub buffer: Vec<u8>,
    pub inputs: Vec<(PendingResult, Range<usize>, Option<Stat>)>,
}

impl FileBatch {
    pub fn used(&self) -> usize {
        self.inputs.last().map_or(0, |(_, range, _)| range.end)
    }

    /// Whether an input of this size would fit, with a byte to spare for finding its end.
    pub fn has_room(&self, size: u64) -> bool {
        size < (self.buffer.len() - self.used()) as u64
    }

    /// Whether waiting for more would fill the lanes no better, and only take the bytes out of cache.
    pub fn is_worth_hashing(&self, lanes: usize) -> bool {
        let (count, used) = (self.inputs.len(), self.used());
        let longest = || self.inputs.iter().map(|(_, range, _)| range.len()).max().unwrap_or(0);
        count.is_multiple_of(lanes)
            && used >= FEWEST_BYTES
            && ((count >= 2 * lanes && used >= CACHED_BYTES) || used >= lanes * longest())
    }

    /// Reads a file into the batch, or adds its error to `results`. Gives the task back if the file
    /// proves longer than there is room for.
    pub fn read(
        &mut self,
        context: &RunContext,
        task: InputTask,
        file: OpenFile,
        results: &mut Vec<TaskResult>,
    ) -> Option<InputTask> {
        let (start, stat) = (self.used(), Some(file.stat));
        match file.read_whole(&mut self.buffer[start..], context.access(task.cache)) {
            Ok(Some(length)) => self.inputs.push((task.pending, start..start + length, stat)),
            Ok(None) => return Some(task),
            Err(error) => results.push(task.pending.failed(error)),
        }
        None
    }

    /// Where the next input goes, if it is shorter than `limit`.
    pub fn spare(&mut self, limit: u64) -> &mut [u8] {
        let start = self.used();
        let length = limit.min((self.buffer.len() - start) as u64) as usize;
        &mut self.buffer[start..][..length]
    }

    /// Takes a whole file as an input. It was read to `start`, in what was [spare](Self::spare).
    pub fn keep(&mut self, pending: PendingResult, start: usize, stat: Stat) {
        self.inputs.push((pending, start..start + stat.size as usize, Some(stat)));
    }

    /// Hashes the inputs and empties the batch.
    pub fn digest(&mut self, context: &RunContext, results: &mut Vec<TaskResult>) {
        let _hashing = context.meter.hashing.start();
        let (plan, kernels) = (&context.plan, context.settings.kernels);
        let wholes: Vec<_> =
            self.inputs.iter().map(|(_, range, _)| &self.buffer[range.clone()]).collect();
        let rows = digest_all(plan.whole_algorithms(), kernels, &wholes);
        let (first, bytes) = (results.len(), wholes.iter().map(|whole| whole.len()).sum::<usize>());
        for ((mut pending, range, stat), digests) in self.inputs.drain(..).zip(rows) {
            results.push(match pending.sink.write(&self.buffer[range.clone()]) {
                Ok(()) => pending.hashed(range.len() as u64, digests, stat),
                Err(error) => pending.failed(error),
            });
        }
        let inputs = &mut results[first..];
        if let Some(size) = plan.head_size {
            add_starts(context, size as u64, &wholes, inputs);
        }
        if let Some(size) = plan.piece_size {
            // Most small files are one piece, so first pieces share the lanes.
            add_starts(context, size, &wholes, inputs);
            for (input, whole) in inputs.iter_mut().zip(&wholes) {
                if size < whole.len() as u64 {
                    let rest = &whole[size as usize..];
                    input.pieces.extend(digest_pieces(context, size, size, rest));
                }
            }
        }
        context.meter.bytes_done.add(bytes as u64);
    }
}

/// Gives each input the record of its first `size` bytes.
fn add_starts(context: &RunContext, size: u64, wholes: &[&[u8]], inputs: &mut [TaskResult]) {
    for (input, start) in inputs.iter_mut().zip(digest_starts(context, size, wholes)) {
        input.pieces.reserve_exact(1);
        input.pieces.push(start);
    }
}
