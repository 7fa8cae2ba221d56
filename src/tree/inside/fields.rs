//! Numbers, names and times as structures on a medium hold them. No input makes these panic.

use std::borrow::Cow;
use std::io;

use crate::source::image::damaged;
use crate::sys::Timestamp;

macro_rules! byte_order {
    ($(#[$doc:meta])* $name:ident, $from:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub &'a [u8]);

        impl $name<'_> {
            pub fn u8(self, at: usize) -> u8 {
                u8::$from(array(self.0, at))
            }

            pub fn u16(self, at: usize) -> u16 {
                u16::$from(array(self.0, at))
            }

            pub fn u32(self, at: usize) -> u32 {
                u32::$from(array(self.0, at))
            }

            pub fn u64(self, at: usize) -> u64 {
                u64::$from(array(self.0, at))
            }
        }
    };
}

byte_order!(
    /// A little-endian structure. A field beyond its end is 0.
    Le, from_le_bytes
);
byte_order!(
    /// A big-endian structure. A field beyond its end is 0.
    Be, from_be_bytes
);

fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

pub fn has(head: &[u8], offset: usize, magic: &[u8]) -> bool {
    head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}

pub fn slice(bytes: &[u8], at: usize, length: usize) -> io::Result<&[u8]> {
    let part = bytes.get(at..).and_then(|rest| rest.get(..length));
    part.ok_or_else(|| damaged("a field reaches beyond its structure"))
}

/// As UTF-8. An unpaired surrogate is kept, as WTF-8.
pub fn utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut text = Vec::new();
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|lone| lone.unpaired_surrogate()) {
            Ok(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Err(unit) => {
                text.extend([0xed, 0x80 | (unit >> 6 & 0x3f) as u8, 0x80 | (unit & 0x3f) as u8])
            }
        }
    }
    text
}

/// As [`utf16`], from little-endian bytes.
pub fn utf16_le(bytes: &[u8]) -> Vec<u8> {
    utf16(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes))
}

/// Text in the character set of the IBM PC, which FAT's short names and old zip files use.
pub fn code_page_437(bytes: &[u8]) -> String {
    const UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»\
        ░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀\
        αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
    let upper = |byte: u8| UPPER_HALF.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
}

/// One component of a path. What would make it several, or none, is spelt as in a URL.
pub fn name(name: &[u8]) -> Cow<'_, [u8]> {
    let is_dots = matches!(name, b"." | b"..");
    if name.is_empty() {
        return b"%00".into();
    } else if !is_dots && memchr::memchr2(b'/', 0, name).is_none() {
        return name.into();
    }
    let spelt = |&byte: &u8| match is_dots || matches!(byte, b'/' | 0) {
        true => format!("%{byte:02X}").into_bytes(),
        false => vec![byte],
    };
    name.iter().flat_map(spelt).collect()
}

/// Joins two paths, of which the first may be the root's.
pub fn child(folder: &[u8], inner: &[u8]) -> Vec<u8> {
    if folder.is_empty() { inner.into() } else { [folder, b"/", inner].concat() }
}

/// A time that has no zone is taken to be UTC.
fn local_time(
    year: i32,
    month: u8,
    day: u8,
    hour: u8,
    minute: u8,
    second: u8,
) -> Option<Timestamp> {
    let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|it| it as i8);
    let time =
        jiff::civil::DateTime::new(year.try_into().ok()?, month, day, hour, minute, second, 0);
    let seconds = jiff::tz::Offset::UTC.to_timestamp(time.ok()?).ok()?.as_second();
    Some(Timestamp { seconds, nanoseconds: 0 })
}

/// The date and time of FAT and zip.
pub fn dos_time(date: u16, time: u16) -> Option<Timestamp> {
    let bits = |field: u16, shift: u16, count: u16| (field >> shift & ((1 << count) - 1)) as u8;
    let (year, month, day) = (1980 + i32::from(date >> 9), bits(date, 5, 4), bits(date, 0, 5));
    local_time(year, month, day, bits(time, 11, 5), bits(time, 5, 6), 2 * bits(time, 0, 5))
}

/// Tenths of a microsecond since 1601, where 0 is no time at all.
pub fn filetime(ticks: u64) -> Option<Timestamp> {
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    let seconds = (ticks / 10_000_000) as i64 - SECONDS_BEFORE_1970;
    (ticks != 0).then_some(Timestamp { seconds, nanoseconds: (ticks % 10_000_000) as u32 * 100 })
}
