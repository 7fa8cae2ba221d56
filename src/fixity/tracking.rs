//! Compares the tracked attributes of two sides, each a manifest or a tree.
//!
//! Content is compared first, so that attributes follow a file that has moved.

use foldhash::HashSet;
use itertools::Itertools;

use super::attributes::{Attribute, AttributeTable, Attributes, Tracked};
use super::loaded::LoadedList;
use super::scope::{Coverage, TreeScope};
use super::verdict::{Action, Content, Finding, Note, Status, Verdict, Verdicts};
use crate::core::names;
use crate::sys::Kind;
use crate::tree::{Entry, Failure, Selection};

/// Every path of one side, with its attributes. It is empty if nothing is tracked.
#[derive(Default)]
pub struct Survey {
    paths: AttributeTable,
    tracks_folders: bool,
    /// Nothing is known of what lies at or beneath these.
    unreadable: HashSet<Vec<u8>>,
}

impl Survey {
    pub fn of_list(list: &LoadedList) -> Self {
        let LoadedList { entries, attributes, settings, .. } = list;
        if settings.tracked.is_empty() {
            return Self::default();
        }
        let mut paths = AttributeTable::default();
        for (path, content) in entries.contents() {
            let known = match content {
                Content::File { .. } => list.attributes_of_file(path),
                Content::Link(_) => Attributes::default(),
            };
            paths.push(path, &[], known);
        }
        for at in (0..attributes.len()).filter(|&at| attributes.detail(at).is_folder) {
            paths.push(attributes.path(at), &[], Attributes::FOLDER);
        }
        Self::new(paths, &settings.tracked, HashSet::default())
    }

    pub fn of_tree(scope: &TreeScope, tracked: &Tracked) -> Self {
        if tracked.is_empty() {
            return Self::default();
        }
        let (mut paths, mut unreadable) = (AttributeTable::default(), HashSet::default());
        let selection = Selection { folders: true, stat: true, ..scope.selection.again() };
        for walked in selection.in_tree(scope.tree.clone(), None) {
            let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = &walked;
            let path = name.relative();
            let attributes = match &walked {
                Ok(entry) if entry.kind == Kind::File => of_file(entry).only(tracked),
                Ok(entry) if entry.kind == Kind::Directory => Attributes::FOLDER,
                _ => Attributes::default(),
            };
            unreadable.extend(walked.is_err().then(|| path.to_vec()));
            if !path.is_empty() && scope.coverage(&path) == Coverage::Checked {
                paths.push(&path, &[], attributes);
            }
        }
        Self::new(paths, tracked, unreadable)
    }

    fn new(mut paths: AttributeTable, tracked: &Tracked, unreadable: HashSet<Vec<u8>>) -> Self {
        paths.sort();
        Self { paths, tracks_folders: tracked.contains(&Attribute::Folders), unreadable }
    }

    pub fn get(&self, path: &[u8]) -> Attributes {
        self.paths.find(path).map(|row| *self.paths.detail(row)).unwrap_or_default()
    }

    pub fn empty_folders(&self) -> impl Iterator<Item = &[u8]> {
        let rows = 0..if self.tracks_folders { self.paths.len() } else { 0 };
        rows.filter(|&row| is_empty_folder(&self.paths, row)).map(|row| self.paths.path(row))
    }

    /// Whether there is certainly no folder at a path. One may be known only by what it holds.
    pub fn lacks_folder(&self, path: &[u8]) -> bool {
        let shows_it = |row| self.paths.detail(row).is_folder || self.paths.path(row) != path;
        self.tracks_folders && !self.paths.beneath(path).any(shows_it) && !self.hides(path)
    }

    /// Whether a path could not be examined.
    pub fn hides(&self, path: &[u8]) -> bool {
        names::lineage(path).any(|it| self.unreadable.contains(it))
    }
}

/// Whether a row of a sorted table is a folder, and nothing else is at or beneath its path.
pub fn is_empty_folder(paths: &AttributeTable, row: usize) -> bool {
    paths.detail(row).is_folder && paths.beneath(paths.path(row)).len() == 1
}

pub fn of_file(entry: &Entry) -> Attributes {
    let found = entry.metadata().unwrap_or_default();
    Attributes::of_file(found.mode, found.owner)
}

