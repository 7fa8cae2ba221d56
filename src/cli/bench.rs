//! The command line of bench.

use std::path::{Path, PathBuf};

use super::console::{print, warn};
use super::shared::AlgorithmFlag;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::jobs::tally::Exit;
use crate::tuning::{self as bench, Speed, rate, saved};

const ALGORITHM_HELP: &str = "The algorithms to measure, between commas [default: every one]";

/// Measure each algorithm's speed on this machine, or calibrate deepsum for it
#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(mut_arg("algorithms", |it| it.help(ALGORITHM_HELP)))]
pub struct BenchFlags {
    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(subcommand)]
    task: Option<BenchTask>,
}

#[derive(Debug, clap::Subcommand)]
pub enum BenchTask {
    /// Measure the best kernels, parallel threshold and read size, and save them for later runs
    ///
    /// Takes under 20 seconds, and is best run on an idle machine. The settings change speed, never
    /// output. They are saved in the file that DEEPSUM_CONFIG names, or else in deepsum/settings.toml
    /// in the platform's folder for settings.
    Calibrate {
        /// Measure on these files, which are only read [default: temporary files]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

pub fn run(BenchFlags { algorithms, task }: BenchFlags) -> Result<Exit> {
    match task {
        Some(BenchTask::Calibrate { folder }) => calibrate(folder.as_deref())?,
        None if algorithms.named().is_empty() => show_speeds(&bench::every_algorithm())?,
        None => show_speeds(&algorithms.named())?,
    }
    Ok(Exit::Passed)
}

fn say(text: impl AsRef<str>) -> Result<()> {
    print(format!("{}\n", text.as_ref()).as_bytes())
}

fn show_speeds(algorithms: &Algorithms) -> Result<()> {
    let (settings, origin) = saved::in_effect(warn)?;
    let (kernels, threads) = (settings.kernels, settings.threads());
    say(format!("CPU: {}\nSettings: {origin}\n", bench::identity()))?;
    let width =
        algorithms.iter().map(|it| it.to_string().len()).fold("algorithm".len(), usize::max);
    let row = |[name, kernel, one, many, one_time, many_time]: [&str; 6]| {
        say(format!("{name:width$}  {kernel:12}{one:>12}{many:>13}{one_time:>15}{many_time:>15}"))
    };
    row(["algorithm", "kernel", "one file", "many files", "1 TiB, 1 core", "1 TiB, all"])?;
    for &algorithm in algorithms.iter() {
        let Speed { one_file, many_files } = Speed::measure(algorithm, kernels);
        row([
            &algorithm.to_string(),
            &kernels.describe(algorithm),
            &rate(one_file),
            &rate(many_files),
            &time_for_a_tebibyte(many_files),
            &time_for_a_tebibyte(many_files * threads as f64),
        ])?;
    }
    say(format!(
        "\nSpeeds are of one core, and leave out reading. The times are estimates for many files;\n\
         \"all\" assumes that every core ({threads} here) does as well."
    ))
}

fn calibrate(folder: Option<&Path>) -> Result<()> {
    let target = saved::path().ok_or_else(|| {
        Error::Refused("there is no folder for settings; set DEEPSUM_CONFIG to a file".into())
    })?;
    let settings = bench::calibrate(folder, &target, &mut say)?;
    say(format!(
        "Saved in {}, with {} = {} and {} = {}.",
        names::shown(&target),
        saved::THRESHOLD,
        settings.parallel_threshold,
        saved::READ_SIZE,
        settings.read_size,
    ))
}

fn time_for_a_tebibyte(bytes_a_second: f64) -> String {
    match (1_u64 << 40) as f64 / bytes_a_second {
        seconds @ ..100.0 => format!("{seconds:.0} s"),
        seconds @ ..6000.0 => format!("{:.1} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_a_unit_that_suits_them() {
        assert_eq!([2e10, 1e9, 1e8].map(time_for_a_tebibyte), ["55 s", "18.3 min", "3.1 h"]);
    }
}
