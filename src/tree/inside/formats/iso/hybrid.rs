//! The partition table of a disc that can also be written to a drive.

use std::io;

use super::volume::{FIRST_DESCRIPTOR, boot_images, descriptors, is_descriptor};
use crate::source::Medium;
use crate::source::kit::Le;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::partitions;
use crate::tree::inside::formats::partitions::layout::{Partition, Table};
use crate::tree::inside::formats::recovery::LARGEST_PADDING;
use crate::tree::inside::member::MemberSink;

fn is_disc(partition: &Partition, medium: &Medium) -> bool {
    let first = partition.on(medium).up_to(FIRST_DESCRIPTOR, 6);
    partition.offset <= FIRST_DESCRIPTOR || first.is_ok_and(|it| is_descriptor(&it))
}

/// Whether a table was made for this disc, and not for a later use of the drive. It then has an
/// entry for the disc or its boot image, or leaves the disc's space alone.
pub fn owns_table(head: &[u8], medium: &Medium, partitions: &[Partition]) -> bool {
    let primary = Le(descriptors(head).next().unwrap_or_default());
    let size = primary.wide32(80) * u64::from(primary.u16(128));
    let (_, images) = boot_images(medium, head);
    let mut within = partitions.iter().filter(|it| it.offset < size).peekable();
    within.peek().is_none() || within.any(|it| is_disc(it, medium) || images.contains(&it.offset))
}

/// The partitions that were added to the disc, such as a boot volume or a live system's writable
/// one. The table's other entries describe the disc again, or some of its files, or padding.
pub fn added_partitions(
    medium: &Medium,
    head: &[u8],
    size: u64,
    explained: &Allocation,
    sink: &dyn MemberSink,
) -> io::Result<Table> {
    let mut table = match partitions::table(head, medium, &|it| sink.recognises(it)) {
        // A table that was cut off with the padding is no loss.
        Err(_) if medium.len() <= size => Table::default(),
        table => table?,
    };
    table.partitions.retain(|it| {
        let beyond = it.range().end.saturating_sub(size);
        let holds_volume = || sink.recognises(&it.on(medium));
        let is_added = || match beyond {
            0 => !explained.overlaps(it.range()) && holds_volume(),
            _ => beyond > LARGEST_PADDING || holds_volume(),
        };
        (it.offset >= size || !is_disc(it, medium)) && is_added()
    });
    Ok(table)
}
