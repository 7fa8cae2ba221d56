//! `stat`, in our types.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use rustix::fs::{self, AtFlags, FileType};

use crate::sys::{FileId, Kind, Stat, Timestamp};

pub(super) fn stat_at(folder: impl AsFd, name: &[u8], follow: bool) -> io::Result<Stat> {
    let flags = if follow { AtFlags::empty() } else { AtFlags::SYMLINK_NOFOLLOW };
    Ok(convert(&fs::statat(folder, name, flags)?))
}

pub fn stat_open(file: &File) -> io::Result<Stat> {
    Ok(convert(&fs::fstat(file)?))
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
pub(super) fn convert(raw: &fs::Stat) -> Stat {
    let time = |seconds, nanoseconds| Timestamp { seconds, nanoseconds };
    Stat {
        kind: kind(FileType::from_raw_mode(raw.st_mode)),
        id: FileId { device: raw.st_dev as u64, inode: raw.st_ino as u64 },
        size: raw.st_size as u64,
        allocated: (raw.st_blocks as u64).saturating_mul(512),
        modified: time(raw.st_mtime as i64, raw.st_mtime_nsec as u32),
        changed: time(raw.st_ctime as i64, raw.st_ctime_nsec as u32),
        accessed: time(raw.st_atime as i64, raw.st_atime_nsec as u32),
    }
}

pub(super) fn kind(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        FileType::BlockDevice => Kind::BlockDevice,
        FileType::CharacterDevice => Kind::CharacterDevice,
        FileType::Fifo => Kind::Fifo,
        FileType::Socket => Kind::Socket,
        FileType::Unknown => Kind::Other,
    }
}