pub struct Tracking {
    pub then: Survey,
    pub now: Survey,
    /// The empty folders that have come or gone, in order.
    pub folders: Vec<(Vec<u8>, Note<'static>)>,
}

impl Tracking {
    pub fn new(then: Survey, now: Survey, is_selected: impl Fn(&[u8]) -> bool) -> Self {
        let gone = then.empty_folders().filter(|path| now.lacks_folder(path));
        let new = now.empty_folders().filter(|path| then.lacks_folder(path));
        let folders = gone
            .map(|path| (path.to_vec(), Note::FolderGone))
            .merge_by(new.map(|path| (path.to_vec(), Note::FolderNew)), |one, other| {
                names::order(&one.0, &other.0).is_lt()
            })
            .filter(|(path, _)| is_selected(path))
            .collect();
        Self { then, now, folders }
    }

    /// Compares a manifest with a tree, by the attributes that are `tracked` from now on.
    pub fn of_tree(list: &LoadedList, scope: &TreeScope, tracked: &Tracked) -> Self {
        let is_checked = |path: &[u8]| scope.coverage(path) == Coverage::Checked;
        Self::new(Survey::of_list(list), Survey::of_tree(scope, tracked), is_checked)
    }

    /// The earlier and the present attributes of a file whose content shows no change.
    fn pair(&self, verdict: &Verdict) -> Option<(Attributes, Attributes)> {
        let Finding { status, path, from, .. } = verdict.finding;
        let is_intact =
            matches!(status, Status::Ok | Status::Unchecked | Status::Moved | Status::Repaired);
        (is_intact && verdict.is_selected && !self.then.paths.is_empty())
            .then(|| (self.then.get(from.unwrap_or(path)), self.now.get(path)))
    }

    pub fn difference(&self, verdict: &Verdict) -> Option<Note<'static>> {
        self.pair(verdict).and_then(|(then, now)| then.difference(now))
    }

    /// How many files lack a `tracked` value that the earlier side states, as all do on Windows. A
    /// file without a mode is not executable, so that much is always compared.
    pub fn uncompared(&self, verdicts: &Verdicts, tracked: &Tracked) -> usize {
        let all = verdicts.iter().take_while(|_| !self.then.paths.is_empty());
        all.filter_map(|verdict| self.pair(&verdict))
            .filter(|&(then, now)| then.only(tracked).stored().is_some_and(|it| now.or(it) != now))
            .count()
    }

    /// The intact paths for which either side lacks a value of `wanted`.
    pub fn lacking<'a>(
        &'a self,
        verdicts: &'a Verdicts,
        wanted: &'a Tracked,
    ) -> impl Iterator<Item = &'a [u8]> {
        let lacks =
            |(then, now): (Attributes, Attributes)| then.lacks_any(wanted) || now.lacks_any(wanted);
        let all = verdicts.iter().take_while(|_| !wanted.is_empty());
        all.filter(move |verdict| self.pair(verdict).is_some_and(lacks)).map(|it| it.finding.path)
    }

    /// Makes `changed` each file whose attributes differ, and adds the folders' findings. `action`
    /// says what an update has done about such a difference.
    pub fn apply<'a, 'v: 'a>(
        &'a self,
        verdicts: impl Iterator<Item = Verdict<'v>>,
        action: impl Fn(&[u8], Note) -> Option<Action> + Copy,
    ) -> impl Iterator<Item = Verdict<'a>> {
        let changed = move |finding: Finding<'a>, note| Finding {
            status: Status::Changed,
            note: Some(note),
            action: action(finding.path, note),
            ..finding
        };
        let files = verdicts.map(move |verdict| match self.difference(&verdict) {
            Some(note) => Verdict { finding: changed(verdict.finding, note), ..verdict },
            None => verdict,
        });
        let folders = self.folders.iter().map(move |(path, note)| Verdict {
            finding: changed(Finding::new(Status::Changed, path), *note),
            row: None,
            is_selected: true,
            is_unknown_content: false,
        });
        files.merge_by(folders, |one, other| {
            names::order(one.finding.path, other.finding.path).is_le()
        })
    }
}
