//! The pieces that records of every format are made of: digests, sizes and separators.

use data_encoding::BASE64;

use crate::core::names;
use crate::core::options::hint;
use crate::core::record::{Algorithm, Exact, parse_size};
pub use crate::core::text::split_once;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

pub const NO_DIGEST: &str = "the record has no digest";

/// Splits off the bytes at the start that pass a test.
pub fn split_run(text: &[u8], belongs: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !belongs(byte)).unwrap_or(text.len()))
}

pub fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub fn strip_prefix_any_case<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then_some(rest)
}

/// Whether a line begins with coreutils' mark for an escaped name, and the line without it.
pub fn strip_escape_mark(line: &[u8]) -> (bool, &[u8]) {
    line.strip_prefix(b"\\").map_or((false, line), |rest| (true, rest))
}

/// A line without indentation, or the byte order mark that joining two files leaves.
pub fn unindented(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii_start()
}

/// Whether a line is empty, or a spreadsheet's empty row. DOS ends a file with Ctrl-Z.
pub fn is_blank(line: &[u8]) -> bool {
    unindented(line).iter().all(|byte| b" \t\r,;|\"\x1a".contains(byte))
}

pub fn is_comment(line: &[u8]) -> bool {
    unindented(line).strip_prefix(b"#").is_some_and(|rest| !is_spoilt_record(rest))
}

/// Whether a line is a comment in the style of SFV, which Windows programs keep in `.md5` files.
pub fn is_semicolon_comment(line: &[u8]) -> bool {
    unindented(line).strip_prefix(b";").is_some_and(|rest| !is_spoilt_record(rest))
}

/// The name in a comment such as `;  1024  23:59.00 2024-01-02 name`, which SFV has for each file.
pub fn described_in_sfv(line: &[u8]) -> Option<&[u8]> {
    let mut rest = unindented(line).strip_prefix(b";")?;
    // A size, a time and a date.
    for marks in [&b""[..], b":.", b"-/."] {
        let is_part = |byte: &u8| byte.is_ascii_digit() || marks.contains(byte);
        let (word, after) = split_run(rest.trim_ascii_start(), is_part);
        let is_shaped = marks.is_empty() || word.iter().any(|byte| marks.contains(byte));
        rest = after.strip_prefix(b" ").filter(|_| is_shaped)?;
    }
    Some(rest)
}

/// Begins the last line of a list whose run could not read everything.
pub const INCOMPLETE: &str = "## deepsum incomplete: ";

#[inline]
pub fn says_incomplete(line: &[u8]) -> bool {
    unindented(line).starts_with(INCOMPLETE.as_bytes())
}

/// Whether what follows a `#` is a record that begins with a spreadsheet's error (`#N/A`, `#####`)
/// or whose first digit has decayed: `3` and `c` are each one bit from `#`.
fn is_spoilt_record(rest: &[u8]) -> bool {
    let (error, after) =
        split_run(rest, |byte| byte.is_ascii_uppercase() || b"#/0!?".contains(byte));
    let is_error = matches!(error, [.., b'!' | b'?' | b'#'] | b"N/A")
        && error != b"#"
        && matches!(after, [b',' | b';' | b'\t' | b'"', ..]);
    (is_error && holds_a_digest(after))
        || is_digest_length(1 + split_run(rest, u8::is_ascii_hexdigit).0.len())
}

/// Whether a line holds nothing for a format whose records never begin with `#`.
pub fn is_blank_or_comment(line: &[u8]) -> bool {
    is_comment(line) || is_blank(line)
}

/// The same for a format in which `;` too begins a comment.
pub fn is_blank_or_any_comment(line: &[u8]) -> bool {
    is_blank_or_comment(line) || is_semicolon_comment(line)
}

/// Appends a folder, and unless it is empty a separator of the kind that it uses.
pub fn push_folder(path: &mut Vec<u8>, folder: &[u8]) {
    path.extend_from_slice(folder);
    if !matches!(folder.last(), None | Some(b'/' | b'\\')) {
        path.push(if folder.contains(&b'\\') && !folder.contains(&b'/') { b'\\' } else { b'/' });
    }
}

