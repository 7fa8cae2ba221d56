//! Enough of VMDK to know every file that an image names, and that each is whole.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::descriptor::{VmdkDescriptor, VmdkExtent};
use crate::core::names;
use crate::source::image::errors::{encrypted, in_file};
use crate::source::image::files::Handle;
use crate::source::image::layer::{Backing, Declared, Inspected, LayerFormat, OpenNamed};
use crate::source::kit::{Le, damaged, refused, require};

pub const NAME: &str = "VMDK";

const SECTOR: u64 = 512;
pub const LONGEST_DESCRIPTOR: u64 = 1 << 20;
const SPARSE: &[u8] = b"KDMV";
const OLD_SPARSE: &[u8] = b"COWD";
const SPACE_EFFICIENT: &[u8] = b"\xbe\xba\xfe\xca\0\0\0\0\x01\0\0\0\x02\0\0\0";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The settings that a descriptor may begin with.
const HEADER_KEYS: [&str; 7] = [
    "version",
    "encoding",
    "CID",
    "parentCID",
    "isNativeSnapshot",
    "createType",
    "parentFileNameHint",
];
const ACCESS_MODES: [&[u8]; 3] = [b"RW", b"RDONLY", b"NOACCESS"];
const FLAT_KINDS: [&str; 2] = ["FLAT", "VMFS"];
const SPARSE_KINDS: [&str; 3] = ["SPARSE", "VMFSSPARSE", "SESPARSE"];

pub fn has_signature(head: &[u8]) -> bool {
    [SPARSE, OLD_SPARSE, SPACE_EFFICIENT].iter().any(|start| head.starts_with(start))
        || (may_be_descriptor(head) && is_descriptor(head))
}

/// Whether the first line that is no comment, if `head` reaches one, is such as descriptors have.
pub fn may_be_descriptor(head: &[u8]) -> bool {
    // `head` may end within the key.
    let begins_header = |line: &[u8]| {
        let agree = |key: &&str| key.bytes().zip(line).all(|(a, b)| a.eq_ignore_ascii_case(b));
        HEADER_KEYS.iter().chain(&["ddb."]).any(agree) || is_extent(line)
    };
    has_title(head)
        || (head.first() != Some(&0) && statements(head).next().is_none_or(begins_header))
}

/// The usual first line, in any case and spacing.
fn has_title(text: &[u8]) -> bool {
    const TITLE: &[u8] = b"#diskdescriptorfile";
    lines(text).find(|line| !line.is_empty()).is_some_and(|line| {
        let letters = words(line).flatten().map(u8::to_ascii_lowercase);
        letters.take(TITLE.len()).eq(TITLE.iter().copied())
    })
}

/// The title is only a comment, so a descriptor may lack it.
fn is_descriptor(text: &[u8]) -> bool {
    has_title(text)
        || setting(text, "createType").is_some()
        || statements(text).any(|line| VmdkExtent::parse(line).is_some())
}

