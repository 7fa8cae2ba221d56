//! ISO 9660 (ECMA-119). A disc may have several trees of the same files: the one with Rock Ridge
//! is read if there is one, then Joliet's, then the plain one.

mod hybrid;
mod record;
mod rock_ridge;
mod tree;
pub mod udf;
mod volume;
mod zisofs;

use std::io;

use self::volume::{IsoVolume, descriptors};
use super::recovery::report_cut_short;
use crate::source::Medium;
use crate::source::kit::refused;
use crate::tree::inside::member::MemberSink;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    descriptors(head).next().is_some_and(|first| &first[1..6] == b"CD001")
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let head = medium.up_to(0, 128 << 10)?;
    let volume = IsoVolume::open(medium, &head)?;
    report_cut_short(medium, volume.size, sink)?;
    let totals = tree::walk(&volume, sink)?;
    hybrid::list_rest(medium, &head, volume.size, sink)?;
    if udf::is_in(&head, medium) {
        if udf::may_hold_more(medium, &totals) {
            return Err(refused(
                "the disc's UDF side, which is not supported, holds more than this one; mount it",
            ));
        }
        sink.remark(b"", "the disc also has a UDF side, which was not read")?;
    }
    Ok(())
}
