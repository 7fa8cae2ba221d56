//! Applies a selection to trees. This is the one walk behind every job.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use super::entry::{Entry, Failure, LeftOut, Name, Walked};
use super::file_types::{Choice, FileTypes};
use super::filter::{Filter, UnmatchedOnly};
use super::folder::FolderTree;
use super::images;
use super::inside::{self, ContainerContents};
use super::interface::{Entries, Tree};
use super::segment_sets::SegmentSets;
use super::selection::{FolderTest, ImageUse, InsideOptions, Selection};
use crate::core::names;
use crate::core::options::ONLY;
use crate::core::own_file::OwnFile;
use crate::source::CacheWatch;
use crate::sys::{self, Kind};

/// An entry or failure, or where in the run it lies. Only a listing needs the places.
pub enum Selected {
    Found(Walked),
    At(Boundary, Name),
}

pub enum Boundary {
    /// What follows lies beneath this root.
    Root,
    /// What follows lies within an image. A root goes by its first segment here, and any other
    /// image by the name under which the walk met it.
    Image,
    /// The walk of this root met nothing that the filter admits.
    Empty,
}

/// A tree to walk, or why the next one cannot be named.
type NextTree = Result<Arc<dyn Tree>, Failure>;

pub struct Selector<'a, T> {
    selection: &'a Selection,
    enters: Option<&'a FolderTest<'a>>,
    trees: T,
    root: Option<OpenRoot<'a>>,
    /// What remains of the image in hand, under `--image`.
    within_image: Option<Entries<'a>>,
    segment_sets: SegmentSets,
    unmatched: UnmatchedOnly<'a>,
    /// The real paths of the roots that overlap, and of the files taken beneath them.
    overlapping: HashSet<PathBuf>,
    taken: HashSet<PathBuf>,
    ready: VecDeque<Selected>,
    /// Present if the files are to be read from their medium.
    caches: Option<CacheWatch>,
    /// A digest or an export of one of these would give its keys away.
    key_files: Vec<OwnFile>,
}

struct OpenRoot<'a> {
    name: Name,
    entries: Entries<'a>,
    /// What remains of the image or archive in hand, which comes before the rest.
    inner: Option<Entries<'a>>,
    is_empty: bool,
    /// Its real path, if another root overlaps it.
    shared: Option<PathBuf>,
}

impl Selection {
    /// What this selects beneath each of the paths, and then a failure for each `--only` that
    /// matched nothing.
    pub fn in_paths<'a>(&'a self, paths: &'a [PathBuf]) -> impl Iterator<Item = Walked> + 'a {
        let trees = paths.iter().map(|path| Ok(FolderTree::at(path)));
        let overlapping = if self.repeats { HashSet::new() } else { overlapping(paths) };
        Selector { overlapping, ..Selector::new(self, trees) }.filter_map(|it| self.found(it))
    }

    /// What this selects in one tree, without opening the folders that `enters` rejects. An `--only`
    /// is for the caller to check, since it may name what is in a list and not in the tree.
    pub fn in_tree<'a>(
        &'a self,
        tree: Arc<dyn Tree>,
        enters: Option<&'a FolderTest<'a>>,
    ) -> impl Iterator<Item = Walked> + 'a {
        let selector = Selector::new(self, std::iter::once(Ok(tree)));
        Selector { enters, unmatched: UnmatchedOnly::default(), ..selector }.filter_map(|it| {
            match it {
                Selected::Found(walked) => Some(walked),
                _ => None,
            }
        })
    }

    fn found(&self, selected: Selected) -> Option<Walked> {
        match selected {
            Selected::Found(walked) => return Some(walked),
            Selected::At(Boundary::Empty, root) if self.finds_nothing_in(&root) => {
                self.log.notice(&root, "holds no files; is the drive mounted?");
            }
            _ => {}
        }
        None
    }

    /// Whether a root that was [empty](Boundary::Empty) would be so without the filter too.
    fn finds_nothing_in(&self, root: &Name) -> bool {
        let unfiltered = Self { filter: Filter::default(), gitignore: false, ..self.again() };
        root.path.is_dir() && FolderTree::at(&*root.path).walk(&unfiltered, None).next().is_none()
    }
}

/// The real paths of the roots that lie within another, contain another or are given twice.
fn overlapping(roots: &[PathBuf]) -> HashSet<PathBuf> {
    let several = roots.iter().filter(|_| roots.len() > 1);
    let mut real: Vec<_> = several.filter_map(|root| root.canonicalize().ok()).collect();
    // Paths sort by their components, so a folder comes just before all that lies within it.
    real.sort_unstable();
    let (mut found, mut outer) = (HashSet::new(), 0);
    for index in 1..real.len() {
        if real[index].starts_with(&real[outer]) {
            found.extend([real[outer].clone(), real[index].clone()]);
        } else {
            outer = index;
        }
    }
    found
}

