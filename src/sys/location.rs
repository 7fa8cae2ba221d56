//! Which volume a path lies on, in terms that outlast a remount.

use std::io;
use std::path::{Path, PathBuf};

pub struct Location {
    /// The volume's UUID, serial number or share name.
    pub name: Option<String>,
    /// The path, from the top of the volume.
    pub within: PathBuf,
    /// It numbers its inodes anew at each mount, as FAT does.
    pub renumbers: bool,
    /// Its modes and owners come from the options that it was mounted with.
    pub invents_modes: bool,
}

/// Whether a read failed because the medium, or a checksum of the file system, is bad.
pub fn is_media_error(error: &io::Error) -> bool {
    #[cfg(target_os = "linux")]
    const CODES: &[i32] = &[libc::EIO, libc::EBADMSG, libc::EUCLEAN, libc::ENODATA, libc::EILSEQ];
    #[cfg(all(unix, not(target_os = "linux")))]
    const CODES: &[i32] = &[libc::EIO];
    // ERROR_CRC, ERROR_DATA_CHECKSUM_ERROR, ERROR_IO_DEVICE and ERROR_FILE_CORRUPT.
    #[cfg(windows)]
    const CODES: &[i32] = &[23, 323, 1117, 1392];
    error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}

#[cfg(target_os = "linux")]
pub use linux::location_of;

#[cfg(windows)]
pub fn location_of(path: &Path) -> Option<Location> {
    let serial = super::stat(path, true).ok()?.id.device;
    let real = path.canonicalize().ok()?;
    let mut parts = real.components();
    let drive = parts.next()?.as_os_str().to_string_lossy();
    let name = match drive.starts_with(r"\\?\UNC\") {
        true => Some(drive.to_lowercase()),
        false => (serial != 0).then(|| format!("{serial:X}")),
    };
    Some(Location { name, within: parts.collect(), renumbers: false, invents_modes: false })
}

#[cfg(not(any(target_os = "linux", windows)))]
pub fn location_of(_: &Path) -> Option<Location> {
    None
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsString;
    use std::fs::{self, File};
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::{FileExt, FileTypeExt};

    use super::{Location, Path, PathBuf};

    const FAT: &[&str] = &["vfat", "msdos", "exfat"];
    /// ntfs-3g and exfat-fuse are `fuseblk` on a device, and `fuse` on an image.
    const OTHER_WINDOWS: &[&str] = &["ntfs", "ntfs3", "fuseblk", "fuse"];
    const SHARES: &[&str] = &[
        "nfs",
        "nfs4",
        "cifs",
        "smb3",
        "ceph",
        "lustre",
        "fuse.glusterfs",
        "fuse.sshfs",
        "fuse.rclone",
    ];

    pub fn location_of(path: &Path) -> Option<Location> {
        let (real, table) = (path.canonicalize().ok()?, fs::read("/proc/self/mountinfo").ok()?);
        let mounts = table.split(|&byte| byte == b'\n').filter_map(Mount::parse);
        // Of several mounts on one folder the last is on top, and `max_by_key` gives the last.
        let Mount { root, point, kind, source } = mounts
            .filter(|mount| real.starts_with(&mount.point))
            .max_by_key(|mount| mount.point.components().count())?;
        let is_share = SHARES.contains(&kind);
        let name = match is_share {
            true => Some(source.to_string_lossy().into()),
            false => uuid_from_udev(&source).or_else(|| uuid_from_medium(&source)),
        };
        let is_from_windows =
            FAT.contains(&kind) || (OTHER_WINDOWS.contains(&kind) && name.is_some());
        Some(Location {
            name,
            within: root.join(real.strip_prefix(point).ok()?),
            renumbers: FAT.contains(&kind),
            invents_modes: is_from_windows,
        })
    }

    /// A line of `mountinfo`, which proc(5) describes.
    struct Mount<'a> {
        /// The folder of the volume that is mounted.
        root: PathBuf,
        point: PathBuf,
        kind: &'a str,
        source: PathBuf,
    }

    impl<'a> Mount<'a> {
        fn parse(line: &'a [u8]) -> Option<Self> {
            let mut fields = line.split(|&byte| byte == b' ').skip(3);
            let (root, point) = (unescaped(fields.next()?), unescaped(fields.next()?));
            fields.find(|field| *field == b"-")?;
            let kind = str::from_utf8(fields.next()?).ok()?;
            Some(Self { root, point, kind, source: unescaped(fields.next()?) })
        }
    }

    /// A space, for one, is written `\040`.
    fn unescaped(field: &[u8]) -> PathBuf {
        let mut parts = field.split(|&byte| byte == b'\\');
        let mut path = parts.next().unwrap_or_default().to_vec();
        for part in parts {
            let (digits, rest) = part.split_at(part.len().min(3));
            path.extend(str::from_utf8(digits).ok().and_then(|it| u8::from_str_radix(it, 8).ok()));
            path.extend(rest);
        }
        OsString::from_vec(path).into()
    }

    fn uuid_from_udev(source: &Path) -> Option<String> {
        let device = source.canonicalize().ok().filter(|_| source.is_absolute())?;
        let mut links = fs::read_dir("/dev/disk/by-uuid").ok()?.flatten();
        let link = links.find(|link| link.path().canonicalize().is_ok_and(|it| it == device))?;
        Some(link.file_name().to_string_lossy().replace('-', "").to_lowercase())
    }

    /// The same digits as udev gives, for an image and where there is no udev.
    fn uuid_from_medium(source: &Path) -> Option<String> {
        let kind = fs::metadata(source).ok().filter(|_| source.is_absolute())?.file_type();
        let medium = (kind.is_file() || kind.is_block_device()).then(|| File::open(source))?;
        let mut start = [0; 2048];
        medium.ok()?.read_exact_at(&mut start, 0).ok()?;
        // Where the magic is, the magic, and where the number is. The shorter are little-endian.
        let layouts: [(usize, &[u8], _); 6] = [
            (3, b"NTFS    ", 72..80),
            (3, b"EXFAT   ", 100..104),
            (82, b"FAT32   ", 67..71),
            (54, b"FAT1", 39..43),
            (0, b"XFSB", 32..48),
            (1080, b"\x53\xef", 1128..1144),
        ];
        let (.., place) =
            layouts.into_iter().find(|(at, magic, _)| start[*at..].starts_with(magic))?;
        let number = &mut start[place];
        if number.len() < 16 {
            number.reverse();
        }
        number.iter().any(|&byte| byte != 0).then(|| const_hex::encode(number))
    }

    #[test]
    fn a_mount_is_read_past_its_optional_fields_and_escapes() {
        let line = br"36 35 98:0 /a /mnt/my\040disk rw shared:1 master:2 - nfs4 host:/b\134c rw";
        let Mount { root, point, kind, source } = Mount::parse(line).unwrap();
        assert_eq!([root, point, source], ["/a", "/mnt/my disk", r"host:/b\c"].map(PathBuf::from));
        assert_eq!(kind, "nfs4");
    }
}
