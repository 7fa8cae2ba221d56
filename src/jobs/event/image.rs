//! What `--verify-image` found in one image, and the status that follows from it.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use itertools::Itertools;

use super::standing::Standing;
use crate::core::error::describe;
use crate::core::names;
use crate::core::options::EXPECT;
use crate::core::record::Algorithm;
use crate::source::image::ewf::{BadSectors, Fault};
use crate::source::kit::is_damage;

pub struct ImageReport {
    /// The image's first segment.
    pub path: PathBuf,
    /// An error means that the image could not be checked at all.
    pub outcome: io::Result<Examined>,
}

pub struct Examined {
    pub format: &'static str,
    pub segments: Vec<PathBuf>,
    pub size: u64,
    pub sector_size: u64,
    pub case: Vec<(&'static str, String)>,
    /// Sectors of the original disk that could not be read. They are not damage to the image.
    pub acquisition_errors: Vec<RangeInclusive<u64>>,
    pub digests: Vec<DigestCheck>,
    /// One for each `--expect`, whose digest stands in the place of a stored one.
    pub expected: Vec<DigestCheck>,
    /// Each with its segment.
    pub bad_sections: Vec<(PathBuf, String)>,
    pub bad_sectors: Vec<BadSectors>,
    /// Only logical evidence has files.
    pub files: Option<Vec<FileCheck>>,
}

pub struct DigestCheck {
    pub algorithm: Algorithm,
    pub stored: Option<Box<[u8]>>,
    pub computed: Option<Box<[u8]>>,
}

pub struct FileCheck {
    pub path: String,
    pub size: u64,
    pub digests: Vec<DigestCheck>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum ImageStatus {
    Ok,
    Damaged,
    /// It is sound, but does not have a digest that `--expect` gave.
    Unexpected,
    /// There is no stored digest to compare with.
    Unchecked,
    Unreadable,
}

impl DigestCheck {
    /// `None` unless there are two digests to compare.
    pub fn matches(&self) -> Option<bool> {
        Some(self.stored.as_ref()? == self.computed.as_ref()?)
    }
}

impl BadSectors {
    /// What is wrong with them, in words.
    pub fn problem(&self) -> String {
        self.faults.iter().map(|fault| fault.describe()).join("; ")
    }
}

fn any_stored(checks: &[DigestCheck]) -> bool {
    checks.iter().any(|check| check.stored.is_some())
}

impl FileCheck {
    pub fn status(&self) -> ImageStatus {
        if self.error.is_some() || self.digests.iter().any(|it| it.matches() == Some(false)) {
            ImageStatus::Damaged
        } else if any_stored(&self.digests) || self.size == 0 {
            ImageStatus::Ok
        } else {
            ImageStatus::Unchecked
        }
    }
}

impl Examined {
    pub fn count_files(&self, status: ImageStatus) -> usize {
        self.files.iter().flatten().filter(|file| file.status() == status).count()
    }

    /// The first sign of damage, in words.
    fn damage(&self) -> Option<String> {
        if let Some((segment, problem)) = self.bad_sections.first() {
            return Some(match self.segments.len() {
                1 => problem.clone(),
                _ => format!("segment {}: {problem}", names::shown(segment)),
            });
        }
        if let Some(bad @ BadSectors { sectors, .. }) = self.bad_sectors.first() {
            return Some(format!(
                "sectors {}-{}: {}",
                sectors.start(),
                sectors.end(),
                bad.problem()
            ));
        }
        if let count @ 1.. = self.count_files(ImageStatus::Damaged) {
            return Some(format!("{count} of its files cannot be read or do not match"));
        }
        let differing = self.digests.iter().find(|check| check.matches() == Some(false))?;
        Some(format!("its stored {} does not match", differing.algorithm))
    }

    fn unmet(&self) -> impl Iterator<Item = &DigestCheck> {
        self.expected.iter().filter(|check| check.matches() != Some(true))
    }

    /// Whether some of the data have no stored digest, and damage does not explain that.
    fn lacks_digest(&self) -> bool {
        let files_have_theirs =
            self.files.is_some() && self.count_files(ImageStatus::Unchecked) == 0;
        !any_stored(&self.digests)
            && self.expected.is_empty()
            && !files_have_theirs
            && self.bad_sections.is_empty()
    }
}

impl ImageReport {
    pub fn status(&self) -> ImageStatus {
        let is_unread = |bad: &BadSectors| bad.faults.contains(&Fault::Unreadable);
        match &self.outcome {
            Err(error) if is_damage(error) => ImageStatus::Damaged,
            Err(_) => ImageStatus::Unreadable,
            // The device failed, so the sectors may be sound on another copy or another try.
            Ok(image) if image.bad_sectors.iter().any(is_unread) => ImageStatus::Unreadable,
            Ok(image) if image.damage().is_some() => ImageStatus::Damaged,
            Ok(image) if image.unmet().next().is_some() => ImageStatus::Unexpected,
            Ok(image) if image.lacks_digest() => ImageStatus::Unchecked,
            Ok(_) => ImageStatus::Ok,
        }
    }

    /// An image without a stored digest gives no complete answer, even if it is also damaged.
    pub fn standing(&self) -> Standing {
        let lacks_digest = self.outcome.as_ref().is_ok_and(Examined::lacks_digest);
        match self.status() {
            status if status == ImageStatus::Unreadable || lacks_digest => Standing::Gap,
            status => Standing::fault_if(status != ImageStatus::Ok),
        }
    }

    /// Why the image did not pass, in a line for each reason.
    pub fn complaints(&self) -> Vec<String> {
        let image = match &self.outcome {
            Ok(image) => image,
            Err(error) => return vec![describe(error)],
        };
        let lack = match image.files {
            Some(_) => "no stored digest for some of its files, so they cannot be verified".into(),
            None => {
                format!(
                    "no stored digest, so it cannot be verified; give the one in your notes with {EXPECT}"
                )
            }
        };
        let damage = image.damage().map(|damage| format!("damaged: {damage}"));
        let unmet = image.unmet().map(|it| format!("its {} is not the expected one", it.algorithm));
        damage.into_iter().chain(unmet).chain(image.lacks_digest().then_some(lack)).collect()
    }
}