/// Decimal digits and nothing else.
pub fn number(digits: &[u8]) -> Option<u64> {
    let append = |value: u64, digit: &u8| {
        value.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// A size in bytes as a spreadsheet may show it. `None` if it is absent or has been rounded, which
/// leaves the digest to decide.
pub fn size(text: &[u8]) -> Result<Option<u64>, String> {
    if let Some(size) = number(text) {
        return Ok(Some(size));
    }
    if text.is_empty() || is_scientific(text) {
        return Ok(None);
    }
    let spelt = String::from_utf8_lossy(text).to_ascii_lowercase();
    let figure = spelt.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (figure, unit) = (figure.trim(), &spelt[figure.len()..]);
    let bad = || format!("the size {} is not a whole number of bytes", excerpt(text));
    match unit {
        // `5.000` may be five or five thousand.
        "" | "b" | "bytes" if figure.len() < 8 && figure.ends_with(".000") => Ok(None),
        "" | "b" | "bytes" => grouped(figure).map(Some).ok_or_else(bad),
        _ if !figure.is_empty() && parse_size(&format!("1{unit}")).is_ok() => Ok(None),
        _ => Err(bad()),
    }
}

/// A whole number with its thousands set apart, or with decimals that are zero.
fn grouped(figure: &str) -> Option<u64> {
    let zeros = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| figure.strip_suffix(zeros));
    let groups: Vec<_> =
        zeros.unwrap_or(figure).split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_grouped = groups.len() == 1
        || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
    number(groups.concat().as_bytes()).filter(|_| is_grouped)
}

/// Whether so many hexadecimal digits are a digest wherever they stand. A short checksum could be
/// any number.
fn is_digest_length(digits: usize) -> bool {
    Exact::guessable().any(|exact| 2 * exact.length() == digits)
}

pub fn is_digest(text: &[u8]) -> bool {
    is_digest_length(text.len()) && const_hex::check_raw(text)
}

/// A digest as `cksum --base64` writes it.
pub fn base64_digest(text: &[u8]) -> Option<Vec<u8>> {
    // SHA-384 needs no padding, and must not be confused with a damaged SHA-256.
    let others = || text.iter().filter(|byte| !byte.is_ascii_hexdigit()).count();
    let is_base64 = text.ends_with(b"=") || (text.len() == 64 && others() > 16);
    is_base64.then(|| BASE64.decode(text).ok())?.filter(|digest| is_digest_length(2 * digest.len()))
}

/// Hexadecimal digits in the other byte order.
pub fn reversed_bytes(hex: &[u8]) -> Vec<u8> {
    hex.rchunks(2).flatten().copied().collect()
}

/// Whether a cell says that there is no value, as feeds and exported databases do.
pub fn is_placeholder(text: &[u8]) -> bool {
    ["", "-", "n/a", "na", "none", "null"].iter().any(|it| text.eq_ignore_ascii_case(it.as_bytes()))
}

pub fn longest_hex_run(text: &[u8]) -> usize {
    text.split(|byte| !byte.is_ascii_hexdigit()).map(<[u8]>::len).max().unwrap_or(0)
}

pub fn holds_a_digest(text: &[u8]) -> bool {
    longest_hex_run(text) >= 2 * Exact::Md5.length()
}

/// Whether a field that is no digest was plainly meant as one.
pub fn resembles_a_digest(text: &[u8]) -> bool {
    longest_hex_run(text) >= 12 || text.starts_with(b"****") || is_scientific(text)
}

/// A digest without what people put around it to keep it as text in a spreadsheet.
pub fn bare_digest(cell: &[u8]) -> &[u8] {
    match cell {
        [b'=', b'"', digest @ .., b'"'] | [b'\'', digest @ ..] | [b'0', b'x', digest @ ..] => {
            digest
        }
        _ => cell,
    }
}

/// Says why a field is not a digest.
pub fn bad_digest(stated: Option<Algorithm>, text: &[u8]) -> String {
    let what = stated.map_or("digest".into(), |algorithm| format!("{algorithm} digest"));
    let quoted = excerpt(text);
    if text.is_empty() {
        format!("the {what} is missing")
    } else if text.iter().all(|&byte| byte == b'*') {
        format!(
            "the file was listed without being hashed{}; hash it, or remove the line",
            hint(" (-I)")
        )
    } else if is_scientific(text) {
        format!(
            "a spreadsheet has turned the {what} into the number {quoted}; import the original list with that column as text"
        )
    } else if text.ends_with(b"...") || text.ends_with("\u{2026}".as_bytes()) {
        format!("the {what} {quoted} was cut to fit the screen; save the list with Export-Csv")
    } else if !text.iter().all(u8::is_ascii_hexdigit) {
        format!("the {what} {quoted} is not hexadecimal")
    } else if let Some(bytes) = stated.and_then(Algorithm::length) {
        format!("the {what} has {} digits instead of {}", text.len(), 2 * bytes)
    } else {
        format!("{quoted} has {} digits, which no known digest has", text.len())
    }
}

/// Whether a field is a number such as `1.23E+31`.
fn is_scientific(text: &[u8]) -> bool {
    let (mantissa, rest) = split_run(text, |byte| byte.is_ascii_digit() || b".,".contains(byte));
    let exponent = strip_prefix_any_case(rest, "e+");
    !mantissa.is_empty() && exponent.and_then(number).is_some()
}

/// The start of a text, quoted for a message.
pub fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 72;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", names::printable(&text[..text.len().min(SHOWN)]))
}

/// Says that a line is no record, in a format where a title cannot be told from a damaged one.
pub fn not_a_record(line: &[u8]) -> String {
    format!(
        "no hash found in {}: a damaged record, or a title that needs a # before it",
        excerpt(line)
    )
}

/// A heading's letters and digits, in lower case.
pub fn letters(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
