//! zip archives, from PKWARE's APPNOTE.TXT and Info-ZIP's notes on extra fields.

mod directory;
mod file;
mod header;
mod salvage;

use std::io::{self, Read};

use self::directory::{END, LONGEST_TAIL, ZipDirectory};
use self::file::ZipFile;
use self::header::{LOCAL, LOCAL_SIZE, ZipHeader};
use self::salvage::{DESCRIPTOR, LONGEST_DESCRIPTOR};
use crate::source::kit::{damaged, refused};
use crate::source::{Decoded, Medium};
use crate::tree::inside::member::{Member, MemberContent, MemberSink};

const LONGEST_LINK: u64 = 32 << 10;

/// It begins with a member, with the mark of a split archive and a member, or is empty.
pub fn is_in(head: &[u8], _: &Medium) -> bool {
    let is_empty = head.strip_prefix(END).is_some_and(|rest| rest.starts_with(&[0; 16]));
    is_empty || head.strip_prefix(DESCRIPTOR).unwrap_or(head).starts_with(LOCAL)
}

/// Whether an archive ends a file that begins as something else, such as a program that unpacks it.
/// A little may follow the archive, or in a Windows program, a whole signature.
pub fn is_at_end(head: &[u8], medium: &Medium) -> bool {
    let is_program = head.starts_with(b"MZ");
    let found = ZipDirectory::find(medium, if is_program { LONGEST_TAIL } else { 1024 });
    matches!(found, Ok(Some(found)) if is_program || found.end <= medium.len())
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let Some(directory) = ZipDirectory::find(medium, LONGEST_TAIL)? else {
        return read_without_directory(medium, sink);
    };
    if directory.is_split {
        return Err(refused("it is one part of a split archive; join the parts with `zip -s 0`"));
    }
    // Each member must end before the next begins, so no byte is decoded twice.
    let offsets = directory.entries(medium).map_while(|entry| Some(entry.ok()?.offset));
    let mut offsets = Vec::from_iter(offsets.chain([directory.start]));
    offsets.sort_unstable();
    name_gap(medium, 0, offsets[0], sink)?;
    if medium.up_to(directory.end, LONGEST_TAIL)?.iter().any(|&byte| byte != 0) {
        name_gap(medium, directory.end, medium.len(), sink)?;
    }

    for header in directory.entries(medium) {
        let header = header?;
        let next = offsets.partition_point(|&offset| offset < header.offset) + 1;
        let limit = offsets.get(next).map_or(0, |&next| next.min(directory.start));
        let least = header.sums.packed_size.saturating_add(LOCAL_SIZE + header.name.len() as u64);
        let Some(spare) = limit.saturating_sub(header.offset).checked_sub(least) else {
            sink.fail(&header.path(), file::overlap())?;
            continue;
        };
        add(medium, &header, limit, sink)?;
        // The local header is read now only if another might fit in the space that is left.
        let expected = header.length() - LOCAL_SIZE - header.name.len() as u64;
        if spare > expected + LOCAL_SIZE
            && let Ok(local) = salvage::local_header(medium, header.offset)
        {
            name_gap(
                medium,
                header.offset + local.length() + header.sums.packed_size,
                limit,
                sink,
            )?;
        }
    }
    // Programs that know nothing of zip64 let the count wrap around.
    match offsets.len() as u64 - 1 {
        found if found as u16 == directory.count as u16 || directory.count == 0xffff => Ok(()),
        found => Err(damaged(format!("its directory has {found} of {} members", directory.count))),
    }
}

/// Names bytes that the directory does not account for, beyond what a descriptor may take. A member
/// among them is a gap. Android's tools fill space with zeros, or with members that have nothing.
fn name_gap(medium: &Medium, mut from: u64, to: u64, sink: &mut dyn MemberSink) -> io::Result<()> {
    const STEP: usize = 1 << 20;
    /// Room for a header and its name.
    const OVERLAP: usize = 4096;
    if to.saturating_sub(from) <= LONGEST_DESCRIPTOR as u64 {
        return Ok(());
    }
    let (medium, mut fillers) = (medium.part(0, to), 0);
    for start in (from..to).step_by(STEP) {
        let bytes = medium.up_to(start, STEP + OVERLAP)?;
        for (at, found) in
            memchr::memmem::find_iter(&bytes, LOCAL).map(|at| (start + at as u64, &bytes[at..]))
        {
            let is_next = at >= from && at - from <= LONGEST_DESCRIPTOR as u64;
            // A program that unpacks the archive has the signature among its code.
            if !is_next && !salvage::is_plausible(found) {
                continue;
            }
            match salvage::local_header(&medium, at) {
                Ok(header) if is_next && header.name.is_empty() && header.sums.packed_size == 0 => {
                    (from, fillers) = (at + header.length(), fillers + 1);
                }
                _ => {
                    return sink.fail(
                        b"",
                        damaged(format!("a member at byte {at} is not in its directory")),
                    );
                }
            }
        }
    }
    match to - from {
        length if fillers > 0 && length <= LONGEST_DESCRIPTOR as u64 => Ok(()),
        length => sink.remark(b"", &format!("{length} bytes from byte {from} belong to no member")),
    }
}

fn read_without_directory(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let problem =
        "its central directory is missing or damaged; is it cut short, or split in parts?";
    sink.fail(b"", damaged(problem))?;
    let mut offset = 0;
    while let Some((header, end)) = salvage::member_at(medium, offset)? {
        let Some(end) = end else {
            return sink.fail(&header.path(), damaged("the archive is cut short within this file"));
        };
        add(medium, &header, end, sink)?;
        offset = end;
    }
    Ok(())
}

fn add(
    medium: &Medium,
    header: &ZipHeader,
    limit: u64,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let (path, size) = (header.path(), header.sums.size);
    let content = if size == 0 && (path.ends_with(b"/") || header.has_folder_attribute()) {
        Ok(MemberContent::Folder)
    } else {
        ZipFile::new(header, limit).and_then(|file| {
            if !header.is_link() || size > LONGEST_LINK {
                let open = move |medium: &Medium| file.decoded(medium).map(Decoded::boxed);
                return Ok(MemberContent::encoded(size, Some(header.offset), open));
            }
            let mut target = Vec::new();
            file.decoded(medium)?.read_to_end(&mut target)?;
            Ok(MemberContent::Link(target.into()))
        })
    };
    match content {
        Ok(content) => {
            let is_needed = header.has_more_times() && sink.wants_times();
            let local =
                is_needed.then(|| salvage::local_header(medium, header.offset).ok()).flatten();
            sink.add(Member { path, metadata: header.metadata(local.as_ref()), content })
        }
        Err(error) => sink.fail(&path, error),
    }
}
