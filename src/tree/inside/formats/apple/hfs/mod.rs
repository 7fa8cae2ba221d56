//! HFS+ and HFSX, from Apple's Technical Note 1150.

mod btree;
mod catalog;
mod forks;

use std::io;

use self::catalog::HfsCatalog;
use self::forks::{HfsFork, HfsSpace};
use super::folders;
use crate::source::Medium;
use crate::source::kit::{Be, require};
use crate::tree::inside::formats::recovery::report_cut_short;
use crate::tree::inside::member::MemberSink;

const HEADER_AT: usize = 1024;
const UNMOUNTED: u32 = 1 << 8;
const JOURNALED: u32 = 1 << 13;

fn header(head: &[u8]) -> &[u8] {
    head.get(HEADER_AT..).unwrap_or_default()
}

fn is_plus(header: &[u8]) -> bool {
    let block_size = Be(header).u32(40);
    let has_signature = header.starts_with(b"H+\0\x04") || header.starts_with(b"HX\0\x05");
    has_signature && block_size >= 512 && block_size.is_power_of_two()
}

/// The older HFS, which may be only a wrapper around HFS+.
pub fn is_classic(head: &[u8], _: &Medium) -> bool {
    let fields = Be(header(head));
    let has_block_size = fields.u32(20) > 0 && fields.u32(20).is_multiple_of(512);
    fields.0.starts_with(b"BD") && fields.u16(14) == 3 && has_block_size
}

pub fn is_in(head: &[u8], medium: &Medium) -> bool {
    is_plus(header(head)) || is_classic(head, medium) && Be(header(head)).u16(124) == 0x482b
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let (mut medium, mut header) = (medium.clone(), medium.bytes(HEADER_AT as u64, 512)?);
    if !is_plus(&header) {
        let [first, start, count] = [28, 126, 128].map(|at| u64::from(Be(&header).u16(at)));
        let block_size = Be(&header).wide32(20);
        medium =
            sink.use_medium(medium.part(first * 512 + start * block_size, count * block_size))?;
        header = medium.bytes(HEADER_AT as u64, 512)?;
        require(is_plus(&header), "the volume within its HFS wrapper is damaged")?;
    }
    let [flags, block_size, blocks] = [4, 40, 44].map(|at| Be(&header).u32(at));
    report_cut_short(&medium, u64::from(blocks) * u64::from(block_size), sink)?;
    match (flags & UNMOUNTED, flags & JOURNALED) {
        (0, 0) => sink.remark(b"", "it was not unmounted cleanly")?,
        (0, _) => {
            sink.remark(b"", "it was not unmounted cleanly, and its journal was not replayed")?
        }
        _ => {}
    }

    let (mut space, mut catalog) = (HfsSpace::new(block_size.into()), HfsCatalog::default());
    let tree = |space: &HfsSpace, id, at| space.file(id, &HfsFork::at(&header, at)?, &medium);
    btree::scan("extents", &tree(&space, 3, 192)?, sink, |key, data| {
        space.take_overflow(key, data)
    })?;
    btree::scan("catalog", &tree(&space, 4, 272)?, sink, |key, data| {
        catalog.take_record(key, data)
    })?;
    btree::scan("attributes", &tree(&space, 8, 352)?, sink, |key, data| {
        catalog.take_attribute(key, data, &space)
    })?;
    require(HfsFork::at(&header, 272)?.size != 0, "it has no catalog")?;
    let names = catalog.visible_names(flags & JOURNALED != 0);
    folders::list(b"", names, &|id| catalog.describe(id, &space), &medium, sink)
}
