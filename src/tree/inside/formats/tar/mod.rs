//! tar archives, plain or compressed, from the pax page of POSIX and the GNU tar manual.

mod blocks;
mod end;
mod header;
mod pax;
mod sparse;

use std::io::{self, Read};

use smallvec::smallvec;

use self::blocks::{LARGEST_EXTENSION, TarBlocks};
use self::end::TarEnd;
use self::header::{BLOCK, TarHeader};
use self::pax::{PaxAttributes, TarExtensions};
use super::layers::account_for_frames;
use super::recovery::is_blank;
use crate::source::kit::{ByteRun, damaged, refused, require, until_nul};
use crate::source::{Medium, Source};
use crate::sys::Kind;
use crate::tree::inside::compression::StreamCompression;
use crate::tree::inside::member::{Member, MemberContent, MemberSink};

/// The magic alone will do, so that a damaged first header is named as one.
fn begins_archive(bytes: &[u8]) -> bool {
    let header = bytes.first_chunk().copied().map(TarHeader);
    header.is_some_and(|it| it.is_posix() || it.is_gnu() || it.is_sound() && it.size().is_ok())
}

/// A stream that cannot be decoded may hold an archive, so it is taken for one and named.
pub fn is_in(head: &[u8], medium: &Medium) -> bool {
    begins_archive(head)
        || StreamCompression::of(head).is_some_and(|compression| {
            let mut first = Vec::with_capacity(BLOCK);
            let decoded = compression.decoder(medium).take(BLOCK as u64).read_to_end(&mut first);
            decoded.is_err() || begins_archive(&first)
        })
}

pub fn has_lost_its_start(head: &[u8], _: &Medium) -> bool {
    let is_header = |it: TarHeader| (it.is_posix() || it.is_gnu()) && it.is_sound();
    head.starts_with(&[0; BLOCK])
        && head.as_chunks().0.iter().copied().map(TarHeader).any(is_header)
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let head = medium.up_to(0, BLOCK)?;
    let compression = StreamCompression::of(&head).filter(|_| !begins_archive(&head));
    let archive = match compression {
        None if medium.is_seekable() => medium.clone(),
        compression => sink.unpack(medium, compression)?,
    };
    let (global, pending, pending_is_damaged) = Default::default();
    let blocks = TarBlocks::new(archive, medium.len());
    TarReader { blocks, sink, global, pending, pending_is_damaged }.list()?;
    compression.map_or(Ok(()), |it| account_for_frames(it, medium, sink))
}

/// An incremental archive lists each folder's names, each after a letter and before a NUL.
fn folder_of_dump(names: &[u8]) -> io::Result<MemberContent> {
    let is_name = |it: &[u8]| matches!(it, [0] | [b'Y' | b'N' | b'D' | b'R' | b'T' | b'X', .., 0]);
    let is_sound = names.split_inclusive(|&byte| byte == 0).all(is_name);
    require(is_sound, "this folder holds data that is no list of names")?;
    Ok(MemberContent::Folder)
}

struct TarReader<'a> {
    blocks: TarBlocks,
    sink: &'a mut dyn MemberSink,
    global: PaxAttributes,
    /// For the next member.
    pending: Option<TarExtensions>,
    pending_is_damaged: bool,
}

