//! Takes a list out of what it was published in: gzip, and a signature around its text.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::encoding::decode_wide;
use super::fields::{self, excerpt};
use super::input::{Bytes, HEAD_BYTES, Input, Line, Lines, Stop, from_chunks};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BEGIN_TEXT: &[u8] = b"-----BEGIN PGP SIGNED MESSAGE-----";
const BEGIN_SIGNATURE: &[u8] = b"-----BEGIN PGP SIGNATURE-----";
const END_SIGNATURE: &[u8] = b"-----END PGP SIGNATURE-----";

/// The bytes of a list itself.
pub struct Unwrapped {
    /// The first of them, by which its format is judged.
    pub start: Vec<u8>,
    rest: Bytes,
    pub is_compressed: bool,
    pub is_signed: bool,
}

impl Unwrapped {
    pub fn new(bytes: Bytes) -> Result<Self, Stop> {
        let mut list = Self::of(bytes)?;
        let is_compressed = list.start.starts_with(GZIP_MAGIC);
        if is_compressed {
            list = Self::of(Box::new(Gunzipped(MultiGzDecoder::new(list.into_bytes()))))?;
        }
        let start = list.start.clone();
        let text = decode_wide(&start, Box::new(Cursor::new(start.clone())));
        let part = Part::first(&Lines::new(Input::new(text)?).head());
        if let Some(part) = part {
            let lines = Lines::new(Input::new(decode_wide(&start, list.into_bytes()))?);
            list = Self::of(signed_text(lines, part))?;
        }
        Ok(Self { is_compressed, is_signed: part.is_some(), ..list })
    }

    fn of(mut rest: Bytes) -> io::Result<Self> {
        let mut start = Vec::new();
        rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut start)?;
        Ok(Self { start, rest, is_compressed: false, is_signed: false })
    }

    pub fn into_bytes(self) -> Bytes {
        Box::new(Cursor::new(self.start).chain(self.rest))
    }
}

struct Gunzipped(MultiGzDecoder<Bytes>);

impl Read for Gunzipped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(Stop::whole(format!(
                "the gzip stream is damaged or cut short ({error}); fetch the list again"
            ))),
        })
    }
}

/// Where a line stands in an OpenPGP cleartext signature (RFC 9580, section 7), or in a message
/// that `signify -e` has signed.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Outside,
    Headers,
    Text,
    Signature,
    /// gpg verifies only one message in a file.
    After,
    /// A comment and the signature stand on two lines, and the text is all that follows.
    Signify,
}

impl Part {
    fn first(lines: &[&[u8]]) -> Option<Self> {
        match lines {
            // A signature of minisign's own goes on with a trusted comment.
            [comment, signature, text, ..]
                if comment.starts_with(b"untrusted comment: ")
                    && signature.starts_with(b"RW")
                    && !text.starts_with(b"trusted comment: ") =>
            {
                Some(Self::Signify)
            }
            _ => lines.iter().any(|line| line.trim_ascii() == BEGIN_TEXT).then_some(Self::Outside),
        }
    }

    /// Moves past a line, and gives what the signature covers of it.
    fn pass<'a>(&mut self, line: Line<'a>) -> Result<&'a [u8], Stop> {
        // Spaces at the end of a line are not signed.
        let text = line.text.trim_ascii_end();
        let is_header = || fields::split_once(text, b':').is_some_and(|it| !it.0.contains(&b' '));
        let is_base64 = || text.iter().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(it));
        *self = match *self {
            Self::Signify => return Ok(if line.number > 2 { line.text } else { b"" }),
            Self::Text if text == BEGIN_SIGNATURE => Self::Signature,
            Self::Text => {
                return Ok(line.text.strip_prefix(b"- ").unwrap_or(text).trim_ascii_end());
            }
            Self::Outside if text.trim_ascii_start() == BEGIN_TEXT => Self::Headers,
            Self::Outside | Self::After if fields::is_blank_or_comment(text) => *self,
            Self::Headers if text.is_empty() => Self::Text,
            Self::Headers if is_header() => Self::Headers,
            Self::Signature if text == END_SIGNATURE => Self::After,
            Self::Signature if is_header() || is_base64() => Self::Signature,
            _ => {
                let problem = "stands outside the signed text, so anyone may have added it";
                return Err(Stop::on(line.number, format!("{} {problem}", excerpt(text))));
            }
        };
        Ok(b"")
    }
}

/// The signed lines. Every other becomes an empty one, so that messages give true line numbers.
fn signed_text(mut lines: Lines, mut part: Part) -> Bytes {
    let mut next_line = move || match (lines.advance()?, part) {
        (true, _) => Ok([part.pass(lines.current())?, b"\n"].concat()),
        (false, Part::Outside | Part::After | Part::Signify) => Ok(Vec::new()),
        (false, _) => Err(Stop::whole("the list stops before its signature ends; fetch it again")),
    };
    from_chunks(move || next_line().map_err(io::Error::other))
}
