//! Reading open files, devices and pipes.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, OFlags, fcntl_getfl, fcntl_setfl, linkat};

pub(in crate::sys) fn read_once(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::io::pread(file, buffer, offset)?)
}

/// Any read may ask for more than there is.
pub(in crate::sys) fn read_limit(_: &File) -> u64 {
    u64::MAX
}

/// Makes what was written to `file` survive a power cut, where its file system can.
pub fn sync(file: &File) -> io::Result<()> {
    let is_unsupported = |error: &io::Error| {
        let codes = [libc::EINVAL, libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOSYS, libc::ENOTTY];
        error.raw_os_error().is_some_and(|code| codes.contains(&code))
    };
    let synced = match file.sync_all() {
        // That was F_FULLFSYNC, which only some local file systems have. A share takes `fsync`.
        Err(error) if cfg!(target_vendor = "apple") && is_unsupported(&error) => {
            rustix::fs::fsync(file).map_err(io::Error::from)
        }
        synced => synced,
    };
    synced.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// A block device's length, if the system tells it.
pub fn device_size(mut file: &File) -> Option<u64> {
    file.seek(SeekFrom::End(0)).ok().filter(|&size| size > 0)
}

/// Makes reads wait for data.
pub fn make_blocking(file: &File) -> io::Result<()> {
    Ok(fcntl_setfl(file, fcntl_getfl(file)? - OFlags::NONBLOCK)?)
}

/// Waits until a pipe has data or its writer has left; false if `timeout` ran out first.
pub fn await_input(file: &File, timeout: Option<Duration>) -> io::Result<bool> {
    let milliseconds = timeout.map_or(-1, |timeout| timeout.as_millis() as i32);
    let mut watched = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: `watched` is one valid `pollfd`, and `file` keeps its descriptor open.
    match unsafe { libc::poll(&mut watched, 1, milliseconds) } {
        -1 => Err(io::Error::last_os_error()),
        ready => Ok(ready > 0),
    }
}

/// The first offset from `offset` on that is not in a hole, or `u64::MAX` if only holes follow.
pub fn next_data(file: &File, offset: u64) -> u64 {
    #[cfg(any(target_os = "linux", target_os = "freebsd", target_vendor = "apple"))]
    {
        use rustix::fs::{SeekFrom, seek};
        let data = match seek(file, SeekFrom::Data(offset)) {
            Ok(data) => data,
            Err(rustix::io::Errno::NXIO) => u64::MAX,
            Err(_) => offset,
        };
        // From within data, macOS gives the start of the next data. So the hole must be seen too.
        if data > offset && seek(file, SeekFrom::Hole(offset)) == Ok(offset) {
            return data;
        }
    }
    offset
}

/// Where the data at `offset` gives way to a hole or to the end; `u64::MAX` if that is unknown.
pub fn next_hole(file: &File, offset: u64) -> u64 {
    #[cfg(any(target_os = "linux", target_os = "freebsd", target_vendor = "apple"))]
    if let Ok(hole) = rustix::fs::seek(file, rustix::fs::SeekFrom::Hole(offset))
        && hole > offset
    {
        return hole;
    }
    u64::MAX
}

/// A file in `folder` that has no name, and so vanishes if the process dies, until [`give_name`].
pub fn create_unnamed(_folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(_folder, flags, 0o666.into())?);
        if Path::new(&own_name(&file)).exists() {
            return Ok(file);
        }
    }
    Err(io::ErrorKind::Unsupported.into())
}

/// Links a file from [`create_unnamed`] to `path`, which must not exist.
pub fn give_name(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, own_name(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn own_name(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// A file's permissions, and the numbers of its user and group.
pub fn mode_and_owner(found: &std::fs::Metadata) -> Option<(u32, (u32, u32))> {
    Some((found.mode() & 0o7777, (found.uid(), found.gid())))
}

/// Gives `to` the owner and group of `from`, as far as this user may.
pub fn copy_owner(from: &std::fs::Metadata, to: &File) {
    _ = fchown(to, Some(from.uid()), Some(from.gid()))
        .or_else(|_| fchown(to, None, Some(from.gid())));
}

/// Takes from `file` the rights that `model` does not give to its group or to others.
pub fn restrict_like(model: &std::fs::Metadata, file: &File) -> io::Result<()> {
    let mode = file.metadata()?.permissions().mode();
    match mode & !model.permissions().mode() & 0o077 {
        0 => Ok(()),
        excess => file.set_permissions(PermissionsExt::from_mode(mode & !excess)),
    }
}

/// Creates a file that only this user can read. Fails if `path` exists.
#[cfg(feature = "cli")]
pub fn create_private(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().write(true).create_new(true).mode(0o600).open(path)
}
