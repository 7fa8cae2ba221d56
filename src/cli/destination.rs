//! Where a verb's output goes. This is read from the words alone, so that it is known even of a call
//! that is wrong.

use std::any::TypeId;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};

use super::format;
use super::getopt::Words;
use crate::core::atomic::{behind_links, once_created};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::is_one_file;
use crate::core::text::Output;
use crate::fixity::manifest::WITH_SIDECARS;
use crate::list::{self, List};
use crate::report::{self, FORMATS, ReportFormat};

pub struct Destination {
    /// `None` if the output is a list or an index, which a run that fails leaves as it was.
    format: Option<ReportFormat>,
    file: Option<PathBuf>,
    /// The other paths that were typed.
    inputs: Vec<PathBuf>,
    /// The operands, which may be folders to read or lists of files to read.
    operands: Vec<PathBuf>,
    verb: String,
}

impl Destination {
    pub fn of(verb: &Command, words: &Words) -> Self {
        let holds = |arg: &Arg, id: TypeId| arg.get_value_parser().type_id() == id;
        let has_report = verb.get_arguments().any(|it| holds(it, TypeId::of::<ReportFormat>()));
        let operands = Vec::from_iter(words.operands.iter().map(PathBuf::from));
        // These two may be given their earlier output, and themselves refuse to replace the rest.
        let inputs =
            if matches!(verb.get_name(), "hash" | "index") { Vec::new() } else { operands.clone() };
        let format = has_report.then_some(FORMATS[0]);
        let mut this = Self { format, file: None, inputs, operands, verb: verb.get_name().into() };
        for (arg, value) in words.values(verb) {
            match arg.map(|it| it.get_id().as_str()) {
                Some("format") if has_report => {
                    this.format = value.to_str().and_then(ReportFormat::named).or(this.format);
                }
                Some("output") => this.file = Some(value).filter(|_| verb.get_name() != "index"),
                _ if arg.is_none_or(|it| holds(it, TypeId::of::<PathBuf>())) => {
                    this.inputs.push(value)
                }
                _ => {}
            }
        }
        this
    }

    /// Refuses a file whose loss could matter. A report replaces its file even if the run fails.
    pub fn require_safe(&self) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let what = if self.inputs.iter().any(|input| belongs_to(file, input)) {
            "it is one of this run's own files"
        } else if start_of(file).is_none_or(|start| self.is_earlier_output(file, &start)) {
            return Ok(());
        } else if self.may_read(file) {
            "it is among the files that this run reads"
        } else if self.format.is_some() && (is_precious(file) || list::holds_hashes(file)) {
            "it is no earlier report"
        } else {
            return Ok(());
        };
        let name = names::shown(file);
        Err(Error::Refused(format!("--output would replace {name}, and {what}; name another file")))
    }

    fn is_earlier_output(&self, file: &Path, start: &[u8]) -> bool {
        if self.format.is_some() { report::is_report(start) } else { list::holds_hashes(file) }
    }

    /// Whether `file` lies in a folder that was typed, or some list to be checked has its name.
    fn may_read(&self, file: &Path) -> bool {
        let Ok(file) = file.canonicalize() else { return false };
        let holds = |folder: &Path| {
            folder
                .canonicalize()
                .is_ok_and(|folder| file.ancestors().any(|it| is_one_name(it, &folder)))
        };
        let reads_here = match &*self.verb {
            "audit" | "update" => {
                self.operands.len() < 2 && !self.operands.iter().any(|it| it.is_dir())
            }
            "check" => {
                self.operands.is_empty() || self.operands.iter().any(|it| list::is_stdin(it))
            }
            _ => false,
        };
        let reads_lists = matches!(&*self.verb, "audit" | "update" | "check");
        let is_listed =
            |list: &PathBuf| file.file_name().is_some_and(|name| lists_name(list, name));
        self.inputs.iter().chain(&self.operands).any(|input| holds(input))
            || (reads_here && holds(Path::new(".")))
            || (reads_lists && self.operands.iter().any(is_listed))
    }

    /// Marks an earlier report as out of date, in case this run is killed or cannot write its own.
    pub fn begin(&self) {
        let (Some(format), Some(file)) = (self.format, &self.file) else { return };
        if start_of(file).is_some_and(|start| report::is_report(&start)) {
            let error = Error::Refused("the run has not finished".into());
            // On a full disk, or in a folder that is closed to us, it can still be emptied.
            if Output::replacing(file)
                .and_then(|out| format::printer(out, format).stop(&error))
                .is_err()
            {
                _ = File::create(file);
            }
        }
    }

    /// Writes the report of a run that could not begin, lest an empty or older one pass for it.
    pub fn report(&self, error: &Error) {
        let file = self.file.as_deref().filter(|_| self.require_safe().is_ok());
        if let Some(format) = self.format
            && let Ok(out) = Output::to(file).or_else(|_| Output::stdout())
        {
            _ = format::printer(out, format).stop(error);
        }
    }
}

/// Whether `file` is `input`, the manifest beside that, or a side file of either. None need exist.
fn belongs_to(file: &Path, input: &Path) -> bool {
    let place = |path: &Path| std::path::absolute(behind_links(path)).map(|it| once_created(&it));
    let (Ok(own), Ok(other)) = (place(file), place(input)) else { return false };
    let is_side_file = |suffix: &[u8]| {
        let suffix = suffix.strip_prefix(b".manifest").unwrap_or(suffix);
        WITH_SIDECARS.iter().any(|it| it.as_bytes() == suffix)
    };
    let suffix = names::bytes(&own).strip_prefix(names::bytes(&other));
    // A device, such as /dev/null, loses nothing.
    (file.is_file() || !file.exists())
        && (suffix.is_some_and(is_side_file)
            || is_one_file(file, input)
            || is_one_name(&own, &other))
}

/// A file system that ignores case may still give each spelling of a name its own inode, as FUSE does.
fn is_one_name(one: &Path, other: &Path) -> bool {
    let stamp = |path: &Path| path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    one == other
        || (folded(names::bytes(one)) == folded(names::bytes(other))
            && stamp(one).is_some_and(|it| stamp(other) == Some(it)))
}

fn folded(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_lowercase()
}

fn lists_name(list: &Path, name: &OsStr) -> bool {
    // Opening a pipe to look would take its data.
    let Some(Ok(mut list)) = list.is_file().then(|| List::open(list, &[])) else { return false };
    let name = folded(names::bytes(name));
    loop {
        match list.next_entry() {
            Ok(Some(entry)) if entry.name.is_none_or(|it| folded(names::file_name(it)) != name) => {
            }
            Ok(found) => return found.is_some(),
            // What follows the damage may have it.
            Err(_) => return true,
        }
    }
}

/// `None` unless it is a regular file with something in it.
fn start_of(file: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    file.is_file().then(|| File::open(file)?.take(8 << 10).read_to_end(&mut start));
    Some(start).filter(|start| !start.is_empty())
}

/// Whether it is binary, or a minisign key or signature.
fn is_precious(file: &Path) -> bool {
    start_of(file)
        .is_some_and(|start| start.contains(&0) || start.starts_with(b"untrusted comment:"))
}
