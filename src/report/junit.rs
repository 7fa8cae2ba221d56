//! A JUnit test report, with a case for each file.

use std::io::Write;

use super::describe::{Describe, ReportWriter, in_words};
use super::earlier::MARK;
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Output, xml};
use crate::jobs::event::{Notice, NoticeKind, Standing};
use crate::jobs::tally::Tally;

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
    /// `kind` and `message` are written unless the case has passed.
    fn case(&mut self, name: &[u8], standing: Standing, kind: &str, message: &str) {
        self.tests += 1;
        let text = &mut self.cases;
        text.extend(b"    <testcase classname=\"deepsum\" name=\"");
        xml::text(text, names::printable(name).as_bytes());
        let (element, count) = match standing {
            Standing::Matched | Standing::Allowed | Standing::Notice => {
                return text.extend(b"\"/>\n");
            }
            Standing::Read | Standing::LeftOut => ("skipped", &mut self.skipped),
            Standing::Earlier | Standing::Fault => ("failure", &mut self.failures),
            Standing::Gap | Standing::Unread => ("error", &mut self.errors),
        };
        *count += 1;
        _ = write!(text, "\"><{element} type=\"{kind}\" message=\"");
        xml::text(text, message.as_bytes());
        text.extend(b"\"/></testcase>\n");
    }
}

impl ReportWriter for JunitReport {
    fn notice(&mut self, _: &mut Output, notice: Notice) -> Result<()> {
        let kind = match notice.kind {
            NoticeKind::Unread(_) => "unreadable",
            NoticeKind::Fault(_) => "fault",
            _ => "incomplete",
        };
        if notice.standing().is_failure() {
            self.case(
                notice.name.unwrap_or(b"the run"),
                notice.standing(),
                kind,
                &notice.to_string(),
            );
        }
        xml::text(&mut self.remarks, format!("{notice}\n").as_bytes());
        Ok(())
    }

    fn result(&mut self, _: &mut Output, result: &dyn Describe, standing: Standing) -> Result<()> {
        let words = in_words(result)?;
        match result.headline() {
            _ if standing == Standing::Unread => {}
            Some(headline) => self.case(headline.path, standing, headline.status, &words),
            None => self.case(words.as_bytes(), Standing::Notice, "", ""),
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Output, _: &Tally) -> Result<()> {
        let Self { tests, failures, errors, skipped, .. } = *self;
        let counts = format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#);
        let text = out.line();
        _ = writeln!(text, "{}\n{MARK}\n<testsuites {counts}>", xml::DECLARATION);
        _ = writeln!(text, "  <testsuite name=\"deepsum\" {counts} skipped=\"{skipped}\">");
        text.append(&mut self.cases);
        text.extend([b"    <system-err>", &self.remarks[..], b"</system-err>\n"].concat());
        text.extend(b"  </testsuite>\n</testsuites>");
        out.end_line()
    }
}
