//! Holds every route through the engine to one obvious loop.

mod failures;
#[cfg(target_os = "linux")]
mod groups;
mod sinks;

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::*;
use crate::core::error::{Error, Result};
use crate::core::record::{Digests, Record};
use crate::digest::{Hasher, Kernels};
use crate::source::{Origin, PathOpener, ReadOptions, Source};
use crate::tree::Selection;

/// An input's head and pieces, then its whole record; `None` if it failed.
type Answer = Option<Vec<Record>>;

fn md5() -> Plan {
    Plan::whole("md5".parse().unwrap())
}

fn obvious(plan: &Plan, data: &[u8]) -> Answer {
    let record = |offset, bytes: &[u8], digested| {
        let mut digests = Digests::default();
        for &algorithm in plan.algorithms.iter().filter(|_| digested) {
            let mut hasher = Hasher::new(algorithm, Kernels::named("scalar").unwrap());
            hasher.update(bytes);
            hasher.finish_into(&mut digests);
        }
        Record { offset, size: bytes.len() as u64, digests }
    };
    let head = plan.head_size.map(|size| record(0, &data[..size.min(data.len())], true));
    let mut records = Vec::from_iter(head);
    if let Some(size) = plan.piece_size {
        let pieces = data.chunks(size as usize).chain(data.is_empty().then_some(data));
        records.extend(pieces.zip(0..).map(|(piece, index)| record(index * size, piece, true)));
    }
    records.push(record(0, data, plan.whole));
    Some(records)
}

#[derive(Default)]
struct Collector {
    answers: Vec<Answer>,
    pieces: Vec<Record>,
}

impl Consumer<usize> for Collector {
    fn piece(&mut self, tag: &usize, piece: Record) -> Result<()> {
        assert_eq!(*tag, self.answers.len());
        self.pieces.push(piece);
        Ok(())
    }

    fn outcome(&mut self, tag: usize, outcome: Outcome) -> Result<()> {
        assert_eq!(tag, self.answers.len());
        let mut records = std::mem::take(&mut self.pieces);
        if let Outcome::Hashed(hashed) = outcome {
            records.push(hashed.record);
            self.answers.push(Some(records));
        } else {
            assert_eq!(records, []);
            self.answers.push(None);
        }
        Ok(())
    }
}

fn answers(
    settings: Settings,
    plan: &Plan,
    origins: impl IntoIterator<Item = Origin>,
) -> Vec<Answer> {
    let mut collector = Collector::default();
    let inputs = origins.into_iter().enumerate().map(|(tag, origin)| Input { origin, tag });
    Engine::new(settings).run(plan, inputs, &mut collector).unwrap();
    collector.answers
}

#[derive(Clone, Copy, PartialEq)]
enum Quirk {
    None,
    Pipe,
    UnderstatesSize,
    OverstatesSize(u64),
    FailsAt(u64),
    FailsToFinish,
}

struct Memory {
    data: Arc<[u8]>,
    quirk: Quirk,
    position: std::sync::Mutex<u64>,
}

impl Memory {
    fn origin(data: &Arc<[u8]>, quirk: Quirk) -> Origin {
        let source = Self { data: data.clone(), quirk, position: 0.into() };
        Origin::Custom { size: source.size(), open: Box::new(|| Ok(Box::new(source))) }
    }
}

impl Source for Memory {
    fn size(&self) -> Option<u64> {
        let size = self.data.len() as u64;
        match self.quirk {
            Quirk::Pipe => None,
            Quirk::UnderstatesSize => Some(size / 2),
            Quirk::OverstatesSize(excess) => Some(size + excess),
            _ => Some(size),
        }
    }

    fn is_seekable(&self) -> bool {
        self.quirk != Quirk::Pipe
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = self.data.get(offset as usize..).unwrap_or_default();
        let length = rest.len().min(buffer.len());
        let end = offset + length as u64;
        match self.quirk {
            Quirk::FailsAt(bad) if (offset..=end).contains(&bad) => {
                return Err(io::ErrorKind::Other.into());
            }
            Quirk::Pipe => {
                assert_eq!(std::mem::replace(&mut *self.position.lock().unwrap(), end), offset)
            }
            _ => {}
        }
        buffer[..length].copy_from_slice(&rest[..length]);
        Ok(length)
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        let rest = self.data.get(offset as usize..).filter(|_| self.quirk == Quirk::None);
        Ok(rest.unwrap_or_default().iter().take_while(|&&byte| byte == 0).count() as u64)
    }

