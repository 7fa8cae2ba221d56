//! One digest for each argument: that of its `--format sum` list, with names relative to it.

use super::sums::{append_sum, spell};
use super::{ListEvent, ListWriter, Needs, Row, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Digests;
use crate::core::text::Output;
use crate::digest::{Hasher, Kernels};

pub struct TreeDigests {
    settings: WriterSettings,
    /// The argument in hand, and its list so far. `None` once a part of it could not be read.
    argument: Option<(Vec<u8>, Hasher)>,
    line: Vec<u8>,
}

impl TreeDigests {
    pub fn new(settings: WriterSettings) -> Self {
        Self { settings, argument: None, line: Vec::new() }
    }

    fn end_argument(&mut self, out: &mut Output) -> Result<()> {
        let Some((name, hasher)) = self.argument.take() else { return Ok(()) };
        let mut digests = Digests::default();
        hasher.finish_into(&mut digests);
        let row = Row { name: &name, digests: Some(&digests), ..Row::default() };
        let terminator = self.settings.style.terminator();
        let spelt = spell(out.is_terminal(), &row, terminator);
        append_sum(out.line(), &self.settings, &row, spelt);
        out.end_with(terminator)
    }
}

impl ListWriter for TreeDigests {
    fn needs(&self) -> Needs {
        Needs { arguments: true, ..Needs::default() }
    }

    fn row(&mut self, _: &mut Output, row: &Row) -> Result<()> {
        let Some((argument, hasher)) = &mut self.argument else { return Ok(()) };
        let argument = names::to_path(argument);
        let own_name = names::bytes(argument.file_name().unwrap_or_default());
        let name = if row.below_argument.is_empty() { own_name } else { row.below_argument };
        let row = Row { name, ..*row };
        self.line.clear();
        append_sum(&mut self.line, &self.settings, &row, spell(false, &row, b'\n'));
        self.line.push(b'\n');
        hasher.update(&self.line);
        Ok(())
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        match event {
            ListEvent::Argument(name) => {
                self.end_argument(out)?;
                let hasher = Hasher::new(self.settings.columns[0], Kernels::detect());
                self.argument = Some((name.into(), hasher));
            }
            ListEvent::InputFailed { .. } => self.argument = None,
            ListEvent::End => self.end_argument(out)?,
            _ => {}
        }
        Ok(())
    }
}
