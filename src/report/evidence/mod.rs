//! The report of `--verify-image`, and the verdict that follows from it.

mod json;
mod text;

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub use json::write_json;
pub use text::write_text;

use crate::core::error::describe;
use crate::core::record::Algorithm;
use crate::core::text::Utc;

pub struct Report {
    /// The image's first segment.
    pub path: PathBuf,
    pub outcome: Result<Examined, Unexamined>,
}

/// Why an image could not be checked at all.
pub struct Unexamined {
    /// The fault is in the image's own bytes, and not in what is at hand.
    pub is_damage: bool,
    pub reason: String,
}

pub struct Examined {
    pub format: &'static str,
    pub segments: Vec<PathBuf>,
    pub size: u64,
    pub sector_size: u64,
    pub case: Vec<(&'static str, Detail)>,
    /// Sectors that the original disk did not give up. The image is no worse for them.
    pub acquisition_errors: Vec<RangeInclusive<u64>>,
    pub digests: Vec<Check>,
    /// Each with its segment.
    pub bad_sections: Vec<(PathBuf, String)>,
    pub bad_sectors: Vec<BadSectors>,
    /// Only logical evidence has files.
    pub files: Option<Vec<FileCheck>>,
}

pub enum Detail {
    Text(String),
    /// Seconds since the start of 1970, in UTC.
    Moment(i64),
}

pub struct Check {
    pub algorithm: Algorithm,
    pub stored: Option<Box<[u8]>>,
    pub computed: Option<Box<[u8]>>,
}

pub struct BadSectors {
    pub sectors: RangeInclusive<u64>,
    pub segments: Vec<PathBuf>,
    pub problems: Vec<&'static str>,
    /// The device failed, so they may be sound on another copy or another try.
    pub is_unread: bool,
}

pub struct FileCheck {
    pub path: String,
    pub size: u64,
    pub digests: Vec<Check>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Damaged,
    /// There is no stored digest to compare with.
    Unchecked,
    Unreadable,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Damaged => "damaged",
            Self::Unchecked => "unchecked",
            Self::Unreadable => "unreadable",
        }
    }
}

impl Check {
    /// `None` unless there are two digests to compare.
    fn matches(&self) -> Option<bool> {
        Some(self.stored.as_ref()? == self.computed.as_ref()?)
    }
}

fn any_differs(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.matches() == Some(false))
}

fn any_stored(checks: &[Check]) -> bool {
    checks.iter().any(|check| check.stored.is_some())
}

impl FileCheck {
    fn verdict(&self) -> Verdict {
        if self.error.is_some() || any_differs(&self.digests) {
            Verdict::Damaged
        } else if any_stored(&self.digests) || self.size == 0 {
            Verdict::Ok
        } else {
            Verdict::Unchecked
        }
    }
}

impl Examined {
    fn count_files(&self, verdict: Verdict) -> usize {
        self.files.iter().flatten().filter(|file| file.verdict() == verdict).count()
    }

    /// The first sign of damage, in words.
    fn damage(&self) -> Option<String> {
        let differing = self.digests.iter().find(|check| check.matches() == Some(false));
        let section =
            self.bad_sections.first().map(|(segment, problem)| match &self.segments[..] {
                [_] => problem.clone(),
                _ => format!("segment {}: {problem}", crate::core::names::shown(segment)),
            });
        let sectors = || {
            let BadSectors { sectors, problems, .. } = self.bad_sectors.first()?;
            Some(format!("sectors {}-{}: {}", sectors.start(), sectors.end(), problems.join("; ")))
        };
        let files = || match self.count_files(Verdict::Damaged) {
            0 => None,
            count => Some(format!("{count} of its files cannot be read or do not match")),
        };
        (section.or_else(sectors).or_else(files)).or_else(|| {
            differing.map(|check| format!("its stored {} does not match", check.algorithm))
        })
    }

    /// Whether some of the data have no stored digest, and damage does not explain that.
    fn lacks_digest(&self) -> bool {
        let files_have_theirs = self.files.is_some() && self.count_files(Verdict::Unchecked) == 0;
        !any_stored(&self.digests) && !files_have_theirs && self.bad_sections.is_empty()
    }
}

impl Report {
    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let reason = describe(error);
        Self { path: path.into(), outcome: Err(Unexamined { is_damage: false, reason }) }
    }

    pub fn verdict(&self) -> Verdict {
        match &self.outcome {
            Err(Unexamined { is_damage: true, .. }) => Verdict::Damaged,
            Err(_) => Verdict::Unreadable,
            Ok(image) if image.bad_sectors.iter().any(|bad| bad.is_unread) => Verdict::Unreadable,
            Ok(image) if image.damage().is_some() => Verdict::Damaged,
            Ok(image) if image.lacks_digest() => Verdict::Unchecked,
            Ok(_) => Verdict::Ok,
        }
    }

    /// Whether the verdict is the whole answer. A damaged image may lack its digest as well.
    pub fn is_complete(&self) -> bool {
        self.verdict() != Verdict::Unreadable
            && !self.outcome.as_ref().is_ok_and(Examined::lacks_digest)
    }

    /// Why the image did not pass, in a line for each reason.
    pub fn complaints(&self) -> Vec<String> {
        let image = match &self.outcome {
            Ok(image) => image,
            Err(unexamined) => return vec![unexamined.reason.clone()],
        };
        let lack = match image.files {
            Some(_) => "no stored digest for some of its files, so they cannot be verified",
            None => {
                "no stored digest, so it cannot be verified; compare a computed one with your notes"
            }
        };
        let damage = image.damage().map(|damage| format!("damaged: {damage}"));
        damage.into_iter().chain(image.lacks_digest().then(|| lack.into())).collect()
    }
}

impl Detail {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Moment(seconds) => Utc::at(*seconds).to_string(),
        }
    }
}
