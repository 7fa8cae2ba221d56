//! Finds out whether a disk seeks, and puts files in the order in which they lie on it.

use std::time::{Duration, Instant};

use crate::engine::context::RunContext;
use crate::engine::task::InputTask;
use crate::source::{OpenFile, Origin, PathOpener, ReadOptions};
use crate::sys::{self, Kind};

/// Half a turn of the fastest platter is 2 ms. Flash, even over a cloud's network, is quicker.
const SEEK_TIME: Duration = Duration::from_millis(2);
/// Measuring stops once this many reads agree.
const MAJORITY: usize = 3;
/// Reads that find their byte cached tell nothing, so more are planned than are needed.
const PROBES: usize = 11;

/// Times a few scattered reads. `None` if too few of them reached the disk.
pub fn disk_seeks(tasks: &[InputTask], uncached: bool) -> Option<bool> {
    let (mut slow, mut quick) = (0, 0);
    // Stepping by 5 of 11 keeps each probe far from the one before.
    for probe in (1..=PROBES).map(|step| step * 5 % PROBES) {
        match time_one_read(&tasks[probe * tasks.len() / PROBES], probe, uncached) {
            Some(time) if time >= SEEK_TIME => slow += 1,
            Some(_) => quick += 1,
            None => {}
        }
        if slow.max(quick) == MAJORITY {
            break;
        }
    }
    (slow != quick).then_some(slow > quick)
}

fn time_one_read(task: &InputTask, probe: usize, uncached: bool) -> Option<Duration> {
    let mut opened = task.origin.open_file(&mut PathOpener::default()).ok()?;
    let is_direct = opened.bypass_cache(ReadOptions { uncached, ..ReadOptions::default() }).ok()?;
    let (OpenFile { file, stat }, size) = (&opened, opened.size()?);
    let is_device = stat.kind == Kind::BlockDevice;
    if stat.allocated == 0 && !is_device {
        return None;
    }
    let offset = size / PROBES as u64 * probe as u64;
    // A direct read first waits for what is yet to be written, which is no seek.
    if is_direct && sys::cached_bytes(file, 0, 0) != Some(0) {
        sys::sync(file).ok()?;
    }
    // Time spent waiting for a core is left out, or a busy machine would look like a slow disk.
    let queued = || sys::time_without_a_core().unwrap_or_default();
    let (queued_before, started) = (queued(), Instant::now());
    if !is_direct && sys::is_cached(file, offset) == Some(true) {
        return None;
    }
    sys::read_at(file, offset, &mut [0]).ok()?;
    Some(started.elapsed().saturating_sub(queued().saturating_sub(queued_before)))
}

/// Sorts by inode first, so that asking each file for its position does not seek much either.
pub fn sort_by_position(context: &RunContext, tasks: &mut Vec<InputTask>) {
    tasks.sort_by_key(|task| match task.origin {
        Origin::Path { id, .. } => Some(id),
        _ => None,
    });
    let mut opener = PathOpener::default();
    // A file with no position keeps its place after its neighbour.
    let mut latest = (0, 0);
    let place = |task: InputTask| {
        let position =
            |open: OpenFile| Some((open.stat.id.device, sys::position_on_disk(&open.file)?));
        latest = task.origin.open_file(&mut opener).ok().and_then(position).unwrap_or(latest);
        (latest, task)
    };
    let mut placed: Vec<_> =
        tasks.drain(..).take_while(|_| !context.is_stopped()).map(place).collect();
    placed.sort_by_key(|(position, _)| *position);
    tasks.extend(placed.into_iter().map(|(_, task)| task));
}
