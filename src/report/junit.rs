//! A JUnit test report, with a case for each file.

use std::io::Write;

use super::describe::{Describe, ReportWriter, in_words};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Output, Tone, xml};
use crate::jobs::event::{Notice, NoticeKind};

/// The counts come first, so the cases wait here.
#[derive(Default)]
pub struct JunitReport {
    cases: Vec<u8>,
    remarks: Vec<u8>,
    tests: u64,
    failures: u64,
    errors: u64,
    skipped: u64,
}

impl JunitReport {
    /// `trouble` is the name of an element, its type and its message.
    fn case(&mut self, name: &[u8], trouble: Option<(&str, &str, &str)>) {
        self.tests += 1;
        let text = &mut self.cases;
        text.extend(b"    <testcase classname=\"deepsum\" name=\"");
        xml::text(text, names::printable(name).as_bytes());
        let Some((element, kind, message)) = trouble else { return text.extend(b"\"/>\n") };
        _ = write!(text, "\"><{element} type=\"{kind}\" message=\"");
        xml::text(text, message.as_bytes());
        text.extend(b"\"/></testcase>\n");
        *match element {
            "failure" => &mut self.failures,
            "error" => &mut self.errors,
            _ => &mut self.skipped,
        } += 1;
    }
}

impl ReportWriter for JunitReport {
    fn notice(&mut self, notice: Notice) {
        // A file that could not be read has a result of its own.
        if matches!(notice.kind, NoticeKind::Incomplete(_)) {
            self.case(
                notice.name.unwrap_or(b"the run"),
                Some(("error", "incomplete", &notice.to_string())),
            );
        }
        xml::text(&mut self.remarks, format!("{notice}\n").as_bytes());
    }

    fn result(&mut self, _: &mut Output, result: &dyn Describe) -> Result<()> {
        let words = in_words(result)?;
        let Some(headline) = result.headline() else {
            self.case(words.as_bytes(), None);
            return Ok(());
        };
        let element = match headline.tone() {
            Tone::Bad if headline.status == "unreadable" => Some("error"),
            Tone::Bad => Some("failure"),
            Tone::Plain => Some("skipped"),
            Tone::Good => None,
        };
        self.case(headline.path, element.map(|element| (element, headline.status, &*words)));
        Ok(())
    }

    fn finish(&mut self, out: &mut Output) -> Result<()> {
        let Self { tests, failures, errors, skipped, .. } = *self;
        let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
        let text = out.line();
        _ = writeln!(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>");
        _ = writeln!(text, "  <testsuite name=\"deepsum\" {counts} skipped=\"{skipped}\">");
        text.append(&mut self.cases);
        text.extend([b"    <system-err>", &self.remarks[..], b"</system-err>\n"].concat());
        text.extend(b"  </testsuite>\n</testsuites>");
        out.end_line()
    }
}
