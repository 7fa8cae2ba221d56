//! Directories, and opening by paths of any length.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::fs::{self, Mode, OFlags};
use rustix::io::Errno;

use super::file::sync;
use super::metadata::{convert, kind, stat_at};
use crate::core::names;
use crate::sys::{FileId, Kind, Stat};

#[cfg(target_os = "linux")]
const KEEP_ACCESS_TIME: OFlags = OFlags::NOATIME;
#[cfg(not(target_os = "linux"))]
const KEEP_ACCESS_TIME: OFlags = OFlags::empty();

/// Opens a directory to pass through it, which needs no permission to read it.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

/// Calls `act` with a directory and the rest of `path`, which is short enough for one system call.
fn reach<R>(
    mut path: &[u8],
    act: impl FnOnce(BorrowedFd<'_>, &[u8]) -> io::Result<R>,
) -> io::Result<R> {
    const LONGEST: usize = libc::PATH_MAX as usize - 1;
    let mut reached: Option<OwnedFd> = None;
    while path.len() > LONGEST {
        let cut = memchr::memrchr(b'/', &path[..LONGEST]).ok_or(Errno::NAMETOOLONG)?;
        let from = reached.as_ref().map_or(fs::CWD, AsFd::as_fd);
        reached = Some(fs::openat(from, &path[..=cut], PASS_THROUGH, Mode::empty())?);
        let next = path[cut..].iter().position(|&byte| byte != b'/');
        path = next.map_or(b".", |next| &path[cut + next..]);
    }
    act(reached.as_ref().map_or(fs::CWD, AsFd::as_fd), path)
}

/// Describes `path`, or with `follow` what it links to.
pub fn stat(path: &Path, follow: bool) -> io::Result<Stat> {
    reach(names::bytes(path), |folder, rest| stat_at(folder, rest, follow))
}

/// Opens a file to read it. Never waits for a pipe's writer: see [`make_blocking`](super::make_blocking).
pub fn open(path: &Path) -> io::Result<File> {
    open_below(path, usize::MAX)
}

/// As [`open`], but follows links only in the first `followed` bytes of `path`.
pub fn open_below(path: &Path, followed: usize) -> io::Result<File> {
    open_unlinked(names::bytes(path), followed, OFlags::NONBLOCK).map(File::from)
}

fn open_unlinked(path: &[u8], followed: usize, extra: OFlags) -> io::Result<OwnedFd> {
    if followed >= path.len() {
        return reach(path, |folder, rest| open_at(folder, rest, extra));
    }
    // Most paths have no link anywhere, and then one call does it.
    #[cfg(target_os = "linux")]
    if let Ok(file) = open_to_read(extra, |flags| {
        fs::openat2(fs::CWD, path, flags, Mode::empty(), fs::ResolveFlags::NO_SYMLINKS)
    }) {
        return Ok(file);
    }
    let (root, rest) = path.split_at(followed);
    let pass = |folder: BorrowedFd<'_>, name: &[u8], extra| -> io::Result<OwnedFd> {
        Ok(fs::openat(folder, name, PASS_THROUGH | extra, Mode::empty())?)
    };
    let root = if root.is_empty() { b"." } else { root };
    let mut folder = reach(root, |folder, rest| pass(folder, rest, OFlags::empty()))?;
    let mut names = rest.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
    let last = names.next_back().unwrap_or(b".");
    for name in names {
        folder = pass(folder.as_fd(), name, OFlags::NOFOLLOW)
            .map_err(|error| explain_link(folder.as_fd(), name, error))?;
    }
    open_unless_link(folder.as_fd(), last, extra)
}

fn open_unless_link(folder: BorrowedFd<'_>, name: &[u8], extra: OFlags) -> io::Result<OwnedFd> {
    open_at(folder, name, extra | OFlags::NOFOLLOW)
        .map_err(|error| explain_link(folder, name, error))
}

