//! The lists of ssdeep, TLSH, sdhash and mrsh-v2.

use super::{ListEvent, ListWriter, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::record::{Algorithm, Similarity};
use crate::core::text::{Output, Spelling};
use crate::digest::similarity::{NO_TLSH, SSDEEP_HEADER, sdhash_with_name};
use crate::list::spelling::replaced;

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
        let line = line_of(self.0, row.digest(0), &row.name_with_offsets(), out.is_terminal());
        let Some(line) = line else { return Ok(()) };
        out.line().extend(line);
        out.end_line()
    }
}

/// One file's row. Only TLSH has a row for a file without a digest.
fn line_of(own: Similarity, digest: Option<&[u8]>, name: &[u8], terminal: bool) -> Option<Vec<u8>> {
    // These formats cannot mark a name as escaped. It is only a label in them, so a line break is
    // spelt out, which keeps the list readable and lets no name forge a row.
    let mut label = Vec::new();
    Spelling::choose(terminal, [name]).name(&mut label, name);
    match own {
        Similarity::Tlsh => Some([digest.unwrap_or(NO_TLSH.as_bytes()), b"\t", &label].concat()),
        Similarity::Ssdeep => {
            Some([digest?, b",\"", &replaced(&label, b"\"", b"\\\""), b"\""].concat())
        }
        Similarity::Sdhash => sdhash_with_name(digest?, &label).ok(),
        Similarity::MrshV2 => Some([&label[..], b":", digest?].concat()),
    }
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
                let line = line_of(algorithm, digest.as_deref(), name.as_bytes(), false).unwrap();
                assert_eq!(recognise(&line), Some(algorithm));
                let row = parse_row(algorithm, &line).unwrap();
                assert_eq!((&row.digest, row.name), (&digest, Some(listed.into())));
            }
        }
    }
}
