//! The pages of an index. Each carries its own checksum, so a lookup checks only what it reads.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result};
use crate::sys::{self, Mapping};

pub const PAGE: usize = 1024;
/// The bytes of a page that precede its checksum.
pub const PAYLOAD: usize = PAGE - 4;
const CACHE_LINE: usize = 64;
const WRITE_BATCH: usize = 1 << 20;

/// Pages whose payloads, joined, make one run of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub first: u64,
    pub bytes: u64,
    /// Enters every checksum, so that a page from another index is refused.
    pub salt: u32,
}

impl Section {
    /// The page after the last.
    pub fn end(&self) -> u64 {
        self.first + self.bytes.div_ceil(PAYLOAD as u64)
    }
}

/// The page's number enters too, so that a page in the wrong place is refused.
pub fn checksum(payload: &[u8], page: u64, salt: u32) -> [u8; 4] {
    let mut crc = crc32fast::Hasher::new_with_initial(salt ^ page as u32);
    crc.update(payload);
    crc.finalize().to_le_bytes()
}

#[derive(Clone, Copy)]
pub enum Access {
    /// Through the map, with no system call. For the keys, which every lookup visits.
    Map,
    /// By a read. For a page that is wanted once, this costs less than faulting it in, and it does
    /// not count as this process's memory.
    Read,
}

pub struct Pages {
    pub path: PathBuf,
    file: File,
    /// The file as it stands, with nothing verified.
    pub mapping: Mapping,
}

impl Pages {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::at(path))?;
        let mapping = Mapping::of(&file).map_err(Error::at(path))?;
        mapping.expect_random_reads();
        Ok(Self { path: path.into(), file, mapping })
    }

    /// Appends `length` verified bytes of a section, from `offset` on.
    pub fn read(
        &self,
        section: Section,
        (offset, length): (u64, u64),
        access: Access,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let end = offset.checked_add(length).filter(|&end| end <= section.bytes);
        let end = end.ok_or_else(|| self.damaged("it points beyond its own end"))?;
        let (mut at, mut copy) = (offset, [0; PAGE]);
        while at < end {
            let (page, skip) =
                (section.first + at / PAYLOAD as u64, (at % PAYLOAD as u64) as usize);
            let take = (end - at).min((PAYLOAD - skip) as u64);
            self.page(page, section.salt, access, &mut copy)?;
            bytes.extend_from_slice(&copy[skip..][..take as usize]);
            at += take;
        }
        Ok(())
    }

    /// A copy is what gets checked and used, so the file cannot change between the two.
    pub fn page(
        &self,
        number: u64,
        salt: u32,
        access: Access,
        copy: &mut [u8; PAGE],
    ) -> Result<()> {
        let offset = number * PAGE as u64;
        let is_whole = match access {
            Access::Map => {
                let copied = self.mapped(number).map(|page| *copy = *page);
                copied.is_some() && self.mapping.is_intact()
            }
            Access::Read => {
                sys::read_at(&self.file, offset, copy).map_err(Error::at(&self.path))? == PAGE
            }
        };
        if !is_whole {
            return Err(self.damaged("it shrank or became unreadable while in use"));
        }
        if copy[PAYLOAD..] != checksum(&copy[..PAYLOAD], number, salt) {
            return Err(self.damaged(&format!("the page at byte {offset} fails its checksum")));
        }
        Ok(())
    }

    /// Draws pages into the processor's cache. Touching each once, before any is read through, lets
    /// the waits for their addresses overlap.
    pub fn prefetch(&self, numbers: impl Iterator<Item = u64>) {
        let pages: Vec<_> = numbers.filter_map(|number| self.mapped(number)).collect();
        for step in [PAGE, CACHE_LINE] {
            let lines = pages.iter().flat_map(|page| page.iter().step_by(step));
            std::hint::black_box(lines.fold(0, |seen, byte| seen ^ byte));
        }
    }

    fn mapped(&self, number: u64) -> Option<&[u8; PAGE]> {
        self.mapping.as_chunks().0.get(usize::try_from(number).ok()?)
    }

    pub fn damaged(&self, why: &str) -> Error {
        let advice = "copy it afresh, or rebuild it with `deepsum index`";
        Error::damaged(&self.path, None, format!("the index is damaged: {why}; {advice}"))
    }
}

/// Writes one section. Several may write to one file in turn.
pub struct PageWriter<'a> {
    file: &'a File,
    salt: u32,
    /// Sealed pages that wait, then the payload of the page being filled.
    buffer: Vec<u8>,
    buffer_page: u64,
    checksums: crc32fast::Hasher,
}

impl<'a> PageWriter<'a> {
    pub fn new(file: &'a File, first: u64, salt: u32) -> Self {
        Self { file, salt, buffer: Vec::new(), buffer_page: first, checksums: <_>::default() }
    }

    /// The number of the page being filled.
    pub fn page(&self) -> u64 {
        self.buffer_page + (self.buffer.len() / PAGE) as u64
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while let Some(fitting) = bytes.split_off(..self.room()) {
            self.buffer.extend_from_slice(fitting);
            self.seal()?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Fills the rest of a page that has been begun with zeros.
    pub fn end_page(&mut self) -> io::Result<()> {
        self.write(&[0; PAYLOAD][..self.room() % PAYLOAD])
    }

    /// Returns the checksum of the pages' checksums.
    pub fn finish(mut self) -> io::Result<u32> {
        self.end_page()?;
        self.flush()?;
        Ok(self.checksums.finalize())
    }

    fn room(&self) -> usize {
        PAYLOAD - self.buffer.len() % PAGE
    }

    fn seal(&mut self) -> io::Result<()> {
        let payload = &self.buffer[self.buffer.len() - PAYLOAD..];
        let checksum = checksum(payload, self.page(), self.salt);
        self.checksums.update(&checksum);
        self.buffer.extend_from_slice(&checksum);
        if self.buffer.len() >= WRITE_BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(self.buffer_page * PAGE as u64))?;
        self.file.write_all(&self.buffer)?;
        self.buffer_page = self.page();
        self.buffer.clear();
        Ok(())
    }
}
