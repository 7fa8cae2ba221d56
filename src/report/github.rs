//! Workflow commands, which GitHub Actions shows as annotations.

use std::path::Path;

use super::describe::{Describe, Headline, ReportWriter, Totals, in_words};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Output, Part};
use crate::jobs::event::{Notice, NoticeKind, Standing};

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

    fn notice(&mut self, out: &mut Output, notice: Notice) -> Result<()> {
        let title = match notice.kind {
            NoticeKind::Unread(_) => "unreadable",
            NoticeKind::Incomplete(_) => "incomplete",
            _ => "deepsum",
        };
        let file = notice.name.map(|name| (names::printable(name).into(), title));
        annotate(out, notice.standing(), file, &notice.to_string())
    }

    fn result(
        &mut self,
        out: &mut Output,
        result: &dyn Describe,
        standing: Standing,
    ) -> Result<()> {
        if standing == Standing::Unread {
            return Ok(());
        }
        let file =
            |it: Headline| (format!("{}{}", self.root, names::printable(it.path)), it.status);
        annotate(out, standing, result.headline().map(file), &in_words(result)?)
    }

    fn totals(&mut self, out: &mut Output, totals: &Totals) -> Result<bool> {
        out.report(&[Part::Text(&totals.sentence)]).map(|()| true)
    }
}

/// `file` is a path, and the title of its annotation.
fn annotate(
    out: &mut Output,
    standing: Standing,
    file: Option<(String, &str)>,
    message: &str,
) -> Result<()> {
    let level = if standing.is_failure() { "error" } else { "notice" };
    let place = file.map_or(String::new(), |(path, title)| {
        format!(" file={},title={title}", escaped(&path).replace(':', "%3A").replace(',', "%2C"))
    });
    out.report(&[Part::Text(&format!("::{level}{place}::{}", escaped(message)))])
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
