//! Opens a LIST argument, for every command.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::about::{About, NameUse, PathOrigin};
use super::column::{Columns, DigestColumn};
use super::encoding::decode_wide;
use super::entry::{EntryBuffer, ListEntry};
use super::formats::{Reader, Step};
use super::head::mostly;
use super::spelling::image_prefix;
use super::wrapping::Unwrapped;
use super::{fields, recognise, unsupported};
use crate::core::error::{Error, Result};
use crate::core::record::Algorithm;
use crate::sys;

/// The first bytes of an index file.
pub const INDEX_MAGIC: &[u8; 8] = b"\x89DSINDEX";
pub(super) const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

pub const STDIN_TWICE: &str =
    "`-` is given twice, but standard input can be read only once; save one list to a file";

/// [`About::comments`] holds at most this many bytes. Later comments arrive as items.
const OPENING_COMMENT_BYTES: usize = 16 << 20;

/// How many entries are read to learn how a list names its files.
const PREVIEWED_ENTRIES: usize = 200;

/// What a LIST argument turned out to be.
pub enum ListFile {
    /// To be read once, from start to end.
    Text(Box<List>),
    /// An SQLite database, which `known` searches where it lies.
    Database,
    /// An index, which `known` searches where it lies.
    Index,
}

/// Whether a LIST argument means standard input: it is `-`, and no file has that name.
/// Such a list has no state file or signature beside it.
pub fn is_stdin(argument: &Path) -> bool {
    argument.as_os_str() == "-" && argument.symlink_metadata().is_err()
}

/// The bytes of a LIST argument.
fn open_bytes(argument: &Path) -> Result<File> {
    static IS_STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
    if !is_stdin(argument) {
        return File::open(argument).map_err(Error::at(argument));
    }
    if IS_STDIN_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Error::Refused(STDIN_TWICE.into()));
    }
    sys::stdin_file().map_err(Error::at(argument))
}

/// Opens a LIST argument of any sort. `hint` is what the user said the digests are, if anything.
pub fn open(argument: &Path, hint: &[Algorithm]) -> Result<ListFile> {
    open_with(argument, Columns::new(argument, hint))
}

/// As [`open`], where the hint adds to the algorithms that are possible and rules none out.
pub fn open_unranked(argument: &Path, hint: &[Algorithm]) -> Result<ListFile> {
    open_with(argument, Columns::admitting(argument, hint))
}

fn open_with(argument: &Path, columns: Columns) -> Result<ListFile> {
    let opened = by_content(open_bytes(argument)?, argument, columns)?;
    if !matches!(opened, ListFile::Text(_)) && !argument.is_file() {
        let problem = "an index or database cannot be read from a pipe or standard input; \
            save it to a file, and name that";
        return Err(Error::damaged(argument, None, problem));
    }
    Ok(opened)
}

/// Whether a file is a list with at least one usable entry, an index or a database.
pub fn holds_hashes(path: &Path) -> bool {
    // Opening a pipe to look would take its data, or wait for some.
    let Some(Ok(opened)) = path.is_file().then(|| open(path, &[])) else { return false };
    let ListFile::Text(mut list) = opened else { return true };
    let mut steps = std::iter::from_fn(|| list.step().ok().filter(|step| *step != Step::End));
    steps.any(|step| step == Step::Entry)
}

/// Whether a file is a list, or may be one that is damaged: it is empty, or has hashdeep's header,
/// or a digest in most of its first lines.
pub fn resembles_a_list(path: &Path) -> bool {
    /// A longer line is a whole document, or no text.
    const LONGEST_RECORD: usize = 4096;
    let Ok(file) = File::open(path) else { return false };
    let Ok(Unwrapped { start, .. }) = Unwrapped::new(Box::new(file)) else { return true };
    let mut text = Vec::new();
    _ = decode_wide(&start, Box::new(Cursor::new(start.clone()))).read_to_end(&mut text);
    let lines = text.split(|&byte| byte == b'\n').filter(|it| !fields::is_blank_or_comment(it));
    let is_record = |line: &[u8]| line.len() < LONGEST_RECORD && fields::holds_a_digest(line);
    text.is_empty() || text.starts_with(b"%%%% ") || mostly(lines, is_record) || holds_hashes(path)
}

