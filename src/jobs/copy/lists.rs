//! Writes the digests of a finished copy: as a manifest, a bag's tag files or ASC MHL generations.

use std::fs;
use std::time::SystemTime;

use super::destination::Destination;
use super::drafts::DRAFTS;
use super::metadata::is_near;
use crate::core::atomic::folder_of;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Digests;
use crate::core::text::Utc;
use crate::engine::Engine;
use crate::fixity::collection::{Collection, EachRecord};
use crate::fixity::hashing::wait_until_steady;
use crate::fixity::manifest::STATE;
use crate::fixity::package::{CopiedTree, PackageFiles, bag, mhl};
use crate::fixity::verdict::{Baseline, Stamp, Trust};
use crate::sys;
use crate::tree::FolderTree;

/// Writes the manifest and its state. The records of an earlier copy into the same folder are kept.
pub fn write_manifest(
    destination: &Destination,
    collection: Collection,
    tree: &CopiedTree,
) -> Result<()> {
    let collection = collection.with_root(&*FolderTree::at(destination.given))?;
    let earlier = collection.load()?;
    let algorithms = if earlier.entries.is_empty() {
        tree.records.written.clone()
    } else {
        earlier.algorithms()
    };
    let now = SystemTime::now();
    let baseline = |row| {
        let Some(file) = tree.file(row) else { return Ok(None) };
        let place = destination.path_of(file.path);
        let stat = sys::stat(&place, false).map_err(Error::at(&place))?;
        // With another mtime than its source's, it may have been written since it was read back.
        let is_untouched = is_near(stat.modified, tree.items.detail(row).modified);
        let is_sound = is_untouched && wait_until_steady(&stat, now);
        let trust = if is_sound { Trust::Sound } else { Trust::Racy };
        Ok(Some(Baseline { stamp: Stamp { size: file.size, ..Stamp::from(&stat) }, trust }))
    };
    let baselines = (0..tree.items.len()).map(baseline).collect::<Result<Vec<_>>>()?;
    let records = |each: &mut EachRecord| {
        let mut packed = Digests::default();
        tree.items.paths().enumerate().try_for_each(|(row, path)| {
            let content = tree.content(row, &algorithms, &mut packed);
            content.map_or(Ok(()), |content| each(path, content, baselines[row]))
        })
    };
    destination.drafts.require_held().map_err(Error::at(destination.given))?;
    collection.amend(&earlier, &algorithms, &records, true)?;
    let written = [collection.side_file(STATE), collection.path.clone()];
    written.iter().try_for_each(|path| sys::sync_name(path).map_err(Error::at(path)))
}

pub fn write_bag(
    destination: &Destination,
    tree: &CopiedTree,
    info: &[(String, String)],
) -> Result<()> {
    let (bag, date) = (destination.given, Utc::now().to_string());
    let tags = bag::tag_files(tree, fs::read(bag.join(bag::INFO)).ok(), info, &date[..10]);
    // A killed run may have left tag manifests for information that it never wrote.
    let is_unfinished = !bag.join(bag::INFO).exists();
    for (name, text) in &tags {
        if fs::read(bag.join(name)).is_ok_and(|there| there != *text)
            && !(is_unfinished && name.starts_with("tag"))
        {
            return Err(Error::Refused(format!("its {name} is of another bag; it was left alone")));
        }
    }
    tags.iter().try_for_each(|(name, text)| publish(destination, name, text))
}

pub fn write_generations(
    engine: &Engine,
    destination: &Destination,
    tree: &CopiedTree,
    info: &[(String, String)],
) -> Result<()> {
    let folder = destination.given;
    let real = folder.canonicalize().map_err(Error::at(folder))?;
    let name = names::shown(real.file_name().unwrap_or_default()).replace('\\', "_");
    let mut found = PackageFiles::at(folder);
    let is_kept = |path: &Vec<u8>| !names::contains(DRAFTS.as_bytes(), path);
    found.entries.retain(|path, _| is_kept(path));
    found.folders.retain(is_kept);
    let next = mhl::next_generations(engine, (&found, &name), tree, info)?;
    destination.drafts.require_held().map_err(Error::at(folder))?;
    for (name, _) in &next.files {
        let path = folder.join(name);
        fs::create_dir_all(folder_of(&path)).map_err(Error::at(&path))?;
        sys::open_to_owner(folder_of(&path));
    }
    for stray in next.strays.iter().map(|stray| destination.path_of(stray)) {
        fs::remove_file(&stray).map_err(Error::at(&stray))?;
    }
    next.files.iter().try_for_each(|(name, text)| publish(destination, name, text.as_bytes()))
}

fn publish(destination: &Destination, name: &str, text: &[u8]) -> Result<()> {
    let path = destination.given.join(name);
    destination.drafts.publish(&path, text).map_err(Error::at(&path))
}
