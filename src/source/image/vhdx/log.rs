//! Replays a VHDX's log in memory. The disk of a machine that was running, or that crashed, has
//! changes to its tables there which have not reached their places.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use itertools::Itertools;

use crate::source::image::handle::Handle;
use crate::source::kit::{Le, array, checksum, crc32c, damaged, has, refused, require, within};

const SECTOR: usize = 4096;
const ENTRY_HEADER: usize = 64;
const DESCRIPTOR: usize = 32;
/// Hyper-V and QEMU make it 1 MiB.
const LONGEST_LOG: u64 = 64 << 20;

/// Whether a structure agrees with the CRC-32C that follows its signature.
pub fn is_intact(structure: &[u8]) -> bool {
    let computed = !crc32c(!0, &[&structure[..4], &[0; 4], &structure[8..]]);
    checksum::agrees(computed, Le(structure).u32(4))
}

/// What replaying would change in the file.
#[derive(Default)]
pub struct Log {
    /// By their offsets: where each is in the log, and its last four and first eight bytes, which
    /// make way for a signature there. They were written after any zeros in their place.
    sectors: BTreeMap<u64, (u64, [u8; 12])>,
    /// In order, and apart.
    zeros: Vec<Range<u64>>,
    /// The file's size afterwards, or 0 if there is nothing to replay.
    size: u64,
}

impl Log {
    pub fn replay(file: &Handle, header: &[u8]) -> io::Result<Self> {
        let (guid, length, mut log) = (&header[48..64], Le(header).wide32(68), Self::default());
        if guid == [0; 16] {
            return Ok(log);
        } else if length > LONGEST_LOG
            || !length.is_multiple_of(SECTOR as u64)
            || Le(header).u16(64) != 0
        {
            return Err(refused("the VHDX's log is not supported; let Hyper-V replay it"));
        }
        // The log is a ring. Twice over, it has each entry in one piece.
        let log_at = Le(header).u64(72);
        let ring = file.bytes(log_at, length)?.repeat(2);
        let entries = entries(&ring, guid)?;
        let active = active_sequence(&entries, length as usize);
        let Some(&(_, head)) = active.last() else { return Ok(log) };
        file.require(0, Le(head).u64(48))?;
        log.size = file.size.max(Le(head).u64(56));
        for &(at, entry) in active {
            log.apply(entry, |within| log_at + (at + within) as u64 % length)?;
        }
        let joined = |a: Range<u64>, b: Range<u64>| match a.end >= b.start {
            true => Ok(a.start..a.end.max(b.end)),
            false => Err((a, b)),
        };
        log.zeros = log.zeros.drain(..).sorted_by_key(|it| it.start).coalesce(joined).collect();
        Ok(log)
    }

