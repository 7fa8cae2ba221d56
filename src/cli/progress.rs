//! The progress bar on a terminal's stderr.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::core::text::screen;
use crate::engine::Meter;

/// A run is long once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(1);
const TERMINAL_PERIOD: Duration = Duration::from_millis(200);
/// Under `-e`, stderr may be a log.
const LOG_PERIOD: Duration = Duration::from_secs(1);
const BAR_WIDTH: usize = 16;

/// Shows a meter until it is dropped.
pub struct Bar(Option<(Sender<()>, JoinHandle<()>)>);

impl Bar {
    /// Appears if stderr is a terminal and the run proves long, or at once if `forced` (`-e`).
    pub fn watch(meter: &Arc<Meter>, forced: bool) -> Self {
        if !forced && !io::stderr().is_terminal() {
            return Self(None);
        }
        let (stop, stopped) = crossbeam_channel::bounded(0);
        let meter = meter.clone();
        let painter = thread::Builder::new().spawn(move || paint(&meter, forced, &stopped));
        Self(painter.ok().map(|painter| (stop, painter)))
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.0.take() {
            drop(stop);
            _ = painter.join();
        }
    }
}

fn paint(meter: &Meter, forced: bool, stopped: &Receiver<()>) {
    let started = Instant::now();
    let draw = || {
        let columns =
            terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| width.0);
        let mut line = Reading::of(meter, started.elapsed()).line();
        line.truncate(usize::from(columns).saturating_sub(1));
        screen::show_status(&line);
    };
    let period = if io::stderr().is_terminal() { TERMINAL_PERIOD } else { LOG_PERIOD };
    let mut wait = if forced { TERMINAL_PERIOD } else { PATIENCE };
    if forced {
        draw();
    }
    while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        draw();
        wait = period;
    }
    screen::without_status(|| ());
}

/// A meter at one moment.
struct Reading {
    files: u64,
    bytes: u64,
    seconds: f64,
    /// The bytes of the inputs found so far, taking those of unknown size to be like the rest.
    expected: f64,
    /// No more inputs will be found.
    is_final: bool,
}

impl Reading {
    fn of(meter: &Meter, elapsed: Duration) -> Self {
        let per_file = meter.bytes_found.get() as f64 / meter.files_sized.get().max(1) as f64;
        Self {
            files: meter.files_done.get(),
            bytes: meter.bytes_done.get(),
            seconds: elapsed.as_secs_f64(),
            expected: per_file * meter.files_found.get() as f64,
            is_final: meter.all_found.load(Relaxed),
        }
    }

    /// ASCII only, so that it can be cut anywhere.
    fn line(&self) -> String {
        let (bytes, files) = (self.bytes as f64, self.files);
        let rate = if self.seconds > 0.0 { bytes / self.seconds } else { 0.0 };
        let done = format!("{files} files, {}, {}/s", amount(bytes), amount(rate));
        if rate == 0.0 || self.expected < bytes {
            return format!("{done}, time left unknown");
        }
        let left = clock((self.expected - bytes) / rate);
        if !self.is_final {
            return format!("{done}, over {left} left");
        }
        let share = bytes / self.expected;
        let bar = "=".repeat((share * BAR_WIDTH as f64) as usize);
        format!("[{bar:BAR_WIDTH$}] {:2}% {done}, {left} left", (share * 100.0) as u32)
    }
}

fn amount(bytes: f64) -> String {
    const UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let power = (bytes.max(1.0).log2() as usize / 10).min(UNITS.len() - 1);
    format!("{:.*} {}", power.min(1), bytes / (1_u64 << (10 * power)) as f64, UNITS[power])
}

fn clock(seconds: f64) -> String {
    let seconds = seconds.ceil() as u64;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_claims_only_what_is_known() {
        let line = |expected, is_final| {
            Reading { files: 3, bytes: 3 << 20, seconds: 2.0, expected, is_final }.line()
        };
        let total = f64::from(12 << 20);
        assert_eq!(
            line(total, true),
            "[====            ] 25% 3 files, 3.0 MiB, 1.5 MiB/s, 0:00:06 left"
        );
        assert_eq!(line(total, false), "3 files, 3.0 MiB, 1.5 MiB/s, over 0:00:06 left");
        assert_eq!(line(0.0, true), "3 files, 3.0 MiB, 1.5 MiB/s, time left unknown");
    }
}
