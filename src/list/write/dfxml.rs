//! Digital Forensics XML, laid out as hashdeep does it.

use std::io::Write;
use std::time::SystemTime;

use super::hashdeep::with_match_line;
use super::{ListEvent, ListWriter, Needs, Row, RowContent, WriterSettings};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Exact;
use crate::core::text::{self, Output, Part, Utc, xml};
use crate::sys::{self, Kind, Stat};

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
    current: OpenFileObject,
}

/// What is known of the input in hand.
#[derive(Default)]
struct OpenFileObject {
    /// Elements that are not yet written.
    held: Vec<u8>,
    is_open: bool,
    has_size: bool,
}

impl DfxmlWriter {
    pub fn new(settings: WriterSettings) -> Self {
        Self { settings, current: OpenFileObject::default() }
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
        element(out, 4, "program", env!("CARGO_PKG_NAME").as_bytes());
        element(out, 4, "version", env!("CARGO_PKG_VERSION").as_bytes());
        out.line().extend_from_slice(b"    <execution_environment>\n");
        let tags = ["os_sysname", "os_release", "os_version", "host", "arch"];
        for (tag, value) in tags.into_iter().zip(sys::describe_host()) {
            element(out, 6, tag, value.as_bytes());
        }
        let words: Vec<_> = self.settings.command_line.words.iter().map(names::bytes).collect();
        element(out, 6, "command_line", &words.join(&b' '));
        if let Some(id) = sys::user_id() {
            _ = writeln!(out.line(), "      <uid>{id}</uid>");
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        _ = writeln!(out.line(), "      <start_time>{}</start_time>", Utc::at(now as i64));
        out.line().extend_from_slice(b"    </execution_environment>\n  </creator>");
    }

    fn hold_digests(&mut self, row: &Row, indent: usize) {
        let (held, Some(digests)) = (&mut self.current.held, row.digests) else { return };
        for (column, &algorithm) in self.settings.columns.iter().enumerate() {
            let kind = algorithm.to_string().to_ascii_uppercase();
            _ = write!(held, "{:indent$}<hashdigest type='{kind}'>", "");
            // An empty element says that the file was too small for this digest.
            text::digest(held, algorithm, digests.get(column).unwrap_or_default());
            held.extend_from_slice(b"</hashdigest>\n");
        }
    }

    /// Writes what is held, after as much of the object's beginning as is still unwritten.
    fn release(&mut self, out: &mut Output, name: &[u8], size: Option<(u64, Option<&Stat>)>) {
        if !std::mem::replace(&mut self.current.is_open, true) {
            out.line().extend_from_slice(b"  <fileobject>\n");
            element(out, 4, "filename", name);
        }
        if let Some((size, stat)) = size.filter(|_| !self.current.has_size) {
            self.current.has_size = true;
            _ = writeln!(out.line(), "    <filesize>{size}</filesize>");
            stat.inspect(|stat| append_times(out.line(), stat));
        }
        out.line().append(&mut self.current.held);
    }

    fn close(&mut self, out: &mut Output) -> Result<()> {
        self.current = OpenFileObject::default();
        out.line().extend_from_slice(b"  </fileobject>");
        out.end_line()
    }
}

impl ListWriter for DfxmlWriter {
    fn needs(&self) -> Needs {
        Needs { stat: true, head: false, whole: true }
    }

    fn row(&mut self, out: &mut Output, row: &Row) -> Result<()> {
        if self.settings.rows == RowContent::MatchLine {
            return with_match_line(row, self.settings.which, |parts| report(out, parts));
        }
        if let Some(offset) = row.offset {
            let (held, size) = (&mut self.current.held, row.size);
            _ = writeln!(held, "    <byte_run file_offset='{offset}' len='{size}'>   ");
            self.hold_digests(row, 6);
            self.current.held.extend_from_slice(b"    </byte_run>\n");
        } else {
            self.hold_digests(row, 4);
        }
        if self.settings.rows == RowContent::MarkedDigests && row.matched.is_some() {
            self.current.held.extend_from_slice(b"    <matched>1</matched>");
        }
        if self.current.held.len() > MOST_HELD {
            let stat = row.stat.filter(|stat| stat.kind == Kind::File && stat.size > 0);
            self.release(out, row.name, stat.map(|stat| (stat.size, Some(stat))));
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
                if was_cut {
                    self.hold_digests(whole, 4);
                }
                self.release(out, whole.name, Some((whole.size, whole.stat)));
                self.close(out)
            }
            ListEvent::InputFailed { name, reason } => {
                self.current.held.clear();
                if self.settings.is_silent && !self.current.is_open {
                    return Ok(());
                }
                self.release(out, name, None);
                element(out, 4, "error", reason.as_bytes());
                self.close(out)
            }
            ListEvent::Line(parts) => report(out, parts),
            ListEvent::End => {
                out.line().extend_from_slice(b"</dfxml>");
                out.end_line()
            }
            _ => Ok(()),
        }
    }
}

fn report(out: &mut Output, parts: &[Part]) -> Result<()> {
    let words = parts.iter().map(|part| match part {
        Part::Text(text) => text.as_bytes(),
        Part::Name(name) => name,
    });
    element(out, 2, "deep:report", &words.collect::<Vec<_>>().concat());
    out.line().pop();
    out.end_line()
}

/// Appends an element of outside text, on a line of its own.
fn element(out: &mut Output, indent: usize, tag: &str, content: &[u8]) {
    let shown = out.is_terminal().then(|| names::printable(content));
    let line = out.line();
    line.resize(line.len() + indent, b' ');
    xml::name_element(line, tag, shown.as_deref().map_or(content, str::as_bytes));
    line.push(b'\n');
}

fn append_times(xml: &mut Vec<u8>, stat: &Stat) {
    for (tag, time) in [("mtime", stat.modified), ("ctime", stat.changed), ("atime", stat.accessed)]
    {
        if time.seconds != 0 {
            _ = writeln!(xml, "    <{tag}>{}</{tag}>", Utc::at(time.seconds));
        }
    }
}
