//! Opens the one ROOT of a job, whatever it is.

use std::path::Path;
use std::sync::Arc;

use super::folder::FolderTree;
use super::inside::{self, ContainerContents};
use super::interface::Tree;
use super::segment_sets::SegmentSets;
use super::selection::InsideOptions;
use crate::core::error::{Error, Result};

/// The tree of a folder, a disk image, a drive or an archive. `None` for any other file.
pub fn open(root: &Path, options: &InsideOptions) -> Result<Option<Arc<dyn Tree>>> {
    let folder = FolderTree::at(root);
    let Some(entry) = folder.find(b"", true).filter(|_| !root.is_dir()) else {
        // Says why, if it cannot be listed.
        return folder.identity().map(|_| Some(folder)).map_err(Error::at(root));
    };
    match inside::contents(&entry, options, &mut SegmentSets::default()) {
        ContainerContents::Tree(tree) => Ok(Some(tree)),
        ContainerContents::Failed(failure) => Err(Error::at(&failure.name.path)(failure.error)),
        ContainerContents::Nothing => inside::empty_tar(&entry, options).map_err(Error::at(root)),
        ContainerContents::Plain(_) | ContainerContents::Seen => Ok(None),
    }
}