impl TarReader<'_> {
    /// Reads to the very end, where a compressed stream has its checksum. After damage or an end
    /// marker, it goes on from the next block that is a header.
    fn list(&mut self) -> io::Result<()> {
        let (mut end, mut is_searching) = (TarEnd::default(), false);
        while let Some(block) = self.blocks.next_block(end.marker_end().is_some())? {
            if block == [0; BLOCK] {
                let (at, hole) = (
                    self.blocks.offset - BLOCK as u64,
                    self.blocks.medium.zeros_at(self.blocks.offset)?,
                );
                self.blocks.skip(hole - hole % BLOCK as u64)?;
                end.note_zeros(at..self.blocks.offset);
                continue;
            }
            let (header, at) = (TarHeader(block), self.blocks.offset - BLOCK as u64);
            let is_sound = header.is_sound() && header.size().is_ok();
            if !is_searching && !is_sound && end.note_trailing(at, &block, self.sink) {
                continue;
            }
            if !is_searching && let Some(problem) = end.interruption(at, is_sound) {
                self.sink.fail(b"", damaged(problem))?;
                (self.pending, self.pending_is_damaged) = (None, false);
            }
            is_searching = !is_sound;
            if is_sound {
                end = TarEnd::default();
                self.take(&header)?;
            }
        }
        match self.pending {
            Some(_) => Err(damaged("an extended header has no member; is it cut short?")),
            None => end.finish(self.sink),
        }
    }

    fn take(&mut self, header: &TarHeader) -> io::Result<()> {
        let kind = header.kind();
        if !matches!(kind, b'L' | b'K' | b'x' | b'X' | b'g') {
            return self.add(header);
        }
        let data = self.blocks.bytes(header.size()?)?;
        // A block that is lost would pass for padding, and the member would get another name.
        let is_lost = data.chunks(BLOCK).any(|it| it.len() > 1 && is_blank(it));
        self.pending_is_damaged |= is_lost && kind != b'g';
        if kind == b'g' {
            let mut global = TarExtensions { attributes: self.global, ..Default::default() };
            if global.take_records(&data).is_none() {
                self.sink.fail(b"", pax::bad_records())?;
            }
            self.global = global.attributes;
            if global.is_continued {
                self.pending.get_or_insert_default().is_continued = true;
            }
            return Ok(());
        }
        let pending = self.pending.get_or_insert_default();
        match kind {
            b'L' => pending.path = Some(until_nul(&data).into()),
            b'K' => pending.link_target = Some(until_nul(&data).into()),
            _ => {
                // Or a run of such headers could grow them without end.
                pending.sparse_map.clear();
                pending.extended.clear();
                self.pending_is_damaged |= pending.take_records(&data).is_none();
            }
        }
        Ok(())
    }

    fn add(&mut self, header: &TarHeader) -> io::Result<()> {
        let mut extensions = self.pending.take().unwrap_or_default();
        let path = extensions.sparse_path.take().or(extensions.path.take());
        let path = path.unwrap_or_else(|| header.path());
        let metadata = extensions.attributes.over(self.global.over(header.metadata()));
        let attributes = std::mem::take(&mut extensions.extended);
        let mut stored = match header.kind() {
            // These have no data, whatever size they give. Only pax lets a hard link have some.
            b'2'..=b'6' => 0,
            b'1' => extensions.size.unwrap_or(0),
            _ => extensions.size.unwrap_or(header.size()?),
        };
        let target = || extensions.link_target.as_deref().unwrap_or(header.link_target()).into();
        let mut content = match header.kind() {
            b'1' if stored == 0 => Ok(MemberContent::HardLink(target())),
            b'2' => Ok(MemberContent::Link(target())),
            b'3' => Ok(MemberContent::Special(Kind::CharacterDevice)),
            b'4' => Ok(MemberContent::Special(Kind::BlockDevice)),
            b'5' => Ok(MemberContent::Folder),
            b'D' if stored <= LARGEST_EXTENSION => {
                folder_of_dump(&self.blocks.bytes(std::mem::take(&mut stored))?)
            }
            b'6' => Ok(MemberContent::Special(Kind::Fifo)),
            // A volume's label has no data. What stands in their place is taken for a file.
            b'V' if stored == 0 => return Ok(()),
            // A Solaris access list.
            b'A' => return self.blocks.skip(stored),
            _ if stored == 0 && path.ends_with(b"/") => Ok(MemberContent::Folder),
            _ => self.file(header, extensions, &mut stored)?,
        };
        if std::mem::take(&mut self.pending_is_damaged) {
            content = Err(pax::bad_records());
        }
        if stored > self.blocks.medium.len().saturating_sub(self.blocks.offset) {
            content = Err(damaged("the archive is cut short within this file"));
        }
        match content {
            Ok(MemberContent::Runs(..)) => self.blocks.skip_file(stored),
            _ => self.blocks.skip(stored)?,
        }
        match content {
            Ok(content) => self.sink.add_with(Member { path, metadata, content }, attributes),
            Err(error) => self.sink.fail(&path, error),
        }
    }

    /// Leaves `blocks` at the file's bytes, with `stored` of them to come. The inner error is this
    /// file's alone.
    fn file(
        &mut self,
        header: &TarHeader,
        extensions: TarExtensions,
        stored: &mut u64,
    ) -> io::Result<io::Result<MemberContent>> {
        if header.kind() == b'M' || extensions.is_continued {
            return Ok(Err(refused("it begins in an earlier volume of the archive")));
        }
        let (size, map) = match (header.kind(), extensions.sparse_size, extensions.sparse_version) {
            (b'S', ..) if header.is_gnu() => sparse::map_in_header(header, &mut self.blocks)
                .map(|(size, map)| (size, Some(map)))?,
            (b'S', ..) | (_, _, 2..) | (_, None, 1) => {
                return Ok(Err(refused("it is sparse, in a form that deepsum does not read")));
            }
            (_, Some(size), 0) => (size, Some(extensions.sparse_map)),
            (_, Some(size), 1) => (size, sparse::map_in_data(&mut self.blocks, stored)?),
            (_, None, 0) => {
                let run = ByteRun { offset: Some(self.blocks.offset), length: *stored };
                return Ok(Ok(MemberContent::Runs(*stored, smallvec![run])));
            }
        };
        Ok(sparse::content(map.as_deref(), size, self.blocks.offset, *stored))
    }
}
