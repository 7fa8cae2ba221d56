//! Works behind the writers, in rounds: syncs what they have written, reads it back from the medium,
//! and passes it on for [naming](super::naming).

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crossbeam_channel::{Receiver, Sender};

use super::destination::Destination;
use super::naming::{Namer, ReadBack, Verified, read_back};
use super::report::Attempt;
use super::writer::{READ_BACK, ReadBackDigest, Written};
use crate::core::error::{Result, describe};
use crate::core::record::Algorithms;
use crate::engine::{Engine, Hashed, Input, Outcome, Plan};
use crate::jobs::event::copy::CopyStatus;
use crate::source::{self, Origin, Source};
use crate::sys::{self, Volume};

/// Each round costs a sync, so it waits for this many files or bytes.
pub const FILES_PER_ROUND: usize = 4096;
const BYTES_PER_ROUND: u64 = 64 << 20;

pub struct Verifier<'a> {
    /// It reads past the cache.
    pub engine: Engine,
    pub destinations: &'a [Destination<'a>],
    /// The source, if it is to be read a second time too.
    pub reread: Option<(&'a Path, Volume)>,
    /// An export keeps only times, and promises nothing of them.
    pub keeps_metadata: bool,
    /// The roots where a cache may have answered, and why.
    pub caches: &'a Mutex<BTreeMap<PathBuf, &'static str>>,
}

/// One reading of a round.
#[derive(Clone, Copy)]
enum Reading {
    Source,
    Copy(usize),
    /// Follows the others of a file.
    Done,
}

