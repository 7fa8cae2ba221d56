//! Replays the journal of ext3 and ext4 (jbd2), which is a ring of transactions. Each has blocks
//! that describe the copies after them, blocks that revoke earlier copies, and a commit block.

use std::io;
use std::ops::Range;

use super::inode::ExtInode;
use super::map;
use super::volume::ExtVolume;
use crate::source::Medium;
use crate::source::kit::{Be, Le, RunList, checksum, crc32c, damaged, refused, require};
use crate::tree::inside::formats::replay::Replay;
use crate::tree::inside::formats::unix::refuse_unknown;

const MAGIC: u32 = 0xc03b_3998;
const HEADER: usize = 12;
const DESCRIPTOR: u32 = 1;
const COMMIT: u32 = 2;
const SUPERBLOCK_1: u32 = 3;
const SUPERBLOCK_2: u32 = 4;
const REVOCATION: u32 = 5;

const WIDE: u32 = 2;
const ASYNC_COMMIT: u32 = 4;
const CHECKSUM_2: u32 = 8;
const CHECKSUM_3: u32 = 0x10;
const FAST_COMMIT: u32 = 0x20;
const KNOWN_FEATURES: u32 = 0x3f;

/// The copy began with the magic number, which was zeroed.
const ESCAPED: u16 = 1;
const SAME_UUID: u16 = 2;
const LAST_TAG: u16 = 8;

const USUAL_FAST_COMMIT_BLOCKS: u64 = 256;
const FAST_COMMIT_HEAD: u16 = 9;

struct Journal<'a> {
    volume: &'a ExtVolume,
    runs: RunList,
    file: Medium,
    block_size: u64,
    ring: Range<u64>,
    features: u32,
    checksum_seed: Option<u32>,
    /// The next block to read, and how many have not been read yet.
    next: u64,
    unread: u64,
    sequence: u32,
}

#[derive(Default)]
struct Transaction {
    /// The offset of a block on the volume, the number of its copy, and whether that is escaped.
    copies: Vec<(u64, u64, bool)>,
    revoked: Vec<u64>,
    /// It counts only if the transaction was committed, as any other may be half written.
    damage: Option<io::Error>,
}

/// Adds each committed transaction to `replay`, up to any that fails. Returns whether one more had
/// been begun.
pub fn replay(volume: &ExtVolume, medium: &Medium, replay: &mut Replay) -> io::Result<bool> {
    let Some(mut journal) = Journal::open(volume, medium)? else { return Ok(false) };
    let mut pending = Transaction::default();
    while let Some(block) = journal.next_header()? {
        match Be(&block).u32(4) {
            DESCRIPTOR => journal.describe(&block, &mut pending)?,
            REVOCATION => journal.revoke(&block, &mut pending),
            COMMIT => {
                require(journal.is_intact(&block, 16), "a commit block fails its checksum")?;
                journal.commit(std::mem::take(&mut pending), replay)?;
            }
            _ => return Err(damaged("a block of it is of no known kind")),
        }
    }
    journal.require_end().map(|()| !pending.copies.is_empty())
}

impl<'a> Journal<'a> {
    /// `None` if it is empty.
    fn open(volume: &'a ExtVolume, medium: &Medium) -> io::Result<Option<Self>> {
        let number = volume.superblock.journal_inode();
        require(number != 0, "it is missing, or on another device")?;
        let (inode, block_size) = (ExtInode::read(volume, number)?, volume.superblock.block_size);
        let runs = map::runs(volume, &inode)?.finish();
        let file = medium.joined(&runs, inode.size.min(medium.len()));
        let bytes = file.bytes(0, 1024)?;
        let header = Be(&bytes);
        let features = if header.u32(4) == SUPERBLOCK_2 { header.u32(40) } else { 0 };
        let reserved = match header.wide32(0x54) {
            _ if features & FAST_COMMIT == 0 => 0,
            0 => USUAL_FAST_COMMIT_BLOCKS,
            blocks => blocks,
        };
        let (ring, next) =
            (header.wide32(20)..header.wide32(16).saturating_sub(reserved), header.wide32(28));
        let has_checksums = features & (CHECKSUM_2 | CHECKSUM_3) != 0;
        let is_sound = header.u32(0) == MAGIC
            && matches!(header.u32(4), SUPERBLOCK_1 | SUPERBLOCK_2)
            && header.wide32(12) == block_size
            && header.wide32(16) <= file.len() / block_size
            && (next == 0 || ring.contains(&next))
            && (!has_checksums || has_checksum(!0, &bytes, 0xfc));
        require(is_sound, "its superblock is damaged")?;
        // Without checksums, an asynchronous commit does not prove that its blocks were written.
        let known = if has_checksums { KNOWN_FEATURES } else { KNOWN_FEATURES & !ASYNC_COMMIT };
        refuse_unknown(features, known, &[(ASYNC_COMMIT, "journal_async_commit")])?;
        Ok((next != 0).then(|| Self {
            volume,
            runs: runs.into_iter().collect(),
            file,
            block_size,
            unread: ring.end - ring.start,
            ring,
            features,
            checksum_seed: has_checksums.then(|| crc32c(!0, &[&bytes[48..64]])),
            next,
            sequence: header.u32(24),
        }))
    }

