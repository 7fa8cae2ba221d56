//! CSV cells that a spreadsheet takes as text, and that read back exactly.

/// Stands before text that a spreadsheet would take for a formula, number or date, and before
/// text that itself begins with the guard. A reader removes one from the front of a cell.
pub const GUARD: u8 = b'\'';

/// Appends a cell of text that came from outside.
pub fn cell(line: &mut Vec<u8>, text: &[u8]) {
    let guarded = needs_guard(text);
    // Some spreadsheets split at semicolons and tabs, and trim what is not quoted.
    let quoted = guarded
        || text.last() == Some(&b' ')
        || text.iter().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
    if !quoted {
        return line.extend_from_slice(text);
    }
    line.push(b'"');
    line.extend(guarded.then_some(GUARD));
    for &byte in text {
        line.extend((byte == b'"').then_some(byte));
        line.push(byte);
    }
    line.push(b'"');
}

fn needs_guard(text: &[u8]) -> bool {
    let Some(first) = text.first() else { return false };
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b".,:/-+eE%$() ".contains(byte);
    matches!(*first, 0..=b' ' | b'=' | b'+' | b'-' | b'@' | GUARD)
        || (text.iter().all(is_numeric) && text.iter().any(u8::is_ascii_digit) && !is_path(text))
        || text.eq_ignore_ascii_case(b"true")
        || text.eq_ignore_ascii_case(b"false")
}

fn is_path(text: &[u8]) -> bool {
    matches!(text, [b'/' | b'e' | b'E', ..] | [b'.', b'/' | b'.', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_interpret_is_guarded() {
        for (text, expected) in [
            ("dir/1.txt", "dir/1.txt"),
            ("./1", "./1"),
            ("a,\"b\"", "\"a,\"\"b\"\"\""),
            ("a\nb", "\"a\nb\""),
            ("=1+1", "\"'=1+1\""),
            (" @x", "\"' @x\""),
            ("'quoted", "\"''quoted\""),
            ("007", "\"'007\""),
            ("2024/01/02", "\"'2024/01/02\""),
            ("True", "\"'True\""),
        ] {
            let mut line = Vec::new();
            cell(&mut line, text.as_bytes());
            assert_eq!(line, expected.as_bytes(), "{text}");
        }
    }
}
