//! Looks through the sectors of a disc that no tree explains. They may hold a file that all the
//! trees hide, another session, or marks that the disc's writer left.

use std::io;
use std::ops::Range;

use super::record::SECTOR;
use super::sessions::find_in;
use super::tree::Ledger;
use super::udf;
use super::volume::{FIRST_DESCRIPTOR, PRIMARY, is_descriptor, is_relative};
use crate::source::Medium;
use crate::source::kit::damaged;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::apple::hfs;
use crate::tree::inside::member::MemberSink;

/// Between the descriptors and the folders, a writer may leave a mark of this size.
const LARGEST_MARK: u64 = 2 * SECTOR;
/// The version of mkisofs, and xorriso's checksums of the image so far.
const MARKS: [&[u8]; 2] = [b"MKI ", b"libisofs_"];
/// It follows a table of each file's MD5.
const LAST_CHECKSUM: &[u8] = b"libisofs_checksum_tag";

#[derive(Default)]
pub struct Rest {
    /// How far the search has come.
    done: u64,
    /// The sectors that are neither zeros nor explained.
    unexplained: Vec<Range<u64>>,
    /// Present if the disc has a UDF side.
    udf: Option<udf::Structures>,
    /// Where an HFS+ volume begins among the unexplained sectors.
    pub hfs_start: Option<u64>,
    pub has_old_hfs: bool,
}

impl Rest {
    pub fn new(has_udf: bool) -> Self {
        Self { udf: has_udf.then(Default::default), ..Self::default() }
    }

    /// Goes on up to `end`, and stops at any session. Gives its start, and where its blocks count from.
    pub fn search(
        &mut self,
        medium: &Medium,
        ledger: &Ledger,
        end: u64,
    ) -> io::Result<Option<(u64, u64)>> {
        let explained = Allocation::of(ledger.explained.iter().cloned());
        for space in explained.gaps(self.done.max(FIRST_DESCRIPTOR)..end) {
            let found = find_in(medium, space, |at, sector| {
                self.done = at + SECTOR;
                if sector.starts_with(PRIMARY) {
                    let start = at - FIRST_DESCRIPTOR;
                    return Some((
                        start,
                        if is_relative(medium, start, sector) { start } else { 0 },
                    ));
                }
                self.note(at, sector, ledger);
                None
            })?;
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn note(&mut self, at: u64, sector: &[u8], ledger: &Ledger) {
        if self.udf.as_mut().is_some_and(|udf| udf.explains(at, sector)) {
            return;
        }
        self.has_old_hfs |= sector.chunks(512).any(hfs::is_hfs);
        let hfs_header = sector.chunks(512).position(hfs::is_plus);
        self.hfs_start = self.hfs_start.or(hfs_header.map(|it| at + 512 * it as u64 - 1024));
        let last = self.unexplained.last_mut().filter(|last| last.end == at);
        if sector.starts_with(LAST_CHECKSUM) {
            let table = (16 * (ledger.files + ledger.superseded + 2)).next_multiple_of(SECTOR);
            last.into_iter().for_each(|last| last.end = at.saturating_sub(table).max(last.start));
        } else if !is_descriptor(sector) && !MARKS.iter().any(|mark| sector.starts_with(mark)) {
            match last {
                Some(last) => last.end += SECTOR,
                None => self.unexplained.push(at..at + SECTOR),
            }
        }
    }

    /// What lies before `session_start` is left from earlier sessions, and `root` is where the last
    /// has its root folder.
    pub fn report(
        self,
        ledger: &Ledger,
        boot_images: &[u64],
        session_start: u64,
        root: u64,
        sink: &mut dyn MemberSink,
    ) -> io::Result<()> {
        let explained = Allocation::of(ledger.explained.iter().cloned());
        // The catalogue does not give an image's length, so it is taken to reach to the next file.
        let unnamed = boot_images.iter().filter(|&&at| !explained.contains(at));
        let images = Allocation::of(unnamed.filter_map(|&at| explained.gaps(at..u64::MAX).next()));
        for image in images.ranges() {
            sink.remark(
                b"",
                &format!("a boot image at byte {} has no name, and was not read", image.start),
            )?;
        }
        let known = Allocation::of(explained.ranges().chain(images.ranges()));
        let is_mark = |it: &Range<u64>| it.end <= root && it.end - it.start <= LARGEST_MARK;
        let left = self.unexplained.into_iter().flat_map(|range| known.gaps(range));
        let (earlier, last): (Vec<_>, Vec<_>) = left
            .filter(|it| it.end - it.start >= SECTOR && !is_mark(it))
            .partition(|it| it.end <= session_start);
        let size = |ranges: &[Range<u64>]| ranges.iter().map(|it| it.end - it.start).sum::<u64>();
        if let bytes @ 1.. = size(&earlier) {
            sink.remark(
                b"",
                &format!("{bytes} bytes of earlier sessions belong to no file, and were not read"),
            )?;
        }
        let Some(first) = last.first().map(|range| range.start) else { return Ok(()) };
        let text = format!(
            "{} bytes, the first at byte {first}, belong to no file of any tree that deepsum reads",
            size(&last)
        );
        sink.fail(b"", damaged(text))
    }
}
