//! The first page of an index, from which the place of every section follows.

use super::pages::{Access, PAGE, PAYLOAD, Pages, Section};
use crate::core::error::{Error, Result};
use crate::known::wire::Reader;
use crate::list::INDEX_MAGIC;

const VERSION: u32 = 1;
/// The size of one key in a bucket or in the overflow.
pub const ITEM_BYTES: usize = 6;
/// A little fewer than fit on a page, so that only about one key in a hundred overflows.
const KEYS_PER_BUCKET: u64 = 160;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The checksum of the row pages' checksums, and the salt of every page after them.
    pub seal: u32,
    pub row_pages: u64,
    pub keys: u64,
    pub overflow_keys: u64,
    pub catalogue_bytes: u64,
}

/// The sections that follow the header, in order.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub rows: Section,
    pub buckets: Section,
    /// The keys that do not fit on their bucket's page.
    pub overflow: Section,
    pub catalogue: Section,
}

impl Header {
    pub const FIRST_ROW_PAGE: u64 = 1;

    pub fn buckets(&self) -> u64 {
        self.keys / KEYS_PER_BUCKET + 1
    }

    pub fn layout(&self) -> Layout {
        let after = |last: Section, bytes| Section { first: last.end(), bytes, salt: self.seal };
        let bytes = self.row_pages * PAYLOAD as u64;
        let rows = Section { first: Self::FIRST_ROW_PAGE, bytes, salt: 0 };
        let buckets = after(rows, self.buckets() * PAYLOAD as u64);
        let overflow = after(buckets, self.overflow_keys * ITEM_BYTES as u64);
        Layout { rows, buckets, overflow, catalogue: after(overflow, self.catalogue_bytes) }
    }

    pub fn file_size(&self) -> u64 {
        self.layout().catalogue.end() * PAGE as u64
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = INDEX_MAGIC.to_vec();
        bytes.extend([VERSION, self.seal].map(u32::to_le_bytes).as_flattened());
        let counts = [self.row_pages, self.keys, self.overflow_keys, self.catalogue_bytes];
        bytes.extend(counts.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    pub fn read(pages: &Pages) -> Result<Self> {
        let size = pages.mapping.len() as u64;
        // The version comes first, since a later one may keep its checksums elsewhere.
        if let Some(version) = version(&pages.mapping).filter(|&version| version > VERSION) {
            let problem = format!(
                "the index has format version {version}, which is later than this deepsum's \
                 ({VERSION}); upgrade deepsum, or rebuild the index from its lists"
            );
            return Err(Error::damaged(&pages.path, None, problem));
        }
        if size < PAGE as u64 {
            return Err(pages.damaged(&format!("it is truncated to {size} bytes")));
        }
        let mut page = [0; PAGE];
        pages.page(0, 0, Access::Map, &mut page)?;
        let header =
            Self::decode(&page).ok_or_else(|| pages.damaged("its header makes no sense"))?;
        match header.file_size() {
            due if size < due => {
                Err(pages.damaged(&format!("it is truncated to {size} of its {due} bytes")))
            }
            due if size > due => Err(pages.damaged(&format!("it has {size} bytes, not {due}"))),
            _ => Ok(header),
        }
    }

    fn decode(page: &[u8]) -> Option<Self> {
        /// Keeps the arithmetic of a layout from overflowing.
        const LARGEST: u64 = 1 << 48;
        version(page).filter(|&version| version == VERSION)?;
        let mut fields = Reader(&page[INDEX_MAGIC.len() + size_of_val(&VERSION)..]);
        let seal = u32::from_le_bytes(fields.array()?);
        let mut count = || fields.array().map(u64::from_le_bytes).filter(|&count| count < LARGEST);
        let [row_pages, keys, overflow_keys] = [count()?, count()?, count()?];
        Some(Self { seal, row_pages, keys, overflow_keys, catalogue_bytes: count()? })
    }
}

fn version(file: &[u8]) -> Option<u32> {
    file.strip_prefix(INDEX_MAGIC)?.first_chunk().copied().map(u32::from_le_bytes)
}

#[cfg(any(test, fuzzing))]
impl Header {
    /// Gives every page of a file, whatever it holds, the checksum that a reader expects.
    pub fn reseal(file: &mut [u8]) {
        let (pages, _) = file.as_chunks_mut::<PAGE>();
        let Some(mut header) = pages.first().and_then(|page| Self::decode(page)) else { return };
        let (first, rest) = pages.split_at_mut(1);
        let (rows, keys) = rest.split_at_mut(rest.len().min(header.row_pages as usize));
        let seal = |pages: &mut [[u8; PAGE]], first: u64, salt| {
            let mut all = crc32fast::Hasher::new();
            for (page, number) in pages.iter_mut().zip(first..) {
                let checksum = super::pages::checksum(&page[..PAYLOAD], number, salt);
                page[PAYLOAD..].copy_from_slice(&checksum);
                all.update(&checksum);
            }
            all.finalize()
        };
        header.seal = seal(rows, Self::FIRST_ROW_PAGE, 0);
        seal(keys, header.layout().buckets.first, header.seal);
        first[0].iter_mut().zip(header.encode()).for_each(|(old, new)| *old = new);
        seal(first, 0, 0);
    }
}
