//! 7-Zip archives, from 7zFormat.txt and Methods.txt of the LZMA SDK.

mod fields;
mod files;
mod folder;
mod solid;
mod streams;

use std::io::{self, Read};
use std::ops::Range;

use smallvec::smallvec;

use self::fields::Fields;
use self::files::{Entry, Sort};
use self::streams::{END, START, Streams, Substream};
use super::checked;
use crate::core::error::describe;
use crate::source::Medium;
use crate::source::kit::{ByteRun, Le, checksum, damaged, has, refused, require};
use crate::tree::inside::limits::{Allowance, EXPANDS_TOO_FAR, LONGEST_PATH};
use crate::tree::inside::member::{Member, MemberContent, MemberSink};

const SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";
const HEADER: u8 = 1;
const PROPERTIES: u8 = 2;
const MAIN_STREAMS: u8 = 4;
const FILES: u8 = 5;
const ENCODED_HEADER: u8 = 0x17;

pub fn is_in(head: &[u8], _: &Medium) -> bool {
    has(head, 0, SIGNATURE)
}

/// Where an archive begins among other bytes. The code that unpacks one has its signature too.
pub fn find(bytes: &[u8]) -> Option<usize> {
    let mut found = memchr::memmem::find_iter(bytes, SIGNATURE);
    found.find(|&at| bytes[at..].get(..START as usize).is_some_and(is_sound_start))
}

fn is_sound_start(start: &[u8]) -> bool {
    checksum::agrees(crc32fast::hash(&start[12..]), Le(start).u32(8))
}

fn senseless() -> io::Error {
    damaged("its header is damaged, or describes more than 4 million streams and coders")
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mut explained = Vec::new();
    let header = read_header(medium, &mut explained)?;
    let mut fields = Fields::new(&header);
    // An archive of nothing has no header.
    if !header.is_empty() {
        fields.expect(HEADER).ok_or_else(senseless)?;
    }
    if fields.take(PROPERTIES) {
        fields.properties(|_, _| {}).ok_or_else(senseless)?;
    }
    let streams = fields.take(MAIN_STREAMS).then(|| Streams::parse(&mut fields));
    let streams = streams.unwrap_or(Some(Streams::default())).ok_or_else(senseless)?;
    let entries = fields.take(FILES).then(|| files::parse(&mut fields).ok_or_else(senseless));
    let entries = entries.transpose()?;
    if !header.is_empty() {
        fields.expect(END).ok_or_else(senseless)?;
    }
    explained.push(streams.packed.clone());
    account(medium, explained, sink)?;
    list(medium, streams, entries.into_iter().flatten(), sink)
}

/// The header, decoded if it is stored as a file is.
fn read_header(medium: &Medium, explained: &mut Vec<Range<u64>>) -> io::Result<Vec<u8>> {
    let matches = |bytes: &[u8], crc| checksum::agrees(crc32fast::hash(bytes), crc);
    let start = medium.bytes(0, START)?;
    let problem = "its first bytes are damaged; was it still being written?";
    require(is_sound_start(&start), problem)?;
    let (offset, length) = (Le(&start).u64(12).saturating_add(START), Le(&start).u64(20));
    let problem = "its header is missing; is it cut short, or split in parts?";
    require(offset.saturating_add(length) <= medium.len(), problem)?;
    explained.extend([0..START, offset..offset + length]);
    let stored = medium.bytes(offset, length)?;
    require(matches(&stored, Le(&start).u32(28)), "its header does not match its CRC")?;
    let Some(encoded) = stored.strip_prefix(&[ENCODED_HEADER]) else { return Ok(stored) };

    let streams = Streams::parse(&mut Fields::new(encoded)).ok_or_else(senseless)?;
    let ([folder], [file]) = (&streams.folders[..], &streams.files[..]) else {
        return Err(senseless());
    };
    folder.require_known()?;
    if file.size > Medium::LARGEST_STRUCTURE {
        return Err(refused("its header is larger than 64 MiB"));
    }
    explained.push(streams.packed.clone());
    let mut header = Vec::new();
    let decoded = folder.decoder(medium).and_then(|mut it| it.read_to_end(&mut header));
    decoded
        .map_err(|error| damaged(format!("its header cannot be decoded: {}", describe(&error))))?;
    let is_whole = !header.is_empty() && header.len() as u64 == file.size;
    require(
        is_whole && file.crc.is_none_or(|crc| matches(&header, crc)),
        "its header does not match its CRC",
    )?;
    Ok(header)
}

