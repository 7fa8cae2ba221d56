//! Memory for direct reads.

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

use super::aligned::SECTOR;

/// A buffer that begins at a sector's boundary.
pub struct AlignedBlock {
    arena: Arc<MmapRaw>,
    start: usize,
    length: usize,
}

impl AlignedBlock {
    /// Blocks cut from one allocation, in huge pages where the system has them: a read into those
    /// is one transfer for the device, and not one for each 4 KiB.
    pub fn allocate(count: usize, length: usize) -> io::Result<Vec<Self>> {
        assert!(length.is_multiple_of(SECTOR));
        let arena =
            MmapMut::map_anon(count.checked_mul(length).ok_or(io::ErrorKind::OutOfMemory)?)?;
        #[cfg(target_os = "linux")]
        let _ = arena.advise(memmap2::Advice::HugePage);
        let arena = Arc::new(MmapRaw::from(arena));
        let block = |index| Self { arena: arena.clone(), start: index * length, length };
        Ok((0..count).map(block).collect())
    }
}

impl Deref for AlignedBlock {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the range lies in `arena`, which is live and initialised, and in no other block.
        unsafe { std::slice::from_raw_parts(self.arena.as_ptr().add(self.start), self.length) }
    }
}

impl DerefMut for AlignedBlock {
    fn deref_mut(&mut self) -> &mut [u8] {
        let start = self.arena.as_mut_ptr().wrapping_add(self.start);
        // SAFETY: as above, and the block is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(start, self.length) }
    }
}
