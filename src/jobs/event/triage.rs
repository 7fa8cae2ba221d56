//! What triage says of one file.

use std::path::Path;

use super::standing::Standing;
use crate::core::record::{Algorithms, Record, Similarity};
use crate::tree::FileTimes;

/// A file's class. Of the first four, the earlier outranks the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Class {
    Bad,
    Collision,
    Similar,
    Good,
    Unknown,
    Unreadable,
    Skipped,
}

impl Class {
    /// In the order of a summary.
    pub const ALL: [Self; 7] = [
        Self::Good,
        Self::Bad,
        Self::Similar,
        Self::Collision,
        Self::Unknown,
        Self::Unreadable,
        Self::Skipped,
    ];

    pub fn standing(self) -> Standing {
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
    pub role: Role,
    pub relation: Relation<'a>,
    pub name: Option<&'a [u8]>,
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
    pub class: Class,
    pub path: &'a Path,
    /// `None` if the file was not read.
    pub content: Option<FileDigests<'a>>,
    /// The one that decided the class comes first.
    pub matches: &'a [Match<'a>],
    /// With `--times`.
    pub times: Option<FileTimes>,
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
