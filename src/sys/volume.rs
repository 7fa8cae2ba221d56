//! What a mounted file system can be relied on for: syncing in bulk, and reading past the cache.

use std::fs::File;
use std::io;
use std::path::Path;

use super::Stat;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux tells them apart"))]
enum Driver {
    Ext,
    /// Keeps files of up to a block among its metadata, as Btrfs does.
    PacksSmallFiles,
    /// Any other that is known to honour `syncfs`.
    Local,
    Memory,
    Overlay,
    Zfs,
    Fuse,
    Network,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Volume {
    driver: Driver,
    pub device: u64,
    /// `None` if it does not say.
    pub space: Option<Space>,
}

#[derive(Clone, Copy, Debug)]
pub struct Space {
    /// The bytes that this user may still take.
    pub free: u64,
    pub inodes_in_use: u64,
}

impl Volume {
    /// The one that holds `path`. Of one that cannot be examined, nothing is assumed.
    pub fn of(path: &Path) -> Self {
        let device = super::stat(path, true).map_or(0, |stat| stat.id.device);
        Self { driver: driver(path), device, space: space(path) }
    }

    /// Whether [`sync_all`](Self::sync_all) reaches every file, which is far faster than a call for
    /// each. It never reaches a FUSE server.
    pub fn syncs_in_bulk(self) -> bool {
        use Driver::*;
        matches!(self.driver, Ext | PacksSmallFiles | Local | Memory | Overlay)
    }

    /// `file` is any file on the volume.
    pub fn sync_all(self, file: &File) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(file)?;
        super::sync(file)
    }

    /// Whether its files may be those of another volume, as in a pool, an overlay or a share.
    pub fn may_be_a_view(self) -> bool {
        match self.driver {
            Driver::Fuse => !super::has_true_sizes(self.device),
            Driver::Unknown => cfg!(target_os = "linux"),
            driver => matches!(driver, Driver::Overlay | Driver::Network),
        }
    }

    /// Whether a program answers for it, which may remember what its medium cannot hold.
    pub fn is_fuse(self) -> bool {
        self.driver == Driver::Fuse
    }

    /// Whether it is tmpfs, which a restart empties.
    pub fn is_memory(self) -> bool {
        self.driver == Driver::Memory
    }

    pub fn is_ext(self) -> bool {
        self.driver == Driver::Ext
    }

    /// A FUSE server such as ntfs-3g reads its drive through the drive's own page cache. This empties
    /// that, if there is a drive and this user may open it.
    pub fn drop_drive_cache(self) -> bool {
        self.is_fuse() && drop_device_cache(self.device).is_some()
    }

    /// Why a direct read of this file may still come from a cache. For FUSE, that is so unless the
    /// drive's cache [was dropped](Self::drop_drive_cache).
    pub fn cache_in_the_way(self, file: &Stat) -> Option<&'static str> {
        const INLINE: &str = "very small files lie in the file system's metadata";
        match self.driver {
            _ if file.size == 0 => None,
            // Such a file is said to take one sector, which is less than any block.
            Driver::Ext if file.allocated == 512 => Some(INLINE),
            Driver::PacksSmallFiles if file.size <= 4096 => Some(INLINE),
            Driver::Zfs => Some("ZFS has a cache of its own"),
            Driver::Fuse => Some("a FUSE server has a cache of its own"),
            Driver::Network => Some("a file server has a cache of its own"),
            _ => None,
        }
    }
}

/// By the numbers of <linux/magic.h>.
#[cfg(target_os = "linux")]
fn driver(path: &Path) -> Driver {
    match rustix::fs::statfs(path).map_or(0, |system| system.f_type as u32) {
        0xef53 => Driver::Ext,
        // Btrfs, F2FS and ntfs3.
        0x9123_683e | 0xf2f5_2010 | 0x7366_746e => Driver::PacksSmallFiles,
        // XFS, FAT and exFAT.
        0x5846_5342 | 0x4d44 | 0x2011_bab0 => Driver::Local,
        0x0102_1994 => Driver::Memory,
        0x794c_7630 => Driver::Overlay,
        0x2fc1_2fc1 => Driver::Zfs,
        0x6573_5546 => Driver::Fuse,
        // NFS, CIFS, SMB 2, 9P and Ceph.
        0x6969 | 0xff53_4d42 | 0xfe53_4d42 | 0x0102_1997 | 0x00c3_6400 => Driver::Network,
        _ => Driver::Unknown,
    }
}

#[cfg(target_os = "linux")]
fn drop_device_cache(device: u64) -> Option<()> {
    use rustix::fs::{major, minor};
    let link = std::fs::read_link(format!("/sys/dev/block/{}:{}", major(device), minor(device)));
    let drive = File::open(Path::new("/dev").join(link.ok()?.file_name()?)).ok()?;
    // A page that is yet to be written cannot be dropped.
    drive.sync_all().ok().map(|()| super::evict(&drive, 0, 0))
}

#[cfg(not(target_os = "linux"))]
fn driver(_: &Path) -> Driver {
    Driver::Unknown
}

#[cfg(not(target_os = "linux"))]
fn drop_device_cache(_: u64) -> Option<()> {
    None
}

#[cfg(target_os = "linux")]
fn space(path: &Path) -> Option<Space> {
    let found = rustix::fs::statvfs(path).ok().filter(|found| found.f_blocks > 0)?;
    let blocks = if super::is_root() { found.f_bfree } else { found.f_bavail };
    Some(Space {
        free: blocks.saturating_mul(found.f_frsize),
        inodes_in_use: found.f_files.saturating_sub(found.f_ffree),
    })
}

/// Its `statvfs` counts blocks in 32 bits, which a large drive overflows.
#[cfg(target_os = "macos")]
fn space(path: &Path) -> Option<Space> {
    let found = rustix::fs::statfs(path).ok().filter(|found| found.f_blocks > 0)?;
    Some(Space { free: found.f_bavail.saturating_mul(found.f_bsize.into()), inodes_in_use: 0 })
}

#[cfg(windows)]
fn space(folder: &Path) -> Option<Space> {
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null_mut;

    use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;
    let name: Vec<u16> = folder.join("").as_os_str().encode_wide().chain([0]).collect();
    let mut free = 0;
    // SAFETY: the name ends with a NUL, and the two results that are not wanted may be null.
    let status = unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut free, null_mut(), null_mut()) };
    (status != 0).then_some(Space { free, inodes_in_use: 0 })
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn space(_: &Path) -> Option<Space> {
    None
}
