//! What Linux tells about the page cache and the disk beneath a file. All of it is advice.

use std::fs::File;
use std::io::IoSliceMut;
use std::num::NonZeroU64;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{self, Advice, AtFlags, OFlags, StatxFlags};
use rustix::io::{Errno, ReadWriteFlags, preadv2};
use rustix::ioctl::{Updater, ioctl, opcode};
use rustix::{pipe, thread};

use super::Disk;
use super::aligned::SECTOR;

/// Whether the byte at `offset` can be read without waiting; `None` if the file system cannot say.
/// A miss starts the read.
pub fn is_cached(file: &File, offset: u64) -> Option<bool> {
    match preadv2(file, &mut [IoSliceMut::new(&mut [0])], offset, ReadWriteFlags::NOWAIT) {
        Ok(_) => Some(true),
        Err(Errno::AGAIN) => Some(false),
        Err(_) => None,
    }
}

/// How much of a range is in the page cache. A length of 0 reaches to the end. This starts no read,
/// but it needs Linux 6.5, and the right to write to the file.
pub fn cached_bytes(file: &File, offset: u64, length: u64) -> Option<u64> {
    const CACHESTAT: libc::c_long = 451;
    // `struct cachestat_range` and `struct cachestat`, whose first field counts the cached pages.
    let (range, mut found) = ([offset, length], [0_u64; 5]);
    // SAFETY: the kernel reads the first structure and fills the second, and both have its sizes.
    let status =
        unsafe { libc::syscall(CACHESTAT, file.as_raw_fd(), &raw const range, &raw mut found, 0) };
    (status == 0).then(|| found[0] * rustix::param::page_size() as u64)
}

/// Whether direct reads in our sectors would bypass the cache; `None` if the file system does not
/// say. Some accept the flag and use the cache anyway, as ext4 does for journalled data.
pub fn honours_direct(file: &File) -> Option<bool> {
    let found = fs::statx(file, c"", AtFlags::EMPTY_PATH, StatxFlags::DIOALIGN).ok()?;
    let fits = (1..=SECTOR as u32).contains(&found.stx_dio_offset_align);
    (found.stx_mask & StatxFlags::DIOALIGN.bits() != 0).then_some(fits)
}

/// Whether the file system lies on a block device. The others (/proc, FUSE, networks) may misstate sizes.
pub fn has_true_sizes(device: u64) -> bool {
    fs::major(device) != 0
}

/// Whether the file's file system has no storage behind it, as /proc and /sys have none.
pub fn stores_nothing(file: &File) -> bool {
    fs::fstatfs(file).is_ok_and(|system| system.f_blocks == 0)
}

/// Whether the page cache is the file's only medium, so that there is nothing to bypass it for.
pub(super) fn lives_in_memory(file: &File) -> bool {
    const TMPFS_MAGIC: u32 = 0x0102_1994;
    const FUSE_MAGIC: u32 = 0x6573_5546;
    fs::fstatfs(file).is_ok_and(|system| match system.f_type as u32 {
        TMPFS_MAGIC => true,
        // A server need not count its blocks.
        FUSE_MAGIC => false,
        _ => system.f_blocks == 0,
    })
}

/// Turns direct reads on or off; false if the file system refuses.
pub fn set_direct(file: &File, is_on: bool) -> bool {
    // This clears `NONBLOCK` too: a direct read that must not wait would fail instead.
    let flags = if is_on { OFlags::DIRECT } else { OFlags::empty() };
    // Only a file's owner may keep its access time.
    fs::fcntl_setfl(file, flags | OFlags::NOATIME).or_else(|_| fs::fcntl_setfl(file, flags)).is_ok()
}

/// Gives this thread its own copy of the process's credentials. Every open file counts a reference
/// to them, so threads that share them fight over one cache line.
pub fn unshare_credentials() {
    // Setting this flag makes the copy, even if its value stays the same.
    _ = thread::get_keep_capabilities().and_then(thread::set_keep_capabilities);
}

/// Lets this process's other threads go before this one when cores are short.
pub fn give_way() {
    // On Linux a nice value belongs to a thread.
    _ = rustix::process::nice(5);
}

/// The machine's memory, in bytes.
#[allow(clippy::unnecessary_cast, reason = "the field's type differs between architectures")]
pub fn memory_size() -> Option<u64> {
    let system = rustix::system::sysinfo();
    (system.totalram as u64).checked_mul(system.mem_unit.into())
}

/// How long this thread has been ready to run but without a core.
pub fn time_without_a_core() -> Option<Duration> {
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
}

