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
use super::recovery::report_cut_short;
use crate::source::Medium;
use crate::source::kit::has;
use crate::tree::inside::member::MemberSink;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, 3, b"NTFS    ") && has(head, 510, b"\x55\xaa")
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mft = Mft::open(medium)?;
    report_cut_short(medium, mft.geometry.volume_size, sink)?;
    if mft.is_dirty() {
        sink.remark(b"", "it was not unmounted cleanly, and its journal was not replayed")?;
    }
    listing::list(&mft, sink)
}
