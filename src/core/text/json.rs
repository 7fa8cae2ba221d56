//! JSON objects that carry any name without loss.

use std::borrow::Borrow;
use std::io::{self, Write};

use data_encoding::BASE64;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::ser::Formatter;

use super::field::{Field, FieldValue};
use crate::core::names::steers_a_terminal;

/// Appends an object. A name that is not UTF-8 has U+FFFD under its key, and its exact bytes
/// under `KEY_base64`.
pub fn append<'a>(line: &mut Vec<u8>, fields: impl IntoIterator<Item: Borrow<Field<'a>>>) {
    let start = line.len();
    object(&mut serde_json::Serializer::with_formatter(&mut *line, HexBytes), fields)
        .expect("keys are strings, and memory takes any bytes");
    if line[start..].iter().fold(0, |highest, &byte| byte.max(highest)) > b'~' {
        escape_for_terminals(line, start);
    }
}

/// JSON lets DEL, direction marks and the like stand as they are, but a terminal obeys them.
/// They can only be within strings, so one pass over the finished object escapes them all.
fn escape_for_terminals(line: &mut Vec<u8>, start: usize) {
    for character in String::from_utf8_lossy(&line.split_off(start)).chars() {
        if steers_a_terminal(character) {
            _ = write!(line, "\\u{:04x}", character as u32);
        } else {
            line.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}

fn object<'a, S: Serializer>(
    serializer: S,
    fields: impl IntoIterator<Item: Borrow<Field<'a>>>,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    for field in fields {
        let (key, value) = field.borrow();
        if !matches!(value, FieldValue::Absent) {
            map.serialize_entry(key, value)?;
        }
        if is_lossy(value) {
            map.serialize_entry(&format!("{key}_base64"), &base64(value))?;
        }
    }
    map.end()
}

fn is_lossy(value: &FieldValue) -> bool {
    match value {
        FieldValue::Name(name) => !name.is_ascii() && str::from_utf8(name).is_err(),
        FieldValue::List(items) => items.iter().any(is_lossy),
        _ => false,
    }
}

fn base64(value: &FieldValue) -> FieldValue<'static> {
    match value {
        FieldValue::Name(name) => BASE64.encode(name).into(),
        FieldValue::List(items) => FieldValue::list(items.iter().map(base64)),
        _ => FieldValue::Null,
    }
}

impl Serialize for FieldValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent | Self::Null => serializer.serialize_none(),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) => serializer.serialize_u64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Name(name) => match str::from_utf8(name) {
                Ok(text) => serializer.serialize_str(text),
                Err(_) => serializer.serialize_str(&String::from_utf8_lossy(name)),
            },
            Self::Hex(bytes) => serializer.serialize_bytes(bytes),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(fields) => object(serializer, fields),
        }
    }
}

/// Compact JSON, with bytes in hex.
struct HexBytes;

impl Formatter for HexBytes {
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        out.write_all(b"\"")?;
        for chunk in bytes.chunks(64) {
            let hex = &mut [0; 128][..2 * chunk.len()];
            const_hex::encode_to_slice(chunk, hex).map_err(io::Error::other)?;
            out.write_all(hex)?;
        }
        out.write_all(b"\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::text::field;

    #[test]
    fn every_kind_of_value_has_its_spelling() {
        let mut line = Vec::new();
        let names = FieldValue::list([&b"a"[..], b"\xff"]);
        let inner = vec![field("absent", None::<u64>), field("null", FieldValue::Null)];
        let text = field("text", "\u{8}\u{c}\t\u{7f}é/\u{202e}");
        let hex = field("hex", FieldValue::Hex(&[0, 0xab]));
        append(&mut line, [text, hex, field("names", names), field("inner", inner)]);
        let expected = concat!(
            r#"{"text":"\b\f\t\u007fé/\u202e","hex":"00ab","names":["a","�"],"#,
            r#""names_base64":["YQ==","/w=="],"inner":{"null":null}}"#
        );
        assert_eq!(str::from_utf8(&line), Ok(expected));
    }

    #[test]
    fn any_name_reads_back() {
        let bytes = b"a\"\\\n\x1b\x7f\xff\xc3\xa9".chunks(1);
        let pieces = Vec::from_iter(bytes.chain(["\u{202e}".as_bytes()]));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let name: Vec<u8> =
                (0..rng.usize(..6)).flat_map(|_| *rng.choice(&pieces).unwrap()).copied().collect();
            let mut line = Vec::new();
            append(&mut line, [field("size", 1u64), field("path", &name[..])]);
            assert_eq!(crate::core::names::printable(&line).as_bytes(), line);
            let object: serde_json::Value = serde_json::from_slice(&line).unwrap();
            let read = match object["path_base64"].as_str() {
                Some(encoded) => BASE64.decode(encoded.as_bytes()).unwrap(),
                None => object["path"].as_str().unwrap().into(),
            };
            assert_eq!(read, name);
        }
    }
}
