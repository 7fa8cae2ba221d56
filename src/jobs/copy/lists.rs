//! Writes the digests of a finished copy: as a manifest, a bag's tag files or an ASC MHL generation.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::core::atomic::{self, Replacement, once_created};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::text::Utc;
use crate::fixity::collection::Collection;
use crate::fixity::hashing::wait_until_steady;
use crate::fixity::package::{CopiedTree, PackageFiles, bag, mhl};
use crate::fixity::verdict::{Baseline, Content, Inventory, Stamp, Trust, pack};
use crate::sys;
use crate::tree::FolderTree;

/// `DEST.manifest`, also where DEST is given as `.` or with a slash after it.
pub fn manifest_beside(destination: &Path) -> PathBuf {
    let mut name = match destination.file_name() {
        Some(name) => destination.with_file_name(name).into_os_string(),
        None => {
            once_created(&std::path::absolute(destination).unwrap_or_default()).into_os_string()
        }
    };
    name.push(".manifest");
    name.into()
}

/// Writes the manifest and its state. The records of an earlier copy into the same folder are kept.
pub fn write_manifest(destination: &Path, copied: &CopiedTree) -> Result<()> {
    let collection = Collection::lock(&manifest_beside(destination))?;
    let collection = collection.with_root(&*FolderTree::at(destination))?;
    let earlier = collection.load()?;
    let algorithms =
        if earlier.entries.is_empty() { copied.algorithms.clone() } else { earlier.algorithms() };
    let (mut records, mut packed) = (Inventory::default(), Vec::new());
    for file in &copied.files {
        pack(&mut packed, algorithms.iter().map(|&algorithm| copied.digest(file, algorithm)));
        records.add(
            &file.path,
            Content::File { size: Some(file.record.size), digests: &packed },
            0,
        );
    }
    copied.links.iter().for_each(|(path, target)| records.add(path, Content::Link(target), 0));
    records.sort();
    for (row, path) in records.paths().enumerate() {
        let old = earlier.entries.find(path).map(|old| earlier.entries.content(old));
        if old.is_some_and(|old| old.agrees_with(records.content(row)) != Some(true)) {
            let (name, path) = (earlier.name(), names::printable(path));
            let problem = format!("{name} records other content for {path}; it was left alone");
            return Err(Error::Refused(problem));
        }
    }
    let (mut baselines, now) = (vec![None; records.len()], SystemTime::now());
    for file in &copied.files {
        let place = destination.join(names::to_path(&file.path));
        let stat = sys::stat(&place, false).map_err(Error::at(&place))?;
        // With another mtime than its source's, less rounding, it may have been written since it
        // was read back.
        let is_untouched = stat.modified.seconds.abs_diff(file.modified.seconds) <= 2;
        let is_sound = is_untouched && wait_until_steady(&stat, now);
        let stamp = Stamp { size: file.record.size, ..Stamp::from(&stat) };
        if let Some(row) = records.find(&file.path) {
            let trust = if is_sound { Trust::Sound } else { Trust::Racy };
            baselines[row] = Some(Baseline { stamp, trust });
        }
    }
    collection.amend(&earlier, &algorithms, &records, Some(&baselines))
}

pub fn write_bag(bag: &Path, copied: &CopiedTree) -> Result<()> {
    let tags =
        bag::tag_files(copied, fs::read(bag.join(bag::INFO)).ok(), &Utc::now().to_string()[..10]);
    // A killed run may have left tag manifests for information that it never wrote.
    let is_unfinished = !bag.join(bag::INFO).exists();
    for (name, text) in &tags {
        if fs::read(bag.join(name)).is_ok_and(|there| there != *text)
            && !(is_unfinished && name.starts_with("tag"))
        {
            return Err(Error::Refused(format!("its {name} is of another bag; it was left alone")));
        }
    }
    tags.iter().try_for_each(|(name, text)| write_whole(&bag.join(name), text))
}

pub fn write_generation(folder: &Path, files: &PackageFiles, copied: &CopiedTree) -> Result<()> {
    let real = folder.canonicalize().map_err(Error::at(folder))?;
    let name = names::shown(real.file_name().unwrap_or_default()).replace('\\', "_");
    let next = mhl::next_generation(files, copied, &name, Utc::now()).map_err(Error::Refused)?;
    fs::create_dir_all(folder.join(mhl::FOLDER)).map_err(Error::at(folder))?;
    let strays = next.strays.iter().map(|stray| folder.join(names::to_path(stray)));
    strays.into_iter().try_for_each(|stray| fs::remove_file(&stray).map_err(Error::at(&stray)))?;
    write_whole(&folder.join(next.list.0), &next.list.1)?;
    write_whole(&folder.join(mhl::CHAIN), &next.chain)
}

fn write_whole(path: &Path, text: &[u8]) -> Result<()> {
    atomic::remove_drafts(path);
    Replacement::write_whole(path, text)
}
