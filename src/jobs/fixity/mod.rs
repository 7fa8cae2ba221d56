//! Audits a tree against a list, compares two lists, and keeps a manifest up to date.
//!
//! Each job gives one [`Finding`] for every file to an [`Observer`], in the order of the paths,
//! once the whole tree has been seen: only then can a move be told from a copy.

mod audit;
mod baselines;
mod columns;
mod diff;
mod invocation;
mod line_endings;
mod listing;
mod mapping;
mod prefixes;
mod reader;
mod roots;
mod scope;
mod survey;
mod update;

pub use audit::Audit;
pub use diff::Diff;
pub use scope::Selection;
pub use update::{Update, Updated};

use crate::core::error::Result;
pub use crate::fixity::verdict::{Action, Finding, Note, Status, Summary};
use crate::fixity::verdict::{Verdict, Verdicts};

/// Receives what a job has to say. Any `FnMut(&Finding) -> Result<()>` is one.
pub trait Observer {
    /// One file's finding, whatever its status. An error stops the job.
    fn finding(&mut self, finding: &Finding) -> Result<()>;

    /// The counts, after the last finding. Once this succeeds, the report is complete.
    fn summary(&mut self, _summary: &Summary) -> Result<()> {
        Ok(())
    }

    /// A remark for a person, such as which prefix was mapped. It is safe to print.
    fn notice(&mut self, _message: &str) {}
}

impl<F: FnMut(&Finding) -> Result<()>> Observer for F {
    fn finding(&mut self, finding: &Finding) -> Result<()> {
        self(finding)
    }
}

/// Gives the observer every selected finding, once `refine` has added what only the job knows.
fn report(
    verdicts: &Verdicts,
    observer: &mut dyn Observer,
    mut refine: impl FnMut(&mut Verdict),
) -> Result<Summary> {
    let mut summary = Summary::default();
    for mut verdict in verdicts.iter().filter(|verdict| verdict.is_selected) {
        refine(&mut verdict);
        summary.add(verdict.finding.status);
        observer.finding(&verdict.finding)?;
    }
    Ok(summary)
}

/// `1 file`, `2 files`.
fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