pub fn inspect(file: &Handle, open_named: &mut OpenNamed) -> io::Result<Inspected> {
    let head = file.up_to(0, SECTOR)?;
    let is_sparse = head.starts_with(SPARSE);
    let at = if is_sparse { Le(&file.array::<{ SECTOR as usize }>(0)?).u64(28) } else { 0 };
    let at = at.saturating_mul(SECTOR);
    let has_no_text = head.starts_with(OLD_SPARSE) || head.starts_with(SPACE_EFFICIENT);
    if has_no_text || (is_sparse && (at == 0 || file.array(at)? == [0])) {
        return Err(refused("this is one extent of a VMDK image; name its descriptor instead"));
    }
    let text = descriptor_text(file, at)?;
    if statements(&text).any(|line| line.to_ascii_lowercase().starts_with(b"encryption")) {
        return Err(encrypted());
    }
    let parent = setting(&text, "parentFileNameHint").filter(|name| !name.is_empty());
    let id = |key| u32::from_str_radix(str::from_utf8(setting(&text, key)?).ok()?, 16).ok();
    let ids = [id("CID").unwrap_or(0), id("parentCID").unwrap_or(u32::MAX)];
    if parent.is_none() && ids[1] != u32::MAX {
        return Err(damaged("the image has a parent, but does not name it"));
    }
    let declared = Declared::Container(NAME);
    let backing = parent.map(|name| Backing { name: name.into(), declared });
    if is_sparse && Le(&head).u64(12) != 0 {
        // QEMU reads this file alone, whatever else its descriptor lists.
        let listed = statements(&text).filter(|line| is_extent(line)).collect_vec();
        match listed[..] {
            [] => {}
            [line] => require_capacity(words(line).nth(1).and_then(number), Le(&head).u64(12))?,
            _ => return Err(refused("a sparse VMDK that lists other extents is not supported")),
        }
        check_sparse(file)?;
        return Ok((LayerFormat::Vmdk(None), backing));
    }

    let mut allowed = Vec::new();
    for extent in extents(&text)? {
        let (index, other) = open_named("extent", &extent.name)?;
        extent.check(&other.file).map_err(in_file("extent", &other.named))?;
        allowed.push((index, extent));
    }
    require(!allowed.is_empty(), "the VMDK descriptor lists no extents")?;
    Ok((LayerFormat::Vmdk(Some(VmdkDescriptor { ids, extents: allowed })), backing))
}

/// The descriptor beside an extent called `disk-s001.vmdk` or `disk-delta.vmdk`, if it lists it.
pub fn descriptor_of(path: &Path) -> Option<PathBuf> {
    let name = names::bytes(path.file_name()?);
    let stem = name.strip_suffix(b".vmdk")?;
    let (disk, suffix) = stem.split_at(memchr::memrchr(b'-', stem)?);
    let ([b'-', b's' | b'f', b'0'..=b'9', ..] | b"-delta" | b"-sesparse") = suffix else {
        return None;
    };
    let descriptor = path.with_file_name(names::to_path(&[disk, b".vmdk"].concat()));
    let text = descriptor_text(&Handle::probe(&descriptor).ok()?, 0).ok()?;
    extents(&text).ok()?.iter().any(|extent| extent.name == name).then_some(descriptor)
}

fn descriptor_text(file: &Handle, at: u64) -> io::Result<Vec<u8>> {
    let mut text = file.up_to(at, LONGEST_DESCRIPTOR)?;
    text.truncate(memchr::memchr(0, &text).unwrap_or(text.len()));
    require(text.len() as u64 != LONGEST_DESCRIPTOR, "the VMDK descriptor is absurdly long")?;
    Ok(text)
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    text.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii)
}

/// The lines that are neither empty nor comments.
fn statements(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text).filter(|line| !matches!(line, [] | [b'#', ..]))
}

