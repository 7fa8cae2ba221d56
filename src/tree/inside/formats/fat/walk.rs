//! Walks the folders of a volume, and finds the clusters of each file, live or deleted.

use std::collections::VecDeque;
use std::io;

use foldhash::HashSet;

use super::entry::{FatEntry, FolderFormat};
use super::heap::ClusterHeap;
use crate::source::kit::{ByteRun, ByteRuns, RunList, damaged, refused, require};
use crate::tree::entry::Deletion;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::recovery::{
    account_for_space, is_blank, orphans, report_unreadable,
};
use crate::tree::inside::member::{Member, MemberContent, MemberSink, child};

/// exFAT's limit. FAT's is lower.
const LARGEST_FOLDER: u64 = 256 << 20;
/// How many pieces of free space a deleted file is guessed to lie in, at most.
const MOST_GUESSED_PIECES: usize = 256;
const SECTOR: u64 = 512;

pub struct FatWalk<'a> {
    heap: ClusterHeap,
    in_use: Allocation,
    format: FolderFormat,
    sink: &'a mut dyn MemberSink,
    /// Folders to list. Deleted ones wait at the back, until the live ones have claimed their clusters.
    waiting: VecDeque<(Vec<u8>, FatEntry)>,
    /// The clusters that have been read as deleted folders.
    visited: HashSet<u64>,
    /// Deleted files may share chains, so the steps along them are counted.
    steps_left: u64,
}

/// The bytes of a folder.
pub fn read_folder(heap: &ClusterHeap, runs: &[ByteRun]) -> io::Result<Vec<u8>> {
    let size = runs.iter().map(|run| run.length).sum();
    require(size <= LARGEST_FOLDER, "the folder is larger than 256 MiB")?;
    heap.volume.joined(runs, size).up_to(0, size as usize)
}

/// The bytes of a root folder that is a chain, up to any break in it.
pub fn read_root(
    heap: &mut ClusterHeap,
    first: u64,
    sink: &mut dyn MemberSink,
) -> io::Result<Vec<u8>> {
    let mut runs = ByteRuns::new();
    let followed = heap.follow(first, None, false, &mut runs, ClusterHeap::claim);
    followed.or_else(|error| sink.fail(b"", error))?;
    read_folder(heap, &runs)
}

impl<'a> FatWalk<'a> {
    pub fn new(
        heap: ClusterHeap,
        in_use: Allocation,
        format: FolderFormat,
        sink: &'a mut dyn MemberSink,
    ) -> Self {
        let (waiting, visited, steps_left) =
            (VecDeque::new(), HashSet::default(), 16 * heap.present.end);
        Self { heap, in_use, format, sink, waiting, visited, steps_left }
    }

    pub fn list(mut self, root: &[u8]) -> io::Result<()> {
        self.list_tree(b"", root, true)?;
        let (present, mut in_use, mut claimed) = (self.heap.present.clone(), 0, 0);
        for cluster in self.in_use.numbers().filter(|it| present.contains(it)) {
            // exFAT marks a bad cluster as in use.
            let is_held = self.heap.is_claimed(cluster) || self.heap.is_bad(cluster);
            (in_use, claimed) = (in_use + 1, claimed + u64::from(is_held));
        }
        let size = self.heap.geometry.cluster_size;
        account_for_space(Ok(in_use * size), claimed * size, self.sink)?;
        if self.sink.wants_deleted() { self.list_orphans() } else { Ok(()) }
    }

    fn list_tree(&mut self, path: &[u8], bytes: &[u8], is_live: bool) -> io::Result<()> {
        self.list_folder(path, bytes, is_live)?;
        while let Some((path, folder)) = self.waiting.pop_front() {
            let mut runs = ByteRuns::new();
            // The part before a break in its chain is still read.
            let found = self.find_folder(&folder, &mut runs);
            let read = read_folder(&self.heap, &runs);
            let is_folder = |bytes: &[u8]| {
                bytes.is_empty() || (self.format.is_start)(bytes, folder.first_cluster)
            };
            let (bytes, problem) = match read {
                Ok(bytes) if is_folder(&bytes) => (bytes, found.err()),
                Ok(bytes) if folder.is_live() => {
                    (bytes, Some(damaged("the folder's first entry is damaged")))
                }
                Ok(_) => {
                    // Another folder may have had the cluster since, and is then an orphan.
                    self.visited.remove(&folder.first_cluster);
                    (Vec::new(), Some(damaged("the folder has been overwritten")))
                }
                Err(error) => (Vec::new(), Some(error)),
            };
            if let Some(error) = problem {
                report_unreadable(&path, folder.is_live(), error, self.sink)?;
            }
            self.list_folder(&path, &bytes, folder.is_live())?;
        }
        Ok(())
    }

    fn find_folder(&mut self, folder: &FatEntry, runs: &mut ByteRuns) -> io::Result<()> {
        let FatEntry { first_cluster, size, is_contiguous, .. } = *folder;
        if folder.is_live() {
            return self.heap.follow(first_cluster, size, is_contiguous, runs, ClusterHeap::claim);
        }
        // With neither a size nor a chain, only its first cluster is known.
        self.heap.follow(first_cluster, size.or(Some(1)), is_contiguous, runs, |heap, cluster| {
            let is_free = !heap.is_claimed(cluster) && self.visited.insert(cluster);
            if is_free {
                Ok(())
            } else {
                Err(damaged("the folder has been moved, or its space reused"))
            }
        })
    }

