//! A file's named streams, which a walk of its folder does not show.

use std::path::Path;

/// ntfs-3g and the kernel's ntfs3 both answer for this attribute. The older driver has a magic.
#[cfg(target_os = "linux")]
pub fn lies_on_ntfs(path: &Path) -> bool {
    const NTFS_MAGIC: u32 = 0x5346_544e;
    rustix::fs::getxattr(path, "system.ntfs_attrib", &mut [0; 4]).is_ok()
        || rustix::fs::statfs(path).is_ok_and(|system| system.f_type as u32 == NTFS_MAGIC)
}

/// Whether `path` may have streams that are not among its extended attributes. Only ntfs-3g puts them
/// there, and its options can turn that off.
pub fn hides_streams(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if lies_on_ntfs(path) {
        let answer = rustix::fs::getxattr(path, "user.deepsum", &mut [0; 4]);
        return !super::Volume::of(path).is_fuse() || answer == Err(rustix::io::Errno::NOTSUP);
    }
    _ = path;
    false
}

#[cfg(target_os = "macos")]
pub fn lies_on_ntfs(path: &Path) -> bool {
    let name = |system: rustix::fs::StatFs| system.f_fstypename.map(|letter| letter as u8);
    rustix::fs::statfs(path).is_ok_and(|system| name(system).windows(4).any(|it| it == b"ntfs"))
}

/// Only a file system that has streams knows a file by the name of its unnamed one.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn lies_on_ntfs(path: &Path) -> bool {
    let mut stream = path.as_os_str().to_owned();
    stream.push("::$DATA");
    cfg!(windows) && Path::new(&stream).exists()
}

/// Each stream but the unnamed one, by name. One of more than 64 MiB is an error.
#[cfg(windows)]
pub fn named_streams(
    path: &Path,
    follow: bool,
) -> std::io::Result<std::collections::BTreeMap<Vec<u8>, Vec<u8>>> {
    use std::io;
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Foundation::{
        ERROR_HANDLE_EOF, ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, INVALID_HANDLE_VALUE,
    };
    use windows_sys::Win32::Storage::FileSystem::{
        FindClose, FindFirstStreamW, FindNextStreamW, FindStreamInfoStandard,
        WIN32_FIND_STREAM_DATA,
    };

    if !follow && path.is_symlink() {
        return Ok(Default::default());
    }
    // The real path is in the form that has no limit of length.
    let path = path.canonicalize().unwrap_or(path.into());
    let wide: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    let (mut data, mut found) = (WIN32_FIND_STREAM_DATA::default(), Vec::new());
    // SAFETY: the name ends with a NUL, and `data` is the structure of this level.
    let search = unsafe {
        FindFirstStreamW(wide.as_ptr(), FindStreamInfoStandard, (&raw mut data).cast(), 0)
    };
    let mut has_more = search != INVALID_HANDLE_VALUE;
    while has_more {
        let name = data.cStreamName.split(|&unit| unit == 0).next().unwrap_or_default();
        found.push((String::from_utf16_lossy(name), data.StreamSize));
        // SAFETY: the search is open, and `data` is as above.
        has_more = unsafe { FindNextStreamW(search, (&raw mut data).cast()) } != 0;
    }
    let error = io::Error::last_os_error();
    if search != INVALID_HANDLE_VALUE {
        // SAFETY: the search is open, and is not used again.
        unsafe { FindClose(search) };
    }
    // The last two come from a file system that has no streams.
    let ends = [ERROR_HANDLE_EOF, ERROR_INVALID_PARAMETER, ERROR_INVALID_FUNCTION];
    if !error.raw_os_error().is_some_and(|code| ends.contains(&(code as u32))) {
        return Err(error);
    }
    let mut streams = std::collections::BTreeMap::new();
    for (name, size) in &found {
        let name = name.strip_prefix(':').and_then(|name| name.strip_suffix(":$DATA"));
        let Some(name) = name.filter(|name| !name.is_empty()).map(str::as_bytes) else { continue };
        if *size > 64 << 20 {
            return Err(io::Error::other("it has a named stream of more than 64 MiB"));
        }
        streams.insert(name.to_vec(), std::fs::read(stream_path(&path, name))?);
    }
    Ok(streams)
}

#[cfg(windows)]
pub fn write_stream(path: &Path, name: &[u8], value: &[u8]) -> std::io::Result<()> {
    let mut stream = std::fs::File::create(stream_path(path, name))?;
    std::io::Write::write_all(&mut stream, value).and_then(|()| stream.sync_all())
}

#[cfg(windows)]
fn stream_path(path: &Path, name: &[u8]) -> std::ffi::OsString {
    let mut stream = path.as_os_str().to_owned();
    stream.push(format!(":{}", String::from_utf8_lossy(name)));
    stream
}
