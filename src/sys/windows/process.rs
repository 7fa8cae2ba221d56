//! This process: its standard streams, its user and its limits.

use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;

/// A second handle on standard input.
pub fn stdin_file() -> io::Result<File> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

/// A second handle on standard output, with no line buffering and no errors swallowed.
pub fn stdout_file() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn is_root() -> bool {
    false
}

/// The system's name, release, version, host name and architecture, as far as they are known.
pub fn describe_host() -> [String; 5] {
    let host = std::env::var("COMPUTERNAME").unwrap_or_default();
    ["Windows", "", "", &host, std::env::consts::ARCH].map(String::from)
}

/// Users have no number here.
#[cfg(feature = "cli")]
pub fn user_id() -> Option<u32> {
    None
}

/// A process may hold millions of handles.
pub fn spare_descriptors(enough: usize) -> usize {
    enough
}

pub fn expect_descriptors(_count: usize) {}
