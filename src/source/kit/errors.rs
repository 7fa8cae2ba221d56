//! What readers fail with: either the medium is damaged, or it is refused.

use std::io;

/// The medium contradicts itself or its format.
pub fn damaged(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}

pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// The medium may be sound, but cannot be read as things stand.
pub fn refused(reason: impl Into<String>) -> io::Error {
    io::Error::other(reason.into())
}

pub fn require(is_sound: bool, problem: &str) -> io::Result<()> {
    if is_sound { Ok(()) } else { Err(damaged(problem)) }
}
