//! Computes a stream digest.

use sha1::{Digest, Sha1};

use super::features::FeatureSelector;
use super::{PARAMETERS, STREAM};
use crate::digest::similarity::bloom;
use crate::digest::similarity::cpu::Cpu;

const SMALLEST_INPUT: u64 = 512;

/// sdhash picks the features of each such stretch on its own.
const STRETCH: u64 = 32 << 20;

/// How many bytes are ranked at a time. It divides [`STRETCH`].
const BATCH: u64 = 8 << 10;

const FULL_FILTER: u32 = 160;

/// A last filter with fewer features is dropped, unless it is the only one.
const SPARSEST_LAST_FILTER: u32 = FULL_FILTER / 8;

/// A larger filter remembers up to this many recent features, so that repeats are not counted.
const RECENT_FEATURES: u32 = 8738;
const RECENT_BYTES: usize = 16 << 10;

pub struct SdhashHasher {
    cpu: Cpu,
    length: u64,
    selector: FeatureSelector,
    chain: SdhashFilters,
}

impl SdhashHasher {
    pub fn new(cpu: Cpu) -> Self {
        let chain = SdhashFilters {
            full: Vec::new(),
            last: [0; bloom::BYTES],
            in_last: 0,
            recent: [0; RECENT_BYTES],
            in_recent: 0,
        };
        Self { cpu, length: 0, selector: FeatureSelector::default(), chain }
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let room = (BATCH - self.length % BATCH) as usize;
            let batch;
            (batch, bytes) = bytes.split_at(room.min(bytes.len()));
            self.cpu.run(
                #[inline(always)]
                || self.selector.update(batch, |feature| self.chain.add(feature)),
            );
            self.length += batch.len() as u64;
            if self.length.is_multiple_of(STRETCH) {
                self.end_stretch();
            }
        }
    }

    fn end_stretch(&mut self) {
        std::mem::take(&mut self.selector).finish(|feature| self.chain.add(feature));
        // sdhash restarts the count here, but keeps the filter.
        self.chain.in_recent = 0;
    }

    pub fn finish(mut self) -> Option<String> {
        if self.length < SMALLEST_INPUT {
            return None;
        }
        self.end_stretch();
        let SdhashFilters { full: mut filters, last, mut in_last, .. } = self.chain;
        if filters.is_empty() || in_last >= SPARSEST_LAST_FILTER {
            filters.push(last);
        } else {
            in_last = FULL_FILTER;
        }
        let (size, count) = (self.length, filters.len());
        let mut text = format!("{STREAM}0::{size}:{PARAMETERS}{FULL_FILTER}:{count}:{in_last}:");
        data_encoding::BASE64.encode_append(filters.as_flattened(), &mut text);
        Some(text)
    }
}

struct SdhashFilters {
    full: Vec<[u8; bloom::BYTES]>,
    last: [u8; bloom::BYTES],
    in_last: u32,
    recent: [u8; RECENT_BYTES],
    in_recent: u32,
}

impl SdhashFilters {
    fn add(&mut self, feature: &[u8]) {
        let hash = Sha1::digest(feature);
        let positions = std::array::from_fn(|word| u32::from_le_bytes(hash.as_chunks().0[word]));
        if !bloom::insert(&mut self.last, positions) || !bloom::insert(&mut self.recent, positions)
        {
            return;
        }
        self.in_last += 1;
        if self.in_last == FULL_FILTER {
            self.full.push(std::mem::replace(&mut self.last, [0; bloom::BYTES]));
            self.in_last = 0;
        }
        self.in_recent += 1;
        if self.in_recent == RECENT_FEATURES {
            self.recent.fill(0);
            self.in_recent = 0;
        }
    }
}
