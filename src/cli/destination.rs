//! Where a verb's output goes. This is read from the words alone, so that it is known even of a call
//! that is wrong.

use std::any::TypeId;
use std::fs::File;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};

use super::format;
use super::getopt::Words;
use crate::core::atomic::{self, behind_links, once_created};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::{is_one_file, read_start};
use crate::core::text::Output;
use crate::fixity::collection::read_names;
use crate::fixity::manifest::WITH_SIDECARS;
use crate::list::{self, Item, List};
use crate::report::{self, FORMATS, ReportFormat};
use crate::source::image;
use crate::tree::disk_kind;

/// How its keys and signatures begin.
const MINISIGN: &[u8] = b"untrusted comment:";

#[derive(Default)]
pub struct Destination {
    /// `None` if the output is a list, which a run that fails leaves as it was.
    format: Option<ReportFormat>,
    file: Option<PathBuf>,
    /// The paths that the run needs, each with its side files.
    own: Vec<PathBuf>,
    /// The paths beneath which it may read.
    trees: Vec<PathBuf>,
    /// The operands that may be lists of files to read, and the value of `--files0-from`.
    lists: Vec<PathBuf>,
    names_from: Option<PathBuf>,
    /// What `copy` copies. It is about to be erased, and must not change meanwhile.
    source: Option<PathBuf>,
}

impl Destination {
    pub fn of(verb: &Command, words: &Words) -> Self {
        let holds = |arg: &Arg, id: TypeId| arg.get_value_parser().type_id() == id;
        let has_report = verb.get_arguments().any(|it| holds(it, TypeId::of::<ReportFormat>()));
        let mut this = Self { format: has_report.then_some(FORMATS[0]), ..Self::default() };
        for (arg, value) in words.values(verb) {
            match arg.map(|it| it.get_id().as_str()) {
                Some("format") if has_report => {
                    this.format = value.to_str().and_then(ReportFormat::named).or(this.format);
                }
                // An index is no report, and `index` guards it.
                Some("output") => this.file = Some(value).filter(|_| verb.get_name() != "index"),
                id if arg.is_none_or(|it| holds(it, TypeId::of::<PathBuf>())) => {
                    this.own.push(value.clone());
                    if id == Some("files0_from") {
                        this.names_from = Some(value);
                    }
                }
                _ => {}
            }
        }
        let operands = Vec::from_iter(words.operands.iter().map(PathBuf::from));
        let takes = |id: &str| verb.get_positionals().any(|it| it.get_id() == id);
        this.source = operands.first().filter(|_| takes("source")).cloned();
        this.trees = [&this.own[..], &operands].concat();
        // A root that is left out is the working folder, where the names on standard input lie too.
        let lacks_root =
            takes("root") && operands.len() < 2 && !operands.iter().any(|it| it.is_dir());
        let is_piped = (operands.is_empty() && this.names_from.is_none())
            || operands.iter().chain(&this.names_from).any(|it| list::is_stdin(it));
        this.trees.extend((lacks_root || (has_report && is_piped)).then(|| ".".into()));
        // `hash * --output SUMS` names its earlier list among the files to hash.
        if has_report || !takes("paths") {
            this.own.extend_from_slice(&operands);
        }
        if !takes("paths") {
            this.lists = operands;
        }
        this
    }

