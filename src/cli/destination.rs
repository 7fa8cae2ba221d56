//! Where a verb's output goes. This is read from the words alone, so that it is known even of a call
//! that is wrong.

use std::any::TypeId;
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
use crate::list::{self, ListFile, ListFormat};
use crate::report::{FORMATS, ReportFormat};

pub struct Destination {
    /// `None` if the output is a list or an index, which a run that fails leaves as it was.
    format: Option<ReportFormat>,
    file: Option<PathBuf>,
    /// The other paths that were typed.
    inputs: Vec<PathBuf>,
}

impl Destination {
    pub fn of(verb: &Command, words: &Words) -> Self {
        let holds = |arg: &Arg, id: TypeId| arg.get_value_parser().type_id() == id;
        let has_report = verb.get_arguments().any(|it| holds(it, TypeId::of::<ReportFormat>()));
        // These two may be given their earlier output, and themselves refuse to replace the rest.
        let operands =
            words.operands.iter().filter(|_| !matches!(verb.get_name(), "hash" | "index"));
        let inputs = operands.map(PathBuf::from).collect();
        let mut this = Self { format: has_report.then_some(FORMATS[0]), file: None, inputs };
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
        } else if self.format.is_some() && (is_binary(file) || is_list(file)) {
            "it is no earlier report"
        } else {
            return Ok(());
        };
        let name = names::shown(file);
        Err(Error::Refused(format!("--output would replace {name}, and {what}; name another file")))
    }

    /// Writes the report of a run that could not begin, lest an empty or older one pass for it.
    pub fn report(&self, error: &Error) {
        let file = self.file.as_deref().filter(|_| self.require_safe().is_ok());
        if let Some(format) = self.format
            && let Ok(out) = Output::to(file).or_else(|_| Output::stdout())
        {
            _ = format::printer(out, format).run(|_| Err(Error::Refused(error.to_string())));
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
        && (suffix.is_some_and(is_side_file) || is_one_file(file, input))
}

fn is_binary(file: &Path) -> bool {
    let mut start = Vec::new();
    file.is_file()
        && File::open(file).and_then(|it| it.take(8 << 10).read_to_end(&mut start)).is_ok()
        && start.contains(&0)
}

/// A report as JSON or CSV may be a list too.
fn is_list(file: &Path) -> bool {
    list::holds_hashes(file)
        && !matches!(list::open(file, &[]), Ok(ListFile::Text(list))
            if matches!(list.about().format, ListFormat::Json | ListFormat::Table))
}
