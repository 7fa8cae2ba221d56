//! Reads a virtual disk from the topmost of its layers that holds each byte.

use std::io;

use super::errors::in_file;
use super::files::ImageFiles;
use super::handle::Handle;
use super::layer::{Extent, Run};
use crate::source::kit::{refused, within};
use crate::source::read::{Source, fill};

#[derive(Default)]
pub struct LayeredDisk {
    pub files: ImageFiles,
    /// The top one first: each one's own file, and its extents with the offsets at which they end.
    layers: Vec<(usize, Vec<(u64, Extent)>)>,
}

/// A run that is not the parent's, and what it takes to read it.
struct Found<'a> {
    run: Run,
    extent: &'a Extent,
    /// Within the extent.
    offset: u64,
    file: usize,
    depth: usize,
}

impl LayeredDisk {
    /// Puts a layer beneath the others.
    pub fn push(&mut self, file: usize, extents: Vec<Extent>) -> io::Result<()> {
        let mut end = 0_u64;
        let place = |extent: Extent| {
            end = end.checked_add(extent.length).filter(|&end| end < 1 << 62)?;
            Some((end, extent))
        };
        let placed = extents.into_iter().map(place).collect::<Option<_>>();
        self.layers.push((file, placed.ok_or_else(|| refused("the disk is larger than 4 EiB"))?));
        Ok(())
    }

    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    fn length(&self) -> u64 {
        self.layers[0].1.last().map_or(0, |extent| extent.0)
    }

    /// Names the file at fault, if `work` fails in another than the first.
    fn with_file<T>(
        &self,
        (index, depth): (usize, usize),
        work: impl FnOnce(&Handle) -> io::Result<T>,
    ) -> io::Result<T> {
        let name =
            in_file(if depth == 0 { "file" } else { "backing file" }, self.files.path(index));
        work(&self.files.get(index)?).map_err(|error| if index == 0 { error } else { name(error) })
    }

    /// What lies at `offset`, and in how many of the next `limit` bytes. `None` stands for zeros.
    fn find(&self, offset: u64, mut limit: u64) -> io::Result<(Option<Found<'_>>, u64)> {
        for (depth, (own, extents)) in self.layers.iter().enumerate() {
            // A backing file may be shorter than the disk, and hides what is beneath it all the same.
            let found = extents.get(extents.partition_point(|extent| extent.0 <= offset));
            let Some((end, extent)) = found else { break };
            let (left, file) = (end - offset, extent.tables.unwrap_or(*own));
            let (offset, run) = (extent.length - left, Run::Parent);
            let mut found = Found { run, extent, offset, file, depth };
            (found.run, limit) =
                self.with_file((file, depth), |file| extent.run_at(file, offset, limit.min(left)))?;
            match found.run {
                Run::Parent => {}
                Run::Zeros => break,
                Run::Stored(_) => {
                    return Ok((Some(Found { file: extent.data.unwrap_or(file), ..found }), limit));
                }
                Run::Encoded { .. } => return Ok((Some(found), limit)),
            }
        }
        Ok((None, limit))
    }

    /// The zeros that the tables give at `offset`, with the holes in the files if `holes` is set.
    fn zeros(&self, offset: u64, holes: bool) -> io::Result<u64> {
        // One run may end where another kind of zeros begins; a few of them fill any segment.
        const MOST_RUNS: usize = 64;
        let (size, mut end) = (self.length(), offset);
        for _ in 0..MOST_RUNS {
            end += match (end < size).then(|| self.find(end, size - end)).transpose()? {
                Some((None, length)) => length,
                // A preallocated image maps every block to a hole in its file.
                Some((Some(Found { run: Run::Stored(at), file, .. }), length)) if holes => {
                    match self.files.get(file)?.hole_at(at) {
                        0 => break,
                        hole => hole.min(length),
                    }
                }
                _ => break,
            };
        }
        Ok(end - offset)
    }
}

impl Extent {
    /// The run at `offset`, joined with the blocks that continue it, up to `limit` bytes.
    fn run_at(&self, file: &Handle, offset: u64, limit: u64) -> io::Result<(Run, u64)> {
        const MOST_BLOCKS: usize = 512;
        let (run, mut length) = self.map.locate(file, offset)?;
        for _ in 1..MOST_BLOCKS {
            if length >= limit || matches!(run, Run::Encoded { .. }) {
                break;
            }
            // Damage further on is for the read that reaches it.
            match self.map.locate(file, offset + length) {
                Ok((next, more)) if next == run.after(length) => length += more.min(limit),
                _ => break,
            }
        }
        Ok((run, length.min(limit)))
    }
}

impl Source for LayeredDisk {
    fn size(&self) -> Option<u64> {
        Some(self.length())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(within(buffer, offset, self.length()), |done, rest| {
            let (found, length) = self.find(offset + done, rest.len() as u64)?;
            let part = &mut rest[..length as usize];
            let Some(Found { run, extent, offset, file, depth }) = found else {
                part.fill(0);
                return Ok(part.len());
            };
            self.with_file((file, depth), |file| match run {
                Run::Stored(at) => file.fill(at, part),
                Run::Encoded { at, length } => extent.map.decode(file, (at, length), offset, part),
                Run::Parent | Run::Zeros => unreachable!("these are not found in a file"),
            })?;
            Ok(part.len())
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.zeros(offset, false)
    }

    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        self.zeros(offset, true)
    }

    fn finish(&self) -> io::Result<()> {
        self.files.confirm_read()
    }
}
