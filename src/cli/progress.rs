//! Shows on stderr how far a job has got.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError::Timeout;
use indicatif::{FormattedDuration, HumanBytes, ProgressBar, ProgressStyle};

use crate::core::text::screen;
use crate::engine::Meter;

/// Without `-e`, a job that ends sooner shows no progress.
const DELAY: Duration = Duration::from_secs(1);
const TERMINAL_PERIOD: Duration = Duration::from_millis(200);
const LOG_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ProgressFlag {
    /// Show progress at once, even if stderr is not a terminal
    #[arg(id = "progress", short = 'e', long, hide_short_help = true, overrides_with = "progress")]
    pub is_set: bool,
}

/// What to say of a job, and the percentage done if that is known.
type ProgressText = (String, Option<u64>);

/// Runs a job that hashes, and shows its meter. `forced` is `-e`.
pub fn with_meter<R>(forced: bool, meter: &Meter, job: impl FnOnce() -> R) -> R {
    let started = Instant::now();
    show_during(forced, || describe(meter, started.elapsed()), job)
}

/// Runs a job that reports its own progress, and shows the latest report.
pub fn with_reports<T: ToString + Send, R>(
    forced: bool,
    job: impl FnOnce(&mut dyn FnMut(T)) -> R,
) -> R {
    let latest = Mutex::new(None);
    let current = || latest.lock().ok().and_then(|report| report.as_ref().map(T::to_string));
    let mut store = |report| _ = latest.lock().map(|mut latest| *latest = Some(report));
    show_during(forced, || (current().unwrap_or("starting".into()), None), || job(&mut store))
}

/// A terminal gets a bar. If `forced`, a file or pipe gets a plain line each second.
fn show_during<R>(
    forced: bool,
    current: impl Fn() -> ProgressText + Sync,
    job: impl FnOnce() -> R,
) -> R {
    let bar = ProgressBar::new(100);
    if bar.is_hidden() && !forced {
        return job();
    }
    let period = if bar.is_hidden() { LOG_PERIOD } else { TERMINAL_PERIOD };
    let (stop, stopped) = crossbeam_channel::bounded::<()>(0);
    let redraw = || {
        let mut is_due = forced || stopped.recv_timeout(DELAY) == Err(Timeout);
        while is_due {
            draw(&bar, current());
            is_due = stopped.recv_timeout(period) == Err(Timeout);
        }
        // A log ends with the last state, however short the job was.
        if bar.is_hidden() {
            draw(&bar, current());
        }
        screen::set_bar(None);
    };
    thread::scope(|scope| {
        // If no thread can start, the job runs without progress.
        _ = thread::Builder::new().spawn_scoped(scope, redraw);
        let _stop_when_dropped = stop;
        job()
    })
}

fn draw(bar: &ProgressBar, (text, percent): ProgressText) {
    if bar.is_hidden() {
        let percent = percent.map(|percent| format!("{percent}% ")).unwrap_or_default();
        return screen::tell(format!("{percent}{text}\n").as_bytes());
    }
    let template = if percent.is_some() { "[{bar:16}] {pos:>2}% {wide_msg}" } else { "{wide_msg}" };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    screen::set_bar(Some(bar.clone()));
    bar.set_style(style.progress_chars("= "));
    bar.set_position(percent.unwrap_or(0));
    bar.set_message(text);
}

fn describe(meter: &Meter, elapsed: Duration) -> ProgressText {
    let (files, bytes) = (meter.files_done.get(), meter.bytes_done.get());
    let rate = if elapsed.is_zero() { 0.0 } else { bytes as f64 / elapsed.as_secs_f64() };
    let done = format!("{files} files, {}, {}/s", HumanBytes(bytes), HumanBytes(rate as u64));
    // This fails if nothing has been read yet, or more than was expected.
    let left = |total: f64| {
        Duration::try_from_secs_f64((total - bytes as f64) / rate).map(FormattedDuration)
    };
    let known = meter.bytes_found.get() as f64;
    if !meter.all_found.load(Relaxed) || meter.has_more_runs.load(Relaxed) {
        // Nothing tells how much is still to be found, so only the sizes that are known count.
        let least = left(known).ok().filter(|left| left.0.as_secs() > 0);
        let least = least.map(|left| format!(", over {left} left")).unwrap_or_default();
        return (format!("{done}, still finding files{least}"), None);
    }
    // Files whose size is not yet known are taken to be of average size.
    let total = known / meter.files_sized.get().max(1) as f64 * meter.files_found.get() as f64;
    match left(total) {
        Err(_) => (format!("{done}, time left unknown"), None),
        Ok(left) => (format!("{done}, {left} left"), Some((100.0 * bytes as f64 / total) as u64)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_claims_only_what_is_known() {
        let meter = Meter::default();
        let check = |text: &str, percent| {
            let expected = (format!("3 files, 3.00 MiB, 1.50 MiB/s, {text}"), percent);
            assert_eq!(describe(&meter, Duration::from_secs(2)), expected);
        };
        meter.files_done.add(3);
        meter.bytes_done.add(3 << 20);
        check("still finding files", None);
        meter.files_found.add(12);
        meter.files_sized.add(4);
        meter.bytes_found.add(6 << 20);
        check("still finding files, over 00:00:02 left", None);
        meter.all_found.store(true, Relaxed);
        check("00:00:10 left", Some(16));
        meter.has_more_runs.store(true, Relaxed);
        check("still finding files, over 00:00:02 left", None);
    }
}