impl<'a, T: Iterator<Item = NextTree>> Selector<'a, T> {
    /// Each tree is drawn only when the one before it has been walked.
    pub fn new(selection: &'a Selection, trees: T) -> Self {
        Self {
            selection,
            enters: None,
            trees,
            root: None,
            within_image: None,
            segment_sets: SegmentSets::default(),
            unmatched: UnmatchedOnly::new(&selection.filter),
            overlapping: HashSet::new(),
            taken: HashSet::new(),
            ready: VecDeque::new(),
            caches: selection.image_options.read.uncached.then(CacheWatch::default),
            key_files: selection.inside.iter().flat_map(|it| it.image.keys.files()).collect(),
        }
    }

    #[cfg(feature = "cli")]
    pub fn trees(&self) -> &T {
        &self.trees
    }

    fn begin(&mut self, tree: Arc<dyn Tree>) -> Selected {
        let name = Name::root(tree.root());
        let ignores_links = self.selection.types.ignores_links();
        if !(ignores_links && name.path.is_symlink() && name.path.is_dir()) {
            let real = (!self.overlapping.is_empty()).then(|| name.path.canonicalize().ok());
            let shared = real.flatten().filter(|real| self.overlapping.contains(real));
            let entries = self.walk(tree);
            self.root =
                Some(OpenRoot { name: name.clone(), entries, inner: None, is_empty: true, shared });
        }
        Selected::At(Boundary::Root, name)
    }

