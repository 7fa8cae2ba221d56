//! What a run says on stderr, and the statuses that it ends with.

use std::cell::Cell;
use std::fmt::Display;
use std::io::ErrorKind;

use super::Personality;
use crate::core::error::Error;
use crate::core::text::screen;
use crate::jobs::event::{Notice, NoticeKind};
use crate::list::write::LineStyle;

/// The flags contradict each other.
pub const USAGE: u8 = 64;

/// Why a run ends early.
#[derive(Debug)]
pub enum EarlyExit {
    /// A wrong call, with status [`USAGE`].
    Usage(String),
    /// A value that cannot be read. hashdeep gives these status 1, and md5deep [`USAGE`].
    BadValue(String),
    /// Something that `-s` does not hide.
    Fatal(Error),
}

impl From<Error> for EarlyExit {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// Stops with a usage error if `is_wrong`.
pub fn refuse_if(is_wrong: bool, problem: &str) -> Result<(), EarlyExit> {
    if is_wrong { Err(EarlyExit::Usage(problem.into())) } else { Ok(()) }
}

pub struct Messages {
    pub personality: Personality,
    pub silent: bool,
    pub style: LineStyle,
    has_advised_recursion: Cell<bool>,
}

impl Messages {
    pub fn new(personality: Personality, silent: bool, style: LineStyle) -> Self {
        Self { personality, silent, style, has_advised_recursion: Cell::new(false) }
    }

    /// Speaks in spite of `-s`.
    pub fn insist(&self, message: impl Display) {
        screen::tell(format!("{}: {message}\n", self.personality.name()).as_bytes());
    }

    pub fn warn(&self, message: impl Display) {
        if !self.silent {
            self.insist(message);
        }
    }

    pub fn notice(&self, notice: Notice) {
        let Some(name) = notice.name else { return self.warn(notice) };
        match notice.kind {
            NoticeKind::Collision { known, digests_differ } => {
                let known = &self.style.convert(known);
                self.about(name, NoticeKind::Collision { known, digests_differ });
            }
            _ if self.silent => {}
            kind => self.about(name, kind),
        }
        if let NoticeKind::Unread(error) = notice.kind
            && error.kind() == ErrorKind::IsADirectory
            && error.raw_os_error().is_none()
            && !self.has_advised_recursion.replace(true)
        {
            self.warn("add -r to hash the files in a directory");
        }
    }

    pub fn refuse_value(&self, problem: &str) -> u8 {
        self.refuse(
            problem,
            if matches!(self.personality, Personality::Single(_)) { USAGE } else { 1 },
        )
    }

    /// Reports a wrong call, and gives its status.
    pub fn refuse(&self, problem: &str, status: u8) -> u8 {
        if !self.silent || status != USAGE {
            let name = self.personality.name();
            self.insist(format_args!("{problem}\nTry `{name} -h` for more information."));
        }
        status
    }

    /// As in hashdeep, a line about a file does not name the program.
    fn about(&self, name: &[u8], kind: NoticeKind) {
        let notice = Notice { name: Some(&self.style.convert(name)), kind };
        screen::tell(format!("{notice}{}", char::from(self.style.terminator())).as_bytes());
    }
}
