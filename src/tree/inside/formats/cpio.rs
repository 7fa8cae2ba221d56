//! cpio archives in the binary, odc, newc and crc forms, from cpio(5), and Linux's initramfs, which is
//! several of them end to end.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use smallvec::smallvec;

use super::checked;
use crate::source::Medium;
use crate::source::kit::{Be, ByteRun, Le, damaged, refused};
use crate::sys::{Kind, Timestamp};
use crate::tree::entry::StoredMetadata;
use crate::tree::inside::limits::LONGEST_PATH;
use crate::tree::inside::member::{Member, MemberContent, MemberSink};

const LONGEST_HEADER: usize = 110;
const TRAILER: &[u8] = b"TRAILER!!!";
/// The memory for files with several names, and about how much each takes besides its name.
const LINK_MEMORY: usize = 256 << 20;
const MEMORY_FOR_EACH: usize = 512;

#[derive(Default)]
struct Header {
    length: u64,
    /// The name and the data each end on a multiple of this.
    alignment: u64,
    device: u64,
    inode: u64,
    mode: u64,
    owner: (u64, u64),
    links: u64,
    modified: u64,
    name_size: u64,
    size: u64,
    /// The sum of a regular file's bytes.
    sum: Option<u64>,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes.get(6..)?;
        let mut digits = |width, radix| {
            let field = rest.split_off(..width).filter(|it| it.iter().all(u8::is_ascii_hexdigit));
            u64::from_str_radix(str::from_utf8(field?).ok()?, radix).ok()
        };
        // The fields are read in the order in which they stand here. The numbers of a special
        // file's device precede the size of the name or the time, and are passed over.
        let header = match bytes {
            [b'0', b'7', b'0', b'7', b'0', form @ (b'1' | b'2'), ..] => Self {
                length: 110,
                alignment: 4,
                inode: digits(8, 16)?,
                mode: digits(8, 16)?,
                owner: (digits(8, 16)?, digits(8, 16)?),
                links: digits(8, 16)?,
                modified: digits(8, 16)?,
                size: digits(8, 16)?,
                device: digits(16, 16)?,
                name_size: digits(16, 16).and(digits(8, 16))?,
                sum: Some(digits(8, 16)?).filter(|_| *form == b'2'),
            },
            [b'0', b'7', b'0', b'7', b'0', b'7', ..] => Self {
                length: 76,
                alignment: 1,
                device: digits(6, 8)?,
                inode: digits(6, 8)?,
                mode: digits(6, 8)?,
                owner: (digits(6, 8)?, digits(6, 8)?),
                links: digits(6, 8)?,
                modified: digits(6, 8).and(digits(11, 8))?,
                name_size: digits(6, 8)?,
                size: digits(11, 8)?,
                sum: None,
            },
            [0xc7, 0x71, ..] => Self::of_words(|at| Le(bytes).u16(2 * at).into()),
            [0x71, 0xc7, ..] => Self::of_words(|at| Be(bytes).u16(2 * at).into()),
            _ => return None,
        };
        (2..=LONGEST_PATH as u64).contains(&header.name_size).then_some(header)
    }

    /// A number of two words has the higher first, in either byte order.
    fn of_words(word: impl Fn(usize) -> u64) -> Self {
        Self {
            length: 26,
            alignment: 2,
            device: word(1),
            inode: word(2),
            mode: word(3),
            owner: (word(4), word(5)),
            links: word(6),
            modified: word(8) << 16 | word(9),
            name_size: word(10),
            size: word(11) << 16 | word(12),
            sum: None,
        }
    }

    /// The name within the bytes of the entry at `at`. dracut pads it with NULs so that the data
    /// begins on a block. Anywhere else, NULs stand for a part of it that is lost.
    fn name<'a>(&self, entry: &'a [u8], at: u64) -> Option<&'a [u8]> {
        let field = entry.get(self.length as usize..)?.get(..self.name_size as usize)?;
        let (name, padding) = field.split_at(memchr::memchr(0, field)?);
        let data = (at + self.length + self.name_size).next_multiple_of(self.alignment);
        let is_padded = data.is_multiple_of(512) && padding.iter().all(|&byte| byte == 0);
        (!name.is_empty() && (padding.len() == 1 || is_padded)).then_some(name)
    }

    fn metadata(&self) -> StoredMetadata {
        StoredMetadata {
            modified: Some(Timestamp { seconds: self.modified as i64, nanoseconds: 0 }),
            mode: Some(self.mode as u32 & 0o7777),
            owner: Some((self.owner.0 as u32, self.owner.1 as u32)),
            ..Default::default()
        }
    }

    /// `start` is where its data begins.
    fn content(&self, medium: &Medium, start: u64) -> io::Result<MemberContent> {
        let add =
            |sum: u32, bytes: &[u8]| bytes.iter().fold(sum, |sum, &it| sum.wrapping_add(it.into()));
        Ok(match (self.mode >> 12, self.size, self.sum) {
            (0o12, size, _) if size <= LONGEST_PATH as u64 => {
                // Linux's own writer ends the target with a NUL.
                let target = medium.bytes(start, size)?;
                MemberContent::Link(target.strip_suffix(&[0]).unwrap_or(&target).into())
            }
            (0o04, 0, _) => MemberContent::Folder,
            (0o02, 0, _) => MemberContent::Special(Kind::CharacterDevice),
            (0o06, 0, _) => MemberContent::Special(Kind::BlockDevice),
            (0o01, 0, _) => MemberContent::Special(Kind::Fifo),
            (0o14, 0, _) => MemberContent::Special(Kind::Socket),
            // Whatever else has data is a file, so that no type hides any.
            (_, size @ 1.., Some(sum)) => checked::content(start, size, add, sum as u32),
            (_, length, _) => {
                MemberContent::Runs(length, smallvec![ByteRun { offset: Some(start), length }])
            }
        })
    }
}