/// Names the bytes that the header does not explain. A container among them is a gap.
fn account(
    medium: &Medium,
    mut explained: Vec<Range<u64>>,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    explained.push(medium.len()..u64::MAX);
    explained.sort_by_key(|range| range.start);
    let mut from = 0;
    for range in explained {
        let spare = medium.part(from, range.start.saturating_sub(from));
        if spare.len() > 0 {
            let text = format!("{} bytes from byte {from} belong to no member", spare.len());
            match sink.recognises(&spare) {
                true => sink.fail(b"", damaged(format!("{text}, and hold a container")))?,
                false => sink.remark(b"", &text)?,
            }
        }
        from = from.max(range.end);
    }
    Ok(())
}

fn list(
    medium: &Medium,
    Streams { folders, files, .. }: Streams,
    entries: impl Iterator<Item = Option<Entry>>,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let total = folders.iter().flat_map(|it| &it.coders).map(|it| it.size).max().unwrap_or(0);
    let total = total.max(files.iter().map(|file| file.size).fold(0, u64::saturating_add));
    if total > Allowance::for_container(medium.len()).bytes {
        return Err(refused(EXPANDS_TOO_FAR));
    }
    let refusals = Vec::from_iter(folders.iter().map(|it| it.require_known().err()));
    let mut has_crcs = vec![true; folders.len()];
    files.iter().for_each(|file| has_crcs[file.folder] &= file.crc.is_some());
    let known = folders.into_iter().zip(has_crcs).zip(&refusals).filter(|it| it.1.is_none());
    let known: solid::Folders = known.map(|(folder, _)| folder).collect();
    let solid = sink.decode(medium, Box::new(move |it| solid::decoder(it, known.clone())))?;

    let (mut files, mut offset) = (files.into_iter(), 0);
    for entry in entries {
        let Entry { path, sort, metadata } = entry.ok_or_else(senseless)?;
        let content = match sort {
            Sort::Folder => Ok(MemberContent::Folder),
            Sort::Empty => Ok(MemberContent::Inline(Box::default())),
            Sort::Anti => {
                sink.remark(&path, "the archive says to delete it, and does not hold it")?;
                continue;
            }
            Sort::File | Sort::Link => {
                let file = files.next().ok_or_else(senseless)?;
                match &refusals[file.folder] {
                    Some(refusal) => Err(refused(describe(refusal))),
                    None => {
                        offset += file.size;
                        content(&solid, offset - file.size, &file, sort)
                    }
                }
            }
        };
        match content {
            Ok(content) => sink.add(Member { path, metadata, content })?,
            Err(error) => sink.fail(&path, error)?,
        }
    }
    require(files.next().is_none(), "it holds data that belongs to no file")
}

fn content(solid: &Medium, offset: u64, file: &Substream, sort: Sort) -> io::Result<MemberContent> {
    let content = match (file.size, file.crc) {
        (0, _) => MemberContent::Inline(Box::default()),
        (size, Some(crc)) => checked::content(offset, size, checked::crc32, crc),
        (length, None) => {
            MemberContent::Runs(length, smallvec![ByteRun { offset: Some(offset), length }])
        }
    };
    if sort != Sort::Link || file.size > LONGEST_PATH as u64 {
        return Ok(content);
    }
    Ok(MemberContent::Link(content.as_medium(solid)?.bytes(0, file.size)?.into()))
}
