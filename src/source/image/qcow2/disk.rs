//! Reads a chain of qcow2 images, with perhaps a raw disk or a fixed VHD at the bottom, or only that.
//!
//! Table entries are read as they are needed. The system caches them, so no reader waits for
//! another and memory does not grow with the disk.

use std::io;

use super::header::{Cluster, OFFSET, Qcow2Header};
use crate::source::Source;
use crate::source::image::cache::ChunkCache;
use crate::source::image::errors::in_file;
use crate::source::image::files::{Handle, ImageFiles};
use crate::source::image::layer::{LayerChain, LayerFormat};
use crate::source::kit::{Be, Codec, damaged, within};

/// The most table entries that one look-up reads.
const BATCH: u64 = 512;

pub struct Qcow2Disk {
    files: ImageFiles,
    /// The top one first. Each has the file of the same index.
    layers: Vec<DiskLayer>,
}

struct DiskLayer {
    size: u64,
    /// `None` for a raw disk.
    qcow2: Option<(Qcow2Header, ChunkCache)>,
}

impl Qcow2Disk {
    /// Gives the chain back if any of its layers needs QEMU.
    pub fn over(chain: LayerChain) -> Result<Self, Box<LayerChain>> {
        let layers = chain.layers.iter().map(|layer| match layer.format {
            LayerFormat::Raw { size } => Some(DiskLayer { size, qcow2: None }),
            LayerFormat::Qcow2 { header, .. } if header.is_readable_here() => {
                let cache = ChunkCache::new(header.cluster_size() as usize);
                Some(DiskLayer { size: header.size, qcow2: Some((header, cache)) })
            }
            _ => None,
        });
        match layers.collect() {
            Some(layers) => Ok(Self { files: chain.files, layers }),
            None => Err(Box::new(chain)),
        }
    }

    /// Names the backing file at fault, if that is where `work` fails.
    fn in_layer<T>(
        &self,
        depth: usize,
        work: impl FnOnce(Handle) -> io::Result<T>,
    ) -> io::Result<T> {
        let in_backing = in_file("backing file", self.files.path(depth));
        work(self.files.get(depth)?)
            .map_err(|error| if depth == 0 { error } else { in_backing(error) })
    }

    /// Fills `buffer` with what the layers from `depth` down hold. Beyond their end, that is zeros.
    fn fill(&self, depth: usize, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let layer = self.layers.get(depth);
        let inside = within(buffer, offset, layer.map_or(0, |layer| layer.size)).len();
        let (buffer, beyond) = buffer.split_at_mut(inside);
        beyond.fill(0);
        let (header, cache) = match layer {
            Some(DiskLayer { qcow2: Some(qcow2), .. }) => qcow2,
            Some(_) if inside > 0 => return self.in_layer(depth, |file| file.fill(offset, buffer)),
            _ => return Ok(()),
        };
        let mut done = 0;
        while done < inside {
            let (offset, rest) = (offset + done as u64, &mut buffer[done..]);
            let (cluster, length) = self.in_layer(depth, |file| {
                let (cluster, length) = header.run_at(&file, offset, rest.len() as u64)?;
                header.read_run(&file, cache, cluster, offset, &mut rest[..length as usize])?;
                Ok((cluster, length as usize))
            })?;
            if cluster == Cluster::Unallocated {
                self.fill(depth + 1, offset, &mut rest[..length])?;
            }
            done += length;
        }
        Ok(())
    }

    /// How many of the `limit` bytes at `offset` are zeros, according to the topmost layer that holds them.
    fn zeros(&self, depth: usize, offset: u64, limit: u64, holes: bool) -> io::Result<u64> {
        let Some(layer) = self.layers.get(depth).filter(|layer| offset < layer.size) else {
            return Ok(limit);
        };
        let limit = limit.min(layer.size - offset);
        let hole = |at, limit: u64| match holes {
            true => Ok(self.files.get(depth)?.hole_at(at).min(limit)),
            false => Ok(0),
        };
        let Some((header, _)) = &layer.qcow2 else { return hole(offset, limit) };
        match self.in_layer(depth, |file| header.run_at(&file, offset, limit))? {
            (Cluster::Unallocated, length) => self.zeros(depth + 1, offset, length, holes),
            (Cluster::Zeros, length) => Ok(length),
            // A preallocated image maps every cluster to a hole in its file.
            (Cluster::Plain(start), length) => hole(start + offset % header.cluster_size(), length),
            (Cluster::Compressed { .. }, _) => Ok(0),
        }
    }