    fn list_folder(&mut self, path: &[u8], bytes: &[u8], is_live: bool) -> io::Result<()> {
        let mut folder = (self.format.parse)(bytes);
        // A lost sector looks like the end of the folder, but for the entries that follow it.
        let mut sectors =
            bytes.chunks(SECTOR as usize).enumerate().skip_while(|(_, it)| !is_blank(it));
        while is_live && let Some((number, _)) = sectors.find(|(_, it)| !is_blank(it)) {
            let after = (self.format.parse)(&bytes[number * SECTOR as usize..]);
            // A cluster that was never cleared may hold anything, but hardly a file's own checksum or time.
            let is_sound = |it: &FatEntry| {
                it.is_live() && it.damage.is_none() && it.metadata.modified.is_some()
            };
            if after.entries.iter().any(is_sound) {
                folder.is_damaged = true;
                folder.entries.extend(after.entries);
            }
            sectors.find(|(_, it)| is_blank(it));
        }
        if folder.is_damaged {
            report_unreadable(
                path,
                is_live,
                damaged("some entries of the folder are damaged"),
                self.sink,
            )?;
        }
        for mut entry in folder.entries {
            if !is_live {
                entry.metadata.deletion = Deletion::Deleted;
            }
            if entry.is_live() || self.sink.wants_deleted() {
                self.add(child(path, &entry.name), entry)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, path: Vec<u8>, mut entry: FatEntry) -> io::Result<()> {
        let content = match entry.damage {
            Some(damage) => Err(damaged(damage)),
            None if entry.is_folder => Ok(MemberContent::Folder),
            None => self.file(&mut entry),
        };
        let content = match content {
            Ok(content) => content,
            Err(error) => return report_unreadable(&path, entry.is_live(), error, self.sink),
        };
        // FAT has no place for what EFS needs, so Windows wraps the file and adds this to its name.
        if entry.is_live() && !entry.is_folder && path.ends_with(b".PFILE") {
            self.sink
                .fail(&path, refused("it is encrypted by EFS, and was hashed as it is stored"))?;
        }
        let metadata = entry.metadata.clone();
        if entry.is_folder && entry.is_live() {
            self.waiting.push_front((path.clone(), entry));
        } else if entry.is_folder {
            self.waiting.push_back((path.clone(), entry));
        }
        self.sink.add(Member { path, metadata, content })
    }

    fn file(&mut self, entry: &mut FatEntry) -> io::Result<MemberContent> {
        let (mut runs, size) = (ByteRuns::new(), entry.size.unwrap_or(0));
        if entry.is_live() {
            self.heap.follow(
                entry.first_cluster,
                entry.size,
                entry.is_contiguous,
                &mut runs,
                ClusterHeap::claim,
            )?;
        } else if size > 0 {
            entry.metadata.deletion = self.find_deleted(entry, size, &mut runs)?;
        }
        if entry.valid_size < size {
            runs = RunList::from_iter(runs).valid_up_to(entry.valid_size, size);
        }
        Ok(MemberContent::Runs(size, runs))
    }

    /// Returns how far its clusters can be trusted.
    fn find_deleted(
        &mut self,
        entry: &FatEntry,
        size: u64,
        runs: &mut ByteRuns,
    ) -> io::Result<Deletion> {
        let (first, count) = (entry.first_cluster, size.div_ceil(self.heap.geometry.cluster_size));
        self.heap.require_present(first)?;
        if !entry.is_contiguous {
            // exFAT may leave a chain in the table. One that leads into used space is another file's.
            let chained = self.heap.follow(first, Some(size), false, runs, |_, cluster| {
                self.steps_left = self.steps_left.saturating_sub(1);
                let is_free = self.steps_left > 0 && !self.in_use.contains(cluster);
                if is_free { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
            });
            if chained.is_ok() {
                return Ok(Deletion::Deleted);
            }
            runs.clear();
        }
        let is_reused = self.in_use.overlaps(first..first + count);
        if is_reused && !entry.is_contiguous && !self.in_use.contains(first) {
            // It was most likely written around the files that are in its way.
            let mut left = count;
            for gap in self.in_use.gaps(first..self.heap.present.end).take(MOST_GUESSED_PIECES) {
                let taken = left.min(gap.end - gap.start);
                self.heap.append(runs, gap.start..gap.start + taken);
                left -= taken;
                if left == 0 {
                    return Ok(Deletion::GuessedAround);
                }
            }
            runs.clear();
        }
        self.heap.require_present(first + count - 1)?;
        self.heap.append(runs, first..first + count);
        Ok(match (is_reused, entry.is_contiguous) {
            (true, _) => Deletion::Reused,
            (false, true) => Deletion::Deleted,
            (false, false) => Deletion::Guessed,
        })
    }

    /// Looks at the start of each cluster that no live file has, for a part of a lost folder.
    fn list_orphans(&mut self) -> io::Result<()> {
        let (size, end) = (self.heap.geometry.cluster_size, self.heap.present.end);
        let at_once = ((64 << 10) / size).max(1);
        for first in self.heap.present.clone().step_by(at_once as usize) {
            let clusters = first..end.min(first + at_once);
            if clusters.clone().all(|cluster| self.heap.is_claimed(cluster)) {
                continue;
            }
            let length = (clusters.end - first - 1) * size + SECTOR;
            let window = self.heap.volume.up_to(self.heap.offset(first), length as usize)?;
            for (cluster, bytes) in clusters.zip(window.chunks(size as usize)) {
                let is_part = bytes
                    .get(..SECTOR as usize)
                    .is_some_and(|it| (self.format.is_part)(it, cluster));
                if is_part && !self.heap.is_claimed(cluster) && self.visited.insert(cluster) {
                    let bytes = self.heap.volume.up_to(self.heap.offset(cluster), size as usize)?;
                    self.list_tree(&orphans(cluster), &bytes, false)?;
                }
            }
        }
        Ok(())
    }
}
