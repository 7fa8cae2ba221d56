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
use crate::source::kit::has;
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
    let listed = listing::list(&mft, sink);
    sink.shadow_copies(medium).and(listed)
}