    fn finish(&self) -> io::Result<()> {
        if self.quirk == Quirk::FailsToFinish { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
    }
}

/// Noise and zeros, with a length that is often at or beside a power of two.
fn random_data(rng: &mut fastrand::Rng, most_bits: u32) -> Arc<[u8]> {
    let power = 1 << rng.u32(..=most_bits);
    let mut data =
        vec![0; if rng.bool() { power + rng.usize(..3) - 1 } else { rng.usize(..=power) }];
    rng.fill(&mut data);
    let (from, to) = (rng.usize(..=data.len()), rng.usize(..=2 * data.len()).min(data.len()));
    data[from.min(to)..to].fill(0);
    data.into()
}

fn random_plan(rng: &mut fastrand::Rng, smallest_piece: u64) -> Plan {
    let algorithms =
        rng.choice(["md5,sha256", "sha1", "blake3", "blk-sha256@4k", "sha256,blake3,blk-md5@1000"]);
    let sizes = [smallest_piece, 1000, 4096, 20_000, 65_536, 1 << 20, 1 << 40];
    let piece_size = rng.choice(sizes).filter(|_| rng.bool()).map(|size| size.max(smallest_piece));
    Plan {
        algorithms: algorithms.unwrap().parse().unwrap(),
        whole: piece_size.is_none() || rng.u8(..3) == 0,
        piece_size,
        head_size: rng.choice([None, None, Some(512), Some(5000)]).unwrap(),
    }
}

fn random_settings(rng: &mut fastrand::Rng) -> Settings {
    Settings {
        uncached: rng.u8(..3) == 0,
        unstable_times: false,
        disks_seek: rng.u8(..5) == 0,
        threads: Some(rng.usize(1..=5)),
        readers: rng.choice([None, None, Some(0), Some(1), Some(3)]).unwrap(),
        memory: rng.choice([1, 100 << 10, 1 << 20, 32 << 20]),
        parallel_threshold: rng.choice([0, 1000, 64 << 10, 1 << 30]).unwrap(),
        read_size: rng.choice([4 << 10, 16 << 10, 50_000]).unwrap(),
        map_files: rng.u8(..4) == 0,
        kernels: Kernels::detect(),
    }
}

fn files_in(folder: &Path) -> Vec<Origin> {
    let (selection, roots) = (Selection::default(), [folder.to_path_buf()]);
    selection.in_paths(&roots).map(|walked| walked.unwrap().origin()).collect()
}

/// Seeded trials, each with `count` inputs of up to `2^most_bits` bytes, as files and as other sources.
fn check_random_runs(seeds: Range<u64>, count: usize, most_bits: u32, smallest_piece: u64) {
    for seed in seeds {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (plan, settings) = (random_plan(rng, smallest_piece), random_settings(rng));
        let mut contents: Vec<_> = (0..count).map(|_| random_data(rng, most_bits)).collect();
        contents.push((0..(1 << most_bits) + rng.usize(..3)).map(|_| rng.u8(..)).collect());
        let folder = tempfile::tempdir().unwrap();
        for (index, data) in contents.iter().enumerate() {
            let mut file = File::create(folder.path().join(format!("{index:04}"))).unwrap();
            file.write_all(data).unwrap();
            // Where the system obliges, this sends the file to a reader.
            if seed % 3 == 0 && count < 50 && rng.bool() {
                file.sync_data().unwrap();
                crate::sys::evict(&file, 0, 0);
            }
        }
        let mut expected: Vec<_> = contents.iter().map(|data| obvious(&plan, data)).collect();
        let found = answers(settings.clone(), &plan, files_in(folder.path()));
        assert!(found == expected, "files, seed {seed}: {plan:?} {settings:?}");

        let mut origins = Vec::new();
        for (data, answer) in contents.iter().zip(&mut expected) {
            let harmless = [Quirk::None, Quirk::None, Quirk::Pipe, Quirk::UnderstatesSize];
            let (bad, excess) = (rng.u64(..=data.len() as u64), 1 << rng.u32(..24));
            let fatal = [Quirk::OverstatesSize(excess), Quirk::FailsAt(bad), Quirk::FailsToFinish];
            let quirk = rng.choice([&harmless[..], &fatal].concat()).unwrap();
            answer.take_if(|_| fatal.contains(&quirk));
            origins.push(Memory::origin(data, quirk));
        }
        let found = answers(settings.clone(), &plan, origins);
        assert!(found == expected, "sources, seed {seed}: {plan:?} {settings:?}");
    }
}

#[test]
fn many_small_inputs() {
    check_random_runs(0..12, 500, 8, 7);
}

#[test]
fn inputs_around_the_threshold() {
    check_random_runs(100..160, 20, 17, 300);
}

#[test]
fn inputs_large_enough_for_segments() {
    check_random_runs(200..216, 2, 22, 3000);
}

#[test]
fn pieces_beyond_the_window_stream_in_order() {
    let plan = Plan { whole: false, piece_size: Some(1), ..md5() };
    let contents =
        [vec![1; 10], (0..120_000).map(|n| n as u8).collect(), vec![2; 10]].map(Arc::<[u8]>::from);
    let expected = contents.each_ref().map(|data| obvious(&plan, data));
    for quirk in [Quirk::None, Quirk::Pipe] {
        let origins = contents.iter().map(|data| Memory::origin(data, quirk));
        assert!(answers(Settings::default(), &plan, origins) == expected);
    }
}

#[test]
fn a_slow_first_input_stops_admission() {
    let (open_the_gate, gate) = crossbeam_channel::bounded::<()>(0);
    let first = Origin::Custom {
        size: None,
        open: Box::new(move || Err(io::Error::other(gate.recv().unwrap_err()))),
    };
    struct Gatekeeper<'a>(Option<crossbeam_channel::Sender<()>>, &'a std::cell::Cell<usize>, usize);
    impl Consumer<()> for Gatekeeper<'_> {
        fn outcome(&mut self, (): (), _: Outcome) -> Result<()> {
            Ok(())
        }

