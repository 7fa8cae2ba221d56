//! Holds what is found against what is listed, path by path.

use super::aliases::Aliases;
use super::classes::{Class, Classes};
use super::content::{ColumnSet, Content};
use super::finding::{Note, Status};
use super::inventory::Inventory;
use super::table::{Cursor, PathTable};
use super::verdicts::Verdicts;

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The list's columns that found content has too.
    pub comparable: ColumnSet,
    /// Ignore whatever the list does not name.
    pub listed_only: bool,
    /// Whether the list would name a link if there had been one.
    pub lists_links: bool,
    /// Without these, names must match exactly.
    pub aliases: Option<&'a Aliases>,
}

/// Where a found path stands in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Listed(usize),
    /// Under another spelling. That row is this path's unless its exact spelling is found too.
    Aliased(usize),
    Unlisted,
}

impl Place {
    pub fn row(self) -> Option<usize> {
        match self {
            Self::Listed(row) | Self::Aliased(row) => Some(row),
            Self::Unlisted => None,
        }
    }
}

/// What was found at a path.
#[derive(Clone, Copy)]
pub enum Sight<'a> {
    /// Content as it is now. Without digests it can differ from a record but never match one.
    Present(Content<'a>),
    /// Content as it was when it was last read, of a file that shows no sign of a change since.
    Recalled(Content<'a>),
    /// A device, pipe or socket.
    Special,
}

/// What has been learnt about a listed row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Unselected,
    Absent,
    Matched,
    MatchedEarlier,
    /// Found, with nothing to compare.
    Uncompared,
    /// A stray holds its finding.
    Claimed,
}

/// A found path that is not simply as listed. If it is unreadable, its body says why.
#[derive(Clone, Copy)]
pub(super) struct Stray {
    pub status: Status,
    /// The row at this path, or the one that it was moved or copied from.
    pub row: Option<u32>,
    pub class: Option<Class>,
    pub difference: Option<Difference>,
    pub is_aliased: bool,
    /// Empty files and links are alike by chance, so they can be moved but are never copies.
    pub is_trivial: bool,
}

/// The notes that a comparison can make, in one byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Difference {
    NowLink,
    NowFile,
    NowSpecial,
    LinkTarget,
}

impl Difference {
    fn between(listed: Content, found: Option<Content>) -> Option<Self> {
        match (listed, found) {
            (_, None) => Some(Self::NowSpecial),
            (Content::File { .. }, Some(Content::File { .. })) => None,
            (Content::File { .. }, Some(Content::Link(_))) => Some(Self::NowLink),
            (Content::Link(_), Some(Content::File { .. })) => Some(Self::NowFile),
            (Content::Link(_), Some(Content::Link(_))) => Some(Self::LinkTarget),
        }
    }

    pub fn note(self) -> Note<'static> {
        match self {
            Self::NowLink => Note::NowLink,
            Self::NowFile => Note::NowFile,
            Self::NowSpecial => Note::NowSpecial,
            Self::LinkTarget => Note::LinkTarget,
        }
    }
}

impl Stray {
    fn new(status: Status, row: Option<usize>) -> Self {
        let row = row.map(|row| row as u32);
        Self { status, row, class: None, difference: None, is_aliased: false, is_trivial: false }
    }
}

/// A comparison under way. Paths may be seen in any order, each at most once.
pub struct Comparison<'a> {
    listed: &'a Inventory,
    rules: Rules<'a>,
    marks: Vec<Mark>,
    strays: PathTable<Stray>,
    /// Unreadable files and folders, each with the reason as its body.
    failures: PathTable<()>,
    /// Built when first needed: a tree that is as listed never pays for it.
    classes: Option<Classes>,
    cursor: Cursor,
    passed_over: u64,
}

impl<'a> Comparison<'a> {
    /// Only the rows that `is_selected` can be missing, or the origin of a move or a copy.
    pub fn new(
        listed: &'a Inventory,
        rules: Rules<'a>,
        is_selected: impl Fn(usize) -> bool,
    ) -> Self {
        let mark = |row| if is_selected(row) { Mark::Absent } else { Mark::Unselected };
        Self {
            listed,
            rules,
            marks: (0..listed.len()).map(mark).collect(),
            strays: PathTable::default(),
            failures: PathTable::default(),
            classes: None,
            cursor: Cursor::default(),
            passed_over: 0,
        }
    }

    /// Looks a path up; quickest in sorted order. `None` if the rules ignore it.
    pub fn locate(&mut self, path: &[u8]) -> Option<Place> {
        if let Some(row) = self.listed.seek(&mut self.cursor, path) {
            return Some(Place::Listed(row));
        }
        match self.rules.aliases.and_then(|aliases| aliases.find(self.listed, path)) {
            Some(row) => Some(Place::Aliased(row)),
            None => (!self.rules.listed_only).then_some(Place::Unlisted),
        }
    }

