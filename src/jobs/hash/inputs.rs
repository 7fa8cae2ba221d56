//! Walks the arguments, and gives the engine what the selection admits.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::arguments::{Argument, Arguments};
use super::naming::{Naming, Root, last_component};
use super::selection::{self, Choice, Selection};
use crate::core::error::Result;
use crate::core::names;
use crate::engine::{Input, Origin};
use crate::jobs::image::{Content, Images};
use crate::list::write::Row;
use crate::sys::{self, Kind, Stat};
use crate::tree::{self, Entry, Failure, Name, Walk};

/// What the consumer needs to know of an input.
pub struct Tag {
    pub path: Arc<Path>,
    /// For what an image holds, the walked file's path below its argument. `path` may name a file
    /// within the image, or another of its segments.
    walked: Option<Rc<[u8]>>,
    root: Rc<Root>,
    pub stat: Option<Box<Stat>>,
    pub note: Note,
}

pub enum Note {
    Read,
    Stdin,
    /// The inputs that follow come from this argument.
    Argument,
    /// The walk of the latest argument met nothing, for this share or any other.
    Empty,
    TooLarge(u64),
    Remark(&'static str),
    Failed(io::Error),
}

impl Tag {
    fn new(path: Arc<Path>, root: &Rc<Root>, note: Note) -> Self {
        Self { walked: None, path, root: root.clone(), stat: None, note }
    }

    /// For what no argument leads to. It is printed as `label`.
    fn labelled(label: &[u8], note: Note) -> Self {
        let path = names::to_path(label);
        let root = Rc::new(Root::new(&path, Naming::AsGiven, Path::new("")));
        Self::new(path.into(), &root, note)
    }

    /// The name for messages, which `-b` does not shorten.
    pub fn full_name<'a>(&'a self, room: &'a mut Vec<u8>) -> &'a [u8] {
        self.root.name(names::bytes(&*self.path), room)
    }

    /// A row that lacks only what reading tells.
    pub fn row<'a>(&'a self, room: &'a mut Vec<u8>) -> Row<'a> {
        let path = names::bytes(&*self.path);
        Row {
            name: if self.root.is_bare { last_component(path) } else { self.full_name(room) },
            below_argument: self.walked.as_deref().unwrap_or_else(|| self.root.below(path)),
            is_stdin: matches!(self.note, Note::Stdin),
            stat: self.stat.as_deref(),
            ..Row::default()
        }
    }

    /// An input that only keeps this tag's place in the order.
    fn alone(self) -> Input<Self> {
        Input { origin: Origin::Nothing, tag: self }
    }
}

/// What remains of the image in hand, and where the walk met it.
struct Image {
    contents: Box<dyn Iterator<Item = Content>>,
    root: Rc<Root>,
    walked: Rc<[u8]>,
}

pub struct Inputs<'a> {
    selection: &'a Selection,
    walking: &'a tree::Options,
    arguments: Arguments<'a>,
    walk: Option<(Walk<'a>, Rc<Root>)>,
    is_walk_empty: bool,
    images: Option<Images>,
    image: Option<Image>,
    /// The values of `--only` beneath which no walk has met anything.
    unmet: VecDeque<&'a [u8]>,
    ready: VecDeque<Input<Tag>>,
}

impl<'a> Inputs<'a> {
    pub fn new(selection: &'a Selection, walking: &'a tree::Options) -> Result<Self> {
        let stdin = (selection.is_stdin())
            .then(|| Input { origin: Origin::Stdin, tag: Tag::labelled(b"stdin", Note::Stdin) });
        let only = selection.filter.only().iter().map(Vec::as_slice);
        Ok(Self {
            selection,
            walking,
            arguments: Arguments::new(selection)?,
            walk: None,
            is_walk_empty: false,
            images: selection.images.as_deref().map(Images::new).transpose()?,
            image: None,
            unmet: only.filter(|path| !path.is_empty()).collect(),
            ready: stdin.into_iter().collect(),
        })
    }

    fn note(&mut self, path: Arc<Path>, root: &Rc<Root>, note: Note) {
        self.ready.push_back(Tag::new(path, root, note).alone());
    }

    fn begin(&mut self, Argument { path, root, error }: Argument) {
        let root = Rc::new(root);
        if let Some(error) = error {
            return self.note(path.into(), &root, Note::Failed(error));
        }
        if self.selection.shard.is_some() || !self.selection.filter.selects_everything() {
            self.note(path.as_path().into(), &root, Note::Argument);
        }
        // A walk always follows its root.
        let is_link = || sys::stat(&path, false).is_ok_and(|stat| stat.kind == Kind::Symlink);
        if self.selection.follows_links() || !(is_link() && path.is_dir()) {
            self.walk = Some((Walk::new(&path, self.walking), root));
            self.is_walk_empty = true;
        }
    }

    fn end_walk(&mut self, root: &Rc<Root>) {
        self.walk = None;
        if self.is_walk_empty && self.selection.shard.is_some() {
            self.note(Path::new("").into(), root, Note::Empty);
        }
    }

    fn meet(&mut self, name: &Name) {
        self.is_walk_empty = false;
        self.unmet.retain(|only| !names::contains(only, &name.relative()));
    }

