//! This process: its standard streams, its user and its limits.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::process::{Resource, getrlimit};

/// Whether standard input and output were closed when the process began. Before `main`, Rust puts
/// /dev/null in their place, which would pass for an empty input and for a written result.
static CLOSED_AT_START: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

// SAFETY: the loader calls each pointer in this section once, and this function needs no runtime.
#[cfg(target_os = "linux")]
#[unsafe(link_section = ".init_array")]
#[used]
static NOTE_CLOSED_STREAMS: extern "C" fn() = {
    extern "C" fn note() {
        for (number, closed) in CLOSED_AT_START.iter().enumerate() {
            closed.store(is_free(&number), Relaxed);
        }
    }
    note
};

fn require_open_at_start(number: i32) -> io::Result<()> {
    let was_closed = CLOSED_AT_START[number as usize].load(Relaxed);
    if was_closed { Err(io::Error::from_raw_os_error(libc::EBADF)) } else { Ok(()) }
}

fn is_free(number: &usize) -> bool {
    // SAFETY: F_GETFD only asks about the number, and fails harmlessly if it is not open.
    unsafe { libc::fcntl(*number as i32, libc::F_GETFD) == -1 }
}

/// A second handle on standard input.
pub fn stdin_file() -> io::Result<File> {
    require_open_at_start(libc::STDIN_FILENO)?;
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// A second handle on standard output, with no line buffering and no errors swallowed.
pub fn stdout_file() -> io::Result<File> {
    require_open_at_start(libc::STDOUT_FILENO)?;
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// The system's name, release, version, host name and architecture, as `uname` gives them.
pub fn describe_host() -> [String; 5] {
    let host = rustix::system::uname();
    [host.sysname(), host.release(), host.version(), host.nodename(), host.machine()]
        .map(|field| field.to_string_lossy().into_owned())
}

/// The numeric user id, where the system has one.
#[cfg(feature = "cli")]
pub fn user_id() -> Option<u32> {
    Some(rustix::process::getuid().as_raw())
}

/// How many more descriptors can be opened, counting no further than `enough`.
pub fn spare_descriptors(enough: usize) -> usize {
    let limit = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize);
    // The lowest free number is always the one handed out, so the highest are the last to go.
    if limit >= 1024.max(enough + 256) && is_free(&(limit.min(1 << 20) - enough)) {
        return enough;
    }
    (0..limit.min(1 << 20)).filter(is_free).take(enough).count()
}

/// Grows the descriptor table now. Once there are threads, Linux pauses for milliseconds to do it.
pub fn expect_descriptors(count: usize) {
    _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), count as i32);
}
