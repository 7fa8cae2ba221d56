//! Small files that are all open at once, so that one system call reads them.

use crate::engine::batch::FileBatch;
use crate::engine::budget::DescriptorPermit;
use crate::engine::context::RunContext;
use crate::engine::task::{InputTask, TaskResult};
use crate::source::OpenFile;
use crate::sys::{self, FileRing, SECTOR};

#[derive(Default)]
pub struct FileGroup {
    files: Vec<(InputTask, OpenFile, DescriptorPermit)>,
    /// The sum of their slots.
    bytes: usize,
}

/// Whole sectors, with a byte to spare for finding the file's end.
fn slot_size(file: &OpenFile) -> usize {
    (file.stat.size as usize + 1).next_multiple_of(SECTOR)
}

impl FileGroup {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether the group, with `file`, fits a buffer of `capacity` bytes at any address.
    pub fn has_room(&self, file: &OpenFile, capacity: usize) -> bool {
        self.files.len() < FileRing::CAPACITY && self.bytes + slot_size(file) + SECTOR <= capacity
    }

    pub fn add(&mut self, task: InputTask, file: OpenFile, permit: DescriptorPermit) {
        self.bytes += slot_size(&file);
        self.files.push((task, file, permit));
    }

    /// Reads the files into an empty batch, and closes them. Returns those that proved longer
    /// than they claimed.
    pub fn read(
        self,
        context: &RunContext,
        ring: &mut FileRing,
        batch: &mut FileBatch,
        failures: &mut Vec<TaskResult>,
    ) -> Vec<InputTask> {
        let mut start = sys::to_next_sector(&batch.buffer);
        let mut rest = &mut batch.buffer[start..];
        let reads = self
            .files
            .iter()
            .filter_map(|(_, file, _)| Some((&file.file, rest.split_off_mut(..slot_size(file))?)));
        let lengths = ring.read_starts(reads, true);
        let (mut to_close, mut permits) = (Vec::new(), Vec::new());
        let mut too_long = Vec::new();
        for ((task, file, permit), length) in self.files.into_iter().zip(lengths) {
            let (stat, access, end) =
                (file.stat, context.access(task.cache), start + slot_size(&file));
            let read = match length {
                Some(length) if length as u64 == stat.size => {
                    let confirmed = file.confirm_whole(length, access).map(Some);
                    to_close.push(file.file);
                    permits.push(permit);
                    confirmed
                }
                _ => file.read_whole(&mut batch.buffer[start..end], access),
            };
            match read {
                Ok(Some(length)) => {
                    batch.inputs.push((task.pending, start..start + length, Some(stat)))
                }
                Ok(None) => too_long.push(task),
                Err(error) => failures.push(task.pending.failed(error)),
            }
            start = end;
        }
        ring.close(to_close);
        drop(permits);
        too_long
    }
}
