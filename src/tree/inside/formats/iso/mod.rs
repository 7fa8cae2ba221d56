//! ISO 9660 (ECMA-119). A disc is read as of its last session, which may have several trees of the
//! same files. Names come from the one with Rock Ridge, or else Joliet's, or else the plain one, and
//! the other trees add what that one lacks.

mod hybrid;
mod record;
mod rest;
mod rock_ridge;
mod sessions;
mod tree;
pub mod udf;
mod volume;
mod zisofs;

use std::io;

pub use self::hybrid::owns_table;
use self::record::SECTOR;
use self::rest::Rest;
use self::sessions::MOST_SESSIONS;
use self::tree::{Ledger, Listed};
use self::volume::{HEAD, Session, boot_images, descriptors, is_descriptor};
use super::allocation::Allocation;
use super::apple::hfs;
use super::partitions::layout::{self, Partition};
use super::partitions::{self, gpt};
use super::recovery::{LARGEST_PADDING, account_for_size, is_blank};
use super::unix::StructureReader;
use crate::core::error::describe;
use crate::core::options::hint;
use crate::source::Medium;
use crate::source::kit::{damaged, refused, require};
use crate::tree::inside::member::MemberSink;

pub const NAME: &str = "ISO 9660";

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    descriptors(head).next().is_some_and(is_descriptor)
}

struct Disc<'a> {
    medium: &'a Medium,
    head: Vec<u8>,
    reader: StructureReader,
    ledger: Ledger,
    boot_images: Vec<u64>,
    /// The root folders of the trees that have been walked.
    roots: Vec<u64>,
    sink: &'a mut dyn MemberSink,
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mut disc = Disc {
        medium,
        head: medium.up_to(0, HEAD)?,
        reader: StructureReader::new(medium),
        ledger: Ledger::default(),
        boot_images: Vec::new(),
        roots: Vec::new(),
        sink,
    };
    let (last, earlier) = disc.sessions()?;
    disc.list(&last, Listed::All)?;
    for session in earlier.iter().rev() {
        disc.list(session, Listed::Superseded)?;
    }
    let end = disc.list_partitions(&last)?;
    let has_udf = udf::is_in(&disc.head, medium);
    if has_udf && udf::may_hold_more(medium, &disc.ledger) {
        return Err(refused(
            "the disc's UDF side, which is not supported, holds more than this one; mount it",
        ));
    } else if has_udf {
        disc.sink.remark(b"", "the disc also has a UDF side, which was not read")?;
    }
    disc.account(Rest::new(has_udf), last.start, end)?;
    if let count @ 1.. = disc.ledger.superseded {
        let remark = format!(
            "files that only earlier sessions have{}: {count}",
            hint(", and that --deleted reads")
        );
        disc.sink.remark(b"", &remark)?;
    }
    Ok(())
}

