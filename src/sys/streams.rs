//! Whether a file may have named streams, which a walk of its folder does not show.

use std::path::Path;

/// ntfs-3g and the kernel's ntfs3 both answer for this attribute. The older driver has a magic.
#[cfg(target_os = "linux")]
pub fn lies_on_ntfs(path: &Path) -> bool {
    const NTFS_MAGIC: u32 = 0x5346_544e;
    rustix::fs::getxattr(path, "system.ntfs_attrib", &mut [0; 4]).is_ok()
        || rustix::fs::statfs(path).is_ok_and(|system| system.f_type as u32 == NTFS_MAGIC)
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
