//! Opens paths, and chooses the source that suits what they turn out to be.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, is_separator};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::direct::{DirectPool, LentBlock};
use super::file::FileSource;
use super::read::{
    Opened, ReadOptions, Source, changed_while_read, ended_early, fill, require_unchanged,
};
use super::stream::StreamSource;
use crate::core::names;
use crate::sys::{self, FileRing, Folder, Kind, Stat, Trail};

/// Opens files relative to their directory while they keep coming from the same one.
/// Holds at most one descriptor of its own.
#[derive(Default)]
pub struct PathOpener {
    parent: Vec<u8>,
    followed: usize,
    folder: Option<Folder>,
    trail: Trail,
}

impl PathOpener {
    /// Follows links in the first `followed` bytes of `path` only.
    ///
    /// `expected` is what the walk saw. Anything else is refused, since a pipe or a device put in a
    /// file's place could be read for ever.
    pub fn open(&mut self, path: &Path, followed: usize, expected: Kind) -> io::Result<OpenFile> {
        OpenFile::examine(self.open_in_parent(path, followed)?, expected)
    }

    /// As [`open`](Self::open), for what is likely to be a small file on a local disk. If it is,
    /// and `buffer` now holds it whole, this gives its length too.
    ///
    /// It reads first and examines the file only afterwards, which saves a system call. Any change
    /// during the read would have left a recent time.
    pub fn open_and_read(
        &mut self,
        path: &Path,
        followed: usize,
        buffer: &mut [u8],
    ) -> io::Result<(OpenFile, Option<usize>)> {
        let file = self.open_in_parent(path, followed)?;
        let began = SystemTime::now();
        let read = sys::read_at(&file, 0, buffer).ok();
        let file = OpenFile::examine(file, Kind::File)?;
        let whole = read.filter(|&read| was_read_whole(&file.stat, read, buffer.len(), began));
        Ok((file, whole))
    }

    /// The name of `path` in the folder that is open, if it lies there.
    pub fn name_in_folder<'a>(&self, path: &'a Path, followed: usize) -> Option<&'a [u8]> {
        let (parent, name) = split(path);
        let is_there = self.folder.is_some() && parent == self.parent && followed == self.followed;
        (is_there && !name.is_empty()).then_some(name)
    }

    /// As [`open_and_read`](Self::open_and_read), for many files of the folder that is open, each into
    /// a slot of `buffer`. It makes one system call for each file, and three for them all.
    ///
    /// Gives the `Stat` of each file that its slot now holds whole. The others are too long, not
    /// cached, or have something wrong that a read by itself will explain.
    pub fn read_together(
        &self,
        ring: &mut FileRing,
        names: &[&[u8]],
        buffer: &mut [u8],
        slot_size: usize,
    ) -> Vec<Option<Stat>> {
        let Some(folder) = &self.folder else { return vec![None; names.len()] };
        let files = ring.open_cached(folder, names);
        let slots = files.iter().zip(buffer.chunks_exact_mut(slot_size));
        let reads = slots.filter_map(|(file, slot)| Some((file.as_ref()?, slot)));
        let began = SystemTime::now();
        let mut lengths = ring.read_starts(reads, false).into_iter();
        let examine = |file: &Option<File>| {
            let (file, read) = (file.as_ref()?, lengths.next()??);
            sys::stat_open(file).ok().filter(|stat| was_read_whole(stat, read, slot_size, began))
        };
        let stats = files.iter().map(examine).collect();
        ring.close(files.into_iter().flatten().collect());
        stats
    }

    fn open_in_parent(&mut self, path: &Path, followed: usize) -> io::Result<File> {
        let (parent, name) = split(path);
        if parent != self.parent || followed != self.followed {
            // An opener may be made for one file, which is reached soonest by its path.
            let next = if self.parent.is_empty() { &[] } else { parent };
            (self.folder, self.followed) =
                (self.trail.go(self.folder.take(), next, followed), followed);
            parent.clone_into(&mut self.parent);
        } else if self.folder.is_none() && !parent.is_empty() {
            self.folder = Folder::open_below(&names::to_path(parent), followed).ok();
        }
        match &self.folder {
            Some(folder) if !name.is_empty() => {
                folder.open_file(name, followed >= names::bytes(path).len())
            }
            _ => sys::open_below(path, followed),
        }
    }
}

/// A path's folder, with the separator after it, and its name there.
fn split(path: &Path) -> (&[u8], &[u8]) {
    let bytes = names::bytes(path);
    let cut = bytes.iter().rposition(|&byte| is_separator(byte.into()));
    bytes.split_at(cut.map_or(0, |cut| cut + 1))
}

