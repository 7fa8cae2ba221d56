//! Reads from files that take only whole sectors: those that bypass the cache, and drives on Windows.

use std::cell::RefCell;
use std::fs::File;
use std::io;

use super::platform::{read_limit, read_once};

/// A direct read's offset, length and address are multiples of this.
pub const SECTOR: usize = 4096;
/// The most that one read passes through a buffer of ours.
const LONGEST_COPY: usize = 1 << 20;

/// Reads at an offset, whatever the file's own position. May read less than asked.
///
/// If the file refuses the read as it stands, the sectors around it are read instead.
pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    match read_once(file, offset, buffer) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            read_sectors(file, offset, buffer)
        }
        result => result,
    }
}

fn read_sectors(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    thread_local!(static STORAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    let skipped = (offset % SECTOR as u64) as usize;
    let start = offset - skipped as u64;
    let length = (skipped + buffer.len()).min(LONGEST_COPY).next_multiple_of(SECTOR);
    let length = read_limit(file).saturating_sub(start).min(length as u64) as usize;
    STORAGE.with_borrow_mut(|storage| {
        storage.resize(storage.len().max(length + SECTOR), 0);
        let gap = to_next_sector(storage);
        let sectors = &mut storage[gap..][..length];
        let read = if length == 0 { 0 } else { read_once(file, start, sectors)? };
        let wanted = &sectors[skipped.min(read)..read.min(skipped + buffer.len())];
        buffer[..wanted.len()].copy_from_slice(wanted);
        Ok(wanted.len())
    })
}

/// How far into `memory` a direct read may begin.
pub fn to_next_sector(memory: &[u8]) -> usize {
    memory.as_ptr().addr().wrapping_neg() % SECTOR
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn any_range_is_read_as_it_would_be_from_the_cache() {
        let mut rng = fastrand::Rng::with_seed(1);
        for size in [1, 511, SECTOR, SECTOR + 1, LONGEST_COPY + 3 * SECTOR + 7] {
            let content: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(size).collect();
            // Windows cannot open an unnamed one again.
            let (mut file, _name) = tempfile::NamedTempFile::new().unwrap().into_parts();
            file.write_all(&content).unwrap();
            crate::sys::bypass_cache(&mut file).unwrap();
            for _ in 0..50 {
                let offset = rng.usize(..size + 2 * SECTOR);
                let expected = &content[offset.min(size)..];
                for read in [read_at, read_sectors] {
                    let mut buffer = vec![0; rng.usize(1..2 * size + 2)];
                    let length = read(&file, offset as u64, &mut buffer).unwrap();
                    assert_eq!(length == 0, expected.is_empty());
                    assert!(buffer[..length] == expected[..length]);
                }
            }
        }
    }
}
