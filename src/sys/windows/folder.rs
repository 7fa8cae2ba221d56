//! Directories.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, ERROR_NO_MORE_FILES};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_ID_BOTH_DIR_INFO as Raw, FileIdBothDirectoryInfo, GetFileInformationByHandleEx,
};

use super::path::literal;
use super::{check, name_from_bytes, open, stat, stat_open};
use crate::core::names;
use crate::sys::{FileId, Kind, Stat};

/// NTFS journals a rename, and a folder cannot be flushed without the right to write to it.
pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// As [`open`], but follows links only in the first `followed` bytes of `path`.
pub fn open_below(path: &Path, followed: usize) -> io::Result<File> {
    let file = open(path)?;
    refuse_links(path, followed).map(|()| file)
}

/// A file that is opened without following its reparse point gives a cloud file's stub, and not
/// its bytes. So links are looked for once it is open.
fn refuse_links(path: &Path, followed: usize) -> io::Result<()> {
    for name in path.ancestors().take_while(|name| names::bytes(*name).len() > followed) {
        if stat(name, false)?.kind == Kind::Symlink {
            return Err(io::Error::other(crate::sys::BECAME_A_LINK));
        }
    }
    Ok(())
}

/// Here every folder is opened by its path, however deep it lies.
#[derive(Default)]
pub struct Trail {}

impl Trail {
    pub fn is_deep(_: &[u8]) -> bool {
        false
    }

    pub fn go(&mut self, _: Option<Folder>, _: &[u8], _followed: usize) -> Option<Folder> {
        None
    }
}

/// An open directory.
pub struct Folder {
    handle: File,
    path: PathBuf,
}

/// The kernel wants its entries on 8-byte boundaries.
#[repr(align(8))]
struct ListingBuffer([u8; 32 << 10]);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
        Ok(Self { handle: options.open(literal(path))?, path: path.into() })
    }

    /// Follows links only in the first `followed` bytes of `path`.
    pub fn open_below(path: &Path, followed: usize) -> io::Result<Self> {
        let folder = Self::open(path)?;
        refuse_links(path.components().as_path(), followed).map(|()| folder)
    }

    pub fn id(&self) -> io::Result<FileId> {
        Ok(stat_open(&self.handle)?.id)
    }

    pub fn stat(&self, name: &[u8], follow: bool) -> io::Result<Stat> {
        stat(&self.path.join(name_from_bytes(name)), follow)
    }

    pub fn open_file(&self, name: &[u8], follow: bool) -> io::Result<File> {
        let followed = if follow { usize::MAX } else { names::bytes(&self.path).len() };
        open_below(&self.path.join(name_from_bytes(name)), followed)
    }

    /// Gives each entry's name, its kind ([`Kind::Other`] if that takes a `stat`) and its file index.
    /// Stops when `each` returns false.
    pub fn list(&self, mut each: impl FnMut(&[u8], Kind, u64) -> bool) -> io::Result<()> {
        let mut entries = ListingBuffer([0; _]);
        while self.fill(&mut entries)? {
            let mut rest = Some(&entries.0[..]);
            while let Some(raw) = rest {
                let (name, kind, index, next) = parse(raw).ok_or(io::ErrorKind::InvalidData)?;
                if name != "." && name != ".." && !each(names::bytes(&name), kind, index) {
                    return Ok(());
                }
                rest = (next > 0).then(|| raw.get(next..).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// False once there are no more entries.
    fn fill(&self, entries: &mut ListingBuffer) -> io::Result<bool> {
        let (start, length) = (entries.0.as_mut_ptr().cast(), entries.0.len() as u32);
        let handle = self.handle.as_raw_handle();
        // SAFETY: the handle is open, and the buffer is writable for `length` bytes.
        let called =
            unsafe { GetFileInformationByHandleEx(handle, FileIdBothDirectoryInfo, start, length) };
        let Err(error) = check(called) else { return Ok(true) };
        match error.raw_os_error().map(|code| code as u32) {
            Some(ERROR_NO_MORE_FILES | ERROR_FILE_NOT_FOUND) => Ok(false),
            _ => Err(error),
        }
    }
}

/// An entry's name, kind and file index, and the distance to the next entry.
fn parse(raw: &[u8]) -> Option<(OsString, Kind, u64, usize)> {
    let word = |at: usize| Some(u32::from_le_bytes(*raw.get(at..)?.first_chunk()?));
    let length = word(offset_of!(Raw, FileNameLength))? as usize;
    let name = raw.get(offset_of!(Raw, FileName)..)?.get(..length)?;
    let units: Vec<u16> = name.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
    let kind = match word(offset_of!(Raw, FileAttributes))? {
        // A link or a junction, but also a deduplicated or cloud file.
        attributes if attributes & FILE_ATTRIBUTE_REPARSE_POINT != 0 => Kind::Other,
        attributes if attributes & FILE_ATTRIBUTE_DIRECTORY != 0 => Kind::Directory,
        _ => Kind::File,
    };
    let index = u64::from_le_bytes(*raw.get(offset_of!(Raw, FileId)..)?.first_chunk()?);
    let next = word(offset_of!(Raw, NextEntryOffset))? as usize;
    Some((OsString::from_wide(&units), kind, index, next))
}
