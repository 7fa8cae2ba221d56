//! Turns the other encodings of a list into UTF-8.
//!
//! encoding_rs_io would lose lists that read here. It has no UTF-32, cannot mix UTF-8 with code
//! page 1252, and turns the unpaired surrogate that a Windows name may hold into U+FFFD.

use std::io::Read;

use encoding_rs::{Encoding, WINDOWS_1252};

use super::input::{Bytes, from_chunks};

/// How much of a file its encoding is judged by.
const SAMPLE_BYTES: usize = 512;
const CHUNK_BYTES: u64 = 64 << 10;

/// UTF-16 or UTF-32.
#[derive(Clone, Copy)]
struct Wide {
    width: usize,
    big_endian: bool,
}

impl Wide {
    fn units(self, raw: &[u8]) -> impl Iterator<Item = u32> + Clone {
        let append = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        raw.chunks_exact(self.width).map(move |unit| match self.big_endian {
            true => unit.iter().fold(0, append),
            false => unit.iter().rfold(0, append),
        })
    }

    /// How many bytes of `start` read as ASCII. A byte order mark beats any count.
    fn score(self, start: &[u8]) -> usize {
        let ascii = self.units(start).filter(|unit| (1..0x80).contains(unit)).count();
        if self.units(start).next() == Some(0xfeff) { usize::MAX } else { ascii * self.width }
    }

    fn decode(self, raw: &[u8], text: &mut Vec<u8>) -> usize {
        let mut whole = &raw[..raw.len() - raw.len() % self.width];
        if self.width == 4 {
            self.units(whole).for_each(|unit| push_code_point(text, unit));
            return whole.len();
        }
        // The first half of a surrogate pair waits for its second.
        let (before, last) = whole.split_at(whole.len().saturating_sub(2));
        if self.units(last).any(|unit| (0xd800..0xdc00).contains(&unit)) {
            whole = before;
        }
        for decoded in char::decode_utf16(self.units(whole).map(|unit| unit as u16)) {
            let value = decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from);
            push_code_point(text, value);
        }
        whole.len()
    }
}

/// Decodes a file that begins with `start`, if that is UTF-16 or UTF-32. Other encodings stay as
/// they are, since a Unix name may be any bytes.
pub fn decode_wide(start: &[u8], bytes: Bytes) -> Bytes {
    let start = &start[..start.len().min(SAMPLE_BYTES)];
    // The last wins a tie: UTF-32's little-endian mark begins with that of UTF-16.
    let all = [(2, true), (2, false), (4, true), (4, false)]
        .map(|(width, big_endian)| Wide { width, big_endian });
    // A list has so many digits that a quarter of it is ASCII in any language.
    let best = all.into_iter().max_by_key(|encoding| encoding.score(start));
    match best.filter(|encoding| encoding.score(start) > start.len() / 4) {
        Some(encoding) => transcode(bytes, move |raw, text| encoding.decode(raw, text)),
        None => bytes,
    }
}

/// Reads whatever is not UTF-8 as code page 1252, for parsers that take nothing but UTF-8.
pub fn force_utf8(bytes: Bytes) -> Bytes {
    transcode(bytes, |raw, text| {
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

/// Decodes a list that names its own encoding.
pub fn decode_as(encoding: &'static Encoding, bytes: Bytes) -> Bytes {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    transcode(bytes, move |raw, text| {
        text.resize(decoder.max_utf8_buffer_length(raw.len()).unwrap_or_default(), 0);
        let (_, read, written, _) = decoder.decode_to_utf8(raw, text, false);
        text.truncate(written);
        read
    })
}

/// `decode` appends the whole characters in some bytes to a text, and says how many bytes they took.
fn transcode(
    mut bytes: Bytes,
    mut decode: impl FnMut(&[u8], &mut Vec<u8>) -> usize + Send + 'static,
) -> Bytes {
    // Bytes that do not yet make a character stay here.
    let mut raw = Vec::new();
    from_chunks(move || {
        let count = bytes.by_ref().take(CHUNK_BYTES).read_to_end(&mut raw)?;
        let mut text = Vec::with_capacity(raw.len());
        raw.drain(..decode(&raw, &mut text));
        if (count as u64) < CHUNK_BYTES && !std::mem::take(&mut raw).is_empty() {
            // Half a character ends the file. Every reader reports a NUL as damage.
            text.extend(b"\0\0");
        }
        Ok(text)
    })
}

/// Appends UTF-8. An unpaired surrogate is kept as WTF-8.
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
    text.extend_from_slice(WINDOWS_1252.decode_without_bom_handling(legacy).0.as_bytes());
}
