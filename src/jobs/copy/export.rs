//! Takes files out of evidence. Their names are hostile, so none may lead outside the destination,
//! no link is made, and no copy gets its source's mode or attributes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::slice;

use super::destination::require_apart;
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
use crate::jobs::intake;
use crate::sys::Kind;
use crate::tree::{Entry, Selection};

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
        let mut present = roots.iter().filter(|root| root.exists());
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
        let source = Source::Export(with_safe_paths(self.files), LeftBehind::new());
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
pub fn all_within(root: &Path, selection: Selection, listener: &mut Listener) -> Result<Source> {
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
    intake::send_log(&selection.log, listener)?;
    if others > 0 {
        let text = format!("left out {} of links and special files", counted(others, "name"));
        listener(Event::remark(&text))?;
    }
    Ok(Source::Export(with_safe_paths(files), unread))
}

fn path_below_root(entry: &Entry) -> Vec<u8> {
    match entry.name.path.file_name().filter(|_| entry.name.is_root()) {
        Some(name) => names::bytes(name).into(),
        None => entry.name.relative().into(),
    }
}

fn with_safe_paths(mut files: Vec<(Vec<u8>, Entry)>) -> Vec<(Vec<u8>, Entry)> {
    let paths = safe_paths(files.iter().map(|file| &file.0[..]));
    files.iter_mut().zip(paths).for_each(|(file, path)| file.0 = path);
    files
}

/// Distinct paths of plain components. Where one name is both a file and a folder, as a nested
/// archive's is, the folder gets `.d` after it. A file whose name is still taken gets `~`.
fn safe_paths<'a>(paths: impl Iterator<Item = &'a [u8]>) -> Vec<Vec<u8>> {
    let plain = |path: &[u8]| {
        let parts = path.split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b"."));
        Vec::from_iter(parts.map(safe_name)).join(&b'/')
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
fn safe_name(name: &[u8]) -> Vec<u8> {
    let is_special = |index: usize, byte: u8| {
        let is_dropped = index + 1 == name.len() && b". ".contains(&byte);
        name == b".."
            || cfg!(windows) && (is_dropped || byte < b' ' || b"\\:*?\"<>|".contains(&byte))
    };
    let spelt = |(index, &byte): (usize, &u8)| match is_special(index, byte) {
        true => format!("%{byte:02X}").into_bytes(),
        false => vec![byte],
    };
    name.iter().enumerate().flat_map(spelt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let safe = safe_paths(paths.iter().map(|path| path.as_bytes()));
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
