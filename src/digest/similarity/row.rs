//! The rows of the reference programs' own lists.

use super::digest::ParsedDigest;
use super::parse::Malformed;
use super::{NO_TLSH, mrsh, sdhash, ssdeep, tlsh};
use crate::core::record::Similarity;
use crate::core::text::split_once;

pub const SSDEEP_HEADER: &str = "ssdeep,1.1--blocksize:hash:hash,filename";

pub fn is_ssdeep_header(line: &[u8]) -> bool {
    line == SSDEEP_HEADER.as_bytes() || line == b"ssdeep,1.0--blocksize:hash:hash,filename"
}

#[derive(Debug, PartialEq, Eq)]
pub struct SimilarityRow {
    /// As [`canonical`] gives it. Absent if the row says that its file has none.
    pub digest: Option<Vec<u8>>,
    pub name: Option<Vec<u8>>,
}

/// Whose list begins with this line. It goes by shape, so that damage is reported as damage.
pub fn recognise(line: &[u8]) -> Option<Similarity> {
    let is_ssdeep_row = || ssdeep::SsdeepDigest::parse(split_ssdeep(line).0).is_ok();
    if mrsh::has_row_shape(line) {
        Some(Similarity::MrshV2)
    } else if sdhash::has_row_shape(line) {
        Some(Similarity::Sdhash)
    } else if is_ssdeep_header(line) || is_ssdeep_row() {
        Some(Similarity::Ssdeep)
    } else {
        has_tlsh_shape(split_tlsh(line).0).then_some(Similarity::Tlsh)
    }
}

/// Reads a row without its line end. The name may be left out.
pub fn parse_row(algorithm: Similarity, line: &[u8]) -> Result<SimilarityRow, Malformed> {
    let (digest, name) = match algorithm {
        Similarity::Ssdeep => {
            let (digest, name) = split_ssdeep(line);
            (digest, unquoted(name)?)
        }
        Similarity::Tlsh => {
            let (digest, name) = split_tlsh(line);
            (digest, name.to_vec())
        }
        Similarity::Sdhash => (line, sdhash::name(line)?.to_vec()),
        Similarity::MrshV2 => {
            let (name, digest) = mrsh::split_row(line);
            (digest, name.to_vec())
        }
    };
    let is_absent = algorithm == Similarity::Tlsh && digest == NO_TLSH.as_bytes();
    Ok(SimilarityRow {
        digest: (!is_absent).then(|| canonical(algorithm, digest)).transpose()?,
        name: Some(name).filter(|name| !name.is_empty()),
    })
}

/// Checks a digest, and spells it as the hasher would.
pub fn canonical(algorithm: Similarity, digest: &[u8]) -> Result<Vec<u8>, Malformed> {
    Ok(match ParsedDigest::parse(algorithm, digest)? {
        ParsedDigest::Tlsh(parsed) => parsed.text().into_bytes(),
        ParsedDigest::Sdhash(_) => sdhash::with_name(digest, b"")?,
        ParsedDigest::Mrsh(_) => digest.to_ascii_uppercase(),
        ParsedDigest::Ssdeep(_) | ParsedDigest::Exact(_) => digest.to_vec(),
    })
}

fn split_ssdeep(line: &[u8]) -> (&[u8], &[u8]) {
    split_once(line, b',').unwrap_or((line, b""))
}

/// ssdeep escapes a quote with a backslash, and nothing else.
fn unquoted(field: &[u8]) -> Result<Vec<u8>, Malformed> {
    let Some(opened) = field.strip_prefix(b"\"") else { return Ok(field.to_vec()) };
    let name = (opened.strip_suffix(b"\""))
        .ok_or(Malformed("the name after an ssdeep digest lacks its closing quote"))?;
    let kept = (0..name.len()).filter(|&place| !name[place..].starts_with(b"\\\""));
    Ok(kept.map(|place| name[place]).collect())
}

fn split_tlsh(line: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memchr2(b'\t', b' ', line) {
        Some(gap) if line[gap] == b' ' => (&line[..gap], line[gap..].trim_ascii_start()),
        Some(tab) => (&line[..tab], &line[tab + 1..]),
        None => (line, b""),
    }
}

fn has_tlsh_shape(field: &[u8]) -> bool {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    match field {
        [b'T' | b't', b'1', digits @ ..] => digits.get(..16).is_some_and(is_hex),
        _ => field == NO_TLSH.as_bytes() || (field.len() == tlsh::HEX_DIGITS && is_hex(field)),
    }
}

/// Reads `bytes` as a row of each algorithm. Whatever is accepted must read back and score.
/// Returns whether any algorithm accepted it.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    recognise(bytes);
    let mut accepted = false;
    for algorithm in Similarity::ALL {
        let Ok(SimilarityRow { digest: Some(text), .. }) = parse_row(algorithm, bytes) else {
            continue;
        };
        assert_eq!(canonical(algorithm, &text).as_ref(), Ok(&text));
        let digest = ParsedDigest::parse(algorithm, &text).unwrap();
        assert!(digest.score(&digest).unwrap() <= super::parse::FULL_SCORE);
        accepted = true;
    }
    accepted
}
