//! What can stop a job.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::core::names;

/// The result of a job that can fail as a whole.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job has no complete answer.
///
/// One unreadable file among many is not an `Error`: it is reported with that file.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file that the whole job depends on could not be read or written.
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A list, index, key or image does not hold what it should.
    Damaged {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1, if the file has lines.
        line: Option<u64>,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// A list's signature is missing or bad.
    Unauthentic {
        /// The list.
        path: PathBuf,
        /// What is wrong with the signature.
        problem: String,
    },
    /// The results could not be written.
    Output(io::Error),
    /// The request is contradictory, or carrying it out would lose something.
    Refused(String),
}

impl Error {
    /// For `map_err`: attaches the file's name.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Io { path: path.into(), source }
    }

    pub(crate) fn damaged(path: &Path, line: Option<u64>, problem: impl Into<String>) -> Self {
        Self::Damaged { path: path.into(), line, problem: problem.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { path, source } => write!(f, "{}: {}", names::shown(path), describe(source)),
            Self::Damaged { path, line: Some(line), problem } => {
                write!(f, "{}: line {line}: {problem}", names::shown(path))
            }
            Self::Damaged { path, line: None, problem } | Self::Unauthentic { path, problem } => {
                write!(f, "{}: {problem}", names::shown(path))
            }
            Self::Output(source) => write!(f, "cannot write the results: {}", describe(source)),
            Self::Refused(reason) => f.write_str(reason),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io { source, .. } | Self::Output(source) => Some(source),
            Self::Damaged { .. } | Self::Unauthentic { .. } | Self::Refused(_) => None,
        }
    }
}

/// The system's words for an error, without Rust's "(os error 2)".
pub fn describe(error: &io::Error) -> String {
    let mut text = error.to_string();
    if error.raw_os_error().is_some() {
        text.truncate(text.rfind(" (os error").unwrap_or(text.len()));
    }
    text
}
