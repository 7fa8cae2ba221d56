//! JSON objects that carry any name without loss.

use std::io::Write;

use data_encoding::BASE64;

use crate::core::names::steers_a_terminal;
use crate::core::record::Algorithm;

/// An object being appended to a line. It closes when it is dropped.
pub struct Object<'a> {
    line: &'a mut Vec<u8>,
    is_empty: bool,
}

impl<'a> Object<'a> {
    pub fn new(line: &'a mut Vec<u8>) -> Self {
        line.push(b'{');
        Self { line, is_empty: true }
    }

    /// Appends a key. The caller appends its value, as JSON, to the line that is returned.
    pub fn key(&mut self, key: &str) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.line.push(b',');
        }
        string(self.line, key);
        self.line.push(b':');
        self.line
    }

    pub fn text(&mut self, key: &str, text: &str) -> &mut Self {
        string(self.key(key), text);
        self
    }

    pub fn number(&mut self, key: &str, number: u64) -> &mut Self {
        super::number(self.key(key), number);
        self
    }

    /// A name that is not UTF-8 has U+FFFD under `key`, and its exact bytes under `KEY_base64`.
    pub fn name(&mut self, key: &str, name: &[u8]) -> &mut Self {
        match str::from_utf8(name) {
            Ok(text) => self.text(key, text),
            Err(_) => self
                .text(key, &String::from_utf8_lossy(name))
                .text(&format!("{key}_base64"), &BASE64.encode(name)),
        }
    }

    /// As with a single name, `KEY_base64` has the exact bytes if they are not all UTF-8.
    pub fn names(&mut self, key: &str, names: &[&[u8]]) -> &mut Self {
        array(self.key(key), names, |line, name| string(line, &String::from_utf8_lossy(name)));
        if names.iter().any(|name| str::from_utf8(name).is_err()) {
            let line = self.key(&format!("{key}_base64"));
            array(line, names, |line, name| string(line, &BASE64.encode(name)));
        }
        self
    }

    /// An absent digest is `null`.
    pub fn digest(&mut self, key: &str, algorithm: Algorithm, digest: Option<&[u8]>) -> &mut Self {
        let line = self.key(key);
        match digest {
            None => line.extend_from_slice(b"null"),
            Some(digest) if algorithm.is_exact() => {
                line.push(b'"');
                super::hex(line, digest);
                line.push(b'"');
            }
            Some(text) => string(line, &String::from_utf8_lossy(text)),
        }
        self
    }

    /// Begins an object within this one.
    pub fn object(&mut self, key: &str) -> Object<'_> {
        Object::new(self.key(key))
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        self.line.push(b'}');
    }
}

/// Appends an array. `append` gives each item as JSON.
pub fn array<T>(
    line: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    mut append: impl FnMut(&mut Vec<u8>, T),
) {
    line.push(b'[');
    for (place, item) in items.into_iter().enumerate() {
        line.extend((place > 0).then_some(b','));
        append(line, item);
    }
    line.push(b']');
}

/// Appends a quoted string. Whatever a terminal would obey is escaped, not only what JSON requires.
pub fn string(line: &mut Vec<u8>, text: &str) {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    line.push(b'"');
    if text.bytes().all(is_plain) {
        line.extend_from_slice(text.as_bytes());
    } else {
        for character in text.chars() {
            _ = match character {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(line, "{}", character.escape_default()),
                _ if steers_a_terminal(character) => write!(line, "\\u{:04x}", character as u32),
                _ => write!(line, "{character}"),
            };
        }
    }
    line.push(b'"');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_reads_back() {
        let pieces: [&[u8]; 10] = [
            b"a",
            b"\"",
            b"\\",
            b"\n",
            b"\x1b",
            b"\x7f",
            b"\xff",
            b"\xc3",
            b"\xa9",
            b"\xe2\x80\xae",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let name: Vec<u8> =
                (0..rng.usize(..6)).flat_map(|_| rng.choice(pieces).unwrap()).copied().collect();
            let mut line = Vec::new();
            Object::new(&mut line).number("size", 1).name("path", &name);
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