    /// Takes note of a path, and says how it compares with its own record.
    pub fn see(&mut self, path: &[u8], place: Place, sight: Sight) -> Status {
        let found = match sight {
            Sight::Present(content) | Sight::Recalled(content) => Some(content),
            Sight::Special => None,
        };
        let is_link = matches!(found, Some(Content::Link(_)));
        let mut stray = Stray::new(Status::New, place.row());
        if let Some(row) = place.row() {
            let listed = self.listed.content(row);
            let mark = match (found.map_or(Some(false), |found| listed.agrees_with(found)), sight) {
                (Some(true), Sight::Recalled(_)) => Mark::MatchedEarlier,
                (Some(true), _) => Mark::Matched,
                (Some(false), _) => Mark::Claimed,
                (None, _) => Mark::Uncompared,
            };
            stray.status = match mark {
                Mark::Matched => Status::Ok,
                Mark::Claimed => Status::Changed,
                _ => Status::Unchecked,
            };
            stray.is_aliased = place == Place::Aliased(row);
            if !stray.is_aliased {
                self.marks[row] = mark;
            }
            if mark == Mark::Claimed {
                stray.difference = Difference::between(listed, found);
            } else if !stray.is_aliased {
                return stray.status;
            }
        } else if found.is_none() || (is_link && !self.rules.lists_links) {
            self.passed_over += 1;
            return stray.status;
        }
        let listed = self.listed;
        stray.class = found.and_then(|found| self.classes().find(listed, found));
        stray.is_trivial = is_link || found.and_then(Content::size) == Some(0);
        self.strays.push(path, &[], stray);
        stray.status
    }

    /// Takes note of a file that could not be read, or a folder that could not be listed in full.
    pub fn fail(&mut self, path: &[u8], reason: &str) {
        self.failures.push(path, reason.as_bytes(), ());
    }

    /// How many unlisted special files and links were seen that the list could not have named.
    pub fn passed_over(&self) -> u64 {
        self.passed_over
    }

    fn classes(&mut self) -> &Classes {
        let takes_part = |row| self.marks[row] != Mark::Unselected;
        (self.classes)
            .get_or_insert_with(|| Classes::new(self.listed, self.rules.comparable, takes_part))
    }

    pub fn finish(mut self) -> Verdicts<'a> {
        self.strays.sort();
        self.settle_aliases();
        self.spread_failures();
        self.strays.sort();
        if self.marks.contains(&Mark::Absent) {
            self.classes();
        }
        Verdicts::new(self.listed, self.marks, self.strays, self.classes)
    }

    /// Gives each row that no exact name claimed to its first alias. The other aliases are new.
    fn settle_aliases(&mut self) {
        for index in 0..self.strays.len() {
            let stray = self.strays.detail_mut(index);
            let Some(row) = stray.row.filter(|_| stray.is_aliased) else { continue };
            match &mut self.marks[row as usize] {
                mark @ Mark::Absent => *mark = Mark::Claimed,
                _ => *stray = Stray { status: Status::New, row: None, difference: None, ..*stray },
            }
        }
        if self.rules.listed_only {
            self.strays.retain(|_, stray| stray.row.is_some());
        }
    }

    /// Makes the listed files behind a failure unreadable. If it hides none, it stands for itself.
    fn spread_failures(&mut self) {
        for (index, path) in self.failures.paths().enumerate() {
            let (reason, before) = (self.failures.body(index), self.strays.len());
            for row in self.rules.rows_beneath(self.listed, path) {
                if self.marks[row] == Mark::Absent {
                    self.marks[row] = Mark::Claimed;
                    let stray = Stray::new(Status::Unreadable, Some(row));
                    self.strays.push(self.listed.path(row), reason, stray);
                }
            }
            if self.strays.len() == before && !self.rules.listed_only {
                let path = if path.is_empty() { b"." } else { path };
                self.strays.push(path, reason, Stray::new(Status::Unreadable, None));
            }
        }
    }
}

impl<'a> Rules<'a> {
    /// The rows at or beneath a found folder, under any spelling that these rules allow.
    pub fn rows_beneath(
        &self,
        listed: &Inventory,
        folder: &[u8],
    ) -> impl Iterator<Item = usize> + use<'a> {
        let aliased = self.aliases.map(|aliases| aliases.beneath(listed, folder));
        listed.beneath(folder).chain(aliased.into_iter().flatten())
    }
}
