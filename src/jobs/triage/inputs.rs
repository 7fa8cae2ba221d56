//! What lies under the paths of a triage.

use std::cell::RefCell;
use std::io;
use std::iter::once;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::engine::{Input, Origin};
use crate::jobs::image::{self, Content, Images};
use crate::jobs::unmatched::Unmatched;
use crate::sys::{self, Kind};
use crate::tree::{self, Entry, Failure, Walk};

const MOUNT_IT: &str =
    "deepsum reads no file systems, so mount it read-only and give the mount point";

/// The files to sort.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub paths: Vec<PathBuf>,
    pub walk: tree::Options,
    pub images: ImageUse,
}

/// What becomes of a disk image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ImageUse {
    /// One that is given as a path is refused. One inside a folder is a file like any other.
    #[default]
    Refused,
    /// Logical evidence stands for the files within it.
    Opened,
    /// Every image is a file like any other.
    AsFile,
}

/// Goes through the engine with each input.
pub struct Tag {
    pub path: Arc<Path>,
    /// Why the input is not to be read, if it is not.
    pub unread: Option<Unread>,
}

pub enum Unread {
    Skipped(&'static str),
    Failed(String),
}

impl Selection {
    /// Refuses a disk as a path, whose one `unknown` line could pass for a clean drive.
    pub fn check(&self) -> Result<()> {
        for path in &self.paths {
            let is_device = sys::stat(path, true).is_ok_and(|stat| stat.kind == Kind::BlockDevice);
            let what = match (image::recognise(path), self.images) {
                _ if is_device => format!("this is a drive; {MOUNT_IT}"),
                (None, _) | (_, ImageUse::AsFile) | (Some(EWF), ImageUse::Opened) => continue,
                (Some(EWF), _) => format!(
                    "this is EWF evidence; {MOUNT_IT} (--image takes the files of an L01 or Lx01)"
                ),
                (Some(format), _) => format!(
                    "this is a disk image ({format}); {MOUNT_IT} (--as-files looks up the image itself)"
                ),
            };
            return Err(Error::Refused(format!("{}: {what}", names::shown(path))));
        }
        Ok(())
    }

    /// Adds to `empty` each folder among the paths that turns out to hold no files.
    pub(super) fn inputs<'a>(
        &'a self,
        options: &'a tree::Options,
        unmatched: &'a Unmatched,
        empty: &'a RefCell<Vec<PathBuf>>,
    ) -> Result<Box<dyn Iterator<Item = Input<Tag>> + 'a>> {
        let walked = self.paths.iter().flat_map(|path| {
            let mut walk = Walk::new(path, options).peekable();
            if walk.peek().is_none() && is_bare_folder(path, options) {
                empty.borrow_mut().push(path.clone());
            }
            walk.inspect(|found| unmatched.see(found))
        });
        if self.images != ImageUse::Opened {
            return Ok(Box::new(walked.map(plain)));
        }
        let mut images = Images::new(&[])?;
        Ok(Box::new(walked.flat_map(move |step| -> Box<dyn Iterator<Item = _>> {
            match step {
                Ok(entry) if is_evidence(&entry) => Box::new(images.contents(&entry).map(member)),
                step => Box::new(once(plain(step))),
            }
        })))
    }
}

/// Whether a path that yielded nothing is a folder that would have done so without a filter.
fn is_bare_folder(path: &Path, options: &tree::Options) -> bool {
    let unfiltered = tree::Options { filter: tree::Filter::default(), ..options.clone() };
    path.is_dir() && Walk::new(path, &unfiltered).next().is_none()
}

const EWF: &str = "EWF";

fn is_evidence(entry: &Entry) -> bool {
    entry.kind == Kind::File && image::recognise(&entry.name.path) == Some(EWF)
}

fn plain(step: std::result::Result<Entry, Failure>) -> Input<Tag> {
    let (path, unread) = match step {
        Ok(entry) if entry.kind == Kind::File => {
            return Input {
                origin: (&entry).into(),
                tag: Tag { path: entry.name.path, unread: None },
            };
        }
        Ok(entry) if entry.kind == Kind::Symlink => (entry.name.path, Unread::Skipped("link")),
        Ok(entry) => (entry.name.path, Unread::Skipped("special file")),
        Err(failure) => (failure.name.path, Unread::Failed(describe(&failure.error))),
    };
    Input { origin: Origin::Nothing, tag: Tag { path, unread: Some(unread) } }
}

/// A file of logical evidence. A whole disk fails, as does an image that cannot be opened.
fn member(content: Content) -> Input<Tag> {
    let path = content.path();
    if content.member.is_some() {
        return Input { origin: content.origin, tag: Tag { path, unread: None } };
    }
    let failure = match content.origin {
        Origin::Custom { open, .. } => open().err(),
        _ => None,
    };
    let holds_a_disk = || io::Error::other(format!("this image holds a disk; {MOUNT_IT}"));
    let unread = Some(Unread::Failed(describe(&failure.unwrap_or_else(holds_a_disk))));
    Input { origin: Origin::Nothing, tag: Tag { path, unread } }
}
