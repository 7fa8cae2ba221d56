//! The commands that resolve a failed audit or a refused update, ready to paste.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use itertools::Itertools;

use super::event::{Event, Listener};
use super::findings::counted;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ACCEPT_FILE, MAX_CHANGES, either, hint};
use crate::fixity::collection::Collection;
use crate::fixity::manifest::{HISTORY, PREVIOUS, STATE, SUSPECTS, VERIFIED};
use crate::fixity::paths::quoted;
use crate::fixity::verdict::Inventory;

/// More files than this are named in `MANIFEST.pending`.
const MOST_NAMED: usize = 8;

/// The words of a command. A job is given those that started it, so its advice keeps every option.
#[derive(Clone, Debug, Default)]
pub struct CommandLine(Vec<Vec<u8>>);

impl CommandLine {
    #[cfg(feature = "cli")]
    pub fn of_words(words: impl Iterator<Item: AsRef<OsStr>>) -> Self {
        Self(words.map(|word| names::bytes(&word).into()).collect())
    }

    /// Another verb of the same program, on a manifest and its root.
    pub fn verb(&self, verb: &str, manifest: &Path, root: &Path) -> Self {
        let program = self.0.first().cloned().unwrap_or("deepsum".into());
        Self(vec![
            program,
            verb.into(),
            operand(names::bytes(manifest)),
            operand(names::bytes(root)),
        ])
    }

    /// The plain command, for a job that something else has started.
    pub fn or_verb(&self, verb: &str, manifest: &Path, root: &Path) -> Self {
        if self.0.is_empty() { self.verb(verb, manifest, root) } else { self.clone() }
    }

    /// Adds a flag, unless it is there.
    pub fn flag_if(self, is_needed: bool, flag: &str) -> Self {
        let is_there = self.0.iter().any(|word| word == flag.as_bytes());
        if is_needed && !is_there { self.with([flag.into()]) } else { self }
    }

    /// Adds an option for each value that it does not have yet.
    pub fn option(self, option: &str, values: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let given: HashSet<_> =
            (0..self.0.len()).filter_map(|at| self.value_at(at, option)).collect();
        let values = values.into_iter().map(|it| operand(names::bytes(&it)));
        let values = Vec::from_iter(values.filter(|value| !given.contains(&value[..])));
        self.with(values.into_iter().flat_map(|value| [option.into(), value]))
    }

    /// With this `--max-changes`, if any, in place of its own.
    pub fn with_limit(mut self, count: Option<usize>) -> Self {
        let option = &MAX_CHANGES.to_string();
        while let Some(at) =
            (0..self.0.len()).find(|&at| count.is_some() && self.value_at(at, option).is_some())
        {
            let words = if self.0[at] == option.as_bytes() { 2 } else { 1 };
            self.0.drain(at..at + words);
        }
        self.option(option, count.map(|count| count.to_string()))
    }

    /// The value of `option`, if the word at `at` gives it.
    fn value_at(&self, at: usize, option: &str) -> Option<&[u8]> {
        match self.0[at].strip_prefix(option.as_bytes())? {
            [] => self.0.get(at + 1).map(Vec::as_slice),
            rest => rest.strip_prefix(b"="),
        }
    }

    /// Ends a sentence with the command, on a line of its own, or for a library's user with `plain`.
    pub fn or_else(&self, plain: String) -> String {
        either(format!(":\n    {self}"), format!(", {plain}"))
    }

    /// Renames something to a free name beside it.
    pub fn move_aside(path: &Path) -> Self {
        let longer = |name: &Vec<u8>| Some([name, &b".aside"[..]].concat());
        let from = operand(names::bytes(path));
        let mut longer_names = std::iter::successors(longer(&from), longer);
        let to = longer_names.find(|name| names::to_path(name).symlink_metadata().is_err());
        Self(vec!["mv".into(), from, to.unwrap_or_default()])
    }

    fn with(mut self, words: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let end = self.0.iter().position(|word| word == b"--").unwrap_or(self.0.len());
        self.0.splice(end..end, words);
        self
    }
}

/// A path that cannot be taken for an option.
fn operand(path: &[u8]) -> Vec<u8> {
    if path.starts_with(b"-") { [b"./", path].concat() } else { path.into() }
}

/// As a POSIX shell takes it. Nothing in it steers a terminal.
impl fmt::Display for CommandLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let spell = |word: &Vec<u8>| match names::printable(word) {
            text if text.as_bytes() == word && !word.is_empty() => quoted(&text),
            _ => format!("$'{}'", word.escape_ascii()),
        };
        out.write_str(&self.0.iter().map(spell).join(" "))
    }
}

/// The files that a command is to name.
pub struct NamedFiles<'a> {
    paths: Vec<Vec<u8>>,
    root: &'a Path,
    list: Option<PathBuf>,
}

impl<'a> NamedFiles<'a> {
    /// With a `collection`, a long list is written beside its manifest.
    pub fn new(paths: Vec<Vec<u8>>, root: &'a Path, collection: Option<&Collection>) -> Self {
        let collection = collection.filter(|_| paths.len() > MOST_NAMED);
        let typed = || paths.iter().map(|path| as_typed(root, path));
        Self { list: collection.and_then(|it| it.write_pending(typed()).ok()), paths, root }
    }

