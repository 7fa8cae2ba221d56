//! Files that are compressed in chunks: by NTFS itself, or by the Windows Overlay Filter (WOF).

use std::io;

use super::stream::NtfsStream;
use super::{lznt1, lzx, xpress};
use crate::source::Medium;
use crate::source::kit::{Le, damaged, in_blocks, refused, require, within};
use crate::tree::inside::member::MemberContent;

/// Windows compresses 64 KiB at a time at most.
const LARGEST_UNIT: u64 = 1 << 20;

/// Fills its second argument from its first, or returns `None` if that is damaged.
type Decompress = fn(&[u8], &mut [u8]) -> Option<()>;

fn damaged_at(start: u64) -> io::Error {
    damaged(format!("its compressed data is damaged at byte {start}"))
}

pub fn lznt1_file(stream: &NtfsStream, unit: u64) -> io::Result<MemberContent> {
    require(unit <= LARGEST_UNIT, "it is compressed in units of more than 1 MiB")?;
    let stream = stream.clone();
    Ok(MemberContent::encoded(stream.size, stream.position(), move |volume| {
        let (stream, volume) = (stream.clone(), volume.clone());
        Ok(in_blocks(stream.size, unit, move |number, block| {
            lznt1_unit(&stream, &volume, number * unit, unit, block)
        }))
    }))
}

/// A unit is compressed if that saves a cluster, and what it saves is a hole at its end.
fn lznt1_unit(
    stream: &NtfsStream,
    volume: &Medium,
    start: u64,
    unit: u64,
    block: &mut [u8],
) -> io::Result<()> {
    block.fill(0);
    let valid = within(block, start, stream.valid_size);
    let runs = Vec::from_iter(stream.runs.slice(start, unit));
    let stored = volume.joined(&runs, unit);
    let hole = runs.iter().position(|run| run.offset.is_none()).filter(|_| !valid.is_empty());
    let Some(hole) = hole else { return stored.fill_at(0, valid) };
    let packed = stored.bytes(0, runs[..hole].iter().map(|run| run.length).sum())?;
    let is_hole_last = runs[hole..].iter().all(|run| run.offset.is_none());
    lznt1::decompress(&packed, valid).filter(|()| is_hole_last).ok_or_else(|| damaged_at(start))
}

/// A table of where each chunk but the last ends precedes the chunks.
pub fn wof_file(stream: &NtfsStream, method: u32, size: u64) -> io::Result<MemberContent> {
    stream.require_readable()?;
    let (chunk_size, decompress): (u64, Decompress) = match (method, stream.compression_unit) {
        (0, None) => (4 << 10, xpress::decompress),
        (1, None) => (32 << 10, lzx::decompress),
        (2, None) => (8 << 10, xpress::decompress),
        (3, None) => (16 << 10, xpress::decompress),
        _ => return Err(refused("it is compressed by an unknown method")),
    };
    let (stream, width) = (stream.clone(), if size > u32::MAX.into() { 8 } else { 4 });
    Ok(MemberContent::encoded(size, stream.position(), move |volume| {
        let (stored, table_size) =
            (stream.open(volume), size.saturating_sub(1) / chunk_size * width);
        let (ends, chunks) = (stored.bytes(0, table_size)?, stored.part(table_size, u64::MAX));
        Ok(in_blocks(size, chunk_size, move |number, chunk| {
            let end_of = |number: u64| match (number * width) as usize {
                at if at == ends.len() => chunks.len(),
                at if width == 8 => Le(&ends).u64(at),
                at => Le(&ends).wide32(at),
            };
            let from = number.checked_sub(1).map_or(0, end_of);
            let decoded = match end_of(number).checked_sub(from) {
                // A chunk that did not shrink is stored as it is.
                Some(length) if length == chunk.len() as u64 => Some(chunks.fill_at(from, chunk)?),
                Some(length) if length < chunk.len() as u64 => {
                    decompress(&chunks.bytes(from, length)?, chunk)
                }
                _ => None,
            };
            decoded.ok_or_else(|| damaged_at(number * chunk_size))
        }))
    }))
}
