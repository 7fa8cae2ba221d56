//! What a copy needs of the system besides writing: times, links, permissions and syncing.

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

/// Gives a file the present time.
pub fn touch(path: &Path) -> io::Result<()> {
    let times = FileTimes::new().set_modified(SystemTime::now()).set_accessed(SystemTime::now());
    File::options().write(true).open(path)?.set_times(times)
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

/// Syncs a file or folder that has just got its name. Many FUSE servers ignore the sync of a folder,
/// but that of the file commits the journal beneath them. What this user may not open is passed over.
pub fn sync_name(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let is_folder = path.is_dir();
    let synced = match is_folder {
        true => super::sync_folder(path),
        false => File::options()
            .read(true)
            .write(cfg!(windows))
            .open(path)
            .and_then(|it| super::sync(&it)),
    };
    synced.or_else(|error| match error.kind() {
        PermissionDenied => Ok(()),
        InvalidInput | Unsupported if is_folder => Ok(()),
        _ => Err(error),
    })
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

/// If it `is_private`, it is closed to other users, where the file system can.
#[allow(unused_mut, unused_variables, reason = "Windows has no modes")]
pub fn create_folder(path: &Path, is_private: bool) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, if is_private { 0o700 } else { 0o777 });
    builder.create(path)
}

/// Lets a folder's owner list it and write to it, if that is this user.
pub fn open_to_owner(folder: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = folder.metadata().ok().map(|found| found.permissions().mode());
        let closed = mode.filter(|mode| mode & 0o700 != 0o700);
        _ = closed
            .map(|mode| std::fs::set_permissions(folder, Permissions::from_mode(mode | 0o700)));
    }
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
