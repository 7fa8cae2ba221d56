//! blkhash (Soffer and Waisbard): `outer(inner(block 1) ‖ … ‖ inner(block n) ‖ length)`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::exact::{self, ExactHasher};
use super::{DigestBytes, Kernels, feed_zeros};
use crate::core::record::Blk;

pub struct BlockHasher {
    blk: Blk,
    kernels: Kernels,
    outer: ExactHasher,
    /// The digest so far of the unfinished block, or `None` while that holds only zeros.
    inner: Option<ExactHasher>,
    length: u64,
}

impl BlockHasher {
    pub fn new(blk: Blk, kernels: Kernels) -> Self {
        Self { blk, kernels, outer: ExactHasher::new(blk.outer, kernels), inner: None, length: 0 }
    }

    pub fn update_zeros(&mut self, count: u64) {
        let head = count.min(self.until_boundary());
        if let Some(inner) = &mut self.inner {
            feed_zeros(head, |zeros| inner.update(zeros));
        }
        self.advance(head);
        self.add_zero_blocks((count - head) / self.block_size());
        self.length += count - head;
    }

    /// Takes the inner digests of whole blocks, end to end.
    pub fn absorb(&mut self, digests: &[u8]) {
        assert_eq!(self.filled(), 0, "a segment is out of place");
        self.outer.update(digests);
        self.length += (digests.len() / self.blk.inner.length()) as u64 * self.block_size();
    }

    pub fn finish(mut self) -> DigestBytes {
        if self.filled() > 0 {
            self.start_inner();
            self.close_block();
        }
        self.outer.update(&self.length.to_le_bytes());
        self.outer.finish()
    }

    fn block_size(&self) -> u64 {
        self.blk.block_size.into()
    }

    fn filled(&self) -> u64 {
        self.length % self.block_size()
    }

    /// How many bytes would finish the unfinished block, if there is one.
    fn until_boundary(&self) -> u64 {
        (self.block_size() - self.filled()) % self.block_size()
    }

    /// Makes the inner hasher catch up with the zeros that the block has held so far.
    fn start_inner(&mut self) {
        if self.inner.is_none() {
            self.inner = Some(inner_after_zeros(self.blk, self.kernels, self.filled()));
        }
    }

    /// Counts bytes that went into the unfinished block.
    fn advance(&mut self, count: u64) {
        self.length += count;
        if count > 0 && self.filled() == 0 {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        match self.inner.take() {
            Some(inner) => self.outer.update(&inner.finish()),
            None => self.add_zero_blocks(1),
        }
    }

    fn add_zero_blocks(&mut self, mut count: u64) {
        /// Digests in one update of the outer hasher.
        const RUN: u64 = 512;
        if count == 0 {
            return;
        }
        let digest = zero_digest(self.blk, self.kernels);
        let run = digest.repeat(count.min(RUN) as usize);
        while count > 0 {
            let step = count.min(RUN);
            self.outer.update(&run[..step as usize * digest.len()]);
            count -= step;
        }
    }
}

/// Updates each hasher with its bytes, with the blocks of them all sharing the lanes.
pub(super) fn update_many(streams: &mut [(&mut BlockHasher, &[u8])]) {
    let Some(&(&mut BlockHasher { blk, kernels, .. }, _)) = streams.first() else { return };
    let block_size = blk.block_size as usize;
    update_unfinished(streams, |hasher, bytes| bytes.len().min(hasher.until_boundary() as usize));

    let blocks = streams.iter().flat_map(|(_, bytes)| bytes.chunks_exact(block_size));
    let digests = digest_blocks(blk, kernels, blocks);
    let mut digests = digests.as_slice();
    for (hasher, bytes) in streams.iter_mut().filter(|(_, bytes)| bytes.len() >= block_size) {
        let count = bytes.len() / block_size;
        let (own, others) = digests.split_at(count * blk.inner.length());
        hasher.absorb(own);
        (digests, *bytes) = (others, &bytes[count * block_size..]);
    }

    update_unfinished(streams, |_, bytes| bytes.len());
}

/// Moves the first `share` bytes of each stream into its unfinished block.
fn update_unfinished(
    streams: &mut [(&mut BlockHasher, &[u8])],
    share: impl Fn(&BlockHasher, &[u8]) -> usize,
) {
    exact::update_many(streams.iter_mut().filter_map(|(hasher, bytes)| {
        let part = &bytes[..share(hasher, bytes)];
        if !is_zero(part) {
            hasher.start_inner();
        }
        Some((hasher.inner.as_mut()?, part))
    }));
    for (hasher, bytes) in streams {
        let count = share(hasher, bytes);
        hasher.advance(count as u64);
        *bytes = &bytes[count..];
    }
}

/// The inner digests of whole blocks, end to end.
pub(super) fn digest_blocks<'a>(
    blk: Blk,
    kernels: Kernels,
    blocks: impl Iterator<Item = &'a [u8]>,
) -> Vec<u8> {
    let length = blk.inner.length();
    let (mut digests, mut data, mut places) = (Vec::new(), Vec::new(), Vec::new());
    let mut zero = None;
    for block in blocks {
        if is_zero(block) {
            digests.extend_from_slice(zero.get_or_insert_with(|| zero_digest(blk, kernels)));
        } else {
            data.push(block);
            places.push(digests.len());
            digests.resize(digests.len() + length, 0);
        }
    }
    exact::digest_many(blk.inner, kernels, &data, |index, digest| {
        digests[places[index]..][..length].copy_from_slice(digest);
    });
    digests
}

/// The inner digest of a block of zeros, computed once in a process.
fn zero_digest(blk: Blk, kernels: Kernels) -> DigestBytes {
    static KNOWN: Mutex<BTreeMap<Blk, DigestBytes>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let compute = || inner_after_zeros(blk, kernels, blk.block_size.into()).finish();
    known.entry(blk).or_insert_with(compute).clone()
}

fn inner_after_zeros(blk: Blk, kernels: Kernels, count: u64) -> ExactHasher {
    let mut inner = ExactHasher::new(blk.inner, kernels);
    feed_zeros(count, |zeros| inner.update(zeros));
    inner
}

fn is_zero(bytes: &[u8]) -> bool {
    // Bytes that begin with zeros and equal themselves shifted are all zeros, and the C library's
    // comparison is vectorized and stops at the first difference.
    const SHIFT: usize = 64;
    let (head, rest) = bytes.split_at(bytes.len().min(SHIFT));
    *head == [0; SHIFT][..head.len()] && *rest == bytes[..rest.len()]
}
