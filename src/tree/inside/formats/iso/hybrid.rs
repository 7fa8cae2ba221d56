//! What follows the ISO 9660 volume on a drive that it was copied to.

use std::io;

use crate::source::Medium;
use crate::tree::inside::formats::partitions::{gpt, layout, mbr};
use crate::tree::inside::member::MemberSink;

/// Writers pad an image to a whole cylinder, or by 300 KiB for old drives.
const LARGEST_PADDING: u64 = 2 << 20;
const FIRST_DESCRIPTOR: u64 = 32 << 10;

/// Lists the partitions that were added to the drive, such as a live system's writable one. The
/// table's other entries describe the volume again, or a boot image within it.
pub fn list_rest(
    medium: &Medium,
    head: &[u8],
    volume_size: u64,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let rest = medium.len().saturating_sub(volume_size);
    let mut partitions = match rest {
        1.. if gpt::is_in(head, medium) => gpt::partitions(medium, sink)?,
        1.. if mbr::is_in(head, medium) => mbr::partitions(medium, sink)?,
        _ => Vec::new(),
    };
    partitions.retain(|it| {
        let beyond = it.offset.saturating_add(it.length).saturating_sub(volume_size);
        let is_padding =
            || beyond <= LARGEST_PADDING && !sink.recognises(&medium.part(it.offset, it.length));
        it.offset > FIRST_DESCRIPTOR && beyond > 0 && !is_padding()
    });
    if !partitions.is_empty() {
        return layout::list(medium, partitions, sink);
    }
    if rest > LARGEST_PADDING {
        sink.remark(
            b"",
            &format!(
                "{rest} bytes follow the volume and were not read; they may hold a later session"
            ),
        )?;
    }
    Ok(())
}
