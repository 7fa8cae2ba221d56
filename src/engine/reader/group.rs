//! Small files that are all open at once, so that one system call reads them.

use std::fs::File;

use crate::engine::batch::FileBatch;
use crate::engine::budget::DescriptorPermit;
use crate::engine::context::RunContext;
use crate::engine::task::{InputTask, TaskResult};
use crate::source::OpenFile;
use crate::sys::{self, ReadRing, SECTOR};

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
        self.files.len() < ReadRing::CAPACITY && self.bytes + slot_size(file) + SECTOR <= capacity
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
        ring: &mut ReadRing,
        batch: &mut FileBatch,
        failures: &mut Vec<TaskResult>,
    ) -> Vec<InputTask> {
        let mut start = sys::to_next_sector(&batch.buffer);
        let mut rest = &mut batch.buffer[start..];
        let mut reads: Vec<(&File, &mut [u8])> = Vec::with_capacity(self.files.len());
        for (_, file, _) in &self.files {
            let slot;
            (slot, rest) = rest.split_at_mut(slot_size(file));
            reads.push((&file.file, slot));
        }
        let lengths = ring.read_starts(&mut reads);
        let mut too_long = Vec::new();
        for ((task, file, _permit), length) in self.files.into_iter().zip(lengths) {
            let (stat, access, end) =
                (file.stat, context.access(task.cache), start + slot_size(&file));
            let read = match length {
                Some(length) if length as u64 == stat.size => {
                    file.close_whole(length, access).map(Some)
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
        too_long
    }
}