/// Asks for a longer read-ahead.
pub fn expect_sequential_reads(file: &File) {
    _ = fs::fadvise(file, 0, None, Advice::Sequential);
}

/// If `file` is a pipe, lets its writer get further ahead, so that the two wait less for each other.
pub fn widen_pipe(file: &File) {
    // The most that a user may ask for by default.
    const WIDE: usize = 1 << 20;
    if pipe::fcntl_getpipe_size(file).is_ok_and(|size| size < WIDE) {
        _ = pipe::fcntl_setpipe_size(file, WIDE);
    }
}

/// Starts reading a range into the page cache.
pub fn prefetch(file: &File, range: Range<u64>) {
    // One call reads no more than the device's read-ahead, which by default is this much.
    const STEP: u64 = 128 << 10;
    let length = range.end.saturating_sub(range.start);
    // Asking for pages that are there costs far more than counting them.
    if length > STEP && cached_bytes(file, range.start, length) >= Some(length) {
        return;
    }
    for offset in range.clone().step_by(STEP as usize) {
        let length = NonZeroU64::new(STEP.min(range.end - offset));
        _ = fs::fadvise(file, offset, length, Advice::WillNeed);
    }
}

/// Drops a range from the page cache. A length of 0 reaches to the end.
pub fn evict(file: &File, offset: u64, length: u64) {
    _ = fs::fadvise(file, offset, NonZeroU64::new(length), Advice::DontNeed);
}

/// Where on its device a file's data begins.
pub fn position_on_disk(file: &File) -> Option<u64> {
    /// `struct fiemap` of <linux/fiemap.h>, followed by one `struct fiemap_extent`.
    #[repr(C)]
    #[derive(Default)]
    struct OneExtent {
        start: u64,
        length: u64,
        flags: u32,
        extents_mapped: u32,
        extents_wanted: u32,
        reserved: u32,
        logical: u64,
        physical: u64,
        rest_of_extent: [u64; 5],
    }
    const FS_IOC_FIEMAP: rustix::ioctl::Opcode = opcode::read_write::<[u64; 4]>(b'f', 11);
    let mut map = OneExtent { length: u64::MAX, extents_wanted: 1, ..OneExtent::default() };
    // SAFETY: the kernel writes the 32-byte header and at most the one 56-byte extent asked for.
    unsafe { ioctl(file, Updater::<FS_IOC_FIEMAP, OneExtent>::new(&mut map)) }.ok()?;
    (map.extents_mapped == 1).then_some(map.physical)
}

/// The disk that holds the file at `path`, or that the block device at `path` is part of.
pub fn disk_of(path: &Path) -> Option<Disk> {
    const BTRFS_MAGIC: u32 = 0x9123_683e;
    let stat = fs::stat(path).ok()?;
    let is_device = fs::FileType::from_raw_mode(stat.st_mode) == fs::FileType::BlockDevice;
    let device = if is_device { stat.st_rdev } else { stat.st_dev };
    let mut folder = format!("/sys/dev/block/{}:{}", fs::major(device), fs::minor(device));
    if Path::new(&folder).join("partition").exists() {
        folder += "/..";
    }
    let read = |name| std::fs::read_to_string(format!("{folder}/{name}")).ok();
    let described = || {
        let numbers = read("dev")?;
        let (major, minor) = numbers.trim().split_once(':')?;
        let id = fs::makedev(major.parse().ok()?, minor.parse().ok()?);
        Some(Disk { id, may_seek: read("queue/rotational")?.trim() == "1" })
    };
    // Btrfs hides its disks. Anything else without one is in memory or on a network.
    let is_btrfs = || fs::statfs(path).is_ok_and(|system| system.f_type as u32 == BTRFS_MAGIC);
    described().or_else(|| Some(Disk { id: device, may_seek: is_btrfs() }))
}

/// Whether each request for `path` may wait on a round trip, so that many should be in flight.
pub fn is_remote(path: &Path) -> bool {
    const FUSE: u32 = 0x6573_5546;
    /// NFS, three of SMB, 9P, Ceph, two of AFS, Lustre, GPFS and BeeGFS.
    const SERVED: [u32; 11] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x0102_1997,
        0x00c3_6400,
        0x5346_414f,
        0x6b41_4653,
        0x0bd0_0bd0,
        0x4750_4653,
        0x1983_0326,
    ];
    match fs::statfs(path).map(|system| system.f_type as u32) {
        // ntfs-3g and its like lie on a disk.
        Ok(FUSE) => fs::stat(path).is_ok_and(|stat| fs::major(stat.st_dev) == 0),
        found => found.is_ok_and(|magic| SERVED.contains(&magic)),
    }
}
