//! Turns other encodings of text into UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use super::input::Bytes;

/// How much of a file its encoding is judged by.
const SAMPLE_BYTES: usize = 512;

/// Code page 1252 from 0x80 to 0x9f. The rest of it equals Unicode.
const CP1252: [u16; 32] = [
    0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160, 0x2039,
    0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
    0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
];

/// The code units of UTF-16 or UTF-32.
#[derive(Clone, Copy)]
struct Units {
    width: usize,
    big_endian: bool,
}

/// UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
const WIDE: [Units; 4] = [
    Units { width: 4, big_endian: false },
    Units { width: 4, big_endian: true },
    Units { width: 2, big_endian: false },
    Units { width: 2, big_endian: true },
];

impl Units {
    fn value(self, unit: &[u8]) -> u32 {
        let append = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        if self.big_endian { unit.iter().fold(0, append) } else { unit.iter().rfold(0, append) }
    }

    /// How much of `start` reads as ASCII. Text in the wrong byte order scores too, but less.
    fn score(self, start: &[u8]) -> usize {
        let mut values = start.chunks_exact(self.width).map(|unit| self.value(unit));
        let ascii = values.clone().filter(|value| (1..0x80).contains(value)).count();
        if values.next() == Some(0xfeff) { usize::MAX } else { ascii * self.width }
    }

    /// Decodes whole characters, and says how many bytes they took.
    fn decode(self, raw: &[u8], text: &mut Vec<u8>) -> usize {
        let mut rest = raw;
        while let Some(unit) = rest.get(..self.width) {
            let (mut value, mut length) = (self.value(unit), self.width);
            if self.width == 2 && (0xd800..0xdc00).contains(&value) {
                let Some(low) = rest.get(2..4).map(|unit| self.value(unit)) else { break };
                if (0xdc00..0xe000).contains(&low) {
                    (value, length) = (0x10000 + ((value & 0x3ff) << 10 | low & 0x3ff), 4);
                }
            }
            push_code_point(text, value);
            rest = &rest[length..];
        }
        raw.len() - rest.len()
    }
}

/// Decodes a file that begins with `start`, if that is UTF-16 or UTF-32. Other encodings stay as
/// they are, since a Unix name may be any bytes.
pub fn narrowed(start: &[u8], bytes: Bytes) -> Bytes {
    let start = &start[..start.len().min(SAMPLE_BYTES)];
    let best = WIDE.into_iter().rev().max_by_key(|units| units.score(start));
    // A list has so many digits that a quarter of it is ASCII in any language.
    match best.filter(|units| units.score(start) > start.len() / 4) {
        Some(units) => Decoder::boxed(bytes, move |raw, text| units.decode(raw, text)),
        None => bytes,
    }
}

/// Reads whatever is not UTF-8 as code page 1252, for parsers that take nothing but UTF-8.
pub fn repaired(bytes: Bytes) -> Bytes {
    Decoder::boxed(bytes, |raw, text| {
        let mut rest = raw;
        loop {
            let error = str::from_utf8(rest).err();
            let (valid, invalid) = rest.split_at(error.map_or(rest.len(), |e| e.valid_up_to()));
            text.extend_from_slice(valid);
            let Some(length) = error.and_then(|error| error.error_len()) else {
                return raw.len() - invalid.len();
            };
            push_cp1252(text, &invalid[..length]);
            rest = &invalid[length..];
        }
    })
}

struct Decoder<F> {
    bytes: BufReader<Bytes>,
    /// Appends the whole characters in some bytes to a text, and says how many bytes they took.
    decode: F,
    /// Bytes that do not yet make a character.
    raw: Vec<u8>,
    text: Vec<u8>,
    sent: usize,
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> usize + Send + 'static> Decoder<F> {
    fn boxed(bytes: Bytes, decode: F) -> Bytes {
        let bytes = BufReader::with_capacity(64 << 10, bytes);
        Box::new(Self { bytes, decode, raw: Vec::new(), text: Vec::new(), sent: 0 })
    }

    /// Decodes some more. False at the end.
    fn advance(&mut self) -> io::Result<bool> {
        self.text.clear();
        self.sent = 0;
        let fresh = self.bytes.fill_buf()?;
        let count = fresh.len();
        self.raw.extend_from_slice(fresh);
        self.bytes.consume(count);
        let used = (self.decode)(&self.raw, &mut self.text);
        self.raw.drain(..used);
        if count == 0 && !self.raw.is_empty() {
            // Half a character ends the file. Every reader reports a NUL as damage.
            self.raw.clear();
            self.text.extend(b"\0\0");
        }
        Ok(count > 0)
    }
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> usize + Send + 'static> Read for Decoder<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.sent == self.text.len() && self.advance()? {}
        let count = (&self.text[self.sent..]).read(buffer)?;
        self.sent += count;
        Ok(count)
    }
}

/// Appends UTF-8. An unpaired surrogate, which a Windows name may hold, is kept as WTF-8.
pub fn push_code_point(text: &mut Vec<u8>, value: u32) {
    match char::from_u32(value) {
        Some(ascii @ ..'\u{80}') => text.push(ascii as u8),
        Some(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        None if value < 0x10000 => {
            text.extend([0xed, 0x80 | (value >> 6 & 0x3f) as u8, 0x80 | (value & 0x3f) as u8]);
        }
        None => text.push(0),
    }
}

pub fn push_cp1252(text: &mut Vec<u8>, legacy: &[u8]) {
    for &byte in legacy {
        let special = CP1252.get(usize::from(byte).wrapping_sub(0x80));
        push_code_point(text, special.map_or(byte.into(), |&value| value.into()));
    }
}