/// The binary magic has only two bytes, so its mode and name must be right too.
pub fn is_in(head: &[u8], _: &Medium) -> bool {
    Header::parse(head).is_some_and(|header| match header.name(head, 0) {
        Some(name) if header.length == 26 => {
            let has_type = matches!(header.mode >> 12, 0o01 | 0o02 | 0o04 | 0o06 | 0o10 | 0o12);
            let is_text = str::from_utf8(name).is_ok_and(|name| !name.contains(char::is_control));
            is_text && (has_type || name == TRAILER)
        }
        // Damage to the name is for the reader to report. No text has a NUL.
        _ => header.length > 26 && head.contains(&0),
    })
}

pub fn read(medium: &Medium, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mut start = 0;
    loop {
        let mut links = HardLinks::default();
        let end = list(medium, start, &mut links, sink);
        // Without the trailer, the entry that has their data may be lost.
        links.finish(end.is_ok(), sink)?;
        start = after_zeros(medium, end?)?;
        let rest = medium.part(start, u64::MAX);
        if rest.len() == 0 {
            return Ok(());
        } else if Header::parse(&rest.up_to(0, LONGEST_HEADER)?).is_none() {
            // An initramfs goes on with a compressed archive.
            return match sink.recognises(&rest) {
                true => sink.volume(b"", rest),
                false => Err(damaged(format!("there is data after its trailer, at byte {start}"))),
            };
        }
    }
}

/// Lists the archive that begins at `first`, and returns where its trailer ends.
fn list(
    medium: &Medium,
    first: u64,
    links: &mut HardLinks,
    sink: &mut dyn MemberSink,
) -> io::Result<u64> {
    let mut at = first;
    loop {
        if at >= medium.len() {
            return Err(damaged("it has no trailer; is it cut short?"));
        }
        let bad_header = || damaged(format!("the header at byte {at} is damaged"));
        let header = Header::parse(&medium.up_to(at, LONGEST_HEADER)?).ok_or_else(bad_header)?;
        let entry = medium.bytes(at, header.length + header.name_size)?;
        let path = header.name(&entry, at).ok_or_else(bad_header)?.to_vec();
        let aligned = |end: u64| first + (end - first).next_multiple_of(header.alignment);
        let start = aligned(at + entry.len() as u64);
        if path == TRAILER && header.size == 0 {
            return Ok(start);
        } else if start + header.size > medium.len() {
            sink.fail(&path, damaged("the archive is cut short within this file"))?;
        } else {
            let content = header.content(medium, start)?;
            links.add(&header, Member { path, metadata: header.metadata(), content }, sink)?;
        }
        at = aligned(start + header.size);
    }
}

fn after_zeros(medium: &Medium, mut at: u64) -> io::Result<u64> {
    let mut rest = medium.part(at, u64::MAX).reader();
    while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
        rest.consume(zeros);
        at += zeros as u64;
    }
    Ok(at)
}

/// In the newc form, only one of a file's names has its data. That is usually the last.
#[derive(Default)]
struct HardLinks {
    /// By device and inode: the data if it has come, and the names that wait for it.
    files: BTreeMap<(u64, u64), (Option<MemberContent>, Vec<Member>)>,
    memory: usize,
}

impl HardLinks {
    fn add(
        &mut self,
        header: &Header,
        member: Member,
        sink: &mut dyn MemberSink,
    ) -> io::Result<()> {
        if header.links < 2 || header.alignment != 4 || member.content.kind() != Kind::File {
            return sink.add(member);
        }
        self.memory += MEMORY_FOR_EACH + member.path.len();
        if self.memory > LINK_MEMORY {
            return Err(refused("it has more hard links than deepsum can keep; unpack it"));
        }
        let (data, waiting) = self.files.entry((header.device, header.inode)).or_default();
        if header.size > 0 {
            *data = Some(member.content.clone());
        }
        waiting.push(member);
        let Some(data) = data else { return Ok(()) };
        waiting.drain(..).try_for_each(|it| sink.add(Member { content: data.clone(), ..it }))
    }

    /// In a whole archive, the names that still wait are those of empty files.
    fn finish(self, is_whole: bool, sink: &mut dyn MemberSink) -> io::Result<()> {
        self.files.into_values().flat_map(|file| file.1).try_for_each(|member| match is_whole {
            true => sink.add(member),
            false => sink.fail(&member.path, damaged("it is a hard link to a file that is lost")),
        })
    }
}