/// Systems give several codes for a link that was not followed, and none of them says so.
fn explain_link(folder: BorrowedFd<'_>, name: &[u8], error: io::Error) -> io::Error {
    let is_link = stat_at(folder, name, false).is_ok_and(|stat| stat.kind == Kind::Symlink);
    if is_link { io::Error::other(crate::sys::BECAME_A_LINK) } else { error }
}

fn open_at(folder: BorrowedFd<'_>, name: &[u8], extra: OFlags) -> io::Result<OwnedFd> {
    open_to_read(extra, |flags| fs::openat(folder, name, flags, Mode::empty()))
}

/// Only a file's owner may keep its access time. After one refusal each file is asked once it is
/// open, which costs less than opening it twice.
static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

pub(in crate::sys) fn flags_to_read(extra: OFlags) -> OFlags {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOCTTY | extra;
    if WAS_REFUSED.load(Relaxed) { flags } else { flags | KEEP_ACCESS_TIME }
}

/// Asks for it now, unless the `flags` that the file was opened with did.
pub(in crate::sys) fn keep_access_time(file: impl AsFd, flags: OFlags) {
    if !flags.contains(KEEP_ACCESS_TIME) {
        _ = fs::fcntl_setfl(file, flags | KEEP_ACCESS_TIME);
    }
}

fn open_to_read(
    extra: OFlags,
    open: impl Fn(OFlags) -> rustix::io::Result<OwnedFd>,
) -> io::Result<OwnedFd> {
    let mut flags = flags_to_read(extra);
    loop {
        match open(flags) {
            Err(Errno::PERM) if flags.intersects(KEEP_ACCESS_TIME) => {
                WAS_REFUSED.store(true, Relaxed);
                flags -= KEEP_ACCESS_TIME;
            }
            // A file server holds a lease on it, and gives it up if we wait.
            Err(Errno::AGAIN) if flags.contains(OFlags::NONBLOCK) => flags -= OFlags::NONBLOCK,
            Err(Errno::INTR) => {}
            result => return Ok(result.inspect(|file| keep_access_time(file, flags))?),
        }
    }
}

/// Makes a rename in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    sync(&File::open(folder)?)
}

/// An open directory.
pub struct Folder(OwnedFd);

impl AsRawFd for Folder {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_below(path, usize::MAX)
    }

    /// Follows links only in the first `followed` bytes of `path`.
    pub fn open_below(path: &Path, followed: usize) -> io::Result<Self> {
        open_unlinked(names::bytes(path), followed, OFlags::DIRECTORY).map(Self)
    }

    pub fn id(&self) -> io::Result<FileId> {
        Ok(convert(&fs::fstat(&self.0)?).id)
    }

    pub fn stat(&self, name: &[u8], follow: bool) -> io::Result<Stat> {
        stat_at(&self.0, name, follow)
    }

    /// As [`open`], without resolving the folder's path again.
    pub fn open_file(&self, name: &[u8], follow: bool) -> io::Result<File> {
        let open = if follow { open_at } else { open_unless_link };
        open(self.0.as_fd(), name, OFlags::NONBLOCK).map(File::from)
    }

    pub(super) fn open_folder(&self, name: &[u8], follow: bool) -> io::Result<Self> {
        let open = if follow { open_at } else { open_unless_link };
        open(self.0.as_fd(), name, OFlags::DIRECTORY).map(Self)
    }

    /// Gives each entry's name, its kind ([`Kind::Other`] if the directory records none) and its inode.
    /// Stops when `each` returns false.
    pub fn list(&self, mut each: impl FnMut(&[u8], Kind, u64) -> bool) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 << 10];
        #[cfg(target_os = "linux")]
        let mut entries = fs::RawDir::new(&self.0, &mut buffer);
        #[cfg(not(target_os = "linux"))]
        let mut entries = fs::Dir::read_from(&self.0)?;
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." && !each(name, kind(entry.file_type()), entry.ino()) {
                break;
            }
        }
        Ok(())
    }
}
