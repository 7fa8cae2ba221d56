//! What a copy takes: lists it before anything is written, and tells at the end whether it changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io, slice};

use super::report::Refusal;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::fixity::hashing::wait_until_steady;
use crate::fixity::package::{CopiedItem, CopiedTree};
use crate::fixity::verdict::{Stamp, TableCursor};
use crate::jobs::event::copy::CopyStatus;
use crate::sys::{Kind, Volume};
use crate::tree::{Entry, Failure, Selection, Walked};

const LOST_AND_FOUND: &str = "lost+found";

/// An entry or failure, with its path below the destination.
type Found = (Vec<u8>, Walked);

pub enum Source {
    /// A folder or a file. It is walked anew each time, so that no entry need be kept.
    Local { path: PathBuf, selection: Box<Selection>, skips_lost_and_found: bool },
    /// Files that are taken out of evidence, each with the path that it is to have.
    Export(Vec<(Vec<u8>, Entry)>, LeftBehind),
}

/// What cannot be copied, by path.
pub type LeftBehind = BTreeMap<Vec<u8>, Refusal>;

/// What a later walk finds.
#[derive(Default)]
pub struct Review {
    /// What has come, gone or been written to. The last have their rows.
    pub changes: Vec<(Vec<u8>, Option<usize>)>,
    /// The folders and links, with their rows.
    pub others: Vec<(usize, Entry)>,
}

impl Source {
    pub fn local(path: &Path, selection: Selection) -> Self {
        let selection = Box::new(Selection { stat: true, folders: true, ..selection });
        let skips_lost_and_found = is_closed_and_unused(&path.join(LOST_AND_FOUND));
        Self::Local { path: path.into(), selection, skips_lost_and_found }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::Local { path, .. } = self { Some(path) } else { None }
    }

    pub fn selection(&self) -> Option<&Selection> {
        if let Self::Local { selection, .. } = self { Some(selection) } else { None }
    }