    /// A mistyped `--only` is an input that was not read, as a mistyped argument is.
    fn fail_unmet(&mut self) -> Option<()> {
        let only = self.unmet.pop_front()?;
        let error = io::Error::other("--only matches no file below any PATH");
        self.ready.push_back(Tag::labelled(only, Note::Failed(error)).alone());
        Some(())
    }

    fn fail(&mut self, Failure { name, error, is_link }: Failure, root: &Rc<Root>) {
        self.meet(&name);
        if !is_link || self.selection.follows_links() {
            self.note(name.path, root, Note::Failed(error));
        }
    }

    fn visit(&mut self, entry: Entry, root: &Rc<Root>) {
        self.meet(&entry.name);
        let is_ours = self.selection.shard.is_none_or(|shard| match entry.name.is_root() {
            true => shard.holds(&names::with_slashes(names::bytes(&*entry.name.path))),
            false => shard.holds(&entry.name.relative()),
        });
        // Every share must see every image, to know which segments belong to another's set.
        if !is_ours && self.images.is_none() {
            return;
        }
        let (is_taken, note) = self.choose(&entry);
        if let Some(note) = note.filter(|_| is_ours) {
            self.note(entry.name.path.clone(), root, note);
        }
        if !is_taken {
            return;
        }
        if let Some(images) = &mut self.images {
            let (contents, walked) = (images.contents(&entry), entry.name.relative().into());
            self.image = is_ours.then(|| Image { contents, root: root.clone(), walked });
            return;
        }
        let size = self.selection.size_limit.map(|_| selection::size_of(&entry));
        let origin = Origin::from(&entry);
        let stat = entry.stat.filter(|_| self.walking.stat).map(Box::new);
        self.admit(origin, size, Tag { stat, ..Tag::new(entry.name.path, root, Note::Read) });
    }

    /// Whether to hash an entry, and what to say of it.
    fn choose(&self, entry: &Entry) -> (bool, Option<Note>) {
        let skipped = |text| (false, Some(Note::Remark(text)));
        if entry.kind == Kind::Directory {
            let error = io::Error::new(io::ErrorKind::IsADirectory, "Is a directory");
            return (false, Some(Note::Failed(error)));
        }
        match self.selection.types.as_ref().map(|types| types.choose(entry)) {
            Some(Ok(Choice::Take)) => (true, None),
            Some(Ok(Choice::Leave)) => (false, None),
            Some(Ok(Choice::Disguised)) => {
                let text = "Is Windows executable but does not have executable extension";
                (true, Some(Note::Remark(text)))
            }
            Some(Err(error)) => (false, Some(Note::Failed(error))),
            None if entry.name.is_root() => (true, None),
            // These store nothing, and reading one may never end.
            None => match entry.kind {
                Kind::Fifo => skipped("skipped a named pipe; -o p reads these"),
                Kind::CharacterDevice => skipped("skipped a character device; -o c reads these"),
                Kind::Socket => skipped("skipped a socket"),
                _ => (true, None),
            },
        }
    }

    fn admit(&mut self, origin: Origin, size: Option<u64>, tag: Tag) {
        match self.selection.size_limit.zip(size).filter(|(limit, size)| *size > limit.largest) {
            None => self.ready.push_back(Input { origin, tag }),
            Some((limit, size)) if limit.lists_larger => {
                self.ready.push_back(Tag { note: Note::TooLarge(size), ..tag }.alone());
            }
            Some(_) => {}
        }
    }

    fn admit_content(&mut self, content: Content, mut root: Rc<Root>, walked: Rc<[u8]>) {
        // An argument may be a later segment, while the image is named after its first.
        if walked.is_empty() {
            root = Rc::new(self.arguments.root(&content.image));
        }
        let tag = Tag { walked: Some(walked), ..Tag::new(content.path(), &root, Note::Read) };
        let size = match &content.origin {
            Origin::Custom { size, .. } => *size,
            _ => sys::stat(&content.image, true).ok().map(|stat| stat.size),
        };
        self.admit(content.origin, size, tag);
    }

    /// Takes one step, which may make nothing ready. `None` when there are no more.
    fn advance(&mut self) -> Option<()> {
        if let Some(Image { contents, root, walked }) = &mut self.image {
            match (contents.next(), root.clone(), walked.clone()) {
                (Some(content), root, walked) => self.admit_content(content, root, walked),
                (None, ..) => self.image = None,
            }
        } else if let Some((walk, root)) = &mut self.walk {
            match (walk.next(), root.clone()) {
                (Some(Ok(entry)), root) => self.visit(entry, &root),
                (Some(Err(failure)), root) => self.fail(failure, &root),
                (None, root) => self.end_walk(&root),
            }
        } else if let Some(argument) = self.arguments.next() {
            self.begin(argument);
        } else {
            self.fail_unmet()?;
        }
        Some(())
    }
}

impl Iterator for Inputs<'_> {
    type Item = Input<Tag>;

    fn next(&mut self) -> Option<Input<Tag>> {
        while self.ready.is_empty() {
            self.advance()?;
        }
        self.ready.pop_front()
    }
}
