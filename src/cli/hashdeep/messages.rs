//! What a run says on stderr, and the statuses that it ends with.

use std::cell::Cell;
use std::fmt::Display;
use std::io::ErrorKind;

use super::Personality;
use crate::cli::is_closed_pipe;
use crate::core::error::{Error, describe};
use crate::core::names;
use crate::core::text::screen;
use crate::jobs::hash::Notice;
use crate::list::write::Style;

/// An audit failed, a known entry stayed unused, or something was not read or written.
pub const FAILURE: u8 = 1;
/// The flags contradict each other.
pub const USAGE: u8 = 64;

/// Why a run ends early.
#[derive(Debug)]
pub enum Stop {
    /// A wrong call, with status [`USAGE`].
    Usage(String),
    /// A value that cannot be read. hashdeep gives these [`FAILURE`], and md5deep [`USAGE`].
    BadValue(String),
    /// Something that `-s` does not hide, with status [`FAILURE`].
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// Stops with a usage error if `is_wrong`.
pub fn refuse_if(is_wrong: bool, problem: &str) -> Result<(), Stop> {
    if is_wrong { Err(Stop::Usage(problem.into())) } else { Ok(()) }
}

pub struct Messages {
    pub personality: Personality,
    pub silent: bool,
    pub style: Style,
    has_advised_recursion: Cell<bool>,
}

impl Messages {
    pub fn new(personality: Personality, silent: bool, style: Style) -> Self {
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
        match notice {
            Notice::Collision { name, known, digests_differ } => {
                let words = if digests_differ { "partial hash match" } else { "Hash collision" };
                self.about(name, &format!("{words} with {}", self.shown(known)));
            }
            _ if self.silent => {}
            Notice::Remark { name, text } => self.about(name, text),
            Notice::Unread { name, error } => {
                self.about(name, &describe(error));
                if error.kind() == ErrorKind::IsADirectory
                    && error.raw_os_error().is_none()
                    && !self.has_advised_recursion.replace(true)
                {
                    self.insist("add -r to hash the files in a directory");
                }
            }
        }
    }

    /// Reports why the run ends, and gives its status.
    pub fn stop(&self, stop: Stop) -> u8 {
        let (problem, status) = match stop {
            Stop::Fatal(error) => {
                if !is_closed_pipe(&error) {
                    self.insist(error);
                }
                return FAILURE;
            }
            Stop::Usage(problem) => (problem, USAGE),
            Stop::BadValue(problem) => (problem, self.personality.bad_value_status()),
        };
        if !self.silent || status == FAILURE {
            let name = self.personality.name();
            self.insist(format_args!("{problem}\nTry `{name} -h` for more information."));
        }
        status
    }

    /// As in hashdeep, a line about a file does not name the program.
    fn about(&self, name: &[u8], text: &str) {
        let end = char::from(self.style.terminator());
        screen::tell(format!("{}: {text}{end}", self.shown(name)).as_bytes());
    }

    fn shown(&self, name: &[u8]) -> String {
        names::printable(&self.style.convert(name)).into_owned()
    }
}
