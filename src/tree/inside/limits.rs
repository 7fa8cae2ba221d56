//! What one image or archive may cost, with all that is nested in it.

use std::io;

pub const DEEPEST_NESTING: usize = 16;
/// After this many nested containers have passed a limit, no more are entered.
pub const MOST_REFUSALS: usize = 16;
/// The longest path that Windows allows takes 96 KiB in UTF-8.
pub const LONGEST_PATH: usize = 128 << 10;

/// Deflate cannot do better than 1,032 to 1, and sparse files get the fixed part.
const BYTES_FOR_ANY: u64 = 16 << 30;
const BYTES_FOR_EACH_BYTE: u64 = 2000;
/// About a million entries, and one more for every 16 bytes of the container.
const MEMORY_FOR_ANY: u64 = 256 << 20;
const MEMORY_FOR_EACH_BYTE: u64 = 16;

/// What is left of the limits. A bomb passes them while it is listed, before a byte is hashed.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// The largest that one file may be, which is all the bytes that there were at first.
    pub largest_file: u64,
    pub bytes: u64,
    memory: u64,
    /// Once a limit is passed, nothing of the container is read.
    pub refusal: Option<&'static str>,
}

impl Allowance {
    pub fn for_container(size: u64) -> Self {
        let bytes = size.saturating_mul(BYTES_FOR_EACH_BYTE).saturating_add(BYTES_FOR_ANY);
        let memory = size.saturating_mul(MEMORY_FOR_EACH_BYTE).saturating_add(MEMORY_FOR_ANY);
        Self { largest_file: bytes, bytes, memory, refusal: None }
    }

    /// For a pipe, of which this many more bytes have come.
    pub fn grow(&mut self, size: u64) {
        let bytes = size.saturating_mul(BYTES_FOR_EACH_BYTE);
        self.largest_file = self.largest_file.saturating_add(bytes);
        self.bytes = self.bytes.saturating_add(bytes);
        self.memory = self.memory.saturating_add(size.saturating_mul(MEMORY_FOR_EACH_BYTE));
    }

    /// The share of a container that lies within this one: what it would get alone, if that is left.
    pub fn for_nested(&self, size: u64) -> Self {
        let alone = Self::for_container(size);
        Self { bytes: alone.bytes.min(self.bytes), memory: alone.memory.min(self.memory), ..alone }
    }

    /// Takes what was spent of a share.
    pub fn settle(&mut self, given: Self, left: Self) {
        self.bytes -= given.bytes - left.bytes;
        self.memory -= given.memory - left.memory;
    }

    pub fn refuse(&mut self, refusal: &'static str) -> io::Result<()> {
        Err(io::Error::other(*self.refusal.get_or_insert(refusal)))
    }

    /// Takes the size of a file, and the memory that its entry needs.
    pub fn spend(&mut self, bytes: u64, memory: usize) -> io::Result<()> {
        match (self.bytes.checked_sub(bytes), self.memory.checked_sub(memory as u64)) {
            (Some(bytes), Some(memory)) => (self.bytes, self.memory) = (bytes, memory),
            (None, _) => self.refusal = Some(EXPANDS_TOO_FAR),
            (_, None) => self.refusal = Some("it has too many entries for its size; is it a bomb?"),
        }
        self.refusal.map_or(Ok(()), |refusal| Err(io::Error::other(refusal)))
    }
}

pub const NESTED_TOO_DEEP: &str = "it is nested more than 16 deep; does it hold itself?";
pub const EXPANDS_TOO_FAR: &str =
    "it expands beyond the limit of 16 GiB and 2,000 times the container's size; is it a bomb?";
