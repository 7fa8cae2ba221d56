//! Looks at a destination before anything is written to it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::destination::{Destination, OCCUPIED};
use super::earlier::EarlierRecord;
use super::packaging::Packaging;
use super::report::{Attempt, Refusal, conflict};
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::fixity::package::{CopiedTree, mhl};
use crate::fixity::verdict::Stamp;
use crate::jobs::event::copy::CopyStatus;
use crate::sys::{self, Kind, Stat, Volume};

/// Where an item stands in one destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    ToWrite,
    /// A file of its size has its name. It will do if it proves to have its content.
    ToCompare,
    /// It is absent, and the destination has a record of its name that it must agree with.
    Recorded,
    /// This run has put it there.
    Written,
    Present,
    Lacking,
}

impl Stage {
    pub fn is_placed(self) -> bool {
        matches!(self, Self::Written | Self::Present)
    }
}

pub struct Survey<'a> {
    pub destination: &'a Destination<'a>,
    pub packaging: Packaging,
    pub tree: &'a CopiedTree,
    /// The folder or file that is copied, unless this is an export.
    pub source: Option<&'a Path>,
}

impl Survey<'_> {
    /// The stage of each row, and the rows that can never be placed.
    pub fn stages(&self, earlier: &EarlierRecord) -> (Vec<Stage>, Vec<(usize, Refusal)>) {
        let (items, mut refusals) = (&self.tree.items, Vec::new());
        let mut absent_folder = None;
        let stage = |(row, path): (usize, &[u8])| {
            let is_folder = items.detail(row).kind == Kind::Directory;
            let is_absent = absent_folder.is_some_and(|it| names::contains(items.path(it), path));
            let look = || sys::stat(&self.destination.path_of(path), path.is_empty()).ok();
            let there = if is_absent { None } else { look() };
            if is_folder && !is_absent && there.is_none_or(|it| it.kind != Kind::Directory) {
                absent_folder = Some(row);
            }
            match self.stage(row, there) {
                Ok(Stage::ToWrite) if earlier.listed.find(path).is_some() => Stage::Recorded,
                Ok(stage) => stage,
                Err(refusal) => {
                    refusals.push((row, refusal));
                    Stage::Lacking
                }
            }
        };
        (items.paths().enumerate().map(stage).collect(), refusals)
    }

    fn stage(&self, row: usize, there: Option<Stat>) -> Attempt<Stage> {
        let (name, item) = (self.tree.items.path(row), self.tree.items.detail(row));
        if let Some(why) = self.packaging.objection(name, item.kind) {
            return Err((CopyStatus::Failed, why.into()));
        }
        let Some(there) = there else { return Ok(Stage::ToWrite) };
        let path = self.destination.path_of(name);
        let is_target =
            |it: PathBuf| *names::with_slashes(names::bytes(&it)) == *self.tree.items.body(row);
        match item.kind {
            kind if kind != there.kind => Err(conflict(OCCUPIED)),
            Kind::Directory => Ok(Stage::ToWrite),
            _ if Stamp::from(&there).changed == item.changed
                && self.may_be_the_source(name, &there) =>
            {
                Err(conflict(
                    "this may be the source's own file, seen by another path, and no copy",
                ))
            }
            Kind::Symlink if fs::read_link(&path).is_ok_and(is_target) => Ok(Stage::ToWrite),
            Kind::File if self.is_extended_chain(name, &path) => Ok(Stage::Present),
            Kind::File if there.size == item.size => Ok(Stage::ToCompare),
            _ => Err(conflict(OCCUPIED)),
        }
    }

    fn original(&self, name: &[u8]) -> Option<PathBuf> {
        self.source.map(|it| if it.is_dir() { it.join(names::to_path(name)) } else { it.into() })
    }

    /// For a file that has the very ctime of its source. A copy may too, since FAT keeps none.
    fn may_be_the_source(&self, name: &[u8], there: &Stat) -> bool {
        self.original(name).is_some_and(|original| {
            let is_followed = there.kind != Kind::Symlink;
            sys::stat(&original, is_followed).is_ok_and(|it| ids_agree(it.id, there.id))
                || self.destination.volume.may_be_a_view()
                || Volume::of(&original).may_be_a_view()
        })
    }

    /// Whether `there` is one of the source's chains, to which an earlier run has added its generation.
    fn is_extended_chain(&self, name: &[u8], there: &Path) -> bool {
        let chains = || fs::read(there).ok().zip(fs::read(self.original(name)?).ok());
        self.packaging == Packaging::Mhl
            && name.ends_with(mhl::CHAIN.as_bytes())
            && chains().is_some_and(|(later, earlier)| mhl::chain_extends(&later, &earlier))
    }

    /// `promised` has the bytes that other destinations will take on each device.
    pub fn require_space(&self, stages: &[Stage], promised: &mut HashMap<u64, u64>) -> Attempt {
        let Volume { space: Some(space), device, .. } = Volume::of(self.destination.given) else {
            return Ok(());
        };
        let absent = self
            .tree
            .rows_of(Kind::File)
            .filter(|&row| matches!(stages[row], Stage::ToWrite | Stage::Recorded));
        let needed =
            absent.map(|row| self.tree.items.detail(row).data_size).fold(0, u64::saturating_add);
        let promised = promised.entry(device).or_default();
        let free = space.free.saturating_sub(*promised);
        if needed > free {
            let why =
                format!("not enough space: the copy needs {needed} bytes, and {free} are free");
            return Err((CopyStatus::Failed, why));
        }
        *promised += needed;
        Ok(())
    }
}