fn number(word: &[u8]) -> Option<u64> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn is_extent(line: &[u8]) -> bool {
    words(line)
        .next()
        .is_some_and(|word| ACCESS_MODES.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

/// QEMU goes by a sparse extent's own size, and other programs by the descriptor's.
fn require_capacity(listed: Option<u64>, own: u64) -> io::Result<()> {
    match listed.filter(|&listed| listed != own) {
        None => Ok(()),
        Some(listed) => Err(refused(format!(
            "a VMDK extent of {own} sectors that is listed with {listed} is not supported"
        ))),
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn setting<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    statements(text).find_map(|line| {
        let (name, value) =
            line.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii).next_tuple()?;
        name.eq_ignore_ascii_case(key.as_bytes()).then_some(())?;
        Some(value.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(value))
    })
}

/// QEMU passes over an extent that it does not know, and serves a shorter disk. We refuse.
fn extents(text: &[u8]) -> io::Result<Vec<VmdkExtent>> {
    let unread =
        |line| refused(format!("this VMDK extent cannot be read: {}", names::printable(line)));
    statements(text)
        .filter(|line| is_extent(line) || !line.contains(&b'='))
        .map(|line| VmdkExtent::parse(line).ok_or_else(|| unread(line)))
        .collect()
}

impl VmdkExtent {
    /// Reads `ACCESS SECTORS KIND "NAME" [START]`.
    fn parse(line: &[u8]) -> Option<Self> {
        let (before, name, after) = line.splitn(3, |&byte| byte == b'"').next_tuple()?;
        let (_, sectors, kind) = words(before).collect_tuple()?;
        let is_kind = |known: &&str| known.as_bytes().eq_ignore_ascii_case(kind);
        let is_flat = FLAT_KINDS.iter().any(is_kind);
        let start = words(after).next().filter(|word| is_flat && !word.starts_with(b"#"));
        is_extent(line).then_some(())?;
        Some(Self {
            sectors: number(sectors).filter(|&sectors| sectors > 0)?,
            kind: if is_flat { "FLAT" } else { SPARSE_KINDS.into_iter().find(is_kind)? },
            name: name.into(),
            start: start.map_or(Some(0), number)?,
        })
    }

    fn check(&self, file: &Handle) -> io::Result<()> {
        if FLAT_KINDS.contains(&self.kind) {
            let [start, length] =
                [self.start, self.sectors].map(|count| count.saturating_mul(SECTOR));
            return file.require(start, length);
        }
        let head = file.array::<{ SECTOR as usize }>(0)?;
        if head.starts_with(OLD_SPARSE) {
            require_capacity(Some(self.sectors), Le(&head).wide32(12))?;
            let first_free_sector = Le(&head).wide32(28);
            return file.require(0, first_free_sector * SECTOR);
        }
        if head.starts_with(SPACE_EFFICIENT) {
            return require_capacity(Some(self.sectors), Le(&head).u64(16));
        }
        if !head.starts_with(SPARSE) {
            return Ok(());
        }
        // With no capacity it would be another descriptor, whose names QEMU would follow.
        require(Le(&head).u64(12) != 0, "it is a descriptor, where data should be")?;
        require_capacity(Some(self.sectors), Le(&head).u64(12))?;
        check_sparse(file)
    }
}

/// Fails unless every grain of a sparse extent lies within its file.
fn check_sparse(file: &Handle) -> io::Result<()> {
    const COMPRESSED: u64 = 1 << 16;
    const DIRECTORY_IN_FOOTER: u64 = u64::MAX;
    let mut header = file.array::<{ SECTOR as usize }>(0)?;
    if Le(&header).u64(56) == DIRECTORY_IN_FOOTER {
        header = file.array(file.size.saturating_sub(2 * SECTOR))?;
        require(header.starts_with(SPARSE), "truncated or damaged: the VMDK footer is missing")?;
    }
    let (capacity, grain, per_table) =
        (Le(&header).u64(12), Le(&header).u64(20), Le(&header).wide32(44));
    if !(1..=1 << 21).contains(&grain) || !(1..=512).contains(&per_table) {
        return Err(damaged("the VMDK header gives an absurd grain size"));
    }
    // QEMU inflates grains only if the header names deflate, and otherwise serves them as stored.
    if Le(&header).wide32(8) & COMPRESSED != 0 && header[77..79] != [1, 0] {
        return Err(refused("a VMDK compressed with anything but deflate is not supported"));
    }
    // A compressed grain is shorter, and one that was cut short fails to inflate.
    let least = if Le(&header).wide32(8) & COMPRESSED == 0 { grain * SECTOR } else { 1 };
    let tables = capacity.div_ceil(grain * per_table);
    for directory in
        file.pieces(Le(&header).u64(56).saturating_mul(SECTOR), tables.saturating_mul(4))
    {
        for table_at in directory?.chunks(4).map(|entry| Le(entry).wide32(0)).filter(|&at| at != 0)
        {
            let table = file.bytes(table_at * SECTOR, 4 * per_table)?;
            // 0 and 1 stand for grains that are not stored.
            if let Some(last @ 2..) = table.chunks(4).map(|entry| Le(entry).wide32(0)).max() {
                file.require(last * SECTOR, least)?;
            }
        }
    }
    Ok(())
}
