//! Opens the ROOT of an audit, update or diff: a folder, a disk image or an archive.

use std::path::Path;
use std::sync::Arc;

use super::event::Listener;
use super::findings::remark;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::ManifestSettings;
use crate::tree::{self, InsideOptions, Selection, Tree};

/// How far the walk of a root reaches.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// Read through links instead of taking their targets.
    pub follow_links: bool,
    /// Do not cross mounts. A manifest stores this.
    pub one_file_system: bool,
    /// Leave out what Git ignores. A manifest stores this too.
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
        let one_file_system = self.one_file_system || stored.one_file_system;
        Self { one_file_system, gitignore: self.gitignore || stored.gitignore, ..self.clone() }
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