/// Whether a read that `began` before `stat` was taken, and found `read` of the `asked` bytes, has
/// the whole of a file that did not change.
fn was_read_whole(stat: &Stat, read: usize, asked: usize, began: SystemTime) -> bool {
    /// Longer than the step of the coarsest times, which are those of FAT.
    const SETTLED: Duration = Duration::from_secs(3);
    let recent = began.duration_since(SystemTime::UNIX_EPOCH + SETTLED);
    let is_settled = sys::has_true_sizes(stat.id.device)
        && recent.is_ok_and(|it| stat.modified.max(stat.changed).seconds < it.as_secs() as i64);
    // A read that stops short at exactly the file's size has met the end.
    is_settled && stat.kind == Kind::File && read as u64 == stat.size && read < asked
}

fn is_a_directory() -> io::Error {
    io::Error::new(io::ErrorKind::IsADirectory, "Is a directory")
}

/// A file that has been opened and not yet read.
pub struct OpenFile {
    pub file: File,
    pub stat: Stat,
}

impl OpenFile {
    fn examine(file: File, expected: Kind) -> io::Result<Self> {
        let stat = sys::stat_open(&file)?;
        match stat.kind {
            Kind::Directory => Err(is_a_directory()),
            kind if kind == expected || kind == Kind::File => Ok(Self { file, stat }),
            _ => Err(changed_while_read()),
        }
    }

    /// Reads the whole file and closes it; `None` if it fills `buffer`, and so may not fit.
    pub fn read_whole(
        mut self,
        buffer: &mut [u8],
        access: ReadOptions,
    ) -> io::Result<Option<usize>> {
        let is_direct = self.bypass_cache(access)?;
        let Stat { size, id, .. } = self.stat;
        let length = if sys::has_true_sizes(id.device) {
            // A read that stops short at exactly the file's size has met the end.
            fill(buffer, |done, rest| {
                if done > 0 && done == size { Ok(0) } else { sys::read_at(&self.file, done, rest) }
            })?
        } else if is_direct {
            fill(buffer, |done, rest| sys::read_at(&self.file, done, rest))?
        } else {
            fill(buffer, |_, rest| (&self.file).read(rest))?
        };
        if length == buffer.len() {
            return require_unchanged(&self.file, &self.stat, access).map(|()| None);
        }
        self.confirm_whole(length, access).map(Some)
    }

    /// Call when the file has ended after `length` bytes. Fails if they cannot be trusted.
    pub fn confirm_whole(&self, length: usize, access: ReadOptions) -> io::Result<usize> {
        require_unchanged(&self.file, &self.stat, access)?;
        if access.evict {
            sys::evict(&self.file, 0, 0);
        }
        let is_short = (length as u64) < self.stat.size && !self.is_generated();
        if is_short { Err(ended_early()) } else { Ok(length) }
    }

    /// Does as `access` asks, if the file has a medium, and returns whether it did.
    pub fn bypass_cache(&mut self, access: ReadOptions) -> io::Result<bool> {
        let Stat { kind, size, .. } = self.stat;
        let bypasses =
            access.uncached && (kind == Kind::BlockDevice || (kind == Kind::File && size > 0));
        if bypasses {
            sys::bypass_cache(&mut self.file)?;
        }
        Ok(bypasses)
    }

    /// Whether the kernel makes the file up as it is read, so that its size means nothing. The files
    /// of /sys all claim 4096 bytes.
    fn is_generated(&self) -> bool {
        self.stat.kind == Kind::File && self.stat.allocated == 0 && sys::stores_nothing(&self.file)
    }

    /// Whether the file seems to be in the page cache; `None` if the system cannot say.
    pub fn is_cached(&self) -> Option<bool> {
        const PAGE: u64 = 4096;
        const SAMPLE: u64 = 32 << 10;
        const LONG: u64 = 256 << 10;
        // Files with no storage (/proc) may give each byte only once.
        if self.stat.kind != Kind::File || self.stat.allocated == 0 {
            return None;
        }
        let Stat { size, allocated, .. } = self.stat;
        // Counting pages takes time, so the middle of a file speaks for it, unless it has holes.
        let (start, length) = match size > SAMPLE && allocated >= size {
            true => ((size - SAMPLE) / 2, SAMPLE),
            false => (0, size),
        };
        // A file system that lies on another keeps its pages with the file beneath.
        if sys::has_true_sizes(self.stat.id.device)
            && let Some(cached) = sys::cached_bytes(&self.file, start, length)
        {
            return Some(cached > length.min(allocated) / 2);
        }
        // Whatever looked for a header and a trailer has left the ends of a long file there.
        let probes = [(0, true), (size.saturating_sub(1), size > PAGE), (size / 2, size > LONG)];
        for (offset, _) in probes.into_iter().filter(|&(_, tells_more)| tells_more) {
            if !sys::is_cached(&self.file, offset)? {
                return Some(false);
            }
        }
        Some(true)
    }

