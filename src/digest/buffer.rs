//! Cuts a stream into blocks, and pads its end.

/// SHA3-224's.
const LARGEST_BLOCK: usize = 144;

/// A stream's last blocks. Two of SHA-512 fit without an allocation.
pub(super) type Padding = smallvec::SmallVec<[u8; 256]>;

/// The length of a stream, and its last bytes, which have not been compressed.
#[derive(Clone)]
pub(super) struct BlockBuffer {
    partial: [u8; LARGEST_BLOCK],
    filled: usize,
    block_size: usize,
    keeps_last_block: bool,
    length: u64,
}

impl BlockBuffer {
    pub fn new(block_size: usize) -> Self {
        Self { partial: [0; _], filled: 0, block_size, keeps_last_block: false, length: 0 }
    }

    /// For BLAKE2, which marks its last block and adds none: a whole block waits until more follows.
    pub fn keeping_last_block(block_size: usize) -> Self {
        Self { keeps_last_block: true, ..Self::new(block_size) }
    }

    /// Takes in `bytes`. If they finish a block begun earlier, that block goes to `finished`.
    /// Returns the whole blocks that follow it, and keeps the remainder.
    pub fn cut<'a>(&mut self, mut bytes: &'a [u8], finished: impl FnOnce(&[u8])) -> &'a [u8] {
        let (size, must_follow) = (self.block_size, usize::from(self.keeps_last_block));
        self.length += bytes.len() as u64;
        if self.filled > 0 {
            let head;
            (head, bytes) = bytes.split_at(bytes.len().min(size - self.filled));
            self.partial[self.filled..][..head.len()].copy_from_slice(head);
            self.filled += head.len();
            if self.filled < size || bytes.len() < must_follow {
                return &[];
            }
            finished(&self.partial[..size]);
        }
        let whole = bytes.len().saturating_sub(must_follow) / size * size;
        let (blocks, remainder) = bytes.split_at(whole);
        self.partial[..remainder.len()].copy_from_slice(remainder);
        self.filled = remainder.len();
        blocks
    }

    /// The stream's length in bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The stream's length in bits.
    pub fn bits(&self) -> u128 {
        u128::from(self.length) * 8
    }

    /// The last one or two blocks: the remainder, `marker`, zeros, and `ending`.
    pub fn padding(&self, marker: u8, ending: &[u8]) -> Padding {
        let blocks = if self.filled + ending.len() < self.block_size { 1 } else { 2 };
        let mut padding = self.zero_padding(blocks);
        padding[self.filled] = marker;
        padding[blocks * self.block_size - ending.len()..].copy_from_slice(ending);
        padding
    }

    /// SHA-3's last block, whose two marks share a byte if only one is free.
    pub fn sponge_padding(&self) -> Padding {
        let mut padding = self.padding(0x06, &[]);
        padding[self.block_size - 1] |= 0x80;
        padding
    }

    /// So many `blocks` of the remainder and zeros.
    pub fn zero_padding(&self, blocks: usize) -> Padding {
        let mut bytes = [0; 256];
        bytes[..self.filled].copy_from_slice(&self.partial[..self.filled]);
        Padding::from_buf_and_len(bytes, blocks * self.block_size)
    }
}
