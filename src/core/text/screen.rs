//! Keeps messages and results clear of the progress bar.

#[cfg(feature = "cli")]
use std::{
    io::{self, Write},
    sync::{Mutex, PoisonError},
};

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

/// Takes the bar away while `write` writes whole lines.
pub fn without_status<R>(write: impl FnOnce() -> R) -> R {
    // The lock is held until `write` returns, so that no bar can appear meanwhile.
    #[cfg(feature = "cli")]
    let shown = BAR.lock().unwrap_or_else(PoisonError::into_inner);
    #[cfg(feature = "cli")]
    if let Some(bar) = &*shown {
        return bar.suspend(write);
    }
    write()
}

/// Writes whole lines to stderr. Unlike `eprint!`, it survives a closed stderr.
#[cfg(feature = "cli")]
pub fn tell(lines: &[u8]) {
    _ = without_status(|| io::stderr().write_all(lines));
}