/// Tells the three sorts of LIST apart, and starts reading one that is text.
pub(super) fn by_content(
    bytes: impl Read + Send + 'static,
    path: &Path,
    columns: Columns,
) -> Result<ListFile> {
    let unwrapped = Unwrapped::new(Box::new(bytes)).map_err(|stop| stop.at(path))?;
    let (start, is_signed) = (unwrapped.start.clone(), unwrapped.is_signed);
    let is_wrapped = is_signed || unwrapped.is_compressed;
    for (magic, file) in [(&SQLITE_MAGIC[..], ListFile::Database), (INDEX_MAGIC, ListFile::Index)] {
        if start.starts_with(magic) {
            let problem = "an index or database cannot be searched while compressed; unpack it";
            return if is_wrapped { Err(Error::damaged(path, None, problem)) } else { Ok(file) };
        }
    }
    let (names, is_sound) = preview(&start, path, &columns);
    if names.is_empty()
        && !is_sound
        && let Some(refusal) = unsupported::by_words(&start)
    {
        return Err(refusal.at(path));
    }
    let opened = recognise::list(&start, unwrapped.into_bytes(), path, &columns);
    let (about, reader) = opened.map_err(|stop| stop.at(path))?;
    let about = About { is_signed, ..with_naming(about, &names) };
    let row = EntryBuffer::new(columns);
    let mut list = List { path: path.into(), about, is_wrapped, reader, row, pending: None };
    let mut kept = 0;
    while list.pending.is_none() {
        match list.step()? {
            Step::Comment if kept < OPENING_COMMENT_BYTES => {
                kept += list.row.label.len() + size_of::<Vec<u8>>();
                list.about.comments.push(list.row.label.clone());
            }
            step => list.pending = Some(step),
        }
    }
    Ok(ListFile::Text(Box::new(list)))
}

/// Reads a copy of a list's start. Gives the names of its first entries, and whether all was well.
fn preview(start: &[u8], path: &Path, columns: &Columns) -> (Vec<Vec<u8>>, bool) {
    let copy = Box::new(Cursor::new(start.to_vec()));
    let Ok((_, mut reader)) = recognise::list(start, copy, path, columns) else {
        return (Vec::new(), false);
    };
    let mut row = EntryBuffer::new(columns.clone());
    let (mut names, mut is_sound) = (Vec::new(), true);
    while names.len() < PREVIEWED_ENTRIES {
        match reader(&mut row) {
            Ok(Step::Entry) => names.push(row.name.clone()),
            Ok(Step::Comment) => {}
            Ok(Step::Damaged(_)) => is_sound = false,
            Ok(Step::End) => break,
            Err(_) => return (names, false),
        }
    }
    (names, is_sound)
}

/// Learns how a list names its files from its first entries.
fn with_naming(mut about: About, names: &[Vec<u8>]) -> About {
    if !names.is_empty() && names.iter().all(Vec::is_empty) {
        about.naming = NameUse::Labels;
    }
    let is_in_image = |name: &Vec<u8>| image_prefix(name).is_some() && name.contains(&b'\\');
    if about.origin == PathOrigin::Unknown && names.iter().any(is_in_image) {
        about.origin = PathOrigin::Image;
    }
    about
}

