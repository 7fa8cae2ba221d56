//! Messages and finished texts for the user.

use std::fmt::Display;
use std::io::ErrorKind;

use crate::core::error::{Error, Result};
use crate::core::text::{Output, screen};

/// Tells the user something on stderr, clear of the progress bar.
pub fn warn(message: impl Display) {
    screen::tell(format!("deepsum: {message}\n").as_bytes());
}

/// Writes a finished text to stdout.
pub fn print(text: &[u8]) -> Result<()> {
    let mut out = Output::stdout()?;
    out.line().extend_from_slice(text);
    out.finish()
}

/// Whether the reader of the results has left, as `head` does. That needs a status but no message.
pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Output(cause) if cause.kind() == ErrorKind::BrokenPipe)
}
