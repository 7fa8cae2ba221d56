//! Workflow commands, which GitHub Actions shows as annotations.

use std::path::Path;

use super::describe::{Describe, ReportWriter, Totals, in_words};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Output, Part};

#[derive(Default)]
pub struct GithubReport {
    /// What precedes a path, since GitHub wants it relative to the checkout.
    root: String,
}

impl ReportWriter for GithubReport {
    fn root(&mut self, root: &Path) {
        let here = std::env::current_dir().unwrap_or_default();
        let parts = root.strip_prefix(here).unwrap_or(root).iter().filter(|part| *part != ".");
        self.root =
            parts.map(|part| names::shown(part).trim_end_matches('/').to_owned() + "/").collect();
    }

    fn result(&mut self, out: &mut Output, result: &dyn Describe) -> Result<()> {
        let command = match result.headline() {
            None => "::notice".into(),
            Some(it) => {
                let level = if it.is_failure { "error" } else { "notice" };
                let file = escaped(&format!("{}{}", self.root, names::printable(it.path)));
                let file = file.replace(':', "%3A").replace(',', "%2C");
                format!("::{level} file={file},title={}", it.status)
            }
        };
        let message = escaped(&in_words(result)?);
        out.report(&[Part::Text(&command), Part::Text("::"), Part::Text(&message)])
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        out.report(&[Part::Text(&totals.sentence)]).map(|()| true)
    }
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
