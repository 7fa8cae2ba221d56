//! Platform calls. Everything above this module is the same on every system.

mod aligned;
mod blocks;
mod copying;
mod location;
mod mapping;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod restoring;
#[cfg_attr(not(target_os = "linux"), path = "no_ring.rs")]
mod ring;
#[cfg_attr(not(target_os = "linux"), path = "no_storage.rs")]
mod storage;
mod streams;
mod tweak;
mod volume;
mod xattr;

pub use aligned::{SECTOR, read_at, to_next_sector};
pub use blocks::AlignedBlock;
pub use copying::*;
pub use location::{Location, is_media_error, location_of};
pub use mapping::Mapping;
pub use platform::*;
pub use restoring::{set_extended_attribute, set_mode, set_modified, set_owner};
pub use ring::FileRing;
pub use storage::*;
pub use streams::{hides_streams, lies_on_ntfs};
pub use tweak::Tweak;
pub use volume::Volume;
pub use xattr::*;

const BECAME_A_LINK: &str = "it, or a folder above it, became a link after it was listed";

/// What sort of thing a name leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    BlockDevice,
    CharacterDevice,
    Fifo,
    Socket,
    #[default]
    Other,
}

/// A moment, counted from the start of 1970 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

/// Tells one file from every other on this machine, whatever its names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

/// What the file system says about a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub id: FileId,
    pub size: u64,
    /// Bytes of storage in use; less than `size` where there are holes.
    pub allocated: u64,
    pub modified: Timestamp,
    /// When content or metadata last changed (ctime).
    pub changed: Timestamp,
    pub accessed: Timestamp,
}

/// A whole disk, shared by all of its partitions.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub id: u64,
    /// It claims to rotate, which virtual disks often do falsely, or it does not say.
    pub may_seek: bool,
}
