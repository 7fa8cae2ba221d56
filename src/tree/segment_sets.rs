//! Makes one image of a set of segments, in whatever order and however many of them are named.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::entry::{Entry, Name};
use super::inside::open_image;
use crate::core::names;
use crate::source::image::{self, DiskOrFiles, ImageOptions};
use crate::sys::{self, FileId};

struct SegmentSet {
    /// `None` if it could not be opened, which has been reported.
    segments: Option<HashSet<FileId>>,
    /// It was opened for the sake of a later segment, so its first has had its turn.
    is_ahead: bool,
}

/// The sets met so far, by their first segments. Where every file has the number 0, paths tell
/// them apart.
#[derive(Default)]
pub struct SegmentSets(HashMap<(FileId, Option<PathBuf>), SegmentSet>);

impl SegmentSets {
    /// As [`open`](Self::open), for any image. It is named after its first segment.
    pub(super) fn open_image(
        &mut self,
        entry: &Entry,
        options: &ImageOptions,
    ) -> Option<(Name, io::Result<DiskOrFiles>)> {
        let open = |first: &Path| open_image(first, options).map(|it| (it.content, it.segments));
        let (first, opened) = self.open(&entry.name.path, open)?;
        Some((entry.name.renamed(&first), opened))
    }

    /// Opens the image that `path` is part of, unless that was done for another of its segments.
    /// `open` is given the first segment, and also returns the identities of them all.
    pub fn open<T>(
        &mut self,
        path: &Path,
        open: impl FnOnce(&Path) -> io::Result<(T, Vec<FileId>)>,
    ) -> Option<(PathBuf, io::Result<T>)> {
        let id = |path| sys::stat(path, true).map(|stat| stat.id);
        let first = match image::first_segment(path) {
            Ok(first) => first,
            Err(error) => return Some((path.into(), Err(error))),
        };
        let (own, key) = match (id(path), id(&first)) {
            (Ok(own), Ok(key)) => (own, key),
            (Err(error), _) | (_, Err(error)) => return Some((path.into(), Err(error))),
        };
        let key = (key, (key.inode == 0).then(|| first.canonicalize().unwrap_or(first.clone())));
        let is_first = first == path;
        let stray = || {
            let problem = format!("it is not one of the segments of {}", names::shown(&first));
            Some((path.into(), Err(io::Error::other(problem))))
        };
        if let Some(set) = self.0.get_mut(&key) {
            if !is_first {
                let belongs = set.segments.as_ref().is_none_or(|all| all.contains(&own));
                return if belongs { None } else { stray() };
            }
            if std::mem::take(&mut set.is_ahead) {
                return None;
            }
        }
        let (opened, segments) = match open(&first) {
            Ok((_, segments)) if !is_first && !segments.contains(&own) => return stray(),
            Ok((image, segments)) => (Ok(image), Some(HashSet::from_iter(segments))),
            Err(error) => (Err(error), None),
        };
        if !is_first || segments.as_ref().is_none_or(|all| all.len() > 1) {
            self.0.insert(key, SegmentSet { segments, is_ahead: !is_first });
        }
        Some((first, opened))
    }
}
