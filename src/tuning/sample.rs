//! The files that calibration hashes again and again.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::noise;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::{Engine, Input, Outcome, Plan, Settings};
use crate::sys::{self, Kind};
use crate::tree::{Entry, Selection};

/// Larger files spread over the cores, which none of the calibrated sizes affects.
const LARGEST_FILE: u64 = 16 << 20;
const MOST_NAMES: usize = 100_000;
const MOST_FILES: usize = 8000;
const MOST_BYTES: u64 = 256 << 20;
const TIME_TO_WALK: Duration = Duration::from_millis(1000);
const TIME_TO_READ: Duration = Duration::from_millis(2500);
/// A run that takes longer leaves time for too few rounds.
const LONGEST_RUN: Duration = Duration::from_millis(100);

/// Files that are in the page cache, with their sizes.
#[derive(Default)]
pub struct Sample(Vec<(Entry, u64)>);

impl Sample {
    /// Draws files evenly from the part of `folder` that can be walked and read in a few seconds.
    pub fn draw(folder: &Path) -> Result<Self> {
        let (selection, roots) = (Selection::default(), [folder.into()]);
        let deadline = Instant::now() + TIME_TO_WALK;
        let mut files = Vec::new();
        for entry in selection.in_paths(&roots).flatten() {
            files.extend((entry.kind == Kind::File).then_some(entry));
            if files.len() == MOST_NAMES || (!files.is_empty() && Instant::now() > deadline) {
                break;
            }
        }
        if files.is_empty() {
            let folder = names::shown(folder);
            return Err(Error::Refused(format!(
                "{folder}: no files to measure; name another folder"
            )));
        }
        let mut sample = Self::read(&files)?;
        sample.shorten()?;
        Ok(sample)
    }

    /// Brings files into the cache a few at a time, so that a slow device cannot overrun by much.
    fn read(files: &[Entry]) -> Result<Self> {
        let deadline = Instant::now() + TIME_TO_READ;
        // Reversing the bits of a count visits every index, ever more densely.
        let span = files.len().next_power_of_two().max(2);
        let indices = (0..span).map(|count| count.reverse_bits() >> (span - 1).leading_zeros());
        let mut entries = indices.filter_map(|index| files.get(index)).peekable();
        let (mut sample, mut few) = (Self::default(), Self::default());
        while let Some(entry) = entries.next() {
            let size = sys::stat(&entry.name.path, false).map_or(u64::MAX, |stat| stat.size);
            few.0.extend((size <= LARGEST_FILE).then(|| (entry.clone(), size)));
            if few.files() == 32 || few.bytes() >= LARGEST_FILE / 4 || entries.peek().is_none() {
                let read = few.hash(&Settings::default(), &Algorithms::standard())?;
                sample.0.extend(few.0.drain(..).zip(read).filter_map(|(it, ok)| ok.then_some(it)));
                if sample.files() >= MOST_FILES || sample.bytes() >= MOST_BYTES {
                    break;
                }
            }
            if Instant::now() > deadline {
                break;
            }
        }
        Ok(sample)
    }

    fn shorten(&mut self) -> Result<()> {
        let time = || {
            let started = Instant::now();
            self.hash(&Settings::default(), &Algorithms::standard()).map(|_| started.elapsed())
        };
        // The better of two, or one disturbance would leave too little to go by.
        let part = LONGEST_RUN.div_duration_f64(time()?.min(time()?)).min(1.0);
        self.0.truncate((self.files() as f64 * part).ceil() as usize);
        self.0.sort_by(|a, b| a.0.name.path.cmp(&b.0.name.path));
        Ok(())
    }

    pub fn files(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(_, size)| size).sum()
    }

    /// The files under `size` bytes, and the others.
    pub fn split_at(&self, size: u64) -> [Self; 2] {
        let (small, large) = self.0.iter().cloned().partition(|file| file.1 < size);
        [Self(small), Self(large)]
    }

    /// Hashes every file, and says which of them could be read.
    pub fn hash(&self, settings: &Settings, algorithms: &Algorithms) -> Result<Vec<bool>> {
        let engine = Engine::new(settings.clone());
        let inputs = self.0.iter().map(|(entry, _)| Input { origin: entry.origin(), tag: () });
        let mut read = Vec::with_capacity(self.files());
        engine.run(&Plan::whole(algorithms.clone()), inputs, &mut |(), outcome| {
            read.push(matches!(outcome, Outcome::Hashed(_)));
            Ok(())
        })?;
        Ok(read)
    }
}

/// Fills `folder` with files from 1 KiB to 1 MiB, as many in each doubling of size.
pub fn write_files(folder: &Path) -> Result<()> {
    const FILES: u32 = 1200;
    let (bytes, deadline) = (noise(1 << 20), Instant::now() + TIME_TO_WALK * 2);
    for number in (0..FILES).take_while(|_| Instant::now() < deadline) {
        // A step that shares no factor with the count mixes the sizes.
        let size = 1024.0 * 1024_f64.powf(f64::from(number * 457 % FILES) / f64::from(FILES));
        let path = folder.join(format!("{number:04}"));
        fs::write(&path, &bytes[..size as usize]).map_err(Error::at(&path))?;
    }
    Ok(())
}
