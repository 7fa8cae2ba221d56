//! The keys of an index: a page for each bucket, so that a lookup nearly always reads just one.

use std::fs::File;
use std::io;

use super::header::{Header, ITEM_BYTES};
use super::pages::{Access, PAGE, PAYLOAD, PageWriter, Pages};
use super::sort::Sorter;
use crate::core::error::Result;
use crate::known::wire::{self, Reader};

/// A tag, then the page on which a block of rows begins.
type Slot = [u8; ITEM_BYTES];
/// A bucket begins with the place of its overflow, and the number of its items.
const BUCKET_HEADER: usize = 12;
/// The items that fit on a bucket's page. The rest overflow.
const SLOTS: usize = (PAYLOAD - BUCKET_HEADER) / ITEM_BYTES;

/// Where a key lies within its bucket, in 16 bits. So a bucket's tags are sorted as its keys are.
fn tag_of(key: u64, buckets: u64) -> u16 {
    (key.wrapping_mul(buckets) >> 48) as u16
}

/// The page that a lookup of this key begins with.
pub fn home(header: &Header, key: u64) -> u64 {
    header.layout().buckets.first + wire::bucket(key, header.buckets())
}

/// In order, the pages whose blocks may hold a digest with this key.
pub fn blocks_for(pages: &Pages, header: &Header, key: u64) -> Result<Vec<u32>> {
    let mut page = [0; PAGE];
    pages.page(home(header, key), header.seal, Access::Map, &mut page)?;
    let (items, overflow) = bucket(&page).ok_or_else(|| pages.damaged("its keys make no sense"))?;
    let (tag, mut blocks) = (tag_of(key, header.buckets()), Vec::new());
    if !gather(items, tag, &mut blocks) && overflow.1 > 0 {
        let mut bytes = Vec::new();
        pages.read(header.layout().overflow, overflow, Access::Map, &mut bytes)?;
        gather(bytes.as_chunks().0, tag, &mut blocks);
    }
    blocks.sort_unstable();
    blocks.dedup();
    Ok(blocks)
}

/// The items on a bucket's page, then the offset and length of those that overflow.
fn bucket(page: &[u8]) -> Option<(&[Slot], (u64, u64))> {
    let mut rest = Reader(page);
    let first = u64::from_le_bytes(rest.array()?);
    let count = u32::from_le_bytes(rest.array()?) as usize;
    let items = rest.take(count.min(SLOTS) * ITEM_BYTES)?.as_chunks().0;
    let [width, beyond] = [ITEM_BYTES, count - items.len()].map(|number| number as u64);
    Some((items, (first.checked_mul(width)?, beyond * width)))
}

/// Adds the blocks of the items that have a tag. Returns whether a greater tag follows them.
fn gather(items: &[Slot], tag: u16, blocks: &mut Vec<u32>) -> bool {
    let own = |&[low, high, ..]: &Slot| u16::from_le_bytes([low, high]);
    for item @ &[_, _, block @ ..] in &items[items.partition_point(|item| own(item) < tag)..] {
        if own(item) != tag {
            return true;
        }
        blocks.push(u32::from_le_bytes(block));
    }
    false
}

/// Writes the buckets and their overflow, and returns the number of keys in the latter.
pub fn write(
    file: &File,
    header: &Header,
    sorter: Sorter,
    mut progress: impl FnMut(u64, u64),
) -> io::Result<u64> {
    let layout = header.layout();
    let [buckets, overflow] = [layout.buckets, layout.overflow]
        .map(|section| PageWriter::new(file, section.first, section.salt));
    let mut writer =
        BucketWriter { buckets, overflow, ended: 0, items: Vec::new(), count: 0, spilt: 0 };
    let mut written = 0;
    sorter.finish(|key, block| {
        writer.move_to(wire::bucket(key, header.buckets()))?;
        let ([low, high], [a, b, c, d]) =
            (tag_of(key, header.buckets()).to_le_bytes(), block.to_le_bytes());
        written += 1;
        progress(written, header.keys);
        writer.push([low, high, a, b, c, d])
    })?;
    writer.move_to(header.buckets())?;
    writer.buckets.finish()?;
    writer.overflow.finish()?;
    Ok(writer.spilt)
}

/// Fills the buckets in order.
struct BucketWriter<'a> {
    buckets: PageWriter<'a>,
    overflow: PageWriter<'a>,
    /// How many buckets are written, and how many of their items overflowed.
    ended: u64,
    spilt: u64,
    /// The present bucket's items that fit on its page, and the number of them all.
    items: Vec<Slot>,
    count: u64,
}

impl BucketWriter<'_> {
    fn push(&mut self, item: Slot) -> io::Result<()> {
        self.count += 1;
        if self.items.len() == SLOTS {
            return self.overflow.write(&item);
        }
        self.items.push(item);
        Ok(())
    }

    fn move_to(&mut self, bucket: u64) -> io::Result<()> {
        while self.ended < bucket {
            let too_many = |_| io::Error::other("too many entries share one digest");
            let count = u32::try_from(self.count).map_err(too_many)?;
            self.buckets.write(&self.spilt.to_le_bytes())?;
            self.buckets.write(&count.to_le_bytes())?;
            self.buckets.write(self.items.as_flattened())?;
            self.buckets.end_page()?;
            self.spilt += self.count - self.items.len() as u64;
            self.items.clear();
            (self.ended, self.count) = (self.ended + 1, 0);
        }
        Ok(())
    }
}