    /// Refuses a file whose loss could matter. A report replaces its file even if the run fails.
    pub fn require_safe(&self) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        refuse(file, self.objection(file))?;
        require_expendable(file)
    }

    fn objection(&self, file: &Path) -> Option<&'static str> {
        // A device or an open descriptor, such as /dev/stdout, is not replaced.
        if atomic::resolve(file).is_none() || (file.exists() && !file.is_file()) {
            return None;
        } else if self.own.iter().any(|path| belongs_to(file, path)) {
            return Some("and it is one of this run's own files; name another file");
        } else if self.source.iter().any(|source| lies_in(file, source)) {
            return Some("in the source, which a copy never changes; name a file elsewhere");
        } else if !file.exists() {
            return None;
        } else if self.format.is_some() && self.is_listed(file) {
            return Some("and a listed file has its name; name another file");
        }
        let is_read = self.trees.iter().any(|tree| lies_in(file, tree));
        let is_replaceable = match (read_start(file, 8 << 10), self.format) {
            (Err(_), _) => false,
            (Ok(start), _) if start.is_empty() => true,
            (Ok(_), None) => !is_read || list::holds_hashes(file),
            (Ok(start), Some(_)) => {
                report::is_earlier_report(file, &start) || !(is_read || is_precious(file, &start))
            }
        };
        (!is_replaceable).then_some(match is_read {
            true => "and it is among the files that this run reads; name a file elsewhere",
            false => "and it is no earlier report; name another file",
        })
    }

    /// Whether a list has the name of `file`, in any folder: its paths are not yet mapped.
    fn is_listed(&self, file: &Path) -> bool {
        let own = folded(names::bytes(behind_links(file).file_name().unwrap_or_default()));
        let is_it = |path: &[u8]| folded(names::file_name(&names::with_slashes(path))) == own;
        let has_it = |path: &PathBuf| {
            let Ok(mut list) = List::open(path, &[]) else { return false };
            while let Ok(Some(item)) = list.next_item() {
                if matches!(item, Item::Entry(entry) if entry.name.is_some_and(is_it)) {
                    return true;
                }
            }
            false
        };
        // Opening a pipe to look would take its data.
        let named = self.names_from.iter().filter(|it| it.is_file()).flat_map(|it| read_names(it));
        named.flatten().any(|path| is_it(names::bytes(&path)))
            || self.lists.iter().filter(|it| it.is_file()).any(has_it)
    }

    /// Marks an earlier report as out of date, in case this run is killed or cannot write its own.
    pub fn begin(&self) {
        let (Some(format), Some(file)) = (self.format, &self.file) else { return };
        if atomic::resolve(file).is_some_and(|place| place.is_file()) {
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

fn refuse(file: &Path, objection: Option<&str>) -> Result<()> {
    let Some(objection) = objection else { return Ok(()) };
    Err(Error::Refused(format!("--output would replace {}, {objection}", names::shown(file))))
}

/// Refuses what no list or report can have been: a key, a kept manifest, or data that may be a part
/// of the very image that is read.
pub fn require_expendable(file: &Path) -> Result<()> {
    if atomic::resolve(file).is_none() || !file.is_file() {
        return Ok(());
    }
    let start = read_start(file, 8 << 10).unwrap_or_default();
    // A list may end its lines with single NULs.
    let is_binary = start.windows(2).any(|it| matches!(it, [0, 0] | [1..=6, _]));
    let is_data = is_binary || start.starts_with(MINISIGN) || is_part_of_a_disk(file);
    let objection = match start.is_empty() {
        true => None,
        false if file.with_added_extension("state").exists() && list::holds_hashes(file) => {
            Some("a manifest with a state; change it with `deepsum update`")
        }
        false => (is_data && !list::holds_hashes(file) && !report::is_earlier_report(file, &start))
            .then_some("and it is no earlier list or report; name another file"),
    };
    refuse(file, objection)
}

/// A raw segment or a VMDK's descriptor may begin with any text.
fn is_part_of_a_disk(file: &Path) -> bool {
    let is_disk = |first: PathBuf| disk_kind(&first).is_some();
    image::is_named_as_part(file) && image::first_segment(file).is_ok_and(is_disk)
}

/// Where a path leads, whether or not it exists yet.
fn place(path: &Path) -> PathBuf {
    once_created(&std::path::absolute(behind_links(path)).unwrap_or_else(|_| path.into()))
}

/// Whether `file` is `input`, the manifest beside that, or a side file of either.
fn belongs_to(file: &Path, input: &Path) -> bool {
    let (own, other) = (place(file), place(input));
    let is_side_file = |suffix: &[u8]| {
        let suffix = suffix.strip_prefix(b".manifest").unwrap_or(suffix);
        WITH_SIDECARS.iter().any(|it| it.as_bytes() == suffix)
    };
    names::bytes(&own).strip_prefix(names::bytes(&other)).is_some_and(is_side_file)
        || is_one_file(file, input)
        || is_one_name(&own, &other)
}

pub fn lies_in(file: &Path, folder: &Path) -> bool {
    let folder = place(folder);
    place(file).ancestors().any(|it| is_one_name(it, &folder))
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

/// Whether it is binary, a minisign key or signature, or a hash list. A report in JSON or CSV may
/// have digests too, but it begins by naming a `status`.
fn is_precious(file: &Path, start: &[u8]) -> bool {
    let first = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let has_status =
        first.split(|byte| b",:{".contains(byte)).any(|it| matches!(it, b"status" | b"\"status\""));
    start.contains(&0) || start.starts_with(MINISIGN) || (!has_status && list::holds_hashes(file))
}
