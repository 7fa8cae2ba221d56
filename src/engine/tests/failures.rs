//! A run ends, and says why, whatever its sources do.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use super::*;

/// Only a run that hangs takes this long.
const HANG: Duration = Duration::from_secs(60);

/// Zeros, from a source that calls `hook` with the name of each method that is used.
struct Hooked {
    size: u64,
    is_hole: bool,
    hook: Box<dyn Fn(&str) + Send + Sync>,
}

pub(super) fn hooked(
    size: u64,
    is_hole: bool,
    hook: impl Fn(&str) + Send + Sync + 'static,
) -> Origin {
    let open = move || -> io::Result<Box<dyn Source>> {
        hook("open");
        Ok(Box::new(Hooked { size, is_hole, hook: Box::new(hook) }))
    };
    Origin::Custom { open: Box::new(open), size: Some(size) }
}

fn with_stated_size(origin: Origin, size: Option<u64>) -> Origin {
    let Origin::Custom { open, .. } = origin else { unreachable!() };
    Origin::Custom { open, size }
}

impl Source for Hooked {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        (self.hook)("read_at");
        buffer.fill(0);
        Ok(self.size.saturating_sub(offset).min(buffer.len() as u64) as usize)
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        (self.hook)("zeros_at");
        Ok(if self.is_hole { self.size.saturating_sub(offset) } else { 0 })
    }

    fn finish(&self) -> io::Result<()> {
        (self.hook)("finish");
        Ok(())
    }
}

fn engine(threads: usize) -> Engine {
    Engine::new(Settings { threads: Some(threads), ..Settings::default() })
}

/// The outcomes of a run, which must not hang.
fn run<I>(engine: Engine, plan: Plan, origins: I) -> Result<Vec<Outcome>>
where
    I: IntoIterator<Item = Origin> + Send + 'static,
{
    let (sender, result) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        let inputs = origins.into_iter().map(|origin| Input { origin, tag: () });
        let mut outcomes = Vec::new();
        let result = engine.run(&plan, inputs, &mut |(), outcome| {
            outcomes.push(outcome);
            Ok(())
        });
        sender.send(result.map(|()| outcomes))
    });
    result.recv_timeout(HANG).expect("the run hangs or has panicked")
}

#[test]
fn a_panic_in_an_opener_or_a_source_is_an_error() {
    let in_lanes = ["open", "read_at", "finish"].map(|method| (100_000, method));
    let in_segments = ["open", "read_at", "zeros_at", "finish"].map(|method| (3 << 20, method));
    for (size, method) in in_lanes.into_iter().chain(in_segments) {
        for threads in [1, 3] {
            let faulty = hooked(size, false, move |used| assert_ne!(used, method));
            let error =
                run(engine(threads), md5(), [faulty, hooked(10, false, |_| ())]).unwrap_err();
            assert!(error.to_string().contains("thread failed"), "{size} {method}: {error}");
        }
    }
}

#[test]
fn a_panic_in_a_reader_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("large"), vec![1; 1 << 20]).unwrap();
    let engine = Engine::new(Settings { disks_seek: true, ..Settings::default() });
    // The reader hashes the head, and panics when it asks for a buffer of this size.
    let plan = Plan { head_size: Some(usize::MAX), ..md5() };
    let error = run(engine, plan, files_in(folder.path())).unwrap_err();
    assert!(error.to_string().contains("thread failed"), "{error}");
}

#[test]
fn a_source_must_reach_the_size_that_its_origin_stated() {
    let overstated = with_stated_size(hooked(1000, false, |_| ()), Some(1001));
    let outcomes = run(engine(1), md5(), [overstated]).unwrap();
    let [Outcome::Failed(error)] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert!(error.to_string().contains("ended before"), "{error}");
}

#[test]
fn a_source_that_is_slow_to_find_its_holes_holds_up_no_other() {
    let ((asked, has_asked), (finished, has_finished)) =
        (crossbeam_channel::unbounded(), crossbeam_channel::unbounded::<()>());
    // The first gets its answer only once the second is finished, which needs the queue.
    let slow = hooked(0, false, move |method| {
        if method == "zeros_at" {
            asked.send(()).unwrap();
            has_finished.recv().unwrap();
        }
    });
    let other = hooked(0, false, move |method| match method {
        "open" => has_asked.recv().unwrap(),
        "finish" => finished.send(()).unwrap(),
        _ => {}
    });
    // Without a size, each is read in segments, one read at a time.
    let origins = [slow, other].map(|origin| with_stated_size(origin, None));
    let outcomes = run(engine(3), md5(), origins).unwrap();
    assert!(matches!(outcomes[..], [Outcome::Hashed(_), Outcome::Hashed(_)]));
}

#[test]
fn a_long_hole_is_neither_read_nor_asked_about_again_and_again() {
    let calls = Arc::new(AtomicU64::new(0));
    let counter = calls.clone();
    let hole = hooked(3 << 30, true, move |_| _ = counter.fetch_add(1, SeqCst));
    let outcomes = run(engine(2), Plan::whole("blk-sha256".parse().unwrap()), [hole]).unwrap();
    assert!(matches!(&outcomes[..], [Outcome::Hashed(it)] if it.record.size == 3 << 30));
    assert!(calls.load(SeqCst) < 30, "{calls:?} calls");
}

#[test]
fn cancelling_stops_a_run_within_a_huge_input() {
    let in_stripes = Plan { whole: false, piece_size: Some(1 << 40), ..md5() };
    for (plan, is_hole) in [(md5(), false), (md5(), true), (in_stripes, false)] {
        let cancel = Cancel::new();
        let engine = engine(2).with_cancel(cancel.clone());
        let is_open = Arc::new(());
        let held = is_open.clone();
        let huge = hooked(1 << 60, is_hole, move |method| {
            let _held = &held;
            if method != "open" {
                cancel.cancel();
            }
        });
        let started = Instant::now();
        assert!(matches!(run(engine, plan, [huge]), Err(Error::Cancelled)));
        // On a busy machine, a round of hashing may outlast the run's wait for its threads.
        let limit = if started.elapsed() < threads::LONGEST_WAIT { Duration::ZERO } else { HANG };
        while Arc::strong_count(&is_open) > 1 {
            assert!(started.elapsed() < limit, "the source is still open");
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

#[test]
fn cancelling_stops_a_run_that_reads_nothing() {
    let cancel = Cancel::new();
    let engine = engine(2).with_cancel(cancel.clone());
    let endless = (0_u64..).map(move |count| {
        if count == 1000 {
            cancel.cancel();
        }
        Origin::Nothing
    });
    assert!(matches!(run(engine.clone(), md5(), endless), Err(Error::Cancelled)));
    assert!(matches!(run(engine, md5(), []), Err(Error::Cancelled)));
}

#[test]
fn no_result_follows_a_cancellation() {
    let (engine, mut delivered) = (engine(2), 0);
    let inputs = (0..100).map(|_| Input { origin: hooked(10, false, |_| ()), tag: () });
    let result = engine.run(&md5(), inputs, &mut |(), _| {
        delivered += 1;
        engine.cancel().cancel();
        Ok(())
    });
    assert!(matches!((result, delivered), (Err(Error::Cancelled), 1)));
}
