//! How deepsum's own hashdeep lists end, which tells a whole one from a part.

/// How the first and last comments of a share begin.
pub const OPENING: &str = "## deepsum share, version ";
pub const END: &str = "## end: ";
pub const NAMES: &str = ", names ";

/// Comments as they begin, less their `## `.
const MANIFEST: &[u8] = b"deepsum manifest ";
const SHARE: &[u8] = OPENING.as_bytes().split_at("## ".len()).1;
const TRAILER: &[u8] = END.as_bytes().split_at("## ".len()).1;

pub const MISCOUNTED: &str = "records were added or lost; make this share again";
const NO_TRAILER: &str = "the share stops before its `## end` line; make it again";

/// The last line of a share.
pub struct Trailer<'a> {
    pub records: u64,
    pub unread: u64,
    /// A digest of the run's arguments.
    pub arguments: &'a str,
    /// A digest of the names that its walk met. Version 1 has none.
    pub names: Option<&'a str>,
}

impl<'a> Trailer<'a> {
    /// Reads what follows `## end: `.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let (records, rest) = str::from_utf8(text).ok()?.split_once(" records, ")?;
        let (unread, arguments) = rest.split_once(" unread, arguments ")?;
        let (arguments, names) =
            arguments.split_once(NAMES).map_or((arguments, None), |it| (it.0, Some(it.1)));
        Some(Self {
            records: records.parse().ok()?,
            unread: unread.parse().ok()?,
            arguments,
            names,
        })
    }
}

/// What the comments since the latest header say about the rest of the list.
#[derive(Clone, Copy, Default)]
pub enum Expected {
    #[default]
    Anything,
    /// A manifest ends its last line.
    WholeLines,
    /// A share, of so many records so far.
    Trailer(u64),
    /// A share has ended.
    NoRecords,
}

impl Expected {
    pub fn comment(&mut self, comment: &[u8]) -> Result<(), String> {
        if comment.starts_with(MANIFEST) {
            *self = Self::WholeLines;
        } else if comment.starts_with(SHARE) {
            *self = Self::Trailer(0);
        } else if let (Self::Trailer(records), Some(text)) = (*self, comment.strip_prefix(TRAILER))
        {
            *self = Self::NoRecords;
            let is_whole = |it: &Trailer| {
                it.records == records && !it.arguments.is_empty() && it.names != Some("")
            };
            let unread = Trailer::parse(text).filter(is_whole).ok_or(MISCOUNTED)?.unread;
            if unread > 0 {
                return Err(format!(
                    "the share is incomplete: it could not read {unread} input(s); make it again"
                ));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn record(&mut self) -> Result<(), String> {
        match self {
            Self::Trailer(records) => *records += 1,
            Self::NoRecords => return Err("a record follows the share's `## end` line".into()),
            Self::Anything | Self::WholeLines => {}
        }
        Ok(())
    }

    /// The list stops within a line.
    pub fn cut(&mut self) -> Result<(), String> {
        match std::mem::take(self) {
            Self::Anything => Ok(()),
            _ => Err("the list stops in the middle of this line; restore it from a copy".into()),
        }
    }

    /// The list ends, or another begins.
    pub fn end(&mut self) -> Result<(), String> {
        match std::mem::take(self) {
            Self::Trailer(_) => Err(NO_TRAILER.into()),
            _ => Ok(()),
        }
    }
}