    fn walk(&self, tree: Arc<dyn Tree>) -> Entries<'a> {
        tree.remarks().iter().for_each(|(name, text)| self.selection.log.notice(name, text));
        tree.walk(self.selection, self.enters)
    }

    /// Takes one step through the open root, which may select nothing.
    fn step(&mut self) -> Option<Selected> {
        let root = self.root.as_mut()?;
        let inner = root.inner.as_mut().and_then(Iterator::next);
        root.inner.take_if(|_| inner.is_none());
        let Some(found) = inner.or_else(|| root.entries.next()) else {
            return self
                .root
                .take()
                .filter(|it| it.is_empty)
                .map(|it| Selected::At(Boundary::Empty, it.name));
        };
        if let (Some(caches), Ok(entry @ Entry { kind: Kind::File, .. })) =
            (&mut self.caches, &found)
            && let Some(path) = entry.local_path()
            && let Some(text) = caches.see(path, entry.id.device, entry.stat.as_deref())
        {
            self.selection.log.notice(&entry.name, &text);
        }
        match found {
            Ok(entry) if self.key_files.iter().any(|file| entry.is(file)) => {
                self.selection.log.notice(&entry.name, "is a key file, and was left out");
                self.selection.log.leave_out()
            }
            Ok(entry) if self.may_enter(&entry) => self.enter(entry),
            found => self.take(found).map(Selected::Found),
        }
    }

    fn may_enter(&self, entry: &Entry) -> bool {
        let is_wanted = |inside: &InsideOptions| inside.nested || entry.name.is_root();
        self.selection.inside.as_ref().is_some_and(is_wanted)
            && (entry.stored.is_none() || (entry.kind == Kind::Fifo && entry.name.is_root()))
    }

    /// Goes into a file if it is a container. One that is not a root is selected as a file too.
    fn enter(&mut self, entry: Entry) -> Option<Selected> {
        let (selection, is_root) = (self.selection, entry.name.is_root());
        let options = InsideOptions { times: selection.stat, ..selection.inside.clone()? };
        let contents = inside::contents(&entry, &options, &mut self.segment_sets);
        let (entry, contents) = match contents {
            ContainerContents::Plain(rest) => (rest, ContainerContents::Nothing),
            contents => (entry, contents),
        };
        let is_plain = matches!(contents, ContainerContents::Nothing);
        if is_root && is_plain && entry.kind == Kind::File {
            let text = "is no image or archive that deepsum reads, so it is taken as one file";
            selection.log.notice(&entry.name, text);
            let failure = inside::require_plain(&entry, &options).err();
            self.ready.extend(
                failure.map(|it| Selected::Found(Err(Failure::new(entry.name.clone(), it)))),
            );
        }
        let is_taken = match is_root {
            true => is_plain || options.programs && inside::is_program(&entry),
            false => selection.filter.selects(&entry.name.relative()),
        };
        if is_taken {
            let own = self.take(Ok(entry));
            self.ready.extend(own.map(Selected::Found));
        }
        match contents {
            ContainerContents::Tree(tree) => {
                self.ready.extend(
                    is_root.then(|| Selected::At(Boundary::Image, Name::root(tree.root()))),
                );
                self.root.as_mut()?.inner = Some(self.walk(tree));
            }
            ContainerContents::Failed(failure) => {
                self.root.as_mut()?.is_empty = false;
                self.ready.push_back(Selected::Found(Err(failure)));
            }
            ContainerContents::Seen => self.root.as_mut()?.is_empty = false,
            ContainerContents::Nothing | ContainerContents::Plain(_) => {}
        }
        None
    }

    fn take(&mut self, found: Walked) -> Option<Walked> {
        let root = self.root.as_mut()?;
        root.is_empty = false;
        let name = found.as_ref().map_or_else(|failure| &failure.name, |entry| &entry.name);
        if !self.unmatched.is_empty() {
            self.unmatched.see(&name.relative(), found.is_err());
        }
        if let Some(real) = &root.shared
            && !self.taken.insert(real.join(names::to_path(&name.relative())))
        {
            return None;
        }
        match found {
            Ok(entry)
                if entry.kind == Kind::Directory
                    && self.selection.folders
                    && (self.selection.recursive || entry.stored.is_some()) =>
            {
                Some(Ok(Entry { left_out: Some(LeftOut::ByKind), ..entry }))
            }
            Ok(entry) => self.choose(entry),
            Err(failure) if failure.is_link && self.selection.types.ignores_links() => None,
            Err(failure) => Some(Err(failure)),
        }
    }

    fn choose(&mut self, entry: Entry) -> Option<Walked> {
        let Selection { shard, images, types, log, .. } = self.selection;
        let is_ours = shard.is_none_or(|shard| shard.takes(&entry.name, log));
        if !is_ours && *images == ImageUse::AsFile {
            return None;
        }
        match FileTypes::choose(types, &entry) {
            Ok(Choice::TakeWithRemark(text)) if is_ours => log.notice(&entry.name, text),
            Ok(Choice::Take | Choice::TakeWithRemark(_)) => {}
            Ok(Choice::Ignore) => return log.leave_out(),
            _ if !is_ours => return None,
            Ok(Choice::Skip) => {
                return Some(Ok(Entry { left_out: Some(LeftOut::ByKind), ..entry }));
            }
            Err(error) => return Some(Err(Failure::new(entry.name, error))),
        }
        if *images == ImageUse::AsFile {
            return self.limit_size(Ok(entry));
        }

        // Every share opens every image, to know which segments belong to another share's set.
        let met_as = entry.name.clone();
        let (name, entries) =
            images::open(entry, self.selection, &mut self.segment_sets).filter(|_| is_ours)?;
        self.ready
            .push_back(Selected::At(Boundary::Image, if met_as.is_root() { name } else { met_as }));
        self.within_image = Some(entries);
        None
    }

    fn limit_size(&self, found: Walked) -> Option<Walked> {
        match (found, self.selection.size_limit) {
            (Ok(entry), Some(limit)) if size_or_zero(&entry) > limit.largest => {
                match limit.lists_larger {
                    true => Some(Ok(Entry { left_out: Some(LeftOut::BySize), ..entry })),
                    false => self.selection.log.leave_out(),
                }
            }
            (found, _) => Some(found),
        }
    }

    /// A mistyped `--only` is an input that was not read, as a mistyped PATH is.
    fn unmatched(&mut self) -> Option<Failure> {
        let name = Name::root(&names::to_path(self.unmatched.next()?));
        Some(Failure::new(name, io::Error::other(format!("{ONLY} matches no file below any PATH"))))
    }
}

/// The size that a limit goes by.
pub fn size_or_zero(entry: &Entry) -> u64 {
    let measure = || sys::open(&entry.name.path)?.seek(SeekFrom::End(0));
    if entry.kind == Kind::BlockDevice { measure().ok() } else { entry.size() }.unwrap_or(0)
}

impl<T: Iterator<Item = NextTree>> Iterator for Selector<'_, T> {
    type Item = Selected;

    fn next(&mut self) -> Option<Selected> {
        loop {
            let selected = if !self.ready.is_empty() {
                self.ready.pop_front()
            } else if let Some(entries) = &mut self.within_image {
                let found = entries.next();
                self.within_image.take_if(|_| found.is_none());
                found.and_then(|found| self.limit_size(found)).map(Selected::Found)
            } else if self.root.is_some() {
                self.step()
            } else {
                return match self.trees.next() {
                    Some(Ok(tree)) => Some(self.begin(tree)),
                    Some(Err(failure)) => Some(Selected::Found(Err(failure))),
                    None => self.unmatched().map(|failure| Selected::Found(Err(failure))),
                };
            };
            if selected.is_some() {
                return selected;
            }
        }
    }
}
