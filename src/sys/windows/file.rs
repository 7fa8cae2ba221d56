//! Opening and reading files, drives and pipes.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::Win32::System::Ioctl::{FSCTL_ALLOW_EXTENDED_DASD_IO, IOCTL_DISK_GET_LENGTH_INFO};

use super::check;
use super::path::{device_kind, literal};
use crate::sys::Kind;

/// Opens a file to read it, and leaves others free to write, rename or delete it.
pub fn open(path: &Path) -> io::Result<File> {
    let file = File::open(literal(path))?;
    if device_kind(path) == Some(Kind::BlockDevice) {
        // Without this, a volume hides the sectors beyond its file system. A whole drive refuses it.
        _ = control(&file, FSCTL_ALLOW_EXTENDED_DASD_IO, &mut []);
    }
    Ok(file)
}

fn control(file: &File, code: u32, answer: &mut [u64]) -> io::Result<()> {
    let (handle, length, mut written) = (file.as_raw_handle(), size_of_val(answer) as u32, 0);
    let start = if answer.is_empty() { null_mut() } else { answer.as_mut_ptr().cast() };
    // SAFETY: the handle is open and synchronous, there is no input, and `answer` is writable for `length` bytes.
    check(unsafe {
        DeviceIoControl(handle, code, null(), 0, start, length, &mut written, null_mut())
    })
}

/// Reads at an offset, whatever the file's own position. May read less than asked.
pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// As [`read_at`], for a drive of `size` bytes. A drive takes only whole sectors, into aligned
/// memory, and fails a read that passes its end.
pub fn read_device_at(file: &File, size: u64, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    const SECTOR: usize = 4096;
    if offset >= size {
        return Ok(0);
    }
    let skipped = (offset % SECTOR as u64) as usize;
    let start = offset - skipped as u64;
    let length =
        (size - start).min((skipped + buffer.len()).next_multiple_of(SECTOR) as u64) as usize;
    let mut storage = vec![0; length + SECTOR];
    let aligned = storage.as_ptr().addr().wrapping_neg() % SECTOR;
    let read = file.seek_read(&mut storage[aligned..][..length], start)?;
    let wanted = read.saturating_sub(skipped).min(buffer.len());
    if wanted == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    buffer[..wanted].copy_from_slice(&storage[aligned + skipped..][..wanted]);
    Ok(wanted)
}

/// A drive's or a volume's length.
pub fn device_size(file: &File) -> Option<u64> {
    let mut length = [0];
    control(file, IOCTL_DISK_GET_LENGTH_INFO, &mut length).ok().map(|()| length[0])
}

/// Reads already wait for data.
pub fn make_blocking(_: &File) -> io::Result<()> {
    Ok(())
}

/// A pipe that could be opened has a writer.
pub fn await_input(_: &File, _patience: Option<Duration>) -> io::Result<bool> {
    Ok(true)
}

/// Holes are not looked for: every offset counts as data.
pub fn next_data(_: &File, offset: u64) -> u64 {
    offset
}

pub fn next_hole(_: &File, _offset: u64) -> u64 {
    u64::MAX
}

/// Every file on Windows has a name.
pub fn create_unnamed(_folder: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn give_name(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A new file inherits its folder's access rules.
pub fn copy_owner(_from: &Metadata, _to: &File) {}

/// Files in one folder inherit the same rules.
pub fn restrict_like(_model: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

/// Creates a file with its folder's access rules. Fails if `path` exists.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sector_reads_give_any_range() {
        let mut rng = fastrand::Rng::with_seed(5);
        let disk: Vec<u8> = (0..21 * 512).map(|_| rng.u8(..)).collect();
        let mut file = tempfile::tempfile().unwrap();
        io::Write::write_all(&mut file, &disk).unwrap();
        for _ in 0..500 {
            let (offset, mut buffer) = (rng.usize(..=disk.len()), vec![0; rng.usize(1..9000)]);
            let length =
                read_device_at(&file, disk.len() as u64, offset as u64, &mut buffer).unwrap();
            assert_eq!(buffer[..length], disk[offset..(offset + buffer.len()).min(disk.len())]);
        }
    }
}
