//! The catalogue of a volume's shadow copies, and the store of each: the blocks that were saved
//! before they were overwritten, from when it was made until the next one was.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use crate::source::Medium;
use crate::source::kit::{Le, array, damaged, refused, require};

pub const BLOCK: u64 = 16 << 10;
const HEADER_AT: u64 = 7680;
const BLOCK_HEADER: usize = 128;
const GUID: &[u8] = b"\x6b\x87\x08\x38\x76\xc1\x48\x4e\xb7\xae\x04\x04\x6e\x6c\xc7\x52";
/// Windows' own limit.
const MOST_COPIES: usize = 512;

// The kinds of entry in the catalogue.
const COPY: u64 = 2;
const STORE: u64 = 3;

// A block descriptor's flags.
const FORWARDS: u32 = 1;
const OVERLAY: u32 = 2;
const UNUSED: u32 = 4;

/// A shadow copy, as the catalogue has it.
pub struct Listed {
    pub size: u64,
    /// As a FILETIME.
    pub created: u64,
    /// The catalogue's entry for its store, if that is on this volume.
    store: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub enum Saved {
    /// Copied to this offset.
    At(u64),
    /// It is what the next copy, or else the volume, has at this offset.
    Forwarded(u64),
}

#[derive(Default)]
pub struct Store {
    pub blocks: BTreeMap<u64, Saved>,
    /// Sectors that were written to this copy alone: their block's offset, and a bit for each.
    pub overlays: BTreeMap<u64, (u64, u32)>,
    /// For the latest copy, a bit for each block that was not in use, and so is not preserved.
    pub unused: Vec<u8>,
}

/// Reads the chains of blocks that all these structures are.
pub struct Reader<'a> {
    medium: &'a Medium,
    seen: BTreeSet<u64>,
}

impl<'a> Reader<'a> {
    pub fn new(medium: &'a Medium) -> Self {
        Self { medium, seen: BTreeSet::new() }
    }

    fn chain(
        &mut self,
        mut at: u64,
        mut each: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        while at != 0 {
            let block = self.medium.bytes(at, BLOCK)?;
            let is_sound =
                block.starts_with(GUID) && Le(&block).u64(32) == at && self.seen.insert(at / BLOCK);
            require(is_sound, "a table of its shadow copies is damaged")?;
            each(&block[BLOCK_HEADER..])?;
            at = Le(&block).u64(40);
        }
        Ok(())
    }

    /// Oldest first. The header stays when the last copy is deleted, and so may the catalogue.
    pub fn catalogue(&mut self) -> io::Result<Vec<Listed>> {
        let header = self.medium.up_to(HEADER_AT, 64)?;
        let at = if header.starts_with(GUID) { Le(&header).u64(48) } else { 0 };
        let (mut copies, mut stores) = (Vec::new(), BTreeMap::new());
        self.chain(at, |entries| {
            for entry in entries.chunks(128) {
                match (Le(entry).u64(0), array::<16>(entry, 16)) {
                    (COPY, id) => copies.push((id, Le(entry).u64(8), Le(entry).u64(48))),
                    (STORE, id) => _ = stores.insert(id, entry.to_vec()),
                    _ => {}
                }
            }
            require(
                copies.len().max(stores.len()) <= MOST_COPIES,
                "it lists too many shadow copies",
            )
        })?;
        let listed = |(id, size, created)| Listed { size, created, store: stores.remove(&id) };
        let mut listed: Vec<_> = copies.into_iter().map(listed).collect();
        listed.sort_by_key(|copy| copy.created);
        Ok(listed)
    }

    pub fn store(&mut self, copy: &Listed, is_latest: bool) -> io::Result<Store> {
        let entry =
            copy.store.as_deref().ok_or_else(|| refused("its store is on another volume"))?;
        let (mut store, mut forwarders) = (Store::default(), BTreeMap::new());
        self.chain(Le(entry).u64(8), |list| {
            list.chunks(32).try_for_each(|descriptor| store.add(Le(descriptor), &mut forwarders))
        })?;
        if is_latest {
            let mut bitmap = |field| {
                let mut bits = Vec::new();
                self.chain(Le(entry).u64(field), |more| bits.write_all(more)).map(|()| bits)
            };
            let (current, previous) = (bitmap(48)?, bitmap(72)?);
            store.unused = match previous.is_empty() {
                true => current,
                false => current.iter().zip(previous).map(|(now, before)| now & before).collect(),
            };
            for block in forwarders.keys().map(|offset| offset / BLOCK) {
                store
                    .unused
                    .get_mut(block as usize / 8)
                    .into_iter()
                    .for_each(|it| *it &= !(1 << (block % 8)));
            }
        }
        Ok(store)
    }
}

impl Store {
    /// `forwarders` has the original offset of each block that was moved, by the offset that it has now.
    fn add(&mut self, descriptor: Le, forwarders: &mut BTreeMap<u64, u64>) -> io::Result<()> {
        let (original, target, at) = (descriptor.u64(0), descriptor.u64(8), descriptor.u64(16));
        let flags = descriptor.u32(24);
        if flags & UNUSED != 0 || descriptor.0 == [0; 32] {
            return Ok(());
        }
        let is_place = |offset: u64| offset.is_multiple_of(BLOCK) && offset < 1 << 62;
        if !is_place(original) || at >= 1 << 62 || (flags & FORWARDS != 0 && !is_place(target)) {
            return Err(damaged("a table of its shadow copies is damaged"));
        }
        if flags & OVERLAY != 0 {
            self.overlays.entry(original).or_insert((at, 0)).1 |= descriptor.u32(28);
            return Ok(());
        }
        // A block that had been moved here is what is now saved, or moved again.
        let original = forwarders.remove(&original).unwrap_or(original);
        if flags & FORWARDS == 0 {
            self.blocks.insert(original, Saved::At(at));
        } else if original != target {
            self.blocks.insert(original, Saved::Forwarded(target));
            forwarders.insert(target, original);
        }
        Ok(())
    }
}
