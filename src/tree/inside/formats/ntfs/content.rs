//! What a file is, going by its streams and its reparse point.

use std::io;

use super::compressed::{lznt1_file, wof_file};
use super::file::NtfsFile;
use super::record::{DATA, REPARSE_POINT};
use super::stream::NtfsStream;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, slice, utf16_le};
use crate::sys::Kind;
use crate::tree::inside::member::MemberContent;

const JUNCTION: u32 = 0xa000_0003;
const SYMBOLIC_LINK: u32 = 0xa000_000c;
const DEDUPLICATED: u32 = 0x8000_0013;
const WOF: u32 = 0x8000_0017;
const WSL_LINK: u32 = 0xa000_001d;
const WSL_SOCKET: u32 = 0x8000_0023;
const WSL_PIPE: u32 = 0x8000_0024;
const WSL_CHARACTER_DEVICE: u32 = 0x8000_0025;
const WSL_BLOCK_DEVICE: u32 = 0x8000_0026;

const LARGEST_REPARSE_POINT: usize = 16 << 10;
const WOF_STREAM: &[u8] = b"WofCompressedData";

/// With the stream that holds its bytes.
type NtfsPart<'a> = io::Result<(MemberContent, Option<&'a NtfsStream>)>;

/// The file itself, with an empty name, and then its named streams.
pub fn parts<'a>(
    file: &'a NtfsFile,
    volume: &Medium,
) -> impl Iterator<Item = (&'a [u8], NtfsPart<'a>)> + use<'a> {
    let main = main_part(file, volume);
    let taken = main.as_ref().ok().and_then(|(_, stream)| *stream).map(|stream| &stream.name);
    let named = file
        .streams
        .iter()
        .filter(move |it| it.kind == DATA && !it.name.is_empty() && Some(&it.name) != taken);
    std::iter::once((&b""[..], main))
        .chain(named.map(|stream| (&stream.name[..], stream_part(stream))))
}

fn stream_part(stream: &NtfsStream) -> NtfsPart<'_> {
    stream.require_readable()?;
    let content = match stream.compression_unit {
        Some(unit) => lznt1_file(stream, unit)?,
        None => MemberContent::Runs(stream.size, stream.plain_runs()),
    };
    Ok((content, Some(stream)))
}

fn main_part<'a>(file: &'a NtfsFile, volume: &Medium) -> NtfsPart<'a> {
    let point =
        file.stream(REPARSE_POINT, b"").map(|it| it.open(volume).up_to(0, LARGEST_REPARSE_POINT));
    let point = point.transpose()?.unwrap_or_default();
    let (tag, fields) = (Le(&point).u32(0), Le(&point));
    let content = match tag {
        JUNCTION => link(&point, 16)?,
        SYMBOLIC_LINK => link(&point, 20)?,
        WSL_LINK => MemberContent::Link(point.get(12..).unwrap_or_default().into()),
        _ if file.is_folder => MemberContent::Folder,
        WSL_SOCKET => MemberContent::Special(Kind::Socket),
        WSL_PIPE => MemberContent::Special(Kind::Fifo),
        WSL_CHARACTER_DEVICE => MemberContent::Special(Kind::CharacterDevice),
        WSL_BLOCK_DEVICE => MemberContent::Special(Kind::BlockDevice),
        DEDUPLICATED => {
            return Err(io::Error::other("it is deduplicated, which deepsum does not read"));
        }
        WOF if fields.u32(12) == 2 => {
            let stream = file.stream(DATA, WOF_STREAM);
            let stream = stream.ok_or_else(|| damaged("its compressed data is missing"))?;
            return Ok((wof_file(stream, fields.u32(20), file.contents()?.size)?, Some(stream)));
        }
        1.. if is_placeholder(file)? => {
            return Err(io::Error::other(format!(
                "it is a placeholder for a file in the cloud or another store (reparse tag {tag:#x})"
            )));
        }
        _ => return stream_part(file.contents()?),
    };
    Ok((content, None))
}

/// A cloud file keeps its reparse point when it has been fetched. Until then it has holes.
fn is_placeholder(file: &NtfsFile) -> io::Result<bool> {
    let stream = file.contents()?;
    // Compression leaves holes too, but not at the start of a unit.
    let unit = stream.compression_unit.unwrap_or(1);
    let mut end = 0_u64;
    let has_hole = stream.runs.slice(0, stream.size).any(|run| {
        let start = end;
        end += run.length;
        run.offset.is_none() && start.div_ceil(unit) < end.div_ceil(unit)
    });
    Ok(file.is_offline || has_hole || stream.valid_size < stream.size)
}

/// The target as it is shown, or failing that, as it is followed.
fn link(point: &[u8], names: usize) -> io::Result<MemberContent> {
    let fields = Le(point);
    let at = if fields.u16(14) > 0 { 12 } else { 8 };
    let target =
        slice(point, names + usize::from(fields.u16(at)), usize::from(fields.u16(at + 2)))?;
    Ok(MemberContent::Link(utf16_le(target).into()))
}
