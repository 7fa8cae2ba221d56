//! NTFS. Files are found by scanning the master file table (MFT), where each record names its folder.

mod bits;
mod compressed;
mod content;
mod file;
mod index;
mod listing;
mod lznt1;
mod lzx;
mod mft;
mod record;
mod stream;
mod xpress;

use std::io;

use self::mft::Mft;
use super::recovery::{account_for_size, report_unreplayed};
use crate::source::Medium;
use crate::source::kit::{Le, has};
use crate::tree::inside::member::MemberSink;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, 3, b"NTFS    ") && (has(head, 0, b"\xeb") || has(head, 510, b"\x55\xaa"))
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mft = Mft::open(medium)?;
    account_for_size(medium, mft.geometry.volume_size, sink)?;
    match mft.needs_replay() {
        Ok(false) => {}
        Ok(true) => report_unreplayed("deepsum cannot do that for NTFS", sink)?,
        Err(_) => report_unreplayed("it is unreadable", sink)?,
    }
    if mft.is_dirty() {
        sink.remark(b"", "it is marked as in need of checking")?;
    }
    if has_shadow_copies(medium) {
        sink.remark(b"", "its shadow copies were not read")?;
    }
    listing::list(&mft, sink)
}

/// Their header stays when the last of them is deleted, but its catalogue then has no entry in use.
fn has_shadow_copies(medium: &Medium) -> bool {
    const GUID: &[u8] = b"\x6b\x87\x08\x38\x76\xc1\x48\x4e\xb7\xae\x04\x04\x6e\x6c\xc7\x52";
    let header = medium.bytes(7680, 64).unwrap_or_default();
    let catalogue = Le(&header).u64(48);
    let has_entry = |block: Vec<u8>| {
        block.chunks(128).skip(1).any(|entry| Le(entry).u64(0) > 1) || Le(&block).u64(40) != 0
    };
    header.starts_with(GUID)
        && catalogue != 0
        && medium.bytes(catalogue, 16 << 10).map_or(true, has_entry)
}
