//! What the examiner and the imaging program recorded about an acquisition.

use std::fmt;

use itertools::Itertools;

use crate::core::text::Utc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    /// Seconds since the start of 1970, in UTC.
    Moment(i64),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Moment(seconds) => Utc::at(*seconds).fmt(out),
        }
    }
}

/// Each detail's name, then its tags in versions 1 and 2 of the format. The password's hash is
/// left out: it protects nothing, but may be a password that is used elsewhere.
const DETAILS: [(&str, [&str; 2]); 12] = [
    ("case_number", ["c", "cn"]),
    ("evidence_number", ["n", "en"]),
    ("description", ["a", "nm"]),
    ("examiner", ["e", "ex"]),
    ("notes", ["t", "nt"]),
    ("acquired", ["m", "tt"]),
    ("system_time", ["u", "at"]),
    ("model", ["md", "md"]),
    ("serial_number", ["sn", "sn"]),
    ("device_label", ["l", "lb"]),
    ("software_version", ["av", "av"]),
    ("operating_system", ["ov", "os"]),
];
const TIMES: [&str; 2] = ["acquired", "system_time"];

#[derive(Clone, Default)]
pub struct Case([Option<Value>; DETAILS.len()]);

impl Case {
    /// Fills in what is not yet known, or with `overrule` whatever `fields` has.
    pub(super) fn add(&mut self, fields: &Fields, overrule: bool) {
        for (slot, (name, tags)) in self.0.iter_mut().zip(DETAILS) {
            let text = tags.iter().find_map(|tag| fields.get(tag));
            if let Some(text) = text.filter(|_| overrule || slot.is_none()) {
                *slot =
                    if TIMES.contains(&name) { time(text) } else { Some(Value::Text(text.into())) };
            }
        }
    }

    pub fn details(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        DETAILS.iter().zip(&self.0).filter_map(|(row, value)| Some((row.0, value.as_ref()?)))
    }
}

/// Reads seconds since 1970, or a local time with no zone such as `2002 3 4 10 19 59`.
fn time(text: &str) -> Option<Value> {
    let numbers: Result<Vec<u32>, _> = text.split_whitespace().map(str::parse).collect();
    match numbers.as_deref() {
        Ok([0]) => None,
        Ok(&[seconds]) => Some(Value::Moment(seconds.into())),
        Ok([year, month, day, hour, minute, second]) => Some(Value::Text(format!(
            "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"
        ))),
        _ => Some(Value::Text(text.into())),
    }
}

/// The tags and values of a header's main category.
#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    /// Far more than any program writes.
    const MOST: usize = 256;

    pub fn parse(bytes: &[u8]) -> Self {
        let text = decode(bytes);
        let mut lines = text.lines().skip(2).map(|line| line.split('\t'));
        let Some((tags, values)) = lines.next_tuple() else { return Self::default() };
        let unescape = |character| match character {
            '\x01' => '\n',
            '\x02' => '\r',
            '\x03' => '\t',
            other => other,
        };
        let pairs = tags.zip(values).filter(|pair| !pair.1.trim().is_empty()).take(Self::MOST);
        let pairs = pairs.map(|(tag, value)| (tag.into(), value.chars().map(unescape).collect()));
        Self(pairs.collect())
    }

    pub fn get(&self, tag: &str) -> Option<&str> {
        self.0.iter().find(|pair| pair.0 == tag).map(|pair| &*pair.1)
    }

    /// Where both have a tag, `other` wins.
    pub fn extend(&mut self, other: Self) {
        self.0.retain(|pair| other.get(&pair.0).is_none());
        self.0.truncate(Self::MOST);
        self.0.extend(other.0);
    }
}

/// Text is UTF-16, with or without a mark, or else UTF-8 or a code page that the image does not name.
pub fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [_, 0, ..] => utf16(bytes, u16::from_le_bytes),
        _ => (str::from_utf8(bytes).map(String::from))
            .unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect()),
    }
}

/// Windows allows half a surrogate pair in a name. Spelling it out keeps such names apart.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let mut text = String::with_capacity(bytes.len() / 2);
    for decoded in char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit)) {
        match decoded {
            Ok(character) => text.push(character),
            Err(half) => text += &format!("%u{:04X}", half.unpaired_surrogate()),
        }
    }
    text
}
