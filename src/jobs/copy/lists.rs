//! Writes the digests of a finished copy: as a manifest, a bag's tag files or an ASC MHL generation.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::core::atomic::{self, Replacement, once_created};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::text::Utc;
use crate::fixity::loaded::{self, LoadedList};
use crate::fixity::package::{CopiedTree, PackageFiles, bag, mhl};
use crate::fixity::update::{EachRecord, LockedManifest, Rewrite};
use crate::fixity::verdict::{Content, pack};
use crate::list::List;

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

/// The records of an earlier copy into the same folder are kept.
pub fn write_manifest(path: &Path, copied: &CopiedTree) -> Result<()> {
    let refuse =
        |why: String| Error::Refused(format!("{} {why}; it was left alone", names::shown(path)));
    if path.is_dir() {
        return Err(refuse("is not a manifest".into()));
    }
    let mut locked = LockedManifest::lock(path, Vec::new())?;
    let earlier = match path.symlink_metadata().is_ok().then(|| List::open_file(path)) {
        None => LoadedList::empty(path),
        Some(Ok(list)) if loaded::is_manifest(&list) => LoadedList::read(list)?,
        Some(_) => return Err(refuse("is not a manifest".into())),
    };
    let algorithms =
        if earlier.entries.is_empty() { copied.algorithms.clone() } else { earlier.algorithms() };
    let packed = copied.files.iter().map(|file| {
        let mut packed = Vec::new();
        pack(&mut packed, algorithms.iter().map(|&algorithm| copied.digest(file, algorithm)));
        packed
    });
    let packed: Vec<_> = packed.collect();
    let files = copied.files.iter().zip(&packed).map(|(file, digests)| {
        (&file.path, Content::File { size: Some(file.record.size), digests })
    });
    let mut records: BTreeMap<_, _> = (0..earlier.entries.len())
        .map(|row| (earlier.entries.path(row), earlier.entries.content(row)))
        .collect();
    let before = records.len();
    for (name, content) in
        files.chain(copied.links.iter().map(|(name, target)| (name, Content::Link(target))))
    {
        if records.entry(name).or_insert(content).agrees_with(content) != Some(true) {
            return Err(refuse(format!("records other content for {}", names::printable(name))));
        }
    }
    if records.len() == before {
        return Ok(());
    }
    let records = records.into_iter().sorted_by(|a, b| names::order(a.0, b.0)).collect_vec();
    let each_record = |each: &mut EachRecord| records.iter().try_for_each(|it| each(it.0, it.1));
    locked.settings = earlier.settings.clone();
    locked.write_manifest(&algorithms, &each_record, &earlier.attributes, Rewrite::Manifest)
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