    /// The zeros that the tables give at `offset`, with the holes in the files if `holes` is set.
    fn all_zeros(&self, offset: u64, holes: bool) -> io::Result<u64> {
        // One run may end where another kind of zeros begins; a few of them fill any segment.
        const MOST_RUNS: usize = 64;
        let (size, mut end) = (self.layers[0].size, offset);
        for _ in 0..MOST_RUNS {
            match self.zeros(0, end, size.saturating_sub(end), holes)? {
                0 => break,
                length => end += length,
            }
        }
        Ok(end - offset)
    }
}

impl Qcow2Header {
    /// The cluster at `offset`, and how many of the next `limit` bytes go on in the same way.
    fn run_at(&self, file: &Handle, offset: u64, limit: u64) -> io::Result<(Cluster, u64)> {
        let span = self.l2_entries() * self.cluster_size();
        let reach = |unit: u64| (offset % unit + limit).div_ceil(unit).min(BATCH);
        let length = |count: usize, unit: u64| (count as u64 * unit - offset % unit).min(limit);

        let tables = file.bytes(self.l1_at + offset / span * 8, reach(span) * 8)?;
        let absent = tables.chunks(8).take_while(|entry| Be(entry).u64(0) & OFFSET == 0).count();
        if absent > 0 {
            return Ok((Cluster::Unallocated, length(absent, span)));
        }
        let index = offset % span / self.cluster_size();
        let count = reach(self.cluster_size()).min(self.l2_entries() - index);
        let entries =
            file.bytes(self.aligned(Be(&tables).u64(0) & OFFSET)? + index * 8, count * 8)?;
        let first = self.cluster(Be(&entries).u64(0))?;
        let continues = |&(entry, step): &(&[u8], u64)| {
            let expected = match first {
                Cluster::Plain(start) => Cluster::Plain(start + step * self.cluster_size()),
                Cluster::Compressed { .. } => return step == 0,
                other => other,
            };
            self.cluster(Be(entry).u64(0)).is_ok_and(|cluster| cluster == expected)
        };
        let count = entries.chunks(8).zip(0..).take_while(continues).count();
        Ok((first, length(count, self.cluster_size())))
    }

    /// Fills `part` from a run that begins in `cluster`, unless the run is the backing file's.
    fn read_run(
        &self,
        file: &Handle,
        cache: &ChunkCache,
        cluster: Cluster,
        offset: u64,
        part: &mut [u8],
    ) -> io::Result<()> {
        let skip = offset % self.cluster_size();
        let start = offset - skip;
        match cluster {
            Cluster::Unallocated => {}
            Cluster::Zeros => part.fill(0),
            Cluster::Plain(at) => file.fill(at + skip, part)?,
            Cluster::Compressed { offset: at, at_most } => {
                cache.read(start / self.cluster_size(), skip as usize, part, |cluster| {
                    file.require(at, 1)?;
                    let inflated = Codec::Deflate.inflate(&file.up_to(at, at_most)?, cluster);
                    let problem =
                        || format!("the compressed cluster for offset {start} is damaged");
                    if inflated == Ok(cluster.len()) { Ok(()) } else { Err(damaged(problem())) }
                })?;
            }
        }
        Ok(())
    }
}

impl Source for Qcow2Disk {
    fn size(&self) -> Option<u64> {
        Some(self.layers[0].size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let buffer = within(buffer, offset, self.layers[0].size);
        self.fill(0, offset, buffer).map(|()| buffer.len())
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.all_zeros(offset, false)
    }

    fn holes_at(&self, offset: u64) -> io::Result<u64> {
        self.all_zeros(offset, true)
    }

    fn finish(&self) -> io::Result<()> {
        self.files.confirm_read()
    }
}
