//! What a local header or an entry of the central directory says about a member.

use std::io::{self, Read};

use crate::source::kit::{Le, code_page_437, damaged, dos_time, filetime, require};
use crate::sys::Timestamp;
use crate::tree::entry::StoredMetadata;

pub const LOCAL: &[u8] = b"PK\x03\x04";
pub const CENTRAL: &[u8] = b"PK\x01\x02";
pub const LOCAL_SIZE: u64 = 30;

const ZIP64_FIELD: u16 = 0x0001;
const NTFS_FIELD: u16 = 0x000a;
const TIMES_FIELD: u16 = 0x5455;
const OLD_UNIX_FIELD: u16 = 0x5855;
const UNICODE_PATH_FIELD: u16 = 0x7075;
const OWNER_FIELD: u16 = 0x7875;

/// What both headers give of a member's bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ZipSums {
    pub crc: u32,
    pub packed_size: u64,
    pub size: u64,
}

pub struct ZipHeader {
    flags: u16,
    pub method: u16,
    pub sums: ZipSums,
    /// Where the local header lies. Only the central directory has this and the next two.
    pub offset: u64,
    system: Option<u8>,
    attributes: u32,
    date: u16,
    time: u16,
    pub name: Vec<u8>,
    extra: Vec<u8>,
}

impl ZipHeader {
    pub fn local(input: &mut impl Read) -> io::Result<Self> {
        let mut fixed = [0; LOCAL_SIZE as usize];
        input.read_exact(&mut fixed).map_err(cut_short)?;
        let fields =
            fixed.strip_prefix(LOCAL).ok_or_else(|| damaged("its local header is damaged"))?;
        Self::read(fields, 0, input)
    }

    pub fn central(input: &mut impl Read) -> io::Result<Self> {
        let mut fixed = [0; 46];
        input.read_exact(&mut fixed).map_err(cut_short)?;
        require(fixed.starts_with(CENTRAL), "an entry of its central directory is damaged")?;
        let header = Self::read(&fixed[6..], Le(&fixed).u32(42), input)?;
        let _comment = bytes(input, Le(&fixed).u16(32))?;
        Ok(Self { system: Some(fixed[5]), attributes: Le(&fixed).u32(38), ..header })
    }

    /// The fields that both kinds share, and the name and extra fields that follow in `input`.
    fn read(fields: &[u8], offset: u32, input: &mut impl Read) -> io::Result<Self> {
        let fields = Le(fields);
        let (name, extra) = (bytes(input, fields.u16(22))?, bytes(input, fields.u16(24))?);
        // The zip64 field holds, in this order, just the numbers that did not fit.
        let mut wide = extra_field(&extra, ZIP64_FIELD).unwrap_or_default().chunks_exact(8);
        let [size, packed_size, offset] = [fields.u32(18), fields.u32(14), offset].map(|number| {
            let wider = if number == u32::MAX { wide.next() } else { None };
            wider.map_or(number.into(), |bytes| Le(bytes).u64(0))
        });
        let sums = ZipSums { crc: fields.u32(10), packed_size, size };
        let [flags, method, time, date] = [2, 4, 6, 8].map(|at| fields.u16(at));
        Ok(Self {
            flags,
            method,
            sums,
            offset,
            system: None,
            attributes: 0,
            date,
            time,
            name,
            extra,
        })
    }

    /// Its length as a local header.
    pub fn length(&self) -> u64 {
        LOCAL_SIZE + (self.name.len() + self.extra.len()) as u64
    }

    pub fn is_encrypted(&self) -> bool {
        self.flags & 1 != 0
    }

    /// Whether the sums follow the member's bytes, and are not in the local header.
    pub fn has_descriptor(&self) -> bool {
        self.flags & 8 != 0
    }

    fn is_from_unix(&self) -> bool {
        matches!(self.system, Some(3 | 19))
    }

    fn unix_mode(&self) -> Option<u32> {
        Some(self.attributes >> 16).filter(|&mode| mode != 0 && self.is_from_unix())
    }

    pub fn is_link(&self) -> bool {
        self.unix_mode().is_some_and(|mode| mode & 0o170_000 == 0o120_000)
    }