impl Verifier<'_> {
    /// If it `overlaps`, another thread names one round's files while the drive syncs the next.
    pub fn run(
        &self,
        written: Receiver<Written>,
        verified: Sender<Verified>,
        overlaps: bool,
    ) -> Result<()> {
        let &Self { ref engine, destinations, keeps_metadata, .. } = self;
        let namer = Namer { engine, destinations, keeps_metadata };
        let settle = |file| _ = verified.send(namer.settle_all(file));
        std::thread::scope(|scope| {
            let (read, to_settle) = crossbeam_channel::bounded(FILES_PER_ROUND);
            let settle_each = move || to_settle.into_iter().for_each(settle);
            match overlaps && std::thread::Builder::new().spawn_scoped(scope, settle_each).is_ok() {
                true => self.read_rounds(written, &|file| _ = read.send(file)),
                false => self.read_rounds(written, &settle),
            }
        })
    }

    fn read_rounds(&self, written: Receiver<Written>, settle: &dyn Fn(ReadBack)) -> Result<()> {
        let mut is_ended = false;
        while !is_ended {
            let (mut round, mut bytes) = (Vec::new(), 0);
            while !is_ended && round.len() < 2 * FILES_PER_ROUND {
                let is_enough = round.len() >= FILES_PER_ROUND || bytes >= BYTES_PER_ROUND;
                let next = if is_enough { written.try_recv().ok() } else { written.recv().ok() };
                match &next {
                    None if is_enough => break,
                    None | Some(Written::End) => is_ended = true,
                    Some(Written::Piece { range, .. }) => bytes += range.end - range.start,
                    Some(Written::File { size, .. }) => bytes += size,
                }
                round.extend(next.filter(|_| !is_ended));
            }
            if !round.is_empty() {
                self.read_round(&round, settle)?;
            }
        }
        Ok(())
    }

    fn read_round(&self, round: &[Written], settle: &dyn Fn(ReadBack)) -> Result<()> {
        let synced = self.sync(round);
        // The volumes that may still have a cache beneath them.
        let cached = |volume: Volume| Some(volume).filter(|it| !it.drop_drive_cache());
        let volumes = Vec::from_iter(self.destinations.iter().map(|it| cached(it.volume)));
        let source = self.reread.and_then(|(root, volume)| Some((root, cached(volume)?)));
        let inputs = round.iter().flat_map(|written| {
            let readings: Vec<_> = match written {
                Written::Piece { copy, .. } => vec![Reading::Copy(*copy)],
                Written::File { task, .. } => {
                    let copies = (0..task.copies.len()).map(Reading::Copy);
                    self.reread
                        .map(|_| Reading::Source)
                        .into_iter()
                        .chain(copies)
                        .chain([Reading::Done])
                        .collect()
                }
                Written::End => Vec::new(),
            };
            readings
                .into_iter()
                .map(move |it| Input { origin: self.origin(written, it), tag: (written, it) })
        });
        let mut outcomes = Ok(Vec::new());
        let plan = Plan::whole(Algorithms::from_iter([READ_BACK]));
        self.engine.run(&plan, inputs, &mut |(written, reading): (&Written, Reading), outcome| {
            match (written, reading) {
                (Written::Piece { task, copy, range, digest }, _) => {
                    let read = read_back(outcome, range.end - range.start, digest);
                    if let (Err(fault), Some(draft)) = (read, &task.copies[*copy].draft) {
                        _ = draft.fault.set(fault);
                    }
                }
                (Written::File { size, digest, .. }, Reading::Source) => {
                    self.note_cache(source, &outcome);
                    if let Err(fault) = reread(outcome, *size, digest) {
                        outcomes = Err((CopyStatus::Unreadable, fault));
                    }
                }
                (Written::File { task, .. }, Reading::Copy(index)) => {
                    let destination = task.copies[index].destination;
                    let root = self.destinations[destination].given;
                    self.note_cache(volumes[destination].map(|volume| (root, volume)), &outcome);
                    if let Ok(outcomes) = &mut outcomes {
                        outcomes.push(synced[destination].clone().map(|()| outcome));
                    }
                }
                (&Written::File { ref task, size, digest }, Reading::Done) => {
                    let outcomes = std::mem::replace(&mut outcomes, Ok(Vec::with_capacity(1)));
                    settle(ReadBack { task: task.clone(), size, digest, outcomes });
                }
                (Written::End, _) => {}
            }
            Ok(())
        })
    }

    fn note_cache(&self, place: Option<(&Path, Volume)>, outcome: &Outcome) {
        if let (Some((root, volume)), Outcome::Hashed(Hashed { stat: Some(stat), .. })) =
            (place, outcome)
            && let Some(why) = volume.cache_in_the_way(stat)
            && let Ok(mut caches) = self.caches.lock()
        {
            caches.insert(root.into(), why);
        }
    }

    /// Syncs the destinations of a round, side by side, since they are separate drives.
    fn sync(&self, round: &[Written]) -> Vec<Attempt> {
        let is_used = |index: usize| {
            round.iter().any(|written| match written {
                Written::Piece { task, .. } | Written::File { task, .. } => {
                    task.copies.iter().any(|copy| copy.destination == index)
                }
                Written::End => false,
            })
        };
        let sync =
            |index: usize| if is_used(index) { self.destinations[index].sync() } else { Ok(()) };
        std::thread::scope(|scope| {
            let spawn =
                |index| std::thread::Builder::new().spawn_scoped(scope, move || sync(index));
            let others = Vec::from_iter((1..self.destinations.len()).map(spawn));
            let first = sync(0);
            let join = |(thread, index): (io::Result<std::thread::ScopedJoinHandle<_>>, _)| {
                thread.ok().and_then(|it| it.join().ok()).unwrap_or_else(|| sync(index))
            };
            [first].into_iter().chain(others.into_iter().zip(1..).map(join)).collect()
        })
    }

    fn origin(&self, written: &Written, reading: Reading) -> Origin {
        let (task, piece) = match written {
            Written::Piece { task, range, .. } => (task, Some(range.clone())),
            Written::File { task, .. } => (task, None),
            Written::End => return Origin::Nothing,
        };
        let copy = match reading {
            Reading::Source => return task.entry.origin(),
            Reading::Copy(index) => &task.copies[index],
            Reading::Done => return Origin::Nothing,
        };
        let destination = &self.destinations[copy.destination];
        let Some(draft) = &copy.draft else {
            return destination.origin_of(&destination.path_of(&task.path));
        };
        match piece.or_else(|| draft.rest.get().map(|rest| rest.0..u64::MAX)) {
            _ if draft.fault.get().is_some() => Origin::Nothing,
            Some(range) => FilePart::origin(&draft.path, range),
            None => destination.origin_of(&draft.path),
        }
    }
}

fn reread(outcome: Outcome, size: u64, digest: &ReadBackDigest) -> std::result::Result<(), String> {
    if let Outcome::Failed(error) = &outcome {
        return Err(format!("cannot read it a second time: {}", describe(error)));
    }
    let differs = "a second reading gave other bytes; try another card reader or cable";
    read_back(outcome, size, digest).map(drop).map_err(|_| differs.into())
}

/// A range of a draft, which may still be growing beyond it.
struct FilePart {
    file: File,
    range: Range<u64>,
}

impl FilePart {
    fn origin(path: &Path, range: Range<u64>) -> Origin {
        let (path, size) =
            (path.to_owned(), (range.end != u64::MAX).then(|| range.end - range.start));
        let open = move || {
            let mut file = sys::open(&path)?;
            sys::bypass_cache(&mut file)?;
            let end = range.end.min(sys::stat_open(&file)?.size).max(range.start);
            Ok(Box::new(Self { file, range: range.start..end }) as Box<dyn Source>)
        };
        Origin::Custom { open: Box::new(open), size }
    }
}

impl Source for FilePart {
    fn size(&self) -> Option<u64> {
        Some(self.range.end - self.range.start)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.range.start + offset;
        let length = self.range.end.saturating_sub(start).min(buffer.len() as u64) as usize;
        source::fill(&mut buffer[..length], |done, rest| {
            sys::read_at(&self.file, start + done, rest)
        })
    }
}
