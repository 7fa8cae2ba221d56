//! What a run says on stderr, and the statuses that it ends with.

use std::cell::Cell;
use std::fmt::Display;
use std::io::ErrorKind;

use super::Personality;
use crate::cli::console::is_closed_pipe;
use crate::core::error::Error;
use crate::core::text::screen;
use crate::jobs::event::{Notice, NoticeKind};
use crate::list::write::LineStyle;

/// An audit failed, a known entry stayed unused, or something was not read or written.
pub const FAILURE: u8 = 1;
/// The flags contradict each other.
pub const USAGE: u8 = 64;

/// Why a run ends early.
#[derive(Debug)]
pub enum EarlyExit {
    /// A wrong call, with status [`USAGE`].
    Usage(String),
    /// A value that cannot be read. hashdeep gives these [`FAILURE`], and md5deep [`USAGE`].
    BadValue(String),
    /// Something that `-s` does not hide, with status [`FAILURE`].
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

    /// Reports why the run ends, and gives its status.
    pub fn stop(&self, stop: EarlyExit) -> u8 {
        let (problem, status) = match stop {
            EarlyExit::Fatal(error) => {
                if !is_closed_pipe(&error) {
                    self.insist(error);
                }
                return FAILURE;
            }
            EarlyExit::Usage(problem) => (problem, USAGE),
            EarlyExit::BadValue(problem) => (
                problem,
                if matches!(self.personality, Personality::Single(_)) { USAGE } else { FAILURE },
            ),
        };
        if !self.silent || status == FAILURE {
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
