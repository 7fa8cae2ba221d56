//! The lists of ssdeep, TLSH, sdhash and mrsh-v2.

use crate::digest::similarity::{NO_TLSH, SSDEEP_HEADER, sdhash_with_name};
use std::borrow::Cow;

use super::{ListEvent, ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Similarity};
use crate::core::text::Output;

pub struct SimilarityWriter(Similarity);

impl SimilarityWriter {
    pub fn boxed(settings: WriterSettings) -> Box<dyn ListWriter> {
        let Algorithm::Similarity(own) = settings.columns[0] else {
            unreachable!("it holds no other")
        };
        Box::new(Self(own))
    }
}

impl ListWriter for SimilarityWriter {
    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        let (ListEvent::Start, Similarity::Ssdeep) = (event, self.0) else { return Ok(()) };
        out.line().extend_from_slice(SSDEEP_HEADER.as_bytes());
        out.end_line()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let mut name = row.name_with_offsets();
        if out.is_terminal() {
            name = names::printable(&name).as_bytes().to_vec().into();
        }
        let line = out.line();
        let before = line.len();
        append_row(line, self.0, row.digest(0), &name);
        if line.len() == before {
            return Ok(());
        }
        line.pop();
        out.end_line()
    }
}

/// Appends one file's row. Only TLSH has a row for a file without a digest.
fn append_row(line: &mut Vec<u8>, algorithm: Similarity, digest: Option<&[u8]>, name: &[u8]) {
    let name = on_one_line(name);
    let row = match (algorithm, digest) {
        (Similarity::Tlsh, _) => {
            Some([digest.unwrap_or(NO_TLSH.as_bytes()), b"\t", &name].concat())
        }
        (_, None) => None,
        (Similarity::Ssdeep, Some(digest)) => {
            let between_quotes: Vec<_> = name.split(|&byte| byte == b'"').collect();
            Some([digest, b",\"", &between_quotes.join(&b"\\\""[..]), b"\""].concat())
        }
        (Similarity::Sdhash, Some(digest)) => sdhash_with_name(digest, &name).ok(),
        (Similarity::MrshV2, Some(digest)) => Some([&name, &b":"[..], digest].concat()),
    };
    if let Some(row) = row {
        line.extend(row);
        line.push(b'\n');
    }
}

/// These formats cannot mark a name as escaped. It is only a label in them, so a line break is
/// spelt out, which keeps the list readable and lets no name forge a row.
fn on_one_line(name: &[u8]) -> Cow<'_, [u8]> {
    if !names::breaks_a_line(name) {
        return name.into();
    }
    let mut escaped = Vec::new();
    names::escape_into(&mut escaped, name);
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest::similarity::{SimilarityHasher, parse_row, recognise};

    #[test]
    fn rows_read_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let content: Vec<_> = (0..4000).map(|_| rng.u8(..)).collect();
        for algorithm in Similarity::ALL {
            let mut hasher = SimilarityHasher::new(algorithm);
            hasher.update(&content);
            let digest = hasher.finish();
            for (name, listed) in [
                ("plain", "plain"),
                (r#" a "b", \"c\"#, r#" a "b", \"c\"#),
                ("C:\\1:2:3:4", "C:\\1:2:3:4"),
                ("two\nlines", "two\\nlines"),
            ] {
                let mut line = Vec::new();
                append_row(&mut line, algorithm, digest.as_deref(), name.as_bytes());
                assert_eq!(line.pop(), Some(b'\n'));
                assert_eq!(recognise(&line), Some(algorithm));
                let row = parse_row(algorithm, &line).unwrap();
                assert_eq!((&row.digest, row.name), (&digest, Some(listed.into())));
            }
        }
    }
}
