//! What a comparison says about each file.

use super::content::Recorded;
use crate::core::options::either;

/// What became of a file.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Every byte was read and matched.
    Ok,
    /// It is there and nothing known about it differs, but its content was not compared.
    Unchecked,
    /// The path holds other content, or differs in an attribute that its manifest tracks.
    Changed,
    /// The path holds other content under an unchanged modification time, or bytes found so before.
    Corrupt,
    /// An unlisted path holds the content of a listed path that is gone.
    Moved,
    /// An unlisted path holds listed content, and no move accounts for it.
    Copied,
    /// Neither the path nor the content is listed.
    New,
    /// A listed path is gone, and no move accounts for it.
    Missing,
    /// The file, or a folder above it, could not be read.
    Unreadable,
    /// It was damaged or missing, and has been restored from a replica and read back.
    Repaired,
}

impl Status {
    /// Every status, in the order of a summary.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the file is known to differ from the list.
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Ok | Self::Unchecked | Self::Unreadable | Self::Repaired)
    }

    /// Whether the file's bytes were read and are those of a record.
    pub(crate) fn is_match(self) -> bool {
        matches!(self, Self::Ok | Self::Moved | Self::Copied | Self::Repaired)
    }
}

/// One file's status. Paths are the exact bytes of names, relative to the root, with `/` between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// What became of the file.
    pub status: Status,
    /// Where the file is, or where a missing one was.
    pub path: &'a [u8],
    /// The listed path that a moved or copied file came from.
    pub from: Option<&'a [u8]>,
    /// A path that still holds a missing file's content.
    pub survives_at: Option<&'a [u8]>,
    /// More about the status.
    pub note: Option<Note<'a>>,
    /// What an update did about a changed, corrupt or missing file.
    pub action: Option<Action>,
    /// What the file was compared with.
    pub(crate) record: Option<Recorded<'a>>,
    /// What it holds, if it was read and is not simply as recorded.
    pub(crate) found: Option<Recorded<'a>>,
}

impl<'a> Finding<'a> {
    pub(crate) fn new(status: Status, path: &'a [u8]) -> Self {
        let (record, found) = (None, None);
        Self {
            status,
            path,
            from: None,
            survives_at: None,
            note: None,
            action: None,
            record,
            found,
        }
    }
}

/// A detail of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note<'a> {
    /// The text would match if its line endings were converted.
    LineEndings,
    /// A listed file is now a link.
    NowLink,
    /// A listed link is now a file.
    NowFile,
    /// A listed path is now a device, pipe or socket.
    NowSpecial,
    /// A device, pipe or socket is now a file or a link.
    WasSpecial,
    /// A device, pipe or socket is now another of these.
    OtherSpecial,
    /// What has come or gone is a device, pipe or socket.
    Special,
    /// A link leads somewhere else.
    LinkTarget,
    /// The listed path does not lie beneath the root.
    OutsideRoot,
    /// The name differs from the listed one only in how Unicode stores its accents.
    Accents,
    /// The content is as recorded, but the file's owner may now run it.
    NowExecutable,
    /// The content is as recorded, but the file's owner may no longer run it.
    NotExecutable,
    /// The content is as recorded, but the permissions are not.
    Mode,
    /// The content is as recorded, but the user or the group is not.
    Owner,
    /// A recorded empty folder is gone.
    FolderGone,
    /// An empty folder is not recorded.
    FolderNew,
    /// Why the file is unreadable, or has failed a check.
    Error(&'a str),
}

impl<'a> Note<'a> {
    /// Whether the content is as recorded, and only something that `--track` records is not.
    pub(crate) fn is_of_attributes(self) -> bool {
        use Note::*;
        matches!(self, NowExecutable | NotExecutable | Mode | Owner | FolderGone | FolderNew)
    }

    /// The note in words.
    pub fn text(self) -> &'a str {
        match self {
            Self::LineEndings => "differs only in line endings",
            Self::NowLink => either(
                "now a link, which only --follow reads through",
                "now a link, which only `follow_links` reads through",
            ),
            Self::NowFile => "was a link",
            Self::NowSpecial => "now a device, pipe or socket",
            Self::WasSpecial => "was a device, pipe or socket",
            Self::OtherSpecial => "now another kind of device, pipe or socket",
            Self::Special => "a device, pipe or socket",
            Self::LinkTarget => "the link has another target",
            Self::OutsideRoot => "outside the root",
            Self::Accents => "the same name, with its accents composed in another way",
            Self::NowExecutable => "now executable",
            Self::NotExecutable => "no longer executable",
            Self::Mode => "has another mode",
            Self::Owner => "has another owner",
            Self::FolderGone => "an empty folder is gone",
            Self::FolderNew => "a new empty folder",
            Self::Error(reason) => reason,
        }
    }
}

/// What an update did with a record that no longer describes its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// The record was replaced.
    Accepted,
    /// The record was dropped.
    Pruned,
    /// The record was kept, because edits were not accepted.
    NeedsAccept,
    /// The record was kept, because the change may be damage.
    NeedsAcceptFile,
    /// The record was kept, because missing files were not pruned.
    NeedsPrune,
}

impl Action {
    /// Whether the old record is still in the manifest.
    pub fn keeps_record(self) -> bool {
        !matches!(self, Self::Accepted | Self::Pruned)
    }
}

/// How many files have each status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    counts: [u64; Status::ALL.len()],
    /// Whether repair was asked for. Reports have a count of `repaired` only then.
    pub(crate) is_of_repair: bool,
    /// After a rolling audit.
    pub(crate) dates: Option<VerifiedDates>,
}

impl Summary {
    pub(crate) fn add(&mut self, status: Status) {
        self.counts[status as usize] += 1;
    }

    /// The number of files with this status.
    pub fn count(&self, status: Status) -> u64 {
        self.counts[status as usize]
    }

    /// The number of files whose bytes were read and are those of a record.
    pub(crate) fn matched(&self) -> u64 {
        Status::ALL.iter().filter(|it| it.is_match()).map(|&it| self.count(it)).sum()
    }

    /// The number of findings.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Whether every file was read and matched.
    pub fn is_verified(&self) -> bool {
        self.count(Status::Ok) == self.total()
    }
}

/// How long ago the recorded files were verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerifiedDates {
    /// Among those that ever were.
    pub oldest: Option<jiff::Timestamp>,
    pub never: u64,
}

impl VerifiedDates {
    pub fn of(dates: impl Iterator<Item = Option<jiff::Timestamp>>) -> Self {
        dates.fold(Self::default(), |Self { oldest, never }, date| Self {
            oldest: oldest.into_iter().chain(date).min(),
            never: never + u64::from(date.is_none()),
        })
    }
}
