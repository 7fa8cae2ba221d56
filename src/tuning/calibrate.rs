//! Finds the settings that suit this machine, and saves them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::sample::{self, Sample};
use super::saved;
use super::speed::Streams;
use super::times::Times;
use crate::core::atomic;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithms, Digests, Exact, size_with_unit};
use crate::digest::Kernels;
use crate::engine::Settings;

const THRESHOLDS: [u64; 4] = [16 << 10, 64 << 10, 256 << 10, 1 << 20];
const READ_SIZES: [u64; 4] = [16 << 10, 32 << 10, 64 << 10, 128 << 10];
/// A sample with fewer files or bytes says more about starting threads than about hashing.
const FEWEST_FILES: usize = 200;
const FEWEST_BYTES: u64 = 16 << 20;

const TIME_PER_KERNEL: Duration = Duration::from_millis(300);
const TIME_PER_SIZE: Duration = Duration::from_millis(3500);
/// Nothing starts after this, which leaves room for the last run and for saving within 20 seconds.
const TIME_IN_ALL: Duration = Duration::from_secs(17);

/// Is given each paragraph of the report.
type Report<'a> = dyn FnMut(String) -> Result<()> + 'a;

/// Measures on the files in `folder`, or on temporary ones, and saves the result as `target`.
pub fn calibrate(folder: Option<&Path>, target: &Path, report: &mut Report) -> Result<Settings> {
    let mut calibration = Calibration { deadline: Instant::now() + TIME_IN_ALL, report };
    let scratch;
    let folder = match folder {
        Some(folder) => require_outside(folder, target).map(|()| folder)?,
        None => {
            scratch = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
            sample::write_files(scratch.path())?;
            scratch.path()
        }
    };
    let sample = Sample::draw(folder)?;
    let draft = saved::begin(target)?;
    let mut settings = Settings::default();
    for exact in saved::WITH_KERNELS {
        let kernels = calibration.kernel(settings.kernels, exact)?;
        if kernels != settings.kernels {
            let candidate = Settings { kernels, ..settings.clone() };
            settings = calibration.better_on_files(settings, candidate, exact, &sample)?;
        }
    }
    let settings = calibration.sizes(settings, &sample)?;
    saved::commit(draft, &settings)?;
    Ok(settings)
}

/// `folder` may be evidence, so neither the settings nor a folder for them may be made in it.
fn require_outside(folder: &Path, target: &Path) -> Result<()> {
    let inside = folder.canonicalize().map_err(Error::at(folder))?;
    // The target may be a link, even one to a file that does not exist yet.
    let is_inside = |place: PathBuf| atomic::once_created(&place).starts_with(&inside);
    if std::path::absolute(target).is_ok_and(|path| atomic::link_chain(&path).any(is_inside)) {
        return Err(Error::Refused(format!(
            "the settings file {} lies in {}, which calibration never writes to; \
             set DEEPSUM_CONFIG to a file elsewhere, or name another folder",
            names::shown(target),
            names::shown(folder),
        )));
    }
    Ok(())
}

struct Calibration<'a, 't> {
    deadline: Instant,
    report: &'a mut Report<'t>,
}

impl Calibration<'_, '_> {
    fn within(&self, time: Duration) -> Instant {
        self.deadline.min(Instant::now() + time)
    }

    fn drop_choice(&mut self, settings: &str) -> Result<()> {
        let verdict = "did not prove itself on every kind of work, and is dropped";
        (self.report)(format!("That choice of {settings} {verdict}.\n"))
    }

    /// The best kernel for `exact`, among those that give the same digests as the scalar crate.
    fn kernel(&mut self, default: Kernels, exact: Exact) -> Result<Kernels> {
        // A multiple of every kernel's width.
        let streams = Streams::new(96);
        let digests = |kernels| {
            let mut digests = Digests::default();
            let hashers = streams.hash(exact.into(), kernels);
            hashers.into_iter().for_each(|hasher| hasher.finish_into(&mut digests));
            digests
        };
        let expected = digests(default.with(exact, "scalar").map_err(Error::Refused)?);
        let others = Kernels::choices(exact).into_iter().flat_map(|name| default.with(exact, name));
        let others = others.filter(|&other| other != default && digests(other) == expected);
        let values: Vec<_> = [default].into_iter().chain(others).collect();

        let times = Times::take(&values, self.within(TIME_PER_KERNEL), |&kernels| {
            streams.hash(exact.into(), kernels);
            Ok(())
        })?;
        let (chosen, bytes) = (times.fastest(), streams.bytes() as u64);
        let names = values.iter().map(|kernels| kernels.describe(exact.into()));
        (self.report)(times.table(&saved::kernel_key(exact), names, bytes, chosen))?;
        Ok(values[chosen])
    }