/// The next thing in a list.
pub enum Item<'a> {
    Entry(ListEntry<'a>),
    /// A `##` line that is not among [`About::comments`], less its `##` and one space.
    Comment(&'a [u8]),
    /// A line that cannot be used, as an [`Error::Damaged`]. Reading may go on.
    Damaged(Error),
}

/// A list being read.
pub struct List {
    path: PathBuf,
    about: About,
    /// Whether it was compressed or signed.
    is_wrapped: bool,
    reader: Reader,
    row: EntryBuffer,
    /// The first step after the opening comments, which was read to find where they end.
    pending: Option<Step>,
}

impl List {
    /// As [`open`], for callers that have no use for a database or an index.
    pub fn open(path: &Path, hint: &[Algorithm]) -> Result<Self> {
        Self::read(open_bytes(path)?, path, hint)
    }

    /// Opens a list that deepsum is about to write, such as a manifest. Here `-` is a file's name.
    pub fn open_file(path: &Path) -> Result<Self> {
        let list = Self::read(File::open(path).map_err(Error::at(path))?, path, &[])?;
        let problem = "a compressed or clearsigned list cannot be rewritten; unpack it first";
        if list.is_wrapped { Err(Error::damaged(path, None, problem)) } else { Ok(list) }
    }

    /// As [`List::open`], from any reader. `path` names the list.
    pub fn read(
        bytes: impl Read + Send + 'static,
        path: &Path,
        hint: &[Algorithm],
    ) -> Result<Self> {
        let what = match by_content(bytes, path, Columns::new(path, hint))? {
            ListFile::Text(list) => return Ok(*list),
            ListFile::Database => "a database",
            ListFile::Index => "an index",
        };
        let advice = "holds no paths; use `deepsum triage` to look files up in it";
        Err(Error::damaged(path, None, format!("{what} {advice}")))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn about(&self) -> &About {
        &self.about
    }

    /// What to say after its name, once it has been read, of the rows that were no digests.
    pub fn other_rows(&self) -> Option<String> {
        match self.row.other_rows {
            0 => None,
            1 => Some("1 row is not a file's digest, and was passed over".into()),
            count => Some(format!("{count} rows are not digests of files, and were passed over")),
        }
    }

    /// The columns met so far: on opening, those of a hashdeep header or of the first entry.
    /// Later lines may add more, but a column never changes its place.
    pub fn columns(&self) -> &[DigestColumn] {
        &self.row.columns.all
    }

    /// The next entry, comment or damaged line. After an error nothing more can be read.
    pub fn next_item(&mut self) -> Result<Option<Item<'_>>> {
        Ok(match self.step()? {
            Step::Entry => Some(Item::Entry(self.row.entry(&self.path))),
            Step::Comment => Some(Item::Comment(&self.row.label)),
            Step::Damaged(problem) => Some(Item::Damaged(self.damage(problem))),
            Step::End => None,
        })
    }

    /// The next entry, for callers that ignore comments and stop at the first damaged line.
    pub fn next_entry(&mut self) -> Result<Option<ListEntry<'_>>> {
        loop {
            match self.step()? {
                Step::Entry => return Ok(Some(self.row.entry(&self.path))),
                Step::Comment => {}
                Step::Damaged(problem) => return Err(self.damage(problem)),
                Step::End => return Ok(None),
            }
        }
    }

    fn step(&mut self) -> Result<Step> {
        match self.pending.take() {
            Some(step) => Ok(step),
            None => match (self.reader)(&mut self.row).map_err(|stop| stop.at(&self.path))? {
                Step::Entry => Ok(self.row.finish().into()),
                step => Ok(step),
            },
        }
    }

    fn damage(&self, problem: String) -> Error {
        Error::damaged(&self.path, Some(self.row.line), problem)
    }
}

/// Reads `bytes` as a list, to its end, and checks what every caller relies on.
/// Returns whether an entry was read.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(mut list) = List::read(Cursor::new(bytes.to_vec()), Path::new("list"), &[]) else {
        return false;
    };
    let about = list.about().clone();
    let (mut items, mut last_line) = (0, 0);
    while let Ok(Some(item)) = list.next_item() {
        items += 1;
        assert!(items <= bytes.len(), "the reader is not advancing");
        match item {
            Item::Entry(entry) => {
                assert!(entry.line >= last_line.max(1));
                last_line = entry.line;
                _ = (entry.piece(), entry.name.map(|name| about.respelt(name)));
                for super::entry::ListedDigest { column, bytes } in entry.digests() {
                    assert!(
                        column.possible().filter_map(Algorithm::length).all(|n| n == bytes.len())
                    );
                    assert_eq!(entry.digests().filter(|other| other.column == column).count(), 1);
                }
            }
            Item::Damaged(error) => assert!(!error.to_string().contains(char::is_control)),
            Item::Comment(_) => {}
        }
    }
    last_line > 0
}
