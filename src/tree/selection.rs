//! The choices that decide which files a job takes. Every command fills in this one type.

use super::file_types::FileTypes;
use super::filter::Filter;
use super::log::WalkLog;
use super::one_pass::OnePass;
use super::shard::Shard;
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::source::image::ImageOptions;

/// Is given a folder's path below the root, and says whether to enter it.
pub type FolderTest<'a> = dyn Fn(&[u8]) -> bool + Sync + 'a;

/// The default takes every regular file at any depth, and follows no link beneath a root.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Enter folders. Without this, a folder is a failure.
    pub recursive: bool,
    /// Follow the links beneath a root. A root that is a link is followed anyway.
    pub follow_links: bool,
    /// Give every entry its `stat`.
    pub stat: bool,
    /// Yield each folder too, before what it holds.
    pub folders: bool,
    pub filter: Filter,
    /// Files to pass over in silence: the run's own lists and outputs.
    pub skip: Vec<OwnFile>,
    pub types: FileTypes,
    /// It needs `stat`.
    pub size_limit: Option<SizeLimit>,
    pub shard: Option<Shard>,
    pub images: ImageUse,
    /// How to open the images that `images` asks for.
    pub image_options: ImageOptions,
    /// Walk each root that is an image or an archive as a folder.
    pub inside: Option<InsideOptions>,
    /// Enter no folder on which another file system is mounted.
    pub one_file_system: bool,
    /// Within a folder, leave out `.git` and what Git ignores.
    pub gitignore: bool,
    /// Take a file again for each root that leads to it, as hashdeep does.
    pub repeats: bool,
    pub log: WalkLog,
}

impl Selection {
    /// For a tree that has all its paths at hand: whether a walk would come to this one.
    pub(super) fn takes_listed(
        &self,
        path: &[u8],
        may_be_folder: bool,
        enters: Option<&FolderTest>,
    ) -> bool {
        if !path.is_empty() && !self.filter.reaches(path, may_be_folder) {
            return self.log.leave_out().unwrap_or(false);
        }
        enters.is_none_or(|test| names::folders_above(path).all(test))
    }

    /// For another walk of a tree, whose first walk has told all that there is to tell.
    pub fn again(&self) -> Self {
        Self { log: WalkLog::default(), ..self.clone() }
    }

    /// Whether the user has asked for only a part of what lies beneath a root.
    pub fn is_partial(&self) -> bool {
        !self.filter.selects_everything() || self.one_file_system || self.gitignore
    }

    pub(super) fn is_nested(&self) -> bool {
        self.inside.as_ref().is_some_and(|inside| inside.nested)
    }
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            recursive: true,
            follow_links: false,
            stat: false,
            folders: false,
            filter: Filter::default(),
            skip: Vec::new(),
            types: FileTypes::default(),
            size_limit: None,
            shard: None,
            images: ImageUse::AsFile,
            image_options: ImageOptions::default(),
            inside: None,
            one_file_system: false,
            gitignore: false,
            repeats: false,
            log: WalkLog::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct InsideOptions {
    /// Also enter the images and archives that are found on the way. Each is a file too.
    pub nested: bool,
    /// Also take the deleted files that a file system still describes.
    pub deleted: bool,
    /// Also take the files in shadow copies.
    pub snapshots: bool,
    /// Take a root that is a program as a file too, besides the archive that it carries.
    pub programs: bool,
    /// Also read the times that a format keeps apart from its list of files.
    pub times: bool,
    /// Keep each member's extended attributes, which costs reads and memory.
    pub attributes: bool,
    pub image: ImageOptions,
    pub one_pass: Option<OnePass>,
}

impl InsideOptions {
    /// How many threads may decode one stream.
    pub(super) fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.one_pass.as_ref().map_or_else(cores, |it| it.hasher.threads())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    pub largest: u64,
    /// List larger files without digests, rather than leave them out.
    pub lists_larger: bool,
}

/// What becomes of a disk image. The filter chooses among images, and not within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    /// It is a file like any other.
    AsFile,
    /// Every file stands for the disk or the files that it holds.
    Contents,
    /// Logical evidence stands for its files, and EWF evidence of a disk is a failure.
    LogicalEvidence,
}
