//! The lists of ssdeep, TLSH, sdhash and mrsh-v2.

use super::similarity_rows as similarity;
use super::{Row, Writer};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Similarity;
use crate::core::text::Output;

pub struct SimilarityList(pub Similarity);

impl Writer for SimilarityList {
    fn start(&mut self, out: &mut Output) -> Result<()> {
        let Some(header) = similarity::header(self.0) else { return Ok(()) };
        out.line().extend_from_slice(header.as_bytes());
        out.end_line()
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        let mut name = row.name_with_offsets();
        if out.is_terminal() {
            name = names::printable(&name).as_bytes().to_vec().into();
        }
        let line = out.line();
        let before = line.len();
        similarity::append_row(line, self.0, row.digest(0), &name);
        if line.len() == before {
            return Ok(());
        }
        line.pop();
        out.end_line()
    }
}