        fn idle(&mut self) -> Result<()> {
            if self.0.take().is_some() {
                self.2 = self.1.get();
            }
            Ok(())
        }
    }
    let drawn = std::cell::Cell::new(0);
    let origins = [first].into_iter().chain((0..300_000).map(|_| Origin::Nothing));
    let inputs = origins.map(|origin| Input { origin, tag: drawn.set(drawn.get() + 1) });
    let mut consumer = Gatekeeper(Some(open_the_gate), &drawn, 0);
    Engine::default().run(&md5(), inputs, &mut consumer).unwrap();
    assert!((1000..100_000).contains(&consumer.2), "{} inputs were admitted", consumer.2);
    assert_eq!(drawn.get(), 300_001);
}

#[test]
fn idle_workers_do_not_open_every_input() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    let (data, most_open) = (Arc::<[u8]>::from(vec![1; 100_000]), Arc::new(AtomicUsize::new(0)));
    let pipe = |_| {
        let (data, most_open) = (Arc::downgrade(&data), most_open.clone());
        let open = move || -> io::Result<Box<dyn Source>> {
            most_open.fetch_max(data.strong_count(), SeqCst);
            let data = data.upgrade().unwrap();
            Ok(Box::new(Memory { data, quirk: Quirk::Pipe, position: 0.into() }))
        };
        Origin::Custom { size: None, open: Box::new(open) }
    };
    let settings = Settings { threads: Some(6), memory: Some(100 << 10), ..Settings::default() };
    let found = answers(settings, &Plan::whole("whirlpool".parse().unwrap()), (0..60).map(pipe));
    assert_eq!(found.iter().flatten().count(), 60);
    assert!(most_open.load(SeqCst) <= 2 * 6 + 1, "{most_open:?} were open at once");
}

#[test]
fn a_consumer_can_stop_an_endless_run() {
    let data = Arc::from(&b"abc"[..]);
    let inputs =
        std::iter::repeat_with(|| Input { origin: Memory::origin(&data, Quirk::None), tag: () });
    let mut refuse = |(), _| Err(Error::Refused("enough".into()));
    let error = Engine::default().run(&md5(), inputs, &mut refuse);
    assert_eq!(error.unwrap_err().to_string(), "enough");
}

#[test]
fn a_file_that_changes_between_reads_fails() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for map in [false, true] {
        std::fs::write(&path, [1; 10_000]).unwrap();
        let file = PathOpener::default().open(&path, usize::MAX, crate::sys::Kind::File).unwrap();
        let source = file.into_source(ReadOptions { map, ..Default::default() }).unwrap().source;
        assert_eq!(source.read_at(0, &mut [0; 100]).unwrap(), 100);
        assert!(source.finish().is_ok());
        File::options().append(true).open(&path).unwrap().write_all(b"x").unwrap();
        assert!(source.finish().unwrap_err().to_string().contains("changed while"));
    }
}

#[cfg(unix)]
#[test]
fn a_link_put_in_after_the_listing_is_not_followed() {
    use std::os::unix::fs::symlink;
    // The root itself may be reached through a link.
    for (root, swapped) in itertools::iproduct!(["tree", "alias"], ["a", "a/b", "a/b/2"]) {
        for (size, readers) in [(10, None), (10, Some(2)), (100_000, None)] {
            let scratch = tempfile::tempdir().unwrap();
            let at = |path: &str| scratch.path().join(path);
            for (top, byte) in [("tree", 1), ("outside", 2)] {
                std::fs::create_dir_all(at(top).join("a/b")).unwrap();
                for name in ["0", "a/b/1", "a/b/2", "a/b/3"] {
                    std::fs::write(at(top).join(name), vec![byte; size]).unwrap();
                }
            }
            symlink("tree", at("alias")).unwrap();
            let selection = Selection { follow_links: false, ..Selection::default() };
            let roots = [at(root)];
            let files = selection.in_paths(&roots).flatten();
            let origins: Vec<_> = files.map(|it| it.origin()).collect();
            std::fs::rename(at("tree").join(swapped), at("moved")).unwrap();
            symlink(at("outside").join(swapped), at("tree").join(swapped)).unwrap();
            let found = answers(Settings { readers, ..Settings::default() }, &md5(), origins);
            let good = obvious(&md5(), &vec![1; size]);
            let beside = good.clone().filter(|_| swapped == "a/b/2");
            assert_eq!(found, [good, beside.clone(), None, beside], "{root} {swapped} {size}");
        }
    }
}
