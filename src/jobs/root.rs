//! Opens the ROOT of an audit, update or diff: a folder, a disk image or an archive.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::event::Listener;
use super::findings::remark;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{ManifestSettings, WalkOption};
use crate::tree::{self, Filter, InsideOptions, Selection, Tree};

/// Which files a job takes.
#[derive(Clone, Debug, Default)]
pub struct FileChoice {
    /// Globs to leave out. A manifest's own apply as well.
    pub exclude: Vec<String>,
    /// Files or folders, beneath a root, to which the job is confined.
    pub only: Vec<PathBuf>,
    pub reach: Reach,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

impl FileChoice {
    /// `stored` are a manifest's exclusions. A path of `only` may begin with one of `roots`.
    pub fn filter(&self, stored: &[String], roots: &[impl AsRef<Path>]) -> Result<Filter> {
        Filter::from_flags(&[&self.exclude, stored].concat(), &self.only, roots)
    }

    /// For a job whose roots are plain files unless it `is_inside`, or reaches what only a
    /// container has.
    pub fn selection(&self, roots: &[impl AsRef<Path>], is_inside: bool) -> Result<Selection> {
        let (filter, inside) = (self.filter(&[], roots)?, &self.reach.inside);
        let is_inside = is_inside || inside.nested || inside.deleted || inside.snapshots;
        let filter = if is_inside { filter.with_streams() } else { filter };
        Ok(Selection {
            filter: if inside.deleted { filter.with_deleted() } else { filter },
            inside: is_inside.then(|| inside.clone()),
            skip: self.outputs.clone(),
            ..self.reach.selection()
        })
    }
}

/// How far the walk of a root reaches. A manifest stores this.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Read through links instead of taking their targets.
    pub follow_links: bool,
    /// Do not cross mounts.
    pub one_file_system: bool,
    /// Leave out what Git ignores.
    pub gitignore: bool,
    pub inside: InsideOptions,
}

impl Reach {
    pub fn open(&self, root: &Path) -> Result<Arc<dyn Tree>> {
        let problem = "it is not a folder, a disk image or an archive";
        tree::open(root, &self.inside)?.ok_or_else(|| Error::damaged(root, None, problem))
    }

    /// For a job that is likely to want these digests of every file.
    pub fn hashing(&self, engine: &Engine, algorithms: Algorithms) -> Self {
        let inside = InsideOptions { one_pass: engine.one_pass(algorithms), ..self.inside.clone() };
        Self { inside, ..self.clone() }
    }

    /// With what a manifest has stored of its own.
    pub fn with_stored(&self, stored: &ManifestSettings) -> Self {
        let mut reach = self.clone();
        reach.flags().into_iter().for_each(|(option, flag)| *flag |= stored.walk.contains(&option));
        reach
    }

    pub fn to_store(&self) -> BTreeSet<WalkOption> {
        self.clone().flags().into_iter().filter(|(_, flag)| **flag).map(|it| it.0).collect()
    }

    fn flags(&mut self) -> [(WalkOption, &mut bool); 5] {
        [
            (WalkOption::OneFileSystem, &mut self.one_file_system),
            (WalkOption::Gitignore, &mut self.gitignore),
            (WalkOption::Follow, &mut self.follow_links),
            (WalkOption::Nested, &mut self.inside.nested),
            (WalkOption::Deleted, &mut self.inside.deleted),
        ]
    }

    /// A selection of everything that is reached.
    pub fn selection(&self) -> Selection {
        let Self { follow_links, one_file_system, gitignore, .. } = *self;
        let inside = self.inside.nested.then(|| self.inside.clone());
        let image_options = self.inside.image.clone();
        Selection {
            follow_links,
            one_file_system,
            gitignore,
            inside,
            image_options,
            ..Selection::default()
        }
    }
}

/// Enters the only folder of an image or archive, as after `tar cf x.tar photos`, if the list was
/// made within that folder.
pub(super) fn enter_sole_folder(
    mut tree: Arc<dyn Tree>,
    list: &LoadedList,
    listener: &mut Listener,
) -> Result<Arc<dyn Tree>> {
    while let Some((folder, within)) = tree.sole_folder().filter(|_| !list.entries.is_empty()) {
        if list
            .entries
            .paths()
            .any(|path| names::contains(&folder, path.strip_prefix(b"./").unwrap_or(path)))
        {
            break;
        }
        remark(listener, [format!("took {} as the root", names::shown(within.root()))])?;
        tree = within;
    }
    Ok(tree)
}
