//! Extended attributes, which lie after an inode's fields and in one block of their own.

use std::io;
use std::ops::Range;

use super::inode::ExtInode;
use super::volume::ExtVolume;
use crate::source::kit::{Le, checksum, crc32c, damaged, require, slice};
use crate::sys::ExtendedAttributes;

const MAGIC: u32 = 0xea02_0000;
const DAMAGED: &str = "its extended attributes are damaged";
/// Linux gives no program a longer value.
const LONGEST_VALUE: usize = 64 << 10;

/// Holds the inline data that the inode's block field has no room for.
const INLINE_DATA: &[u8] = b"system.data";
const ACCESS_LISTS: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];
/// How names begin, by the number that stands for that.
const PREFIXES: [&str; 9] = [
    "",
    "user.",
    ACCESS_LISTS[0],
    ACCESS_LISTS[1],
    "trusted.",
    "lustre.",
    "security.",
    "system.",
    "system.richacl",
];

struct Attribute {
    name: Vec<u8>,
    /// In the same structure, unless the value is the content of the inode `holder`.
    value: Range<usize>,
    holder: u64,
}

/// The entries from `at` on, whose values' offsets count from `base`. Those of the kernel's own,
/// such as for encryption, are left out.
fn entries(bytes: &[u8], mut at: usize, base: usize) -> io::Result<Vec<Attribute>> {
    let (le, mut found) = (Le(bytes), Vec::new());
    while le.u32(at) != 0 {
        let (rest, start) =
            (slice(bytes, at + 16, le.u8(at).into())?, base + usize::from(le.u16(at + 2)));
        found.extend(PREFIXES.get(usize::from(le.u8(at + 1))).map(|prefix| Attribute {
            name: [prefix.as_bytes(), rest].concat(),
            value: start..start.saturating_add(le.u32(at + 8) as usize),
            holder: le.u32(at + 4).into(),
        }));
        at += 16 + rest.len().next_multiple_of(4);
    }
    Ok(found)
}

fn in_inode(inode: &ExtInode) -> io::Result<Vec<Attribute>> {
    let first = inode.fields_end() + 4;
    let has_any = Le(&inode.bytes).u32(first - 4) == MAGIC;
    if has_any { entries(&inode.bytes, first, first) } else { Ok(Vec::new()) }
}

/// Where in the inode the inline data goes on after the block field.
pub fn inline_rest(inode: &ExtInode) -> io::Result<Range<usize>> {
    let found = in_inode(inode)?.into_iter().find(|it| it.name == INLINE_DATA);
    let rest = found.map(|it| it.value).filter(|rest| rest.end <= inode.bytes.len());
    rest.ok_or_else(|| damaged("its inline data is missing"))
}

/// `content_of` reads an inode that holds a value.
pub fn read(
    volume: &ExtVolume,
    inode: &ExtInode,
    content_of: impl Fn(&ExtInode) -> io::Result<Vec<u8>>,
) -> io::Result<ExtendedAttributes> {
    let (block, mut all) = (block_of(volume, inode)?, ExtendedAttributes::new());
    for (bytes, entries) in [(&inode.bytes, in_inode(inode)?), (&block, entries(&block, 32, 0)?)] {
        for Attribute { name, value, holder } in entries {
            require(value.len() <= LONGEST_VALUE, DAMAGED)?;
            let mut value = match holder {
                0 => bytes.get(value).ok_or_else(|| damaged(DAMAGED))?.to_vec(),
                _ => {
                    let holder = ExtInode::read(volume, holder)?;
                    require(holder.size == value.len() as u64, DAMAGED)?;
                    content_of(&holder)?
                }
            };
            if ACCESS_LISTS.iter().any(|it| it.as_bytes() == name) {
                value = access_list(&value)?;
            }
            all.insert(name, value);
        }
    }
    all.remove(INLINE_DATA);
    Ok(all)
}

/// Empty if the inode has no block of attributes.
fn block_of(volume: &ExtVolume, inode: &ExtInode) -> io::Result<Vec<u8>> {
    let (superblock, le) = (&volume.superblock, Le(&inode.bytes));
    let number = u64::from(le.u32(104)) | u64::from(le.u16(118)) << 32;
    if number == 0 {
        return Ok(Vec::new());
    }
    // Many inodes may share one.
    let block =
        volume.reader.read_cached(superblock.offset_of(number, 1)?, superblock.block_size)?;
    let is_intact = superblock.checksum_seed.is_none_or(|seed| {
        let sum = crc32c(seed, &[&number.to_le_bytes(), &block[..16], &[0; 4], &block[20..]]);
        checksum::agrees(sum, Le(&block).u32(16))
    });
    require(is_intact && Le(&block).u32(0) == MAGIC, DAMAGED).map(|()| block)
}

/// As Linux gives it to programs. On the disk, only the entries for named users and groups have a
/// number.
fn access_list(stored: &[u8]) -> io::Result<Vec<u8>> {
    const NAMED: [u16; 2] = [2, 8];
    require(Le(stored).u32(0) == 1, DAMAGED)?;
    let (mut list, mut at) = (2_u32.to_le_bytes().to_vec(), 4);
    while at < stored.len() {
        let entry = slice(stored, at, if NAMED.contains(&Le(stored).u16(at)) { 8 } else { 4 })?;
        list.extend(entry.iter().chain(&[0xff; 4]).take(8));
        at += entry.len();
    }
    Ok(list)
}