    /// A kernel that wins on one core, on bytes in its cache, may still lose in a real run. So
    /// `candidate` must win again on the sample, and keep up on its small files and its large ones.
    fn better_on_files(
        &mut self,
        default: Settings,
        candidate: Settings,
        exact: Exact,
        sample: &Sample,
    ) -> Result<Settings> {
        let (pair, algorithms) = ([&default, &candidate], Algorithms::from_iter([exact]));
        let [small, large] = sample.split_at(default.parallel_threshold);
        let is_better = is_large_enough(sample)
            && self.time(&pair, sample, &algorithms)?.fastest() == 1
            && self.keeps_up(&pair, &[(&small, algorithms.clone()), (&large, algorithms)])?;
        if is_better {
            return Ok(candidate);
        }
        self.drop_choice(&saved::kernel_key(exact)).map(|()| default)
    }

    fn sizes(&mut self, default: Settings, sample: &Sample) -> Result<Settings> {
        let (files, megabytes) = (sample.files(), sample.bytes() as f64 / 1e6);
        let too_little = " That is too little to go by, so the default sizes stay.";
        (self.report)(format!(
            "Hashing {files} cached files ({megabytes:.1} MB) with {} on every core.{}\n",
            Algorithms::standard(),
            if is_large_enough(sample) { "" } else { too_little },
        ))?;
        if files == 0 {
            return Ok(default);
        }
        let mut best = default.clone();
        let values = (default.parallel_threshold, THRESHOLDS);
        let with = |parallel_threshold| Settings { parallel_threshold, ..default.clone() };
        best.parallel_threshold = self.size(saved::THRESHOLD, values, with, sample)?;
        let values = (default.read_size as u64, READ_SIZES);
        let with = |size| Settings { read_size: size as usize, ..best.clone() };
        best.read_size = self.size(saved::READ_SIZE, values, with, sample)? as usize;

        let sizes = |settings: &Settings| (settings.parallel_threshold, settings.read_size);
        // The next tree will differ from the sample.
        let [small, large] = sample.split_at(default.parallel_threshold);
        let alone = |exact| Algorithms::from_iter([exact]);
        let work = [
            (&small, Algorithms::standard()),
            (&large, Algorithms::standard()),
            (sample, alone(Exact::Md5)),
            (sample, alone(Exact::Sha256)),
        ];
        if sizes(&best) != sizes(&default) && !self.keeps_up(&[&default, &best], &work)? {
            let settings = format!("{} and {}", saved::THRESHOLD, saved::READ_SIZE);
            return self.drop_choice(&settings).map(|()| default);
        }
        Ok(best)
    }

    /// The best of a default and some other values, where `with` makes settings from one.
    fn size(
        &mut self,
        setting: &str,
        (default, others): (u64, [u64; 4]),
        with: impl Fn(u64) -> Settings,
        sample: &Sample,
    ) -> Result<u64> {
        let others = others.into_iter().filter(|&other| other != default);
        let values: Vec<_> = [default].into_iter().chain(others).collect();
        let times = Times::take(&values, self.within(TIME_PER_SIZE), |&value| {
            sample.hash(&with(value), &Algorithms::standard()).map(drop)
        })?;
        let chosen = if is_large_enough(sample) { times.fastest() } else { 0 };
        let names = values.iter().copied().map(size_with_unit);
        (self.report)(times.table(setting, names, sample.bytes(), chosen))?;
        Ok(values[chosen])
    }

    /// Whether the second of `pair` is no slower than the first on each piece of `work`.
    fn keeps_up(&self, pair: &[&Settings; 2], work: &[(&Sample, Algorithms)]) -> Result<bool> {
        for (sample, algorithms) in work.iter().filter(|(sample, _)| sample.files() > 0) {
            if !self.time(pair, sample, algorithms)?.keeps_up(1) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn time(
        &self,
        pair: &[&Settings; 2],
        sample: &Sample,
        algorithms: &Algorithms,
    ) -> Result<Times> {
        let run = |settings: &&Settings| sample.hash(settings, algorithms).map(drop);
        Times::take(pair, self.within(TIME_PER_SIZE / 2), run)
    }
}

fn is_large_enough(sample: &Sample) -> bool {
    sample.files() >= FEWEST_FILES && sample.bytes() >= FEWEST_BYTES
}
