//! Opening and reading files, drives and pipes.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED, GENERIC_READ,
    INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_NO_BUFFERING, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, ReOpenFile,
};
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

pub(in crate::sys) fn read_once(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// A drive fails a read that passes its end.
pub(in crate::sys) fn read_limit(file: &File) -> u64 {
    device_size(file).unwrap_or(u64::MAX)
}

/// Makes every later read of `file` reach its medium, or fails with the reason.
pub fn bypass_cache(file: &mut File) -> io::Result<()> {
    // A drive is never cached.
    if device_size(file).is_some() {
        return Ok(());
    }
    let shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: `file` keeps the handle open, and the other arguments are plain numbers.
    let handle =
        unsafe { ReOpenFile(file.as_raw_handle(), GENERIC_READ, shared, FILE_FLAG_NO_BUFFERING) };
    if handle == INVALID_HANDLE_VALUE {
        let reason = io::Error::last_os_error();
        return Err(io::Error::other(format!("cannot bypass the cache: {reason}")));
    }
    // SAFETY: the handle is new and valid, and nothing else owns it.
    *file = unsafe { File::from_raw_handle(handle) };
    Ok(())
}

/// Windows has no call that is documented to drop a file's pages.
pub fn drop_cached(_: &File) -> io::Result<()> {
    Err(io::Error::other("cannot bypass the cache for a file that is already open; give its name"))
}

/// Makes what was written to `file` survive a power cut, where its file system can.
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.raw_os_error().map(|code| code as u32) {
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED | ERROR_INVALID_PARAMETER) => Ok(()),
        _ => Err(error),
    })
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
pub fn await_input(_: &File, _timeout: Option<Duration>) -> io::Result<bool> {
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

/// Windows has access rules in place of these.
pub fn mode_and_owner(_: &Metadata) -> Option<(u32, (u32, u32))> {
    None
}

/// A new file inherits its folder's access rules.
pub fn copy_owner(_from: &Metadata, _to: &File) {}

/// Files in one folder inherit the same rules.
pub fn restrict_like(_model: &Metadata, _: &File) -> io::Result<()> {
    Ok(())
}

/// Creates a file with its folder's access rules. Fails if `path` exists.
#[cfg(feature = "cli")]
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}