    pub fn accepted_by(&self, command: CommandLine) -> CommandLine {
        match &self.list {
            Some(list) => command.option("--accept-files-from", [list]),
            None => {
                command.option("--accept-file", self.paths.iter().map(|it| as_typed(self.root, it)))
            }
        }
    }

    /// `None` if none of them has a record, or is a file to set aside.
    pub fn restored_by(&self, command: CommandLine, entries: &Inventory) -> Option<CommandLine> {
        let mut recorded = self
            .paths
            .iter()
            .filter(|path| {
                entries.find(path).is_some() || self.root.join(names::to_path(path)).is_file()
            })
            .peekable();
        recorded.peek()?;
        Some(match &self.list {
            Some(list) => command.option("--restore-files-from", [list]),
            None => command.option("--restore", recorded.map(|it| as_typed(self.root, it))),
        })
    }
}

/// With the root `a`, a typed `a/b` may mean `b`, so that path is given as `a/a/b`.
fn as_typed(root: &Path, path: &[u8]) -> PathBuf {
    let path = names::to_path(path);
    if path.starts_with(root) { root.join(path) } else { path }
}

/// Says when a command is the right one, and gives it on a line of its own.
pub fn advise(listener: &mut Listener, when: &str, command: impl fmt::Display) -> Result<()> {
    let text = hint(Some(format!("{when}:\n    {command}")));
    text.map_or(Ok(()), |text| listener(Event::message(None, &text)))
}

pub const TO_RESTORE: &str =
    "to restore the recorded files from a replica or backup, and keep what they replace";
pub const TO_ACCEPT: &str = "if the changes were meant, or no copy is left, record them";

fn rebuild_command(command: &CommandLine, collection: &Collection, root: &Path) -> CommandLine {
    command.verb("update", &collection.path, root).flag_if(true, "--rebuild")
}

/// The fault of a manifest that disagrees with its state about `paths`.
pub fn out_of_step(collection: &Collection, paths: &[Vec<u8>]) -> String {
    let state = collection.side_file(STATE);
    format!(
        "the manifest {} has rotted, lost lines or been replaced by an older one: it lacks {} that \
         {} has, such as that of {}. Nothing was recorded or repaired. If the manifest is right, \
         give update {ACCEPT_FILE} for each such file",
        names::shown(&collection.path),
        counted(paths.len(), "record"),
        names::shown(&state),
        names::printable(&paths[0]),
    )
}

/// The remark on unlisted files that match records which only the state has.
pub fn lost_lines(collection: &Collection, count: usize) -> Option<String> {
    let (name, records) = (names::shown(&collection.path), counted(count, "record"));
    (count > 0).then(|| {
        format!("the manifest {name} lacks {records} that its state has; those files are intact")
    })
}

pub fn advise_rebuild(
    listener: &mut Listener,
    command: &CommandLine,
    collection: &Collection,
    root: &Path,
) -> Result<()> {
    let when = "to rebuild the manifest from its state, and keep the present one";
    advise(listener, when, rebuild_command(command, collection, root))
}

/// Adds the way out to the error of a manifest that is absent or cannot be read as one.
pub fn with_rebuild(
    error: Error,
    command: &CommandLine,
    collection: &Collection,
    root: &Path,
) -> Error {
    let is_of_manifest = match &error {
        Error::Io { path, .. } | Error::Damaged { path, .. } => *path == collection.path,
        error => matches!(error, Error::Refused(_)),
    };
    if !is_of_manifest || !collection.can_rebuild() {
        return error;
    }
    let rebuild = rebuild_command(command, collection, root);
    let rebuild = rebuild.or_else("use `rebuild`".into());
    Error::Refused(format!("{error}; to rebuild the manifest from its state{rebuild}"))
}

/// Refuses to begin a manifest whose side files show that there was one, since a new one would
/// record whatever has happened to the files. An interrupted first update leaves only a state.
pub fn require_no_earlier(collection: &Collection) -> Result<()> {
    let exists = |suffix: &&str| collection.side_file(suffix).exists();
    let has_logs = [HISTORY, VERIFIED].iter().any(exists) || (exists(&SUSPECTS) && !exists(&STATE));
    if !has_logs && !collection.can_rebuild() {
        return Ok(());
    }
    let left = [STATE, SUSPECTS, HISTORY, VERIFIED].into_iter().filter(exists);
    let left =
        left.map(|suffix| names::shown(&collection.side_file(suffix)).into_owned()).join(", ");
    let (name, previous) = (names::shown(&collection.path), collection.side_file(PREVIOUS));
    let or_previous =
        if exists(&PREVIOUS) { format!(" or {}", names::shown(&previous)) } else { String::new() };
    Err(Error::Refused(format!(
        "{name} has vanished, and a new one would record any damage. Put it back from a \
         backup{or_previous}, or delete {left} to begin afresh"
    )))
}

/// The refusal to `act` on a root that cannot be told from another.
pub fn needs_root_name(act: &str, command: &CommandLine, root: &Path) -> Error {
    Error::Refused(format!(
        "cannot {act}: the volume of {} does not say which replica this is. Give each replica a \
         name, and use it every time{}",
        names::shown(root),
        command.clone().option("--root-name", ["NAME"]).or_else("with `root_name`".into()),
    ))
}
