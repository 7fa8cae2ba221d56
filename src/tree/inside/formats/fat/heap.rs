//! The clusters of a volume, and the table that chains them.

use std::io;
use std::ops::Range;

use foldhash::HashMap;

use crate::source::Medium;
use crate::source::kit::{ByteRun, ByteRuns, Le, damaged, require};
use crate::tree::inside::formats::allocation::Allocation;

pub const FIRST_CLUSTER: u64 = 2;
/// How many entries of the table are read at a time.
const PAGE: u64 = 16 << 10;

/// Offsets and sizes in bytes.
pub struct FatGeometry {
    pub volume_size: u64,
    pub table_offset: u64,
    pub table_size: u64,
    /// How many bits of an entry of the table count: 12, 16, 28 or 32.
    pub link_bits: u64,
    pub heap_offset: u64,
    pub cluster_size: u64,
    pub cluster_count: u64,
}

pub struct ClusterHeap {
    pub volume: Medium,
    pub geometry: FatGeometry,
    /// The clusters that are on the medium, in whole or in part.
    pub present: Range<u64>,
    pages: HashMap<u64, Vec<u8>>,
    /// A bit for each cluster that a live file or folder has claimed.
    claimed: Vec<u64>,
}

impl FatGeometry {
    fn entry_bits(&self) -> u64 {
        if self.link_bits == 28 { 32 } else { self.link_bits }
    }

    /// The link that marks a bad cluster. Those above it end a chain.
    fn bad_link(&self) -> u64 {
        (1 << self.link_bits) - 9
    }

    fn link_in(&self, page: &[u8], cluster: u64) -> u64 {
        let bit = cluster % PAGE * self.entry_bits();
        let (at, page) = (bit as usize / 8, Le(page));
        let entry = if self.link_bits <= 16 { page.u16(at).into() } else { page.u32(at) };
        u64::from(entry) >> (bit % 8) & ((1 << self.link_bits) - 1)
    }
}

impl ClusterHeap {
    pub fn new(volume: &Medium, geometry: FatGeometry) -> Self {
        let count =
            volume.len().saturating_sub(geometry.heap_offset).div_ceil(geometry.cluster_size);
        let present = FIRST_CLUSTER..FIRST_CLUSTER + count.min(geometry.cluster_count);
        let claimed = vec![0; present.end.div_ceil(64) as usize];
        Self { volume: volume.clone(), geometry, present, pages: HashMap::default(), claimed }
    }

    fn read_page(&self, page: u64) -> io::Result<Vec<u8>> {
        let size = PAGE * self.geometry.entry_bits() / 8;
        let length = self.geometry.table_size.saturating_sub(page * size).min(size);
        self.volume.bytes(self.geometry.table_offset + page * size, length)
    }

    /// The table's entry for a cluster.
    pub fn link(&mut self, cluster: u64) -> io::Result<u64> {
        let page = cluster / PAGE;
        if !self.pages.contains_key(&page) {
            self.pages.insert(page, self.read_page(page)?);
        }
        Ok(self.geometry.link_in(&self.pages[&page], cluster))
    }

    pub fn is_bad(&mut self, cluster: u64) -> bool {
        self.link(cluster).is_ok_and(|link| link == self.geometry.bad_link())
    }

    /// The clusters that the table has in chains.
    pub fn chained(&self) -> io::Result<Allocation> {
        let mut allocation = Allocation::default();
        for number in 0..self.present.end.div_ceil(PAGE) {
            let page = self.read_page(number)?;
            for cluster in
                (number * PAGE).max(FIRST_CLUSTER)..((number + 1) * PAGE).min(self.present.end)
            {
                let link = self.geometry.link_in(&page, cluster);
                if link != 0 && link != self.geometry.bad_link() {
                    allocation.push(cluster..cluster + 1);
                }
            }
        }
        Ok(allocation)
    }

    pub fn offset(&self, cluster: u64) -> u64 {
        self.geometry.heap_offset + (cluster - FIRST_CLUSTER) * self.geometry.cluster_size
    }

    pub fn append(&self, runs: &mut ByteRuns, clusters: Range<u64>) {
        let length = (clusters.end - clusters.start) * self.geometry.cluster_size;
        ByteRun { offset: Some(self.offset(clusters.start)), length }.append_to(runs);
    }

    pub fn require_present(&self, cluster: u64) -> io::Result<()> {
        if self.present.contains(&cluster) {
            Ok(())
        } else if (FIRST_CLUSTER..FIRST_CLUSTER + self.geometry.cluster_count).contains(&cluster) {
            Err(damaged("it lies beyond the end of the image; is that cut short?"))
        } else {
            Err(damaged("its chain of clusters is broken"))
        }
    }

    /// Adds to `runs` the clusters that hold `size` bytes, or with no size, the whole chain.
    /// `visit` sees each one first, and must fail before a loop goes on for ever.
    pub fn follow(
        &mut self,
        mut cluster: u64,
        size: Option<u64>,
        is_contiguous: bool,
        runs: &mut ByteRuns,
        mut visit: impl FnMut(&mut Self, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        for step in 0..size.map_or(u64::MAX, |size| size.div_ceil(self.geometry.cluster_size)) {
            if step > 0 {
                cluster = if is_contiguous { cluster + 1 } else { self.link(cluster)? };
                if size.is_none() && cluster > self.geometry.bad_link() {
                    break;
                }
            }
            self.require_present(cluster)?;
            visit(self, cluster)?;
            self.append(runs, cluster..cluster + 1);
        }
        Ok(())
    }

    pub fn is_claimed(&self, cluster: u64) -> bool {
        self.claimed
            .get((cluster / 64) as usize)
            .is_some_and(|word| word >> (cluster % 64) & 1 == 1)
    }

    /// A cluster has one owner, which also ends every loop of clusters or of folders.
    pub fn claim(&mut self, cluster: u64) -> io::Result<()> {
        require(
            !self.is_claimed(cluster),
            "its clusters form a loop, or are shared with another file or folder",
        )?;
        self.claimed[(cluster / 64) as usize] |= 1 << (cluster % 64);
        Ok(())
    }
}
