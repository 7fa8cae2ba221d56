//! Finds and inflates the clusters of a qcow2 image, through its two levels of tables.

use std::io;

use super::header::{DATA_FILE, EXTENDED_L2, Header};
use crate::source::image::cache::ChunkCache;
use crate::source::image::handle::Handle;
use crate::source::image::layer::{BlockMap, Run};
use crate::source::kit::damaged;

// Parts of a table entry.
const OFFSET: u64 = 0x00ff_ffff_ffff_fe00;
const READS_AS_ZEROS: u64 = 1;
const COMPRESSED: u64 = 1 << 62;
const ONLY_REFERENCE: u64 = 1 << 63;

const SUBCLUSTERS: u64 = 32;

pub struct Clusters {
    pub header: Header,
    pub cache: ChunkCache,
}

impl Clusters {
    fn compressed(&self, entry: u64) -> Run {
        let offset_bits = 62 - (self.header.cluster_bits - 8);
        let at = entry & ((1 << offset_bits) - 1);
        let more_sectors = (entry & (COMPRESSED - 1)) >> offset_bits;
        Run::Encoded { at, length: (more_sectors + 1) * 512 - at % 512 }
    }
}

impl BlockMap for Clusters {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let (header, number) = (&self.header, |at| file.entry(at).map(u64::from_be_bytes));
        let (size, span) = (header.cluster_size(), header.table_span());
        let table = match number(header.l1_at + offset / span * 8)? & OFFSET {
            0 => return Ok(Run::Parent.in_block(offset, span)),
            table => header.aligned(table)?,
        };
        let entry_at = table + offset % span / size * header.l2_entry_size();
        let entry = number(entry_at)?;
        // Only in a data file can a cluster lie at offset 0.
        let is_first = header.features & DATA_FILE != 0 && entry & ONLY_REFERENCE != 0;
        let run = match entry & OFFSET {
            _ if entry & COMPRESSED != 0 => {
                return Ok(self.compressed(entry).in_block(offset, size));
            }
            _ if entry & READS_AS_ZEROS != 0 && header.features & EXTENDED_L2 == 0 => Run::Zeros,
            0 if !is_first => Run::Parent,
            at => Run::Stored(header.aligned(at)?),
        };
        if header.features & EXTENDED_L2 == 0 {
            return Ok(run.in_block(offset, size));
        }
        // Each subcluster has a bit that says that it is stored, and one that it reads as zeros.
        let (bits, part) = (number(entry_at + 8)?, size / SUBCLUSTERS);
        let (stored, zeros, index) = (bits & 0xffff_ffff, bits >> 32, offset % size / part);
        if stored & zeros != 0 || (stored != 0 && run == Run::Parent) {
            return Err(damaged(format!("the table entry for offset {offset} is damaged")));
        }
        let by = |run: Run, bits| run.by_bitmap(offset, [size, part], bits >> index, SUBCLUSTERS);
        Ok(match (by(run, stored), by(Run::Zeros, zeros)) {
            ((Run::Parent, one), (run, other)) => (run, one.min(other)),
            (stored, _) => stored,
        })
    }

    fn decode(
        &self,
        file: &Handle,
        (at, length): (u64, u64),
        offset: u64,
        part: &mut [u8],
    ) -> io::Result<()> {
        let size = self.header.cluster_size();
        self.cache.read(offset / size, (offset % size) as usize, part, |cluster| {
            file.require(at, 1)?;
            if self.header.codec.inflate(&file.up_to(at, length)?, cluster) == Ok(cluster.len()) {
                return Ok(());
            }
            // Its exact length is not recorded, but it reaches into its last sector.
            file.require(at, length.saturating_sub(511))?;
            let start = offset - offset % size;
            Err(damaged(format!("the compressed cluster for offset {start} is damaged")))
        })
    }
}
