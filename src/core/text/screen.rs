//! Shares a terminal between lines that stay and one status line that is redrawn in place.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The width of the status line that is showing, or 0.
static SHOWING: Mutex<usize> = Mutex::new(0);

/// Puts `status` on stderr in place of the last one. It must be narrower than the terminal.
pub fn show_status(status: &str) {
    let mut showing = showing();
    _ = io::stderr().write_all(format!("\r{status:0$}", *showing).as_bytes());
    *showing = status.chars().count();
}

/// Takes the status line away, and keeps it away while `write` writes whole lines.
pub fn without_status<R>(write: impl FnOnce() -> R) -> R {
    let mut showing = showing();
    if let width @ 1.. = std::mem::take(&mut *showing) {
        _ = io::stderr().write_all(format!("\r{:width$}\r", "").as_bytes());
    }
    #[cfg(feature = "cli")]
    if let Some(bar) = &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
        return bar.suspend(write);
    }
    write()
}

/// The progress bar that is on the terminal.
#[cfg(feature = "cli")]
static BAR: Mutex<Option<indicatif::ProgressBar>> = Mutex::new(None);

/// Names the bar to keep lines clear of. `None` erases it.
#[cfg(feature = "cli")]
pub fn set_bar(bar: Option<indicatif::ProgressBar>) {
    let mut shown = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    if let (Some(old), None) = (&*shown, &bar) {
        old.finish_and_clear();
    }
    *shown = bar;
}

/// Writes whole lines to stderr. Unlike `eprint!`, it survives a closed stderr.
pub fn tell(lines: &[u8]) {
    _ = without_status(|| io::stderr().write_all(lines));
}

fn showing() -> MutexGuard<'static, usize> {
    SHOWING.lock().unwrap_or_else(PoisonError::into_inner)
}
