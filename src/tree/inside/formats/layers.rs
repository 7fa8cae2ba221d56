//! Lists what lies beneath encryption, a mirror or a volume manager.

use std::io;

use crate::source::kit::has;
use crate::source::volume::lvm::{Group, PhysicalVolume};
use crate::source::volume::{Unlocked, raid};
use crate::source::{Medium, Source};
use crate::tree::inside::compression::{StreamCompression, skipped_bytes};
use crate::tree::inside::formats::recovery::LARGEST_PADDING;
use crate::tree::inside::member::{MemberSink, component};

const ONE_OF_A_MIRROR: &str = "it is one member of a RAID 1, and was read without the others";

pub fn read_encrypted(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let Unlocked { plain, soundness } = sink.unlock(medium)?;
    soundness.or_else(|error| sink.fail(b"", error))?;
    sink.volume(b"", plain)
}

pub fn read_mirror(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let volume = raid::mirrored(medium)?;
    sink.remark(b"", ONE_OF_A_MIRROR)?;
    sink.volume(b"", volume)
}

/// For a medium that begins as a volume. Fails if it ends as a RAID's member without a whole copy.
pub fn account_for_raid(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    match raid::member_by_its_end(medium) {
        Some(is_copy) => is_copy.and_then(|()| sink.remark(b"", ONE_OF_A_MIRROR)),
        None => Ok(()),
    }
}

pub fn read_physical_volume(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    PhysicalVolume::read(medium).and_then(|volume| sink.physical_volume(volume))
}

/// Lists each logical volume as a folder of its own name.
pub fn list_group(group: Group, sink: &mut dyn MemberSink) -> io::Result<()> {
    // The space of a volume that is not read has been named with it.
    if group.free > LARGEST_PADDING && group.volumes.iter().all(|(_, volume)| volume.is_ok()) {
        let text = format!("{} bytes are in no logical volume, and were not read", group.free);
        sink.remark(b"", &text)?;
    }
    group.volumes.into_iter().try_for_each(|(name, volume)| match volume {
        Ok(volume) => sink.volume(&component(name.as_bytes()), volume),
        Err(error) => sink.fail(&component(name.as_bytes()), error),
    })
}

/// Outside a partition table, only its signature tells. That ends the first page, of any size.
pub fn is_swap(medium: &Medium) -> bool {
    let head = medium.up_to(0, 64 << 10).unwrap_or_default();
    let signatures = [&b"SWAPSPACE2"[..], b"S1SUSPEND\0"];
    (12..=16).any(|bits| signatures.iter().any(|it| has(&head, (1 << bits) - 10, it)))
}

/// Names the bytes of a compressed stream that its decoder skips. Call it after decoding, when
/// `packed` is cached.
pub fn account_for_frames(
    compression: StreamCompression,
    packed: &Medium,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let has_frames = compression == StreamCompression::Zstd && packed.is_seekable();
    match if has_frames { skipped_bytes(packed) } else { 0 } {
        0 => Ok(()),
        bytes => {
            sink.remark(b"", &format!("{bytes} bytes in zstd's skippable frames were not read"))
        }
    }
}
