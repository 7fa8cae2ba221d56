//! What can stop a job.

use std::io;
use std::path::{Path, PathBuf};

use crate::core::names;

/// The result of a job that can fail as a whole.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job has no complete answer.
///
/// One unreadable file among many is not an `Error`: it is reported with that file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file that the whole job depends on could not be read or written.
    #[error("{}: {}", names::shown(path), describe(source))]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A list, index, key or image does not hold what it should.
    #[error("{}: {}{problem}", names::shown(path), line.map_or_else(String::new, |line| format!("line {line}: ")))]
    Damaged {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1, if the file has lines.
        line: Option<u64>,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// A list's signature is missing or bad.
    #[error("{}: {problem}", names::shown(path))]
    Unauthentic {
        /// The list.
        path: PathBuf,
        /// What is wrong with the signature.
        problem: String,
    },
    /// The results could not be written.
    #[error("cannot write the results: {}", describe(.0))]
    Output(#[source] io::Error),
    /// The request is contradictory, or carrying it out would lose something.
    #[error("{0}")]
    Refused(String),
    /// The caller cancelled the job before it had an answer.
    #[error("cancelled")]
    Cancelled,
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

/// The system's words for an error, without Rust's "(os error 2)".
pub fn describe(error: &io::Error) -> String {
    let mut text = error.to_string();
    if error.raw_os_error().is_some() {
        text.truncate(text.rfind(" (os error").unwrap_or(text.len()));
    }
    text
}
