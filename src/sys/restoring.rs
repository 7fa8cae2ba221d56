//! Gives an open file or folder its metadata. Windows has only the time.

use std::fs::{File, FileTimes};
use std::io;
use std::time::SystemTime;

/// libfuse 2 ignores a call that leaves the access time out.
pub fn set_modified(file: &File, time: SystemTime) -> io::Result<()> {
    file.set_times(FileTimes::new().set_modified(time).set_accessed(SystemTime::now()))
}

#[cfg(unix)]
pub fn set_owner(file: &File, (user, group): (u32, u32)) -> io::Result<()> {
    use std::os::unix::fs::fchown;
    // Who may not give a file away may still give it to one of their groups.
    fchown(file, Some(user), Some(group)).inspect_err(|_| _ = fchown(file, None, Some(group)))
}

#[cfg(unix)]
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(windows)]
pub fn set_owner(_: &File, _: (u32, u32)) -> io::Result<()> {
    Ok(())
}

#[cfg(windows)]
pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn set_extended_attribute(file: &File, name: &[u8], value: &[u8]) -> io::Result<()> {
    Ok(rustix::fs::fsetxattr(file, name, value, rustix::fs::XattrFlags::empty())?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn set_extended_attribute(_: &File, _: &[u8], _: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