    pub fn has_folder_attribute(&self) -> bool {
        self.unix_mode().map_or(self.attributes & 0x10 != 0, |mode| mode & 0o170_000 == 0o040_000)
    }

    /// Many programs write UTF-8 without its flag, and on Unix a name is whatever bytes it had.
    pub fn path(&self) -> Vec<u8> {
        let unicode = extra_field(&self.extra, UNICODE_PATH_FIELD).filter(|it| {
            it.len() > 5 && it[0] == 1 && Le(it).u32(1) == crc32fast::hash(&self.name)
        });
        let is_utf8 = self.flags & 0x800 != 0 || str::from_utf8(&self.name).is_ok();
        let mut path = match unicode {
            Some(field) => field[5..].to_vec(),
            None if is_utf8 || self.is_from_unix() => self.name.clone(),
            None => code_page_437(&self.name).into(),
        };
        // DOS, OS/2 and Windows allow no backslash in a name, so there it parts folders. But in the
        // code pages of East Asia, it may be the second byte of a character.
        let has_pairs = unicode.is_none() && !is_utf8;
        if matches!(self.system, Some(0 | 6 | 10 | 11 | 14)) {
            for at in 0..path.len() {
                if path[at] == b'\\' && !(has_pairs && at > 0 && !path[at - 1].is_ascii()) {
                    path[at] = b'/';
                }
            }
        }
        path
    }

    /// Whether the local header has times that the directory lacks.
    pub fn has_more_times(&self) -> bool {
        let field = extra_field(&self.extra, TIMES_FIELD).unwrap_or_default();
        (Le(field).u8(0) & 7).count_ones() as usize > field.len() / 4
    }

    /// The fields of the `local` header, if it was read, come before its own.
    pub fn metadata(&self, local: Option<&Self>) -> StoredMetadata {
        let field = |id| local.into_iter().chain([self]).find_map(|it| extra_field(&it.extra, id));
        // A time after 2038 has its top bit set, as one before 1970 has. The DOS date tells them apart.
        let is_late = 1980 + (self.date >> 9) >= 2038;
        let unix = |bytes: &[u8]| {
            let seconds = Le(bytes).u32(0);
            Timestamp {
                seconds: if is_late { seconds.into() } else { (seconds as i32).into() },
                nanoseconds: 0,
            }
        };
        // A bit for each says whether the local header has it. The directory has only the first.
        let (&flags, stated) =
            field(TIMES_FIELD).and_then(<[u8]>::split_first).unwrap_or((&0, &[]));
        let mut stated = stated.chunks_exact(4).map(unix);
        let times = [1, 2, 4].map(|bit| if flags & bit == 0 { None } else { stated.next() });
        let old = |at| field(OLD_UNIX_FIELD)?.get(at..at + 4).map(unix);
        let old = [old(4), old(0), None];
        let ntfs = field(NTFS_FIELD).and_then(|it| extra_field(it.get(4..)?, 1));
        let [modified, accessed, created] = [0, 1, 2]
            .map(|at| ntfs.and_then(|it| filetime(Le(it).u64(8 * at))).or(times[at]).or(old[at]));
        let modified = modified.or_else(|| dos_time(self.date, self.time));
        let owner = match field(OWNER_FIELD) {
            Some(ids @ [1, 4, _, _, _, _, 4, _, _, _, _]) => Some((Le(ids).u32(2), Le(ids).u32(7))),
            _ => None,
        };
        let mode = self.unix_mode().map(|mode| mode & 0o7777);
        StoredMetadata { modified, accessed, created, mode, owner, ..Default::default() }
    }
}

fn extra_field(mut fields: &[u8], id: u16) -> Option<&[u8]> {
    loop {
        let (data, rest) = fields.get(4..)?.split_at_checked(Le(fields).u16(2).into())?;
        if Le(fields).u16(0) == id {
            return Some(data);
        }
        fields = rest;
    }
}

fn bytes(input: &mut impl Read, length: u16) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.into()];
    input.read_exact(&mut bytes).map(|()| bytes).map_err(cut_short)
}

fn cut_short(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::UnexpectedEof {
        damaged("a header is cut short")
    } else {
        error
    }
}
