//! Files that are compressed in chunks: by NTFS itself, or by the Windows Overlay Filter (WOF).

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::stream::NtfsStream;
use super::{lznt1, lzx, xpress};
use crate::source::image::damaged;
use crate::source::{Medium, Source, fill};
use crate::tree::inside::fields::Le;
use crate::tree::inside::member::{EncodedFile, MemberContent};

/// Windows compresses 64 KiB at a time at most.
const LARGEST_UNIT: u64 = 1 << 20;

/// Fills its second argument from its first, or returns `None` if that is damaged.
type Decompress = fn(&[u8], &mut [u8]) -> Option<()>;

#[derive(Clone)]
struct NtfsCompressedFile {
    stream: Arc<NtfsStream>,
    size: u64,
    chunk_size: u64,
    /// `None` for LZNT1.
    wof_method: Option<Decompress>,
}

pub fn lznt1_file(stream: &NtfsStream, unit: u64) -> io::Result<MemberContent> {
    if unit > LARGEST_UNIT {
        return Err(damaged("it is compressed in units of more than 1 MiB"));
    }
    Ok(content(stream, stream.size, unit, None))
}

pub fn wof_file(stream: &NtfsStream, method: u32, size: u64) -> io::Result<MemberContent> {
    stream.require_readable()?;
    let (chunk_size, decompress): (u64, Decompress) = match (method, stream.compression_unit) {
        (0, None) => (4 << 10, xpress::decompress),
        (1, None) => (32 << 10, lzx::decompress),
        (2, None) => (8 << 10, xpress::decompress),
        (3, None) => (16 << 10, xpress::decompress),
        _ => return Err(io::Error::other("it is compressed by an unknown method")),
    };
    Ok(content(stream, size, chunk_size, Some(decompress)))
}

fn content(
    stream: &NtfsStream,
    size: u64,
    chunk_size: u64,
    wof_method: Option<Decompress>,
) -> MemberContent {
    let file =
        NtfsCompressedFile { stream: Arc::new(stream.clone()), size, chunk_size, wof_method };
    MemberContent::Encoded(size, Arc::new(file))
}

impl NtfsCompressedFile {
    /// The size of an entry in WOF's table of chunks.
    fn entry_size(&self) -> u64 {
        if self.size > u64::from(u32::MAX) { 8 } else { 4 }
    }
}

impl EncodedFile for NtfsCompressedFile {
    fn position(&self) -> u64 {
        self.stream.runs.iter().find_map(|run| run.offset).unwrap_or(0)
    }

    fn open(&self, volume: &Medium) -> io::Result<Box<dyn Source>> {
        let (stored, ends) = if self.wof_method.is_some() {
            let stream = self.stream.open(volume);
            let table_size = (self.size.saturating_sub(1) / self.chunk_size) * self.entry_size();
            (stream.part(table_size, u64::MAX), stream.bytes(0, table_size)?)
        } else {
            (
                volume.joined(&Vec::from_iter(self.stream.runs.iter()), self.stream.runs.len()),
                Vec::new(),
            )
        };
        Ok(Box::new(NtfsChunkReader { file: self.clone(), stored, ends, last: Mutex::default() }))
    }
}

struct NtfsChunkReader {
    file: NtfsCompressedFile,
    stored: Medium,
    /// WOF's table of where each chunk but the last ends in `stored`.
    ends: Vec<u8>,
    /// The chunk that was last read in part, and where it starts.
    last: Mutex<Option<(u64, Vec<u8>)>>,
}

impl NtfsChunkReader {
    fn chunk(&self, start: u64) -> io::Result<Vec<u8>> {
        let chunk = match self.file.wof_method {
            Some(decompress) => self.wof_chunk(start, decompress)?,
            None => self.lznt1_unit(start)?,
        };
        chunk.ok_or_else(|| damaged(format!("its compressed data is damaged at byte {start}")))
    }

    /// A unit is compressed if that saves a cluster, and what it saves is a hole at its end.
    fn lznt1_unit(&self, start: u64) -> io::Result<Option<Vec<u8>>> {
        let NtfsCompressedFile { stream, size, chunk_size, .. } = &self.file;
        let valid = stream.valid_size.saturating_sub(start).min(*chunk_size);
        let runs = Vec::from_iter(stream.runs.slice(start, *chunk_size));
        let mut unit = match runs.iter().position(|run| run.offset.is_none()).filter(|_| valid > 0)
        {
            None => self.stored.bytes(start, valid)?,
            Some(hole) => {
                let packed =
                    self.stored.bytes(start, runs[..hole].iter().map(|run| run.length).sum())?;
                let mut unit = vec![0; valid as usize];
                let is_hole_last = runs[hole..].iter().all(|run| run.offset.is_none());
                if !is_hole_last || lznt1::decompress(&packed, &mut unit).is_none() {
                    return Ok(None);
                }
                unit
            }
        };
        unit.resize((size - start).min(*chunk_size) as usize, 0);
        Ok(Some(unit))
    }

    /// A chunk that did not shrink is stored as it is.
    fn wof_chunk(&self, start: u64, decompress: Decompress) -> io::Result<Option<Vec<u8>>> {
        let (file, ends) = (&self.file, Le(&self.ends));
        let end_of = |chunk: u64| match (chunk * file.entry_size()) as usize {
            at if at == self.ends.len() => self.stored.len(),
            at if file.entry_size() == 8 => ends.u64(at),
            at => ends.u32(at).into(),
        };
        let (number, length) = (start / file.chunk_size, file.chunk_size.min(file.size - start));
        let from = number.checked_sub(1).map_or(0, end_of);
        Ok(match end_of(number).checked_sub(from) {
            Some(stored) if stored == length => Some(self.stored.bytes(from, stored)?),
            Some(stored) if stored < length => {
                let mut chunk = vec![0; length as usize];
                decompress(&self.stored.bytes(from, stored)?, &mut chunk).map(|()| chunk)
            }
            _ => None,
        })
    }
}

impl Source for NtfsChunkReader {
    fn size(&self) -> Option<u64> {
        Some(self.file.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        fill(buffer, |done, rest| {
            let offset = offset + done;
            if offset >= self.file.size {
                return Ok(0);
            }
            let start = offset - offset % self.file.chunk_size;
            let kept = last().take_if(|(at, _)| *at == start);
            let chunk = kept.map_or_else(|| self.chunk(start), |(_, chunk)| Ok(chunk))?;
            let unread = &chunk[(offset - start) as usize..];
            let length = unread.len().min(rest.len());
            rest[..length].copy_from_slice(&unread[..length]);
            if length < unread.len() {
                *last() = Some((start, chunk));
            }
            Ok(length)
        })
    }
}