    fn block(&self, number: u64) -> io::Result<Vec<u8>> {
        self.file.bytes(number * self.block_size, self.block_size)
    }

    /// The number of the next block, unless the ring has been gone round.
    fn advance(&mut self) -> Option<u64> {
        self.unread = self.unread.checked_sub(1)?;
        let after = if self.next + 1 == self.ring.end { self.ring.start } else { self.next + 1 };
        Some(std::mem::replace(&mut self.next, after))
    }

    fn next_header(&mut self) -> io::Result<Option<Vec<u8>>> {
        let block = self.advance().map(|number| self.block(number)).transpose()?;
        Ok(block.filter(|it| Be(it).u32(0) == MAGIC && Be(it).u32(8) == self.sequence))
    }

    fn is_intact(&self, block: &[u8], checksum_at: usize) -> bool {
        self.checksum_seed.is_none_or(|seed| has_checksum(seed, block, checksum_at))
    }

    /// What precedes the checksum that ends a descriptor or revocation block.
    fn body<'b>(&self, block: &'b [u8], pending: &mut Transaction) -> &'b [u8] {
        let tail = block.len() - 4;
        if !self.is_intact(block, tail) {
            pending.damage = Some(damaged("a block of it fails its checksum"));
        }
        if self.checksum_seed.is_some() { &block[..tail] } else { block }
    }

    fn describe(&mut self, block: &[u8], pending: &mut Transaction) -> io::Result<()> {
        let features = self.features;
        let uses = |feature| features & feature != 0;
        let tag_size = match uses(CHECKSUM_3) {
            true => 16,
            false => 8 + 2 * usize::from(uses(CHECKSUM_2)) + 4 * usize::from(uses(WIDE)),
        };
        let (body, mut at) = (self.body(block, pending), HEADER);
        while let Some(tag) = body.get(at..at + tag_size).map(Be) {
            let copy = self.advance().ok_or_else(|| damaged("a transaction fills all of it"))?;
            let (high, flags) = (if uses(WIDE) { tag.wide32(8) } else { 0 }, tag.u16(6));
            let target = high << 32 | tag.wide32(0);
            let is_intact = match self.checksum_seed {
                Some(seed) => {
                    let sum = crc32c(seed, &[&self.sequence.to_be_bytes(), &self.block(copy)?]);
                    match uses(CHECKSUM_3) {
                        true => checksum::agrees(sum, tag.u32(12)),
                        false => checksum::agrees(sum as u16, tag.u16(4)),
                    }
                }
                None => true,
            };
            if !is_intact {
                pending.damage =
                    Some(damaged(format!("its copy of block {target} fails its checksum")));
            }
            pending.copies.push((
                target.saturating_mul(self.block_size),
                copy,
                flags & ESCAPED != 0,
            ));
            if flags & LAST_TAG != 0 {
                break;
            }
            at += tag_size + if flags & SAME_UUID == 0 { 16 } else { 0 };
        }
        Ok(())
    }

    fn revoke(&self, block: &[u8], pending: &mut Transaction) {
        let Some(numbers) =
            self.body(block, pending).get(HEADER + 4..Be(block).u32(HEADER) as usize)
        else {
            pending.damage = Some(damaged("a list of revoked blocks is damaged"));
            return;
        };
        let width = if self.features & WIDE == 0 { 4 } else { 8 };
        for number in numbers.chunks_exact(width).map(Be) {
            let number = if width == 4 { number.wide32(0) } else { number.u64(0) };
            pending.revoked.push(number.saturating_mul(self.block_size));
        }
    }

    fn commit(&mut self, transaction: Transaction, replay: &mut Replay) -> io::Result<()> {
        transaction.damage.map_or(Ok(()), Err)?;
        for (offset, copy, is_escaped) in transaction.copies {
            self.volume.reader.spend(self.block_size)?;
            replay.write(offset, self.runs.slice(copy * self.block_size, self.block_size));
            if is_escaped {
                // The journal itself begins with the bytes that are lacking.
                replay.write(offset, self.runs.slice(0, 4));
            }
        }
        for offset in transaction.revoked {
            replay.forget(offset, offset.saturating_add(self.block_size));
        }
        self.sequence = self.sequence.wrapping_add(1);
        Ok(())
    }

    /// A lost block looks like the end of the journal, but for the commits that follow it.
    fn require_end(&mut self) -> io::Result<()> {
        while let Some(number) = self.advance() {
            let header = self.file.bytes(number * self.block_size, HEADER as u64)?;
            let [magic, kind, sequence] = [0, 4, 8].map(|at| Be(&header).u32(at));
            let is_later = u64::from(sequence.wrapping_sub(self.sequence)) < self.ring.end;
            require((magic, kind) != (MAGIC, COMMIT) || !is_later, "a transaction is damaged")?;
        }
        if self.features & FAST_COMMIT != 0 {
            let first = self.block(self.ring.end + 1)?;
            if (Le(&first).u16(0), Le(&first).u32(8)) == (FAST_COMMIT_HEAD, self.sequence) {
                return Err(refused("it ends in fast commits, which deepsum does not read"));
            }
        }
        Ok(())
    }
}

fn has_checksum(seed: u32, bytes: &[u8], at: usize) -> bool {
    checksum::agrees(crc32c(seed, &[&bytes[..at], &[0; 4], &bytes[at + 4..]]), Be(bytes).u32(at))
}