impl Disc<'_> {
    /// The last session, and those before it.
    fn sessions(&mut self) -> io::Result<(Session, Vec<Session>)> {
        let (medium, mut earlier) = (self.medium, Vec::new());
        let mut last = Session::open(medium, &self.reader, 0, 0)?;
        // What lies in a partition is no session.
        let table = partitions::table(&self.head, medium, &|it| self.sink.recognises(it));
        let starts = table.unwrap_or_default().partitions.into_iter().map(|it| it.offset);
        let limit = starts.filter(|&start| start >= last.ends[0]).min().unwrap_or(u64::MAX);
        loop {
            require(earlier.len() < MOST_SESSIONS, "it has too many sessions")?;
            match sessions::next(medium, &self.reader, &last, limit) {
                Ok(Some(next)) => earlier.push(std::mem::replace(&mut last, next)),
                Ok(None) => return Ok((last, earlier)),
                Err(error) => {
                    let problem = format!("a later session cannot be read: {}", describe(&error));
                    return self.sink.fail(b"", damaged(problem)).map(|()| (last, earlier));
                }
            }
        }
    }

    fn list(&mut self, session: &Session, mut listed: Listed) -> io::Result<()> {
        let (catalogue, images) =
            boot_images(self.medium, &self.medium.up_to(session.start, HEAD)?);
        if !session.is_whole {
            self.sink.fail(b"", damaged("a volume descriptor is damaged"))?;
        }
        self.boot_images.extend(images);
        self.ledger.explained.extend(catalogue.map(|at| at..at + SECTOR));
        self.ledger.explained.extend(session.structures.iter().cloned());
        for tree in &session.trees {
            if !self.roots.contains(&tree.root.0) {
                self.roots.push(tree.root.0);
                tree::walk(&self.reader, tree, listed, &mut self.ledger, self.sink)?;
            }
            if listed == Listed::All {
                listed = Listed::Missing;
            }
        }
        Ok(())
    }

    /// Lists the partitions that were added, and names what else follows. Returns where the disc ends.
    fn list_partitions(&mut self, last: &Session) -> io::Result<u64> {
        let (medium, explained) =
            (self.medium, Allocation::of(self.ledger.explained.iter().cloned()));
        let reach = explained.ranges().last().map_or(0, |range| range.end);
        let size = last.ends[usize::from(reach > last.ends[0] || last.ends[1] <= medium.len())];
        let table = hybrid::added_partitions(medium, &self.head, size, &explained, self.sink)?;
        let taken = Vec::from_iter(table.partitions.iter().map(Partition::range));
        layout::list(medium, table, self.sink)?;
        if medium.len() < size {
            account_for_size(medium, size, self.sink)?;
        }
        self.ledger.explained.extend(taken.iter().cloned().chain(gpt::backup_range(&self.head)));
        let explained = Allocation::of(self.ledger.explained.iter().cloned());
        for space in explained.gaps(size..medium.len().max(size)) {
            let length = space.end - space.start;
            if length > LARGEST_PADDING || !is_blank(&medium.bytes(space.start, length)?) {
                self.sink
                    .remark(b"", &format!("{length} bytes follow the volume and were not read"))?;
            }
        }
        Ok(size)
    }

    /// A file that only the HFS+ side names is left unexplained.
    fn explain_hfs(&mut self, start: u64) -> io::Result<()> {
        let structures = hfs::structures(&self.medium.part(start, u64::MAX), self.sink)?;
        let on_disc = |at: u64| start.saturating_add(at);
        self.ledger
            .explained
            .extend(structures.iter().map(|it| on_disc(it.start)..on_disc(it.end)));
        self.sink.remark(b"", "the disc also has an HFS+ side, which was not read")
    }

    /// A disc that can be overwritten has its earlier sessions within the size that the last gives.
    fn account(&mut self, mut rest: Rest, mut last_start: u64, end: u64) -> io::Result<()> {
        for _ in 0..MOST_SESSIONS {
            let Some((start, base)) = rest.search(self.medium, &self.ledger, end)? else {
                match rest.hfs_start {
                    Some(start) => self.explain_hfs(start)?,
                    None if rest.has_old_hfs
                        || hfs::is_hfs(self.head.get(1024..).unwrap_or_default()) =>
                    {
                        self.sink.remark(
                            b"",
                            "the disc also has a side in the HFS of old Macs, which was not read",
                        )?;
                    }
                    None => {}
                }
                return rest.report(
                    &self.ledger,
                    &self.boot_images,
                    last_start,
                    self.roots[0],
                    self.sink,
                );
            };
            // The sectors of one that does not open are left unexplained.
            match Session::open(self.medium, &self.reader, start, base) {
                Ok(image) if base > 0 => self.list(&image, Listed::Missing)?,
                Ok(session) => {
                    last_start = last_start.max(start);
                    self.list(&session, Listed::Superseded)?;
                }
                Err(_) => {}
            }
        }
        Err(damaged("it has too many sessions"))
    }
}
