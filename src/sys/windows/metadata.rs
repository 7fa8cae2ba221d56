//! What Windows says about a file, in our types.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT,
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FILE_TYPE_CHAR, FILE_TYPE_PIPE, FileBasicInfo,
    GetFileInformationByHandle, GetFileInformationByHandleEx, GetFileType,
};

use super::path::{device_kind, literal};
use super::{check, device_size};
use crate::sys::{FileId, Kind, Stat, Timestamp};

/// Describes `path`, or with `follow` what it links to.
pub fn stat(path: &Path, follow: bool) -> io::Result<Stat> {
    if let Some(kind) = device_kind(path) {
        return Ok(bare(kind));
    }
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    let mut options = File::options();
    stat_open(&options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(literal(path))?)
}

pub fn stat_open(file: &File) -> io::Result<Stat> {
    let handle = file.as_raw_handle();
    // SAFETY: `file` keeps the handle open.
    match unsafe { GetFileType(handle) } {
        FILE_TYPE_PIPE => return Ok(bare(Kind::Fifo)),
        FILE_TYPE_CHAR => return Ok(bare(Kind::CharacterDevice)),
        _ => {}
    }
    let (mut info, mut basic) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
    // SAFETY: `file` keeps the handle open, and `info` is the structure that the call fills.
    if let Err(error) = check(unsafe { GetFileInformationByHandle(handle, &mut info) }) {
        return device_size(file).map(|_| bare(Kind::BlockDevice)).ok_or(error);
    }
    let length = size_of_val(&basic) as u32;
    // SAFETY: as above, with the structure that `FileBasicInfo` names and its true size.
    check(unsafe {
        GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut basic).cast(), length)
    })?;

    let has = |attribute| info.dwFileAttributes & attribute != 0;
    let kind = match has(FILE_ATTRIBUTE_REPARSE_POINT) && file.metadata()?.is_symlink() {
        true => Kind::Symlink,
        false if has(FILE_ATTRIBUTE_DIRECTORY) => Kind::Directory,
        false => Kind::File,
    };
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let size = join(info.nFileSizeHigh, info.nFileSizeLow);
    let inode = join(info.nFileIndexHigh, info.nFileIndexLow);
    Ok(Stat {
        kind,
        id: FileId { device: info.dwVolumeSerialNumber.into(), inode },
        size,
        allocated: size,
        modified: timestamp(basic.LastWriteTime),
        changed: timestamp(basic.ChangeTime),
        accessed: timestamp(basic.LastAccessTime),
    })
}

fn bare(kind: Kind) -> Stat {
    Stat { kind, ..Stat::default() }
}

/// Windows counts 100 ns ticks from 1601, and gives 0 for a time that it does not keep.
fn timestamp(ticks: i64) -> Timestamp {
    const TICKS_PER_SECOND: i64 = 10_000_000;
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    if ticks == 0 {
        return Timestamp::default();
    }
    Timestamp {
        seconds: ticks.div_euclid(TICKS_PER_SECOND) - SECONDS_BEFORE_1970,
        nanoseconds: ticks.rem_euclid(TICKS_PER_SECOND) as u32 * 100,
    }
}
