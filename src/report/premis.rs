//! PREMIS 3: an object for each file, and an event for each check or repair of it.

use std::io::Write;
use std::path::Path;

use jiff::Timestamp;

use super::describe::{Describe, FixityRecord, ReportWriter, in_words};
use super::earlier::MARK;
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{Output, xml};
use crate::jobs::event::{Notice, Standing};
use crate::jobs::tally::Tally;

const AGENT: &str = concat!("deepsum-", env!("CARGO_PKG_VERSION"));

/// The schema has every object before the first event, so the events wait here.
pub struct PremisReport {
    /// The name of the object that stands for the whole tree.
    root: Vec<u8>,
    has_begun: bool,
    events: Vec<PremisEvent>,
}

struct PremisEvent {
    /// `None` for the whole tree.
    path: Option<Vec<u8>>,
    time: Timestamp,
    kind: &'static str,
    has_passed: bool,
    note: String,
}

impl Default for PremisReport {
    fn default() -> Self {
        Self { root: b".".into(), has_begun: false, events: Vec::new() }
    }
}

fn element(text: &mut Vec<u8>, name: &str, value: impl AsRef<[u8]>) {
    _ = write!(text, "<{name}>");
    xml::text(text, names::printable(value.as_ref()).as_bytes());
    _ = write!(text, "</{name}>");
}

fn within(text: &mut Vec<u8>, name: &str, content: impl FnOnce(&mut Vec<u8>)) {
    _ = write!(text, "<{name}>");
    content(text);
    _ = write!(text, "</{name}>");
}

/// Such as `objectIdentifier`, with its `objectIdentifierType` and `objectIdentifierValue`.
fn identifier(text: &mut Vec<u8>, name: &str, kind: &str, value: impl AsRef<[u8]>) {
    within(text, name, |text| {
        element(text, &format!("{name}Type"), kind);
        element(text, &format!("{name}Value"), value);
    });
}

/// The Library of Congress's name for a digest, if that is not just ours in capitals.
fn algorithm_name(name: &str) -> String {
    match name.strip_prefix("sha").filter(|bits| bits.bytes().all(|it| it.is_ascii_digit())) {
        Some(bits) => format!("SHA-{bits}"),
        None => name.to_uppercase(),
    }
}

impl PremisReport {
    fn begin(&mut self, out: &mut Output) -> Result<()> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Ok(());
        }
        let text = out.line();
        _ = writeln!(text, "{}\n{MARK}", xml::DECLARATION);
        text.extend(
            b"<premis xmlns=\"http://www.loc.gov/premis/v3\" \
              xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" version=\"3.0\">\n\
              <object xsi:type=\"representation\">",
        );
        identifier(text, "objectIdentifier", "root", &self.root);
        text.extend(b"</object>");
        out.end_line()
    }

    fn object(out: &mut Output, path: &[u8], record: &FixityRecord) -> Result<()> {
        let text = out.line();
        text.extend(b"<object xsi:type=\"file\">");
        identifier(text, "objectIdentifier", "path", path);
        within(text, "objectCharacteristics", |text| {
            for (algorithm, digest) in record.content.iter().flat_map(|it| it.digests.exact()) {
                within(text, "fixity", |text| {
                    element(text, "messageDigestAlgorithm", algorithm_name(&algorithm.to_string()));
                    element(text, "messageDigest", const_hex::encode(digest));
                });
            }
            if let Some(size) = record.content.and_then(|it| it.size) {
                element(text, "size", size.to_string());
            }
            text.extend(b"<format><formatDesignation><formatName>unknown</formatName></formatDesignation></format>");
        });
        text.extend(b"</object>");
        out.end_line()
    }
}

impl ReportWriter for PremisReport {
    fn root(&mut self, root: &Path) {
        self.root = names::bytes(root).into();
    }

    fn notice(&mut self, _: &mut Output, notice: Notice) -> Result<()> {
        let has_passed = !notice.standing().is_failure();
        let kind = if has_passed { "validation" } else { "fixity check" };
        let (time, note) = (Timestamp::now(), notice.to_string());
        self.events.push(PremisEvent { path: None, time, kind, has_passed, note });
        Ok(())
    }

    /// A file that was not read has no event.
    fn result(
        &mut self,
        out: &mut Output,
        result: &dyn Describe,
        standing: Standing,
    ) -> Result<()> {
        let Some(headline) = result.headline() else { return Ok(()) };
        let record = result.fixity();
        self.begin(out)?;
        Self::object(out, headline.path, &record)?;
        let event = |time, status: &str, has_passed, note| {
            let kind = if status == "repaired" { "recovery" } else { "fixity check" };
            PremisEvent { path: Some(headline.path.into()), time, kind, has_passed, note }
        };
        match record.checks {
            Some(checks) => self.events.extend(checks.into_iter().map(|(time, status)| {
                event(time, status.name(), status.is_match(), status.name().into())
            })),
            None if matches!(standing, Standing::LeftOut | Standing::Read) => {}
            None => {
                let note =
                    if standing == Standing::Matched { String::new() } else { in_words(result)? };
                let is_sound = standing == Standing::Matched
                    || ["moved", "copied", "repaired"].contains(&headline.status);
                self.events.push(event(Timestamp::now(), headline.status, is_sound, note));
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Output, _: &Tally) -> Result<()> {
        self.begin(out)?;
        let run = Timestamp::now();
        for (number, event) in self.events.iter().enumerate() {
            within(out.line(), "event", |text| {
                identifier(text, "eventIdentifier", "local", format!("{run:.6}/{}", number + 1));
                element(text, "eventType", event.kind);
                element(text, "eventDateTime", format!("{:.0}", event.time));
                within(text, "eventOutcomeInformation", |text| {
                    element(
                        text,
                        "eventOutcome",
                        if event.has_passed { "success" } else { "failure" },
                    );
                    if !event.note.is_empty() {
                        within(text, "eventOutcomeDetail", |it| {
                            element(it, "eventOutcomeDetailNote", &event.note)
                        });
                    }
                });
                identifier(text, "linkingAgentIdentifier", "local", AGENT);
                let (kind, name) =
                    event.path.as_ref().map_or(("root", &self.root), |path| ("path", path));
                identifier(text, "linkingObjectIdentifier", kind, name);
            });
            out.end_line()?;
        }
        within(out.line(), "agent", |text| {
            identifier(text, "agentIdentifier", "local", AGENT);
            element(text, "agentName", "deepsum");
            element(text, "agentType", "software");
            element(text, "agentVersion", env!("CARGO_PKG_VERSION"));
        });
        out.line().extend(b"\n</premis>");
        out.end_line()
    }
}
