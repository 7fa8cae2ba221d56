//! XML 1.0 text and elements that are well formed whatever they hold.

use std::io::Write;

use crate::core::names::steers_a_terminal;

pub const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// Appends character data or an attribute's value. What XML cannot hold becomes U+FFFD.
pub fn text(line: &mut Vec<u8>, text: &[u8]) {
    for character in String::from_utf8_lossy(text).chars() {
        match character {
            '<' => line.extend_from_slice(b"&lt;"),
            '>' => line.extend_from_slice(b"&gt;"),
            '&' => line.extend_from_slice(b"&amp;"),
            '\'' => line.extend_from_slice(b"&apos;"),
            '"' => line.extend_from_slice(b"&quot;"),
            ' '..='~' | '\n' | '\t' => line.push(character as u8),
            _ if !is_allowed(character) => line.extend_from_slice("\u{fffd}".as_bytes()),
            _ if steers_a_terminal(character) => _ = write!(line, "&#{};", character as u32),
            _ => _ = write!(line, "{character}"),
        }
    }
}

/// Appends `<TAG>NAME</TAG>`. Where [`text`] loses something, `attribute` has the bytes in Base64.
#[cfg(feature = "cli")]
pub fn name_element(line: &mut Vec<u8>, tag: &str, attribute: &str, name: &[u8]) {
    _ = if str::from_utf8(name).is_ok_and(|name| name.chars().all(is_allowed)) {
        write!(line, "<{tag}>")
    } else {
        write!(line, "<{tag} {attribute}='{}'>", data_encoding::BASE64.encode_display(name))
    };
    text(line, name);
    _ = write!(line, "</{tag}>");
}

/// The `Char` production of XML 1.0.
pub fn is_allowed(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(name: &[u8]) -> String {
        let mut line = Vec::new();
        name_element(&mut line, "n", "base64", name);
        String::from_utf8(line).unwrap()
    }

    #[test]
    fn names_stay_text_and_keep_their_bytes() {
        assert_eq!(element("<é&\r".as_bytes()), "<n>&lt;é&amp;&#13;</n>");
        assert_eq!(element(b"a\xff"), "<n base64='Yf8='>a\u{fffd}</n>");
        assert_eq!(element(b"\x01"), "<n base64='AQ=='>\u{fffd}</n>");
    }
}
