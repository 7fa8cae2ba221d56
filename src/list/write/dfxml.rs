//! Digital Forensics XML: valid against its schema, or laid out as hashdeep does it.
//!
//! The schema fixes the order of a file's elements, and lets others follow them. So what it lacks,
//! and what is learnt too late for its place, is written in the `deep` namespace.

use std::io::Write;

use super::hashdeep::with_match_line;
use super::{ListEvent, ListWriter, Needs, Row, RowContent, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::core::text::{self, Output, Part, Utc, xml};
use crate::sys::{self, Kind};
use crate::tree::FileTimes;

/// A file's true size precedes its pieces, so they wait for it, but only up to this many bytes.
const MOST_HELD: usize = 1 << 20;

const PROLOGUE: &str = concat!(
    "<?xml version='1.0' encoding='UTF-8'?>\n",
    "<dfxml \n",
    "  xmlns='http://www.forensicswiki.org/wiki/Category:Digital_Forensics_XML' \n",
    "  xmlns:deep='http://md5deep.sourceforge.net/md5deep/' \n",
    "  xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' \n",
    "  xmlns:dc='http://purl.org/dc/elements/1.1/' version='1.0'>\n",
);

/// A `fileobject` for every input. Only those that the run selects get digests.
pub struct DfxmlWriter {
    settings: WriterSettings,
    keeps_schema: bool,
    current: FileObject,
    /// Lines of a report, which the schema allows only at the end of a file or of the document.
    reports: Vec<u8>,
}

/// What is known of the input in hand.
#[derive(Default)]
struct FileObject {
    /// Elements that are not yet written.
    held: Vec<u8>,
    is_open: bool,
    has_size: bool,
    /// Whether `<byte_runs>` has been opened and not closed, and whether that has been written.
    is_in_runs: bool,
    has_written_runs: bool,
}

impl DfxmlWriter {
    pub fn valid(settings: WriterSettings) -> Self {
        Self { keeps_schema: true, ..Self::as_hashdeep(settings) }
    }

    pub fn as_hashdeep(settings: WriterSettings) -> Self {
        let (current, reports) = Default::default();
        Self { settings, keeps_schema: false, current, reports }
    }

    fn append_configuration(&self, xml: &mut Vec<u8>) {
        let mut listed = self.settings.columns.clone();
        listed.extend(Exact::HASHDEEP);
        xml.extend_from_slice(b"  <deep:configuration>\n    <algorithms>\n");
        for algorithm in listed.iter() {
            let enabled = u8::from(self.settings.columns.contains(algorithm));
            _ = writeln!(xml, "      <algorithm name='{algorithm}' enabled='{enabled}'/>");
        }
        xml.extend_from_slice(b"    </algorithms>\n  </deep:configuration>\n");
        xml.extend_from_slice(b"  <metadata>\n    <dc:type>Hash List</dc:type>\n  </metadata>\n");
    }

    fn append_creator(&self, out: &mut Output) {
        out.line().extend_from_slice(b"  <creator version='1.0'>\n");
        self.element(out, 4, "program", env!("CARGO_PKG_NAME").as_bytes());
        self.element(out, 4, "version", env!("CARGO_PKG_VERSION").as_bytes());
        out.line().extend_from_slice(b"    <execution_environment>\n");
        let tags = ["os_sysname", "os_release", "os_version", "host", "arch"];
        for (tag, value) in tags.into_iter().zip(sys::describe_host()) {
            self.element(out, 6, tag, value.as_bytes());
        }
        let words: Vec<_> = self.settings.command_line.words.iter().map(names::bytes).collect();
        self.element(out, 6, "command_line", &words.join(&b' '));
        if let Some(id) = sys::user_id() {
            _ = writeln!(out.line(), "      <uid>{id}</uid>");
        }
        _ = writeln!(out.line(), "      <start_time>{}</start_time>", Utc::now());
        out.line().extend_from_slice(b"    </execution_environment>\n  </creator>");
    }

    fn hold_digests(&mut self, row: &Row, indent: usize) {
        let (held, Some(digests)) = (&mut self.current.held, row.digests) else { return };
        for (column, &algorithm) in self.settings.columns.iter().enumerate() {
            use Exact::{Md5, Sha1, Sha224, Sha256, Sha384, Sha512};
            let is_in_schema = matches!(
                algorithm,
                Algorithm::Exact(Md5 | Sha1 | Sha224 | Sha256 | Sha384 | Sha512)
            );
            let other = if self.keeps_schema && !is_in_schema {
                "type='OTHER' deep:algorithm"
            } else {
                "type"
            };
            let kind = algorithm.to_string().to_ascii_uppercase();
            _ = write!(held, "{:indent$}<hashdigest {other}='{kind}'>", "");
            // An empty element says that the file was too small for this digest.
            text::digest(held, algorithm, digests.get(column).unwrap_or_default());
            held.extend_from_slice(b"</hashdigest>\n");
        }
    }

    fn hold_piece(&mut self, row: &Row, offset: u64, is_marked: bool) {
        let FileObject { held, is_in_runs, .. } = &mut self.current;
        if self.keeps_schema && !std::mem::replace(is_in_runs, true) {
            held.extend_from_slice(b"    <byte_runs>\n");
        }
        let mark = if is_marked && self.keeps_schema { " deep:matched='1'" } else { "" };
        _ = writeln!(held, "    <byte_run file_offset='{offset}' len='{}'{mark}>   ", row.size);
        self.hold_digests(row, 6);
        self.current.held.extend_from_slice(b"    </byte_run>\n");
    }

    fn end_pieces(&mut self) {
        if std::mem::take(&mut self.current.is_in_runs) {
            self.current.held.extend_from_slice(b"    </byte_runs>\n");
        }
    }

    /// Writes what is held, after as much of the object's beginning as is still unwritten.
    /// `size` is that of the whole input of a row, if it is known by now.
    fn release(&mut self, out: &mut Output, name: &[u8], size: Option<(u64, &Row)>) {
        if !std::mem::replace(&mut self.current.is_open, true) {
            out.line().extend_from_slice(b"  <fileobject>\n");
            self.element(out, 4, "filename", name);
        }
        if let Some((size, row)) = size.filter(|_| !self.current.has_size) {
            self.current.has_size = true;
            let (xml, prefix) = match self.current.has_written_runs {
                true => (&mut self.current.held, "deep:"),
                false => (out.line(), ""),
            };
            let times = times(row, !self.settings.times.is_empty());
            for (tag, text) in [("filesize", size.to_string())].into_iter().chain(times) {
                _ = writeln!(xml, "    <{prefix}{tag}>{text}</{prefix}{tag}>");
            }
        }
        self.current.has_written_runs |= self.current.is_in_runs;
        out.line().append(&mut self.current.held);
    }

    fn close(&mut self, out: &mut Output) -> Result<()> {
        self.current = FileObject::default();
        out.line().append(&mut self.reports);
        out.line().extend_from_slice(b"  </fileobject>");
        out.end_line()
    }

    fn report(&mut self, out: &mut Output, parts: &[Part]) -> Result<()> {
        let words = parts.iter().map(|part| match part {
            Part::Text(text) | Part::Status(text, _) => text.as_bytes(),
            Part::Name(name) => name,
        });
        let start = out.line().len();
        self.element(out, 2, "deep:report", &words.collect::<Vec<_>>().concat());
        if self.keeps_schema {
            self.reports.extend(out.line().drain(start..));
            return Ok(());
        }
        out.line().pop();
        out.end_line()
    }

    /// Appends an element of outside text, on a line of its own.
    fn element(&self, out: &mut Output, indent: usize, tag: &str, content: &[u8]) {
        let shown = out.is_terminal().then(|| names::printable(content));
        let attribute = if self.keeps_schema { "deep:base64" } else { "base64" };
        let line = out.line();
        line.resize(line.len() + indent, b' ');
        xml::name_element(line, tag, attribute, shown.as_deref().map_or(content, str::as_bytes));
        line.push(b'\n');
    }
}

impl ListWriter for DfxmlWriter {
    fn needs(&self) -> Needs {
        Needs { stat: true, whole: true, ..Needs::default() }
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        if self.settings.rows == RowContent::MatchLine {
            return with_match_line(row, self.settings.which, |parts| self.report(out, parts));
        }
        let is_marked = self.settings.rows == RowContent::MarkedDigests && row.matched.is_some();
        match row.offset {
            Some(offset) => self.hold_piece(row, offset, is_marked),
            None => self.hold_digests(row, 4),
        }
        if is_marked && !self.keeps_schema {
            self.current.held.extend_from_slice(b"    <matched>1</matched>");
        } else if is_marked && row.offset.is_none() {
            self.current.held.extend_from_slice(b"    <deep:matched>1</deep:matched>\n");
        }
        if self.current.held.len() > MOST_HELD {
            let stat = row.stat.filter(|stat| stat.kind == Kind::File && stat.size > 0);
            self.release(out, row.name, stat.map(|stat| (stat.size, row)));
            out.flush()?;
        }
        Ok(())
    }

    fn other(&mut self, out: &mut Output, event: ListEvent) -> Result<()> {
        match event {
            ListEvent::Start => {
                out.line().extend_from_slice(PROLOGUE.as_bytes());
                self.append_configuration(out.line());
                self.append_creator(out);
                out.end_line()
            }
            ListEvent::InputDone { whole, was_cut } => {
                self.end_pieces();
                if was_cut {
                    self.hold_digests(whole, 4);
                }
                self.release(out, whole.name, Some((whole.size, whole)));
                self.close(out)
            }
            ListEvent::InputFailed { name, reason } => {
                self.current.held.clear();
                self.current.is_in_runs = self.current.has_written_runs;
                self.end_pieces();
                if self.settings.is_silent && !self.current.is_open {
                    return Ok(());
                }
                self.release(out, name, None);
                let is_late = self.keeps_schema && self.current.has_written_runs;
                self.element(
                    out,
                    4,
                    if is_late { "deep:error" } else { "error" },
                    reason.as_bytes(),
                );
                self.close(out)
            }
            ListEvent::Line(parts) => self.report(out, parts),
            ListEvent::End => {
                out.line().append(&mut self.reports);
                out.line().extend_from_slice(b"</dfxml>");
                out.end_line()
            }
            _ => Ok(()),
        }
    }
}

/// The name and text of each of a file's times. Those within an image are written on request.
fn times(row: &Row, are_requested: bool) -> Vec<(&'static str, String)> {
    let texts = match (row.stored.filter(|_| are_requested), row.stat) {
        (Some(_), _) => row.times().texts().to_vec(),
        (None, Some(stat)) => Vec::from(
            [stat.modified, stat.changed, stat.accessed]
                .map(|time| (time.seconds != 0).then(|| Utc::at(time.seconds).to_string())),
        ),
        (None, None) => Vec::new(),
    };
    let tags = FileTimes::columns(true).iter();
    let times = tags.zip(texts).filter_map(|(&tag, text)| Some((tag, text?)));
    // The schema has the number and the owner before the times.
    let numbers = row.times().numbers().filter(|_| are_requested);
    numbers.filter_map(|(tag, number)| Some((tag, number?.to_string()))).chain(times).collect()
}