    /// The length of a regular file, or of a block device that tells it.
    pub fn size(&self) -> Option<u64> {
        match self.stat.kind {
            Kind::File => Some(self.stat.size),
            Kind::BlockDevice => sys::device_size(&self.file),
            _ => None,
        }
    }

    /// As [`into_source`](Self::into_source), for a regular file. `pool` begins to read it at once.
    pub fn into_direct_source(
        mut self,
        access: ReadOptions,
        pool: &Arc<DirectPool>,
        first: LentBlock,
    ) -> io::Result<Opened> {
        if !self.bypass_cache(access)? {
            sys::set_direct(&self.file, true);
        }
        let (is_generated, Self { file, stat }) = (self.is_generated(), self);
        let access = ReadOptions { map: false, skip_holes: false, ..access };
        let source = FileSource::regular(file, stat, access);
        Ok(opened(Arc::new(source.read_ahead(pool, first)), stat, is_generated))
    }

    pub fn into_source(mut self, access: ReadOptions) -> io::Result<Opened> {
        self.bypass_cache(access)?;
        let is_generated = self.is_generated();
        let Self { file, stat } = self;
        let source: Arc<dyn Source> = match stat.kind {
            // The files of /proc claim to be empty, and not all of them can seek.
            Kind::File if stat.size == 0 => Arc::new(StreamSource::new(file, Some(stat), access)),
            Kind::File => Arc::new(FileSource::regular(file, stat, access)),
            Kind::BlockDevice => Arc::new(FileSource::device(file, access)?),
            Kind::Fifo => Arc::new(StreamSource::named_pipe(file)?),
            _ => {
                sys::make_blocking(&file)?;
                Arc::new(StreamSource::new(file, None, access))
            }
        };
        Ok(opened(source, stat, is_generated))
    }
}

fn opened(source: Arc<dyn Source>, stat: Stat, is_generated: bool) -> Opened {
    let least_size = source.size().filter(|_| !is_generated).unwrap_or(0);
    Opened { source, stat: (stat.kind == Kind::File).then_some(stat), least_size }
}

/// Standard input, from wherever it stands now.
pub fn stdin(access: ReadOptions) -> io::Result<Opened> {
    let file = sys::stdin_file()?;
    let stat = sys::stat_open(&file)?;
    if stat.kind == Kind::Directory {
        return Err(is_a_directory());
    }
    // Others share this descriptor, so its flags must stay as they are.
    if access.uncached && matches!(stat.kind, Kind::File | Kind::BlockDevice) {
        sys::drop_cached(&file)?;
    }
    let input = OpenFile { file, stat };
    let position = || (&input.file).stream_position();
    let least_size = match stat.kind {
        Kind::BlockDevice if position()? == 0 => return input.into_source(ReadOptions::default()),
        Kind::File if !input.is_generated() => stat.size.saturating_sub(position()?),
        _ => 0,
    };
    let stat = (stat.kind == Kind::File).then_some(stat);
    Ok(Opened { source: Arc::new(StreamSource::new(input.file, stat, access)), stat, least_size })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_read_before_the_first_look_counts_only_for_a_settled_file_that_fits() {
        let read = |path: &Path, room| {
            PathOpener::default().open_and_read(path, usize::MAX, &mut vec![0; room]).unwrap()
        };
        let fresh = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&fresh, "abc").unwrap();
        assert_eq!(read(fresh.path(), 100).1, None);
        assert_eq!(read(Path::new("/proc/version"), 4096).1, None);
        let old = Path::new("/etc/passwd");
        let Stat { size, id, .. } = sys::stat(old, true).unwrap();
        assert_eq!(read(old, size as usize).1, None);
        assert_eq!(
            read(old, size as usize + 1).1,
            sys::has_true_sizes(id.device).then_some(size as usize)
        );
    }

    #[test]
    fn only_a_generated_file_may_end_before_its_size() {
        // It claims a page and holds a few bytes. With storage, it stands for a damaged file.
        let open = |allocated| {
            let path = Path::new("/sys/devices/system/cpu/online");
            let OpenFile { file, stat } =
                PathOpener::default().open(path, usize::MAX, Kind::File).unwrap();
            OpenFile { file, stat: Stat { allocated, ..stat } }
        };
        for (allocated, is_accepted) in [(0, true), (4096, false)] {
            let (mut buffer, access) = (vec![0; 1 << 20], ReadOptions::default());
            assert_eq!(open(allocated).read_whole(&mut buffer, access).is_ok(), is_accepted);
            let opened = open(allocated).into_source(access).unwrap();
            let length = opened.source.read_at(0, &mut buffer).unwrap();
            assert_eq!(opened.finish(length as u64).is_ok(), is_accepted);
        }
    }
}
