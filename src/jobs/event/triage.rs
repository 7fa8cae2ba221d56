//! What triage says of one file.

use std::path::Path;

use super::standing::Standing;
use crate::core::record::{Algorithms, Record, Similarity};
use crate::tree::FileTimes;

/// A file's class. Of the first four, the earlier outranks the later.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase", const_into_str)]
#[non_exhaustive]
pub enum Class {
    /// It is in a bad list.
    Bad,
    /// One digest of an entry agrees, but another or its size does not.
    Collision,
    /// It is near a similarity digest in a bad list.
    Similar,
    /// It is in a good list.
    Good,
    /// It is in no list.
    Unknown,
    /// It could not be read to its end.
    Unreadable,
    /// It is a link or a special file.
    Skipped,
}

impl Class {
    /// In the order of a summary.
    pub(crate) const ALL: [Self; 7] = [
        Self::Good,
        Self::Bad,
        Self::Similar,
        Self::Collision,
        Self::Unknown,
        Self::Unreadable,
        Self::Skipped,
    ];

    pub(crate) fn standing(self) -> Standing {
        match self {
            Self::Bad | Self::Similar | Self::Collision => Standing::Fault,
            Self::Good => Standing::Matched,
            Self::Unknown => Standing::Read,
            Self::Unreadable => Standing::Unread,
            Self::Skipped => Standing::LeftOut,
        }
    }
}

/// What the user said a list holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Role {
    Good,
    Bad,
}

/// How a file stands to a known entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation<'a> {
    Exact,
    /// A digest agrees, yet the content is not the entry's.
    Collision {
        agrees: &'a Algorithms,
        differs: &'a Algorithms,
        size_differs: bool,
    },
    Similar {
        algorithm: Similarity,
        score: u32,
    },
}

/// A known entry that bears on a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match<'a> {
    /// As it was given.
    pub list: &'a Path,
    /// If the list is an index, the list that the entry came from.
    pub source: Option<&'a Path>,
    pub(crate) role: Role,
    pub(crate) relation: Relation<'a>,
    /// What the list calls the entry.
    pub name: Option<&'a [u8]>,
    /// The package, category or description that the list gives it.
    pub package: Option<&'a [u8]>,
}

impl Match<'_> {
    /// The class that this match alone would give.
    pub fn class(&self) -> Class {
        match self.relation {
            Relation::Exact if self.role == Role::Good => Class::Good,
            Relation::Exact => Class::Bad,
            Relation::Collision { .. } => Class::Collision,
            Relation::Similar { .. } => Class::Similar,
        }
    }
}

/// One file, with its class and the reasons for it.
#[derive(Clone, Copy, Debug)]
pub struct Classified<'a> {
    /// What the lists make of it.
    pub class: Class,
    /// The tree's root, followed by the names that lead to the file.
    pub path: &'a Path,
    /// `None` if the file was not read.
    pub(crate) content: Option<FileDigests<'a>>,
    /// The one that decided the class comes first.
    pub matches: &'a [Match<'a>],
    /// With `--times`.
    pub(crate) times: Option<FileTimes>,
    /// Why the file was not read, or what qualifies its class.
    pub note: Option<&'a str>,
}

impl Classified<'_> {
    /// Whether a good list holds the file and was overruled.
    pub fn is_conflict(&self) -> bool {
        self.class != Class::Good && self.matches.iter().any(|it| it.class() == Class::Good)
    }

    /// The first similarity score.
    pub fn score(&self) -> Option<u32> {
        self.matches.iter().find_map(|it| match it.relation {
            Relation::Similar { score, .. } => Some(score),
            _ => None,
        })
    }
}

/// A file's size and digests.
#[derive(Clone, Copy, Debug)]
pub struct FileDigests<'a> {
    pub record: &'a Record,
    /// The record's columns.
    pub columns: &'a Algorithms,
    /// Those worth printing: not a guess at a list's algorithm that has proved wrong.
    pub relevant: &'a Algorithms,
}

/// How many files fell in each class.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClassCounts([u64; Class::ALL.len()]);

impl ClassCounts {
    pub fn add(&mut self, class: Class) {
        self.0[class as usize] += 1;
    }

    pub fn of(&self, class: Class) -> u64 {
        self.0[class as usize]
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}
