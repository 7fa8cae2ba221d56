//! Takes files out of evidence. Their names are hostile, so none may lead outside the destination,
//! no link is made, and no copy gets its source's mode or attributes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::slice;

use super::destination::require_apart;
use super::drafts::DRAFTS;
use super::packaging::Packaging;
use super::report::Report;
use super::run::{CopyRequest, CopyRun};
use super::source::{LeftBehind, Source};
use crate::core::atomic::folder_of;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::engine::Engine;
use crate::jobs::event::copy::CopyStatus;
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::findings::counted;
use crate::jobs::intake::Intake;
use crate::sys::{self, Kind};
use crate::tree::{Entry, Selection};

/// File systems allow 255 bytes, which leaves room to tell names apart.
const LONGEST_NAME: usize = 250;
/// With a name and the destination's own path, this is within what the system allows.
const LONGEST_FOLDERS: usize = if cfg!(target_os = "macos") { 512 } else { 3072 };

/// The files that another job chooses, and the folder that they go to.
pub struct Export<'a> {
    folder: &'a PathBuf,
    /// With several roots, a file's path begins with its root's.
    has_one_root: bool,
    files: Vec<(Vec<u8>, Entry)>,
}

impl<'a> Export<'a> {
    /// Fails now if the folder could not be used later.
    pub fn new(folder: &'a PathBuf, roots: &[PathBuf]) -> Result<Self> {
        let above = folder_of(folder);
        above.metadata().map_err(Error::at(above))?;
        let mut present = roots.iter().filter(|root| root.canonicalize().is_ok());
        present.try_for_each(|root| require_apart(root, slice::from_ref(folder)))?;
        Ok(Self { folder, has_one_root: roots.len() == 1, files: Vec::new() })
    }

    pub fn add(&mut self, entry: Entry) {
        let whole = || names::with_slashes(names::bytes(&*entry.name.path)).into();
        self.files.push((if self.has_one_root { path_below_root(&entry) } else { whole() }, entry));
    }

    /// The other job has its own results, so a file that is not exported is a gap.
    pub fn run(self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        let (folder, count) = (names::shown(self.folder), counted(self.files.len(), "file"));
        if self.files.is_empty() {
            return listener(Event::remark(&format!("there was no file to export to {folder}")));
        }
        let request = CopyRequest {
            destinations: slice::from_ref(self.folder),
            packaging: Packaging::Manifest,
            algorithms: Default::default(),
            info: Vec::new(),
            rereads: false,
        };
        let mut as_notices = |event: Event| match event {
            Event::Copied(result) if result.status.standing().is_failure() => {
                let why = format!("not exported: {}", result.note.unwrap_or_default());
                let path = self.folder.join(names::to_path(result.path));
                listener(Event::about(names::bytes(&path), NoticeKind::Incomplete(&why)))
            }
            Event::Notice(_) => listener(event),
            _ => Ok(()),
        };
        let source =
            Source::Export(with_safe_paths(self.files, request.destinations), LeftBehind::new());
        let mut report = Report { listener: &mut as_notices, totals: Default::default() };
        match CopyRun::run(engine, &request, &source, &mut report)?.shortfall() {
            None => listener(Event::remark(&format!("exported {count} to {folder}"))),
            Some(why) => {
                listener(Event::incomplete(&format!("the export to {folder} failed: {why}")))
            }
        }
    }
}

/// Every selected file within an image or archive. It is listed once, since that may take long.
pub fn all_within(
    root: &Path,
    destinations: &[PathBuf],
    selection: Selection,
    listener: &mut Listener,
) -> Result<Source> {
    let (mut files, mut unread, mut others) = (Vec::new(), LeftBehind::new(), 0);
    let selection = Selection { stat: true, ..selection };
    for walked in selection.in_paths(&[root.into()]) {
        match walked {
            Ok(entry) if entry.kind == Kind::File => files.push((path_below_root(&entry), entry)),
            Ok(_) => others += 1,
            Err(it) => {
                let name = if it.name.is_root() {
                    names::bytes(&*it.name.path).into()
                } else {
                    it.name.relative()
                };
                unread.insert(name.into(), (CopyStatus::Unreadable, describe(&it.error)));
            }
        }
    }
    Intake::new(&selection.log, listener).finish()?;
    if others > 0 {
        let text = format!("left out {} of links and special files", counted(others, "name"));
        listener(Event::remark(&text))?;
    }
    Ok(Source::Export(with_safe_paths(files, destinations), unread))
}

fn path_below_root(entry: &Entry) -> Vec<u8> {
    match entry.name.path.file_name().filter(|_| entry.name.is_root()) {
        Some(name) => names::bytes(name).into(),
        None => entry.name.relative().into(),
    }
}