    /// `in_file` turns an offset in the entry into one in the file.
    fn apply(&mut self, entry: &[u8], in_file: impl Fn(usize) -> u64) -> io::Result<()> {
        let problem = || damaged("an entry in the VHDX's log is malformed");
        let (sequence, count) = (Le(entry).u64(16), Le(entry).u32(24) as usize);
        let end = count.saturating_mul(DESCRIPTOR).saturating_add(ENTRY_HEADER);
        let descriptors = entry.get(ENTRY_HEADER..end).ok_or_else(problem)?;
        let mut sectors = (end.next_multiple_of(SECTOR)..).step_by(SECTOR);
        for descriptor in descriptors.chunks(DESCRIPTOR) {
            let (length, at) = (Le(descriptor).u64(8), Le(descriptor).u64(16));
            let is_aligned = |number: u64| number.is_multiple_of(SECTOR as u64);
            match &descriptor[..4] {
                _ if Le(descriptor).u64(24) != sequence || !is_aligned(at) => return Err(problem()),
                b"zero" if is_aligned(length) => {
                    let range = at..at.saturating_add(length);
                    self.sectors.extract_if(range.clone(), |_, _| true).for_each(drop);
                    self.zeros.push(range);
                }
                b"desc" => {
                    let data = sectors.next().filter(|&at| has(entry, at, b"data"));
                    self.sectors
                        .insert(at, (in_file(data.ok_or_else(problem)?), array(descriptor, 4)));
                }
                _ => return Err(problem()),
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    /// Reads the file as it would be after the replay.
    pub fn fill(&self, file: &Handle, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset.checked_add(buffer.len() as u64).filter(|&end| end <= self.size);
        let Some(end) = end else { return file.fill(offset, buffer) };
        buffer.fill(0);
        file.fill(offset.min(file.size), within(buffer, offset, file.size))?;
        let overlap = |start: u64, stop: u64| {
            (start.clamp(offset, end) - offset) as usize
                ..(stop.clamp(offset, end) - offset) as usize
        };
        let later = &self.zeros[self.zeros.partition_point(|zeros| zeros.end <= offset)..];
        for zeros in later.iter().take_while(|zeros| zeros.start < end) {
            buffer[overlap(zeros.start, zeros.end)].fill(0);
        }
        for (&at, (logged_at, ends)) in self.sectors.range(offset - offset % SECTOR as u64..end) {
            let middle = file.array::<{ SECTOR - 12 }>(logged_at + 8)?;
            let sector = [&ends[4..], &middle, &ends[..4]].concat();
            let part = &mut buffer[overlap(at, at.saturating_add(SECTOR as u64))];
            part.copy_from_slice(&sector[offset.saturating_sub(at) as usize..][..part.len()]);
        }
        Ok(())
    }

    pub fn bytes(&self, file: &Handle, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.fill(file, offset, &mut bytes).map(|()| bytes)
    }

    /// Eight bytes of a table.
    pub fn number(&self, file: &Handle, offset: u64) -> io::Result<u64> {
        match self.is_empty() {
            true => file.entry(offset).map(u64::from_le_bytes),
            false => Ok(Le(&self.bytes(file, offset, 8)?).u64(0)),
        }
    }
}

/// An entry's offset in the log, and its bytes.
type Entry<'a> = (usize, &'a [u8]);

/// The intact entries of this use of the log, by their sequence numbers.
fn entries<'a>(ring: &'a [u8], guid: &[u8]) -> io::Result<Vec<Entry<'a>>> {
    let (length, mut checked, mut entries) = (ring.len() / 2, 0, Vec::new());
    for at in (0..length).step_by(SECTOR) {
        let size = Le(&ring[at..]).u32(8) as usize;
        let fits = (SECTOR..=length).contains(&size) && size.is_multiple_of(SECTOR);
        if fits && ring[at..].starts_with(b"loge") && ring[at + 32..].starts_with(guid) {
            // Real entries overlap only where the newest has overwritten the oldest.
            checked += size;
            require(checked <= 4 * length, "the entries in the VHDX's log overlap")?;
            entries.extend(Some((at, &ring[at..at + size])).filter(|it| is_intact(it.1)));
        }
    }
    entries.sort_by_key(|(_, entry)| Le(entry).u64(16));
    Ok(entries)
}

/// The latest entries that follow one another, from the one that the last of them names as its tail.
fn active_sequence<'a, 'b>(entries: &'a [Entry<'b>], length: usize) -> &'a [Entry<'b>] {
    let follows = |(at, entry): &Entry, (next_at, next): &Entry| {
        (at + entry.len()) % length == *next_at
            && Le(entry).u64(16).checked_add(1) == Some(Le(next).u64(16))
    };
    let complete = |run: &'a [Entry<'b>]| {
        (0..run.len()).rev().find_map(|head| {
            let tail = Le(run[head].1).u32(12) as usize;
            Some(&run[run[..=head].iter().rposition(|entry| entry.0 == tail)?..=head])
        })
    };
    entries.chunk_by(follows).rev().find_map(complete).unwrap_or_default()
}
