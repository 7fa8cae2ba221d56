//! What a copy needs of the system besides writing: times, links, permissions and syncing in bulk.

use std::fs::{File, FileTimes, Permissions};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Stat, Timestamp};

pub fn system_time(time: Timestamp) -> SystemTime {
    let seconds = Duration::from_secs(time.seconds.unsigned_abs());
    let whole = if time.seconds < 0 {
        UNIX_EPOCH.checked_sub(seconds)
    } else {
        UNIX_EPOCH.checked_add(seconds)
    };
    whole
        .and_then(|it| it.checked_add(Duration::from_nanos(time.nanoseconds.into())))
        .unwrap_or(UNIX_EPOCH)
}

/// Gives a file the modification and access times of `stat`.
pub fn set_times(file: &File, stat: &Stat) -> io::Result<()> {
    file.set_times(
        FileTimes::new()
            .set_modified(system_time(stat.modified))
            .set_accessed(system_time(stat.accessed)),
    )
}

pub fn open_folder_for_times(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(
        options.write(true),
        windows_sys::Win32::Storage::FileSystem::FILE_FLAG_BACKUP_SEMANTICS,
    );
    options.read(true).open(path)
}

/// A file is on its medium once this and then [`complete_syncs`] have returned. Linux syncs a whole
/// file system in one call, which is far faster than a call for each file.
pub fn begin_sync(file: &File) -> io::Result<()> {
    if cfg!(target_os = "linux") { Ok(()) } else { super::sync(file) }
}

/// `file` is any file on the same file system.
pub fn complete_syncs(file: &File) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(file)?;
    super::sync(file)
}

/// Makes a link at `path` with the target and, where the system can, the times of `original`.
#[cfg(unix)]
pub fn copy_link(_original: &Path, target: &Path, path: &Path, stat: &Stat) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};
    std::os::unix::fs::symlink(target, path)?;
    let time =
        |time: Timestamp| Timespec { tv_sec: time.seconds, tv_nsec: time.nanoseconds.into() };
    let times =
        Timestamps { last_access: time(stat.accessed), last_modification: time(stat.modified) };
    _ = utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW);
    Ok(())
}

#[cfg(windows)]
pub fn copy_link(original: &Path, target: &Path, path: &Path, _: &Stat) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}

/// A copy belongs to whoever made it, and must not run with their rights.
#[allow(unused_mut, reason = "Windows has no such bits")]
pub fn without_set_id(mut permissions: Permissions) -> Permissions {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() & 0o1777);
    }
    permissions
}

/// Closes a folder to other users, where the file system can.
pub fn make_private(folder: &Path) {
    #[cfg(unix)]
    let _ = std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    #[cfg(windows)]
    let _ = folder;
}

/// Changes a file's mode, less any set-ID bits, and its user and group, as far as this user may.
pub fn set_mode_and_owner(file: &File, mode: impl Fn(u32) -> u32, owner: Option<(u32, u32)>) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{PermissionsExt, fchown};
        _ = owner.map(|(user, group)| fchown(file, Some(user), Some(group)));
        let new = |old: std::fs::Metadata| Permissions::from_mode(mode(old.permissions().mode()));
        _ = file.metadata().and_then(|old| file.set_permissions(without_set_id(new(old))));
    }
    #[cfg(windows)]
    let _ = (file, mode, owner);
}