/// Whether a destination takes only the names that Windows does, as exFAT and NTFS do anywhere.
fn has_windows_names(destination: &Path) -> bool {
    let folder = if destination.is_dir() { destination } else { folder_of(destination) };
    let refuses = |name| tempfile::Builder::new().prefix(name).tempfile_in(folder).is_err();
    cfg!(windows) || sys::lies_on_ntfs(folder) || refuses(".deepsum:") && !refuses(".deepsum")
}

fn with_safe_paths(
    mut files: Vec<(Vec<u8>, Entry)>,
    destinations: &[PathBuf],
) -> Vec<(Vec<u8>, Entry)> {
    let is_for_windows = destinations.iter().any(|it| has_windows_names(it));
    let paths = safe_paths(files.iter().map(|file| &file.0[..]), is_for_windows);
    files.iter_mut().zip(paths).for_each(|(file, path)| file.0 = path);
    files
}

/// Distinct paths of plain components. Where one name is both a file and a folder, as a nested
/// archive's is, the folder gets `.d` after it. A file whose name is still taken gets `~`.
fn safe_paths<'a>(paths: impl Iterator<Item = &'a [u8]>, is_for_windows: bool) -> Vec<Vec<u8>> {
    let plain = |path: &[u8]| {
        let parts = path.split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b"."));
        let mut names = Vec::from_iter(parts.map(|part| safe_name(part, is_for_windows)));
        let own = names.pop().unwrap_or_default();
        let mut folders = shortened(names.join(&b'/'), LONGEST_FOLDERS);
        folders.extend((!folders.is_empty()).then_some(b'/'));
        [folders, own].concat()
    };
    let mut paths = Vec::from_iter(paths.map(plain));
    let files = HashSet::<_>::from_iter(paths.clone());
    for path in &mut paths {
        let mut safe = Vec::new();
        for part in path.split_inclusive(|&byte| byte == b'/') {
            let folder = part.strip_suffix(b"/");
            safe.extend(folder.unwrap_or(part));
            while folder.is_some() && files.contains(&safe) {
                safe.extend(b".d");
            }
            safe.extend(folder.map(|_| b'/'));
        }
        *path = safe;
    }
    let folders = paths.iter().flat_map(|path| names::lineage(path).skip(1));
    let mut taken = HashSet::<_>::from_iter(folders.map(Vec::from));
    for path in &mut paths {
        while !taken.insert(path.clone()) {
            path.push(b'~');
        }
    }
    paths
}

/// Windows takes more bytes for separators, drives and streams, and drops a last dot or space.
fn safe_name(name: &[u8], is_for_windows: bool) -> Vec<u8> {
    let is_special = |index: usize, byte: u8| {
        let is_dropped = index + 1 == name.len() && b". ".contains(&byte);
        name == b".."
            || index == 0 && name == DRAFTS.as_bytes()
            || is_for_windows && (is_dropped || byte < b' ' || b"\\:*?\"<>|".contains(&byte))
    };
    let spelt = |(index, &byte): (usize, &u8)| match is_special(index, byte) {
        true => format!("%{byte:02X}").into_bytes(),
        false => vec![byte],
    };
    shortened(name.iter().enumerate().flat_map(spelt).collect(), LONGEST_NAME)
}

/// What is too long keeps its start, and gets `~` and a checksum of the whole.
fn shortened(mut text: Vec<u8>, most: usize) -> Vec<u8> {
    if text.len() > most {
        let mark = format!("~{:08x}", crc32fast::hash(&text));
        // Not within a character, nor where the mark would make a name too long.
        let last_slash = memchr::memrchr(b'/', &text[..most]).filter(|&at| at > 0);
        let end = (0..=most - mark.len()).rfind(|&at| text[at] & 0xc0 != 0x80).unwrap_or(0);
        text.truncate(last_slash.map_or(end, |at| at + 1));
        text.extend(mark.bytes());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_gets_a_name_that_the_destination_can_hold() {
        let safe = |is_for_windows| safe_paths([&b"a/b:c"[..]].into_iter(), is_for_windows);
        assert_eq!([safe(false), safe(true)].concat(), [&b"a/b:c"[..], b"a/b%3Ac"]);
    }

    #[test]
    fn any_paths_become_distinct_files_within_the_destination() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut path = || {
                let parts = (0..random.usize(1..4))
                    .map(|_| random.choice(["a", "a.d", "a~", "..", ".", ""]));
                Vec::from_iter(parts.flatten()).join("/")
            };
            let paths: [String; 8] = std::array::from_fn(|_| path());
            let safe = safe_paths(paths.iter().map(|path| path.as_bytes()), false);
            for (index, path) in safe.iter().enumerate() {
                let mut parts = path.split(|&byte| byte == b'/');
                assert!(parts.all(|part| !matches!(part, b"" | b"." | b"..")), "{paths:?}");
                let holds =
                    |other: &Vec<u8>| names::contains(path, other) || names::contains(other, path);
                assert!(!safe[..index].iter().any(holds), "{paths:?}");
            }
        }
    }
}
