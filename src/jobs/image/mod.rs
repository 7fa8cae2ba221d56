//! Disk images as inputs to the engine, and the verification of EWF evidence.

mod sets;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io, iter};

use crate::core::error::{Error, Result};
use crate::engine::Origin;
use crate::source::Source;
use crate::source::image::{self, ewf};
use crate::sys::Kind;
use crate::tree::Entry;
use sets::Sets;

/// A disk, or one file of logical evidence.
pub struct Content {
    /// The image's file: the first segment, if it has several.
    pub image: Arc<Path>,
    /// The file's path within logical evidence. It is relative, and not a path on any disk.
    pub member: Option<PathBuf>,
    pub origin: Origin,
}

impl Content {
    /// The name to report: the image, then the member as if the image were a folder.
    pub fn path(&self) -> Arc<Path> {
        self.member.as_ref().map_or_else(|| self.image.clone(), |name| self.image.join(name).into())
    }
}

/// Opens the images of one run, each set of segments once.
pub struct Images {
    allowed: Vec<PathBuf>,
    sets: Sets,
}

impl Images {
    /// `allow_backing` names the folders, besides an image's own, where its other files may lie.
    pub fn new(allow_backing: &[PathBuf]) -> Result<Self> {
        let resolve = |folder: &PathBuf| match fs::canonicalize(folder) {
            Ok(real) if real.is_dir() => Ok(real),
            Ok(_) => Err(Error::at(folder)(io::Error::other("--allow-backing takes a folder"))),
            Err(error) => Err(Error::at(folder)(error)),
        };
        let allowed = allow_backing.iter().map(resolve).collect::<Result<_>>()?;
        Ok(Self { allowed, sets: Sets::default() })
    }

    /// What the image at `entry` holds: nothing, if it is a segment of a set that was already given.
    /// An image that cannot be opened gives one content, whose outcome is the failure.
    pub fn contents(&mut self, entry: &Entry) -> Box<dyn Iterator<Item = Content>> {
        let one = |image, origin| Box::new(iter::once(Content { image, member: None, origin }));
        // On macOS and the BSDs, these are the disks.
        if entry.kind == Kind::CharacterDevice {
            return one(entry.name.path.clone(), entry.into());
        }
        let open = |first: &Path| {
            image::open(first, &self.allowed).map(|image| (image.content, image.segments))
        };
        let Some((first, opened)) = self.sets.open(&entry.name.path, open) else {
            return Box::new(iter::empty());
        };
        let image: Arc<Path> = first.into();
        match opened {
            Ok(image::Content::Raw) => one(image, entry.into()),
            Ok(image::Content::Disk { size, open }) => one(image, Origin::Custom { open, size }),
            Ok(image::Content::Files(evidence)) => {
                Box::new((0..evidence.files.len()).map(move |index| {
                    let file = &evidence.files[index];
                    let member = Some(PathBuf::from(&file.path));
                    Content { image: image.clone(), member, origin: origin(evidence.content(file)) }
                }))
            }
            Err(error) => one(image, origin(Err(error))),
        }
    }
}

fn origin(view: io::Result<ewf::View>) -> Origin {
    let size = view.as_ref().ok().and_then(Source::size);
    Origin::Custom { size, open: Box::new(|| Ok(Box::new(view?))) }
}