    pub fn walk(&self) -> Box<dyn Iterator<Item = Found> + '_> {
        let (path, selection, skips) = match self {
            Self::Local { path, selection, skips_lost_and_found: skips } => {
                (path, selection, *skips)
            }
            Self::Export(files, _) => {
                return Box::new(
                    files.iter().map(|(path, entry)| (path.clone(), Ok(entry.clone()))),
                );
            }
        };
        let found = selection.in_paths(slice::from_ref(path)).map(|walked| {
            let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = &walked;
            let is_sole_file =
                name.is_root() && walked.as_ref().is_ok_and(|it| it.kind == Kind::File);
            let own_name = || names::bytes(name.path.file_name().unwrap_or_default()).into();
            (if is_sole_file { own_name() } else { name.relative().into() }, walked)
        });
        Box::new(found.filter(move |it| !(skips && it.0 == LOST_AND_FOUND.as_bytes())))
    }

    pub fn list(&self) -> Result<(CopiedTree, LeftBehind)> {
        let (mut tree, mut left, began) =
            (CopiedTree::default(), LeftBehind::new(), SystemTime::now());
        for (path, walked) in self.walk() {
            match walked {
                Err(it) if it.name.is_root() => return Err(Error::at(&it.name.path)(it.error)),
                Err(it) => _ = left.insert(path, (CopyStatus::Unreadable, describe(&it.error))),
                Ok(entry) => match describe_item(&entry) {
                    Ok(Some((item, target))) => {
                        // Otherwise a later write could leave its ctime as it is now.
                        entry.stat.as_deref().map(|stat| wait_until_steady(stat, began));
                        tree.items.push(&path, &target, item);
                    }
                    Ok(None) if entry.name.is_root() => {
                        let name = names::shown(&*entry.name.path);
                        return Err(Error::Refused(format!("{name} is no file or folder")));
                    }
                    Ok(None) => {
                        left.insert(path, (CopyStatus::Skipped, "a device, pipe or socket".into()));
                    }
                    Err(error) => _ = left.insert(path, (CopyStatus::Unreadable, describe(&error))),
                },
            }
        }
        if let Self::Export(_, unread) = self {
            left.extend(unread.clone());
        }
        if tree.items.paths().next() != Some(b"") {
            add_folders(&mut tree);
        }
        tree.items.sort();
        Ok((tree, left))
    }

    /// If `lost+found` was passed over: whether the volume is too empty to have anything in it.
    /// fsck puts files there without changing its times.
    pub fn is_lost_and_found_empty(&self, tree: &CopiedTree) -> Option<bool> {
        /// Ten with the root, `lost+found`, and the orphan file.
        const OF_A_NEW_VOLUME: u64 = 12;
        let Self::Local { path, selection, skips_lost_and_found: true } = self else { return None };
        let in_use = Volume::of(path).space.map_or(u64::MAX, |space| space.inodes_in_use);
        Some(selection.is_partial() || in_use < OF_A_NEW_VOLUME + tree.items.len() as u64)
    }

    /// With `unstable_times`, only a new size shows a write.
    pub fn review(&self, tree: &CopiedTree, left: &LeftBehind, unstable_times: bool) -> Review {
        let (items, mut review) = (&tree.items, Review::default());
        if self.path().is_none() {
            return review;
        }
        let (mut is_seen, mut cursor) = (vec![false; items.len()], TableCursor::default());
        for (path, walked) in self.walk() {
            let now = walked.ok().and_then(|entry| Some((describe_item(&entry).ok()??, entry)));
            let (Some(row), Some(((now, target), entry))) = (items.seek(&mut cursor, &path), now)
            else {
                review.changes.extend((!left.contains_key(&path)).then_some((path, None)));
                continue;
            };
            is_seen[row] = true;
            let state = |item: &CopiedItem| {
                let times = (!unstable_times).then_some((item.modified, item.changed));
                (item.kind, (item.kind == Kind::File).then_some((item.size, times)))
            };
            if state(&now) != state(items.detail(row)) || target != items.body(row) {
                review.changes.push((path, Some(row)));
            } else if now.kind != Kind::File {
                review.others.push((row, entry));
            }
        }
        let gone =
            items.paths().zip(is_seen).filter(|(path, is_seen)| !is_seen && !path.is_empty());
        // An unplugged card would fill the report.
        review.changes.extend(gone.map(|(path, _)| (path.into(), None)).take(1));
        review
    }
}

/// An item and its target, or `None` for a special file.
fn describe_item(entry: &Entry) -> io::Result<Option<(CopiedItem, Vec<u8>)>> {
    let (kind, stat) = (entry.kind, entry.stat.as_deref().copied().unwrap_or_default());
    let target = match kind {
        Kind::File | Kind::Directory => Vec::new(),
        Kind::Symlink => entry.link_target()?,
        _ => return Ok(None),
    };
    let (size, changed) = (entry.size().unwrap_or(0), Stamp::from(&stat).changed);
    let data_size = size.min(stat.allocated);
    Ok(Some((CopiedItem { kind, size, data_size, modified: stat.modified, changed }, target)))
}

/// Gives a single file, or those of an export, the folders that they need.
fn add_folders(tree: &mut CopiedTree) {
    let folders = tree.items.paths().flat_map(|path| names::lineage(path).skip(1));
    let folders = BTreeSet::from_iter(folders);
    let (modified, changed) = Default::default();
    let item = CopiedItem { kind: Kind::Directory, size: 0, data_size: 0, modified, changed };
    for folder in Vec::from_iter(folders.into_iter().map(Vec::from)) {
        tree.items.push(&folder, &[], item);
    }
}

/// Whether this is the `lost+found` of an ext volume, which only root may list, as mke2fs left it.
/// mke2fs writes whole seconds, and the kernel would not.
fn is_closed_and_unused(folder: &Path) -> bool {
    let is_unused = |found: fs::Metadata| {
        let (born, modified) = (found.created().ok()?, found.modified().ok()?);
        Some(born == modified && born.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0)
    };
    fs::read_dir(folder).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        && Volume::of(folder).is_ext()
        && folder.symlink_metadata().ok().and_then(is_unused) == Some(true)
}
