//! Windows' shadow copies, as libvshadow's authors describe them: earlier states of a volume, made of
//! the blocks that it still has and of those that were saved since.

mod store;

use std::io;
use std::sync::Arc;

use self::store::{BLOCK, Reader, Saved, Store};
use crate::core::error::describe;
use crate::source::kit::{ByteRun, refused, within};
use crate::source::{Medium, Source, fill};

const SECTOR: u64 = 512;

pub fn count(volume: &Medium) -> io::Result<usize> {
    Ok(Reader::new(volume).catalogue()?.len())
}

/// The volume's shadow copies, oldest first.
pub fn copies(volume: &Medium) -> io::Result<Vec<io::Result<ShadowCopy>>> {
    let mut reader = Reader::new(volume);
    let (mut copies, mut stores) = (Vec::new(), Ok(Vec::new()));
    for listed in reader.catalogue()?.iter().rev() {
        // Each depends on all that are later.
        let copy = match &mut stores {
            Ok(stores) => reader.store(listed, stores.is_empty()).map(|store| {
                stores.insert(0, Arc::new(store));
                let (volume, stores) = (volume.clone(), stores[..].into());
                ShadowCopy {
                    volume,
                    stores,
                    size: listed.size.min(1 << 62),
                    created: listed.created,
                }
            }),
            Err(cause) => Err(refused(format!("it depends on a later shadow copy: {cause}"))),
        };
        if let (Ok(_), Err(error)) = (&stores, &copy) {
            stores = Err(describe(error));
        }
        copies.push(copy);
    }
    copies.reverse();
    Ok(copies)
}

#[derive(Clone)]
pub struct ShadowCopy {
    volume: Medium,
    /// Its own, and then those of the later copies.
    stores: Arc<[Arc<Store>]>,
    pub size: u64,
    /// As a FILETIME.
    pub created: u64,
}

impl ShadowCopy {
    pub fn medium(&self) -> Medium {
        Medium::new(Arc::new(self.clone()), self.size)
    }

    /// Where on the volume the byte at `offset` lies, with as many of the next `length` as follow it.
    pub fn locate(&self, mut offset: u64, mut length: u64) -> ByteRun {
        let (skip, own) = (offset % BLOCK, &self.stores[0]);
        let run = |at: u64, length| ByteRun { offset: Some(at + skip), length };
        match own.overlays.range(offset - skip..).next() {
            Some((&start, &(at, sectors))) if start <= offset => {
                length = length.min(SECTOR - skip % SECTOR);
                if sectors >> (skip / SECTOR) & 1 != 0 {
                    return run(at, length);
                }
            }
            next => length = next.map_or(length, |(start, _)| length.min(start - offset)),
        }
        let mut is_forwarded = false;
        for store in self.stores.iter() {
            match store.blocks.range(offset - skip..).next() {
                Some((&start, &saved)) if start <= offset => {
                    length = length.min(BLOCK - skip);
                    match saved {
                        Saved::At(at) => return run(at, length),
                        Saved::Forwarded(target) => (offset, is_forwarded) = (target + skip, true),
                    }
                }
                next => length = next.map_or(length, |(start, _)| length.min(start - offset)),
            }
        }
        let is_unused = |block: u64| {
            let byte = own.unused.get(block as usize / 8).filter(|_| !is_forwarded);
            byte.map(|byte| byte >> (block % 8) & 1 != 0)
        };
        let first = offset / BLOCK;
        if is_unused(first).is_some() {
            let alike = (first..(offset + length).div_ceil(BLOCK))
                .take_while(|&it| is_unused(it) == is_unused(first));
            length = length.min(alike.count() as u64 * BLOCK - skip);
        }
        ByteRun { offset: (is_unused(first) != Some(true)).then_some(offset), length }
    }
}

impl Source for ShadowCopy {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(within(buffer, offset, self.size), |done, rest| {
            let run = self.locate(offset + done, rest.len() as u64);
            let part = &mut rest[..run.length as usize];
            match run.offset {
                Some(at) => self.volume.fill_at(at, part)?,
                None => part.fill(0),
            }
            Ok(part.len())
        })
    }

    fn finish(&self) -> io::Result<()> {
        self.volume.finish()
    }
}
