//! What `update --track` records besides content.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;

use super::verdict::{Note, PathTable};
use crate::sys;

/// One value of `--track`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Attribute {
    /// Whether a file's owner may run it.
    Exec,
    /// All of a file's permission bits.
    Mode,
    /// The numbers of a file's user and group.
    Owner,
    /// Which empty folders there are.
    Folders,
}

pub type Tracked = BTreeSet<Attribute>;

pub type AttributeTable = PathTable<Attributes>;

const PERMISSION_BITS: u32 = 0o7777;
const OWNER_MAY_RUN: u32 = 0o100;
const ANYONE_MAY_RUN: u32 = 0o111;

/// What is known of one path. A value that is not tracked, or that its tree lacks, is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub is_folder: bool,
    pub is_executable: Option<bool>,
    mode: Option<u32>,
    owner: Option<(u32, u32)>,
}

impl Attributes {
    pub const FOLDER: Self = Self { is_folder: true, is_executable: None, mode: None, owner: None };

    pub fn of_file(mode: Option<u32>, owner: Option<(u32, u32)>) -> Self {
        let is_executable = mode.map(|mode| mode & OWNER_MAY_RUN != 0);
        Self { is_folder: false, is_executable, mode: mode.map(|it| it & PERMISSION_BITS), owner }
    }

    /// Without the values that are not tracked.
    pub fn only(self, tracked: &Tracked) -> Self {
        Self {
            is_executable: self.is_executable.filter(|_| tracked.contains(&Attribute::Exec)),
            mode: self.mode.filter(|_| tracked.contains(&Attribute::Mode)),
            owner: self.owner.filter(|_| tracked.contains(&Attribute::Owner)),
            ..self
        }
    }

    /// Whether a file lacks one of the tracked values.
    pub fn lacks_any(self, tracked: &Tracked) -> bool {
        tracked.iter().any(|attribute| match attribute {
            Attribute::Exec => self.is_executable.is_none(),
            Attribute::Mode => self.mode.is_none(),
            Attribute::Owner => self.owner.is_none(),
            Attribute::Folders => false,
        })
    }

    /// With `other`'s values where it has none.
    pub fn or(self, other: Self) -> Self {
        Self {
            is_executable: self.is_executable.or(other.is_executable),
            mode: self.mode.or(other.mode),
            owner: self.owner.or(other.owner),
            ..self
        }
    }

    fn applied_to(self, mode: u32) -> u32 {
        match (self.mode, self.is_executable) {
            (Some(mode), _) => mode,
            (None, Some(true)) => mode | OWNER_MAY_RUN,
            (None, Some(false)) => mode & !ANYONE_MAY_RUN,
            (None, None) => mode,
        }
    }

    /// Gives a file the values that are known, as far as this user may.
    pub fn give_to(self, file: &File) {
        if self != Self::default() {
            sys::set_mode_and_owner(file, |now| self.applied_to(now), self.owner);
        }
    }

    /// How `now` differs in the values that both have.
    pub fn difference(self, now: Self) -> Option<Note<'static>> {
        let (then, now) = (self.or(now), now.or(self));
        match now.is_executable.filter(|_| then.is_executable != now.is_executable) {
            Some(true) => Some(Note::NowExecutable),
            Some(false) => Some(Note::NotExecutable),
            None if then.mode != now.mode => Some(Note::Mode),
            None => (then.owner != now.owner).then_some(Note::Owner),
        }
    }

    /// As a manifest has it, where a file is not executable unless a line says so. `None` if that
    /// leaves nothing to say.
    pub fn stored(self) -> Option<Self> {
        let stored = Self { is_executable: self.is_executable.filter(|&it| it), ..self };
        (stored != Self::default()).then_some(stored)
    }

    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parsed = Self::default();
        for word in text.split(',') {
            match word.split_once('=') {
                None if word == "folder" => parsed.is_folder = true,
                None if word == "exec" => parsed.is_executable = Some(true),
                Some(("mode", bits)) => parsed.mode = Some(u32::from_str_radix(bits, 8).ok()?),
                Some(("owner", numbers)) => {
                    let (user, group) = numbers.split_once(':')?;
                    parsed.owner = Some((user.parse().ok()?, group.parse().ok()?));
                }
                _ => return None,
            }
        }
        Some(parsed)
    }
}

/// Such as `exec,mode=0755,owner=1000:100`, or `folder`.
impl fmt::Display for Attributes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = [
            self.is_folder.then(|| "folder".into()),
            (self.is_executable == Some(true)).then(|| "exec".into()),
            self.mode.map(|mode| format!("mode={mode:04o}")),
            self.owner.map(|(user, group)| format!("owner={user}:{group}")),
        ];
        out.write_str(&Vec::from_iter(words.into_iter().flatten()).join(","))
    }
}
