//! HFS+ and HFSX, from Apple's Technical Note 1150.

mod btree;
mod catalog;
mod forks;
mod journal;

use std::io;
use std::ops::Range;

use self::catalog::HfsCatalog;
use self::forks::{HfsFork, HfsSpace, blocks_in};
use super::folders;

use crate::source::Medium;
use crate::source::kit::{Be, has, require};
use crate::tree::inside::formats::allocation::{Allocation, count_set};
use crate::tree::inside::formats::recovery::{account_for_size, account_for_space, is_blank};
use crate::tree::inside::formats::replay::Replay;
use crate::tree::inside::member::MemberSink;

const HEADER_AT: usize = 1024;
const UNMOUNTED: u32 = 1 << 8;
const JOURNALED: u32 = 1 << 13;

fn header(head: &[u8]) -> &[u8] {
    head.get(HEADER_AT..).unwrap_or_default()
}

pub fn is_plus(header: &[u8]) -> bool {
    let block_size = Be(header).u32(40);
    let has_signature = header.starts_with(b"H+\0\x04") || header.starts_with(b"HX\0\x05");
    has_signature && block_size >= 512 && block_size.is_power_of_two()
}

/// The older HFS, which may be only a wrapper around HFS+.
pub fn is_hfs(header: &[u8]) -> bool {
    let has_block_size = Be(header).u32(20) > 0 && Be(header).u32(20).is_multiple_of(512);
    header.starts_with(b"BD") && Be(header).u16(14) == 3 && has_block_size
}

pub fn is_classic(head: &[u8], medium: &Medium) -> bool {
    is_hfs(header(head)) && !is_in(head, medium)
}

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    is_plus(header(head)) || is_hfs(header(head)) && has(header(head), 124, b"H+")
}

/// The volume within any wrapper, with its journal replayed, and its header.
fn open(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<(Medium, Vec<u8>)> {
    let outer = medium.bytes(HEADER_AT as u64, 512)?;
    let [first, start, count] = [28, 126, 128].map(|at| u64::from(Be(&outer).u16(at)));
    let (base, size) = match Be(&outer).wide32(20) {
        _ if is_plus(&outer) => (0, medium.len()),
        block_size => (first * 512 + start * block_size, count * block_size),
    };
    let header_of = |medium: &Medium| {
        let header = medium.bytes(base + HEADER_AT as u64, 512)?;
        require(is_plus(&header), "its volume header is damaged").map(|()| header)
    };
    let (header, mut replay) = (header_of(medium)?, Replay::default());
    let [flags, info_block, block_size] = [4, 12, 40].map(|at| Be(&header).u32(at));
    let mut outcome = Ok(());
    if flags & JOURNALED != 0 {
        let info = u64::from(info_block) * u64::from(block_size);
        let replayed = journal::replay(medium, base, info, &mut replay);
        // A volume that was unmounted has nothing to replay, even if it has lost its journal.
        if flags & UNMOUNTED == 0 || !replay.is_empty() {
            outcome = replayed;
        }
    } else if flags & UNMOUNTED == 0 {
        sink.remark(b"", "it was not unmounted cleanly")?;
    }
    let medium = replay.apply(outcome, medium, sink)?;
    Ok((sink.use_medium(medium.part(base, size))?, header_of(&medium)?))
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let (medium, header) = open(medium, sink)?;
    let [flags, block_size, blocks] = [4, 40, 44].map(|at| Be(&header).u32(at));
    account_for_size(&medium, u64::from(blocks) * u64::from(block_size), sink)?;
    let (space, mut catalog) = read_trees(&medium, &header, sink)?;
    let names = catalog.visible_names(flags & JOURNALED != 0);
    folders::list(b"", names, &|id| catalog.describe(id, &space), &medium, sink)?;
    account(&medium, &header, &space, catalog.blocks, sink)
}

/// The bytes of a volume that are no regular file's, for a disc that shares its files with it.
pub fn structures(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<Vec<Range<u64>>> {
    let header = medium.bytes(HEADER_AT as u64, 512)?;
    let ((_, catalog), size) = (read_trees(medium, &header, sink)?, Be(&header).wide32(40));
    let blocks = own_blocks(&header).chain(catalog.link_blocks);
    Ok(blocks.map(|it| it.start * size..it.end.saturating_mul(size)).collect())
}

fn read_trees(
    medium: &Medium,
    header: &[u8],
    sink: &mut dyn MemberSink,
) -> io::Result<(HfsSpace, HfsCatalog)> {
    let (mut space, mut catalog) = (HfsSpace::new(Be(header).wide32(40)), HfsCatalog::default());
    let tree = |space: &HfsSpace, id, at| space.file(id, &HfsFork::at(header, at)?, medium);
    btree::scan("extents", &tree(&space, 3, 192)?, sink, |key, data| {
        space.take_overflow(key, data)
    })?;
    btree::scan("catalog", &tree(&space, 4, 272)?, sink, |key, data| {
        catalog.take_record(key, data)
    })?;
    btree::scan("attributes", &tree(&space, 8, 352)?, sink, |key, data| {
        catalog.take_attribute(key, data, &space)
    })?;
    require(HfsFork::at(header, 272)?.size != 0, "it has no catalog").map(|()| (space, catalog))
}

/// Those of the volume's own files. The first 1,536 bytes are reserved too, and so are the last 1,024.
fn own_blocks(header: &[u8]) -> impl Iterator<Item = Range<u64>> {
    let [size, count] = [40, 44].map(|at| Be(header).wide32(at));
    let ends = [0..1536_u64.div_ceil(size), count.saturating_sub(1024_u64.div_ceil(size))..count];
    let forks = [112, 192, 272, 352, 432].into_iter();
    forks.flat_map(|at| blocks_in(&header[at + 16..at + 80])).chain(ends)
}

/// Holds the allocation file to the blocks of all forks.
fn account(
    medium: &Medium,
    header: &[u8],
    space: &HfsSpace,
    in_catalog: Vec<Range<u64>>,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let [block_size, blocks] = [40, 44].map(|at| Be(header).wide32(at));
    let held = own_blocks(header).chain(in_catalog).chain(space.overflow_blocks.iter().cloned());
    let spare = Vec::from_iter(Allocation::of(held).gaps(0..blocks));
    let explained = blocks - spare.iter().map(|it| it.end - it.start).sum::<u64>();
    let in_use = space.file(6, &HfsFork::at(header, 112)?, medium).and_then(|bitmap| {
        // Its bits start from the highest of each byte, so it is counted in whole bytes.
        let last = Be(&bitmap.up_to(blocks / 8, 1)?).u8(0).reverse_bits();
        let mut in_use =
            count_set(bitmap.reader(), blocks / 8 * 8)? + count_set(&[last][..], blocks % 8)?;
        // Programs that make an image for a disc mark all of it as in use, even its padding.
        if in_use == blocks {
            for block in spare.into_iter().flatten().take((medium.len() / block_size) as usize) {
                let bytes = medium.bytes(block * block_size, block_size)?;
                in_use -= u64::from(is_blank(&bytes));
            }
        }
        Ok(in_use * block_size)
    });
    account_for_space(in_use, explained * block_size, sink)
}
