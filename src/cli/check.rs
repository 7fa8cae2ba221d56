//! `deepsum --check`, and what it shares with `sha256sum -c`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::format::FormatFlag;
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::loaded;
use crate::jobs::check::{self, CheckOptions};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::tally::Exit;
use crate::list::{List, ListFormat};
use crate::report::{Printer, Show};

/// Check the files that lists name, as sha256sum -c does
///
/// Takes a list in any format, and each name as it is written. Exits with 0 if every listed file
/// matched, and otherwise with 1.
#[derive(Debug, Parser)]
#[command(name = "deepsum --check", override_usage = "deepsum --check [OPTIONS] [LIST]...")]
#[command(args_override_self = true)]
pub struct CheckFlags {
    /// Lists of digests; - is standard input
    #[arg(value_name = "LIST", default_value = "-")]
    lists: Vec<PathBuf>,

    #[arg(long = "check", hide = true)]
    _check: bool,

    /// What the lists' digests are, if they do not say [default: found from the data]
    #[arg(short = 'c', value_name = "ALGORITHMS")]
    algorithms: Option<Algorithms>,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    tuning: Tuning,
}

#[derive(Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Checking {
    /// Pass over the listed files that are absent
    #[arg(long)]
    ignore_missing: bool,

    /// Print only the files that fail
    #[arg(long, overrides_with_all = ["status", "warn"])]
    quiet: bool,

    /// Print no results; the exit status tells
    #[arg(long, overrides_with = "warn")]
    status: bool,

    /// Fail if a line of a list is malformed
    #[arg(long)]
    strict: bool,

    /// Name each malformed line
    #[arg(short, long)]
    warn: bool,
}

pub fn run(arguments: Vec<OsString>) -> Result<Exit> {
    let flags = CheckFlags::try_parse_from(arguments).unwrap_or_else(|error| exit_for(&error));
    let hint = flags.algorithms.unwrap_or_default();
    flags.format.report(|printer| {
        if flags.format.is_for_failures() {
            printer.show = Show::Failures;
        }
        flags.checking.each_list(
            &flags.lists,
            &flags.tuning,
            printer,
            |engine, path, options, listener| {
                let list = List::open(path, &hint)?;
                let unchecked = loaded::has_more_than_files(&list).then_some(
                    "its links and attributes are not checked; `deepsum audit` does that",
                );
                for caveat in [list.about().caveat(), unchecked]
                    .into_iter()
                    .flatten()
                    .filter(|_| options.warns_at_the_end)
                {
                    listener(Event::about(names::bytes(path), NoticeKind::Remark(caveat)))?;
                }
                // People put remarks between the lines of these two. In any other, such a line is damage.
                let is_lenient =
                    matches!(list.about().format, ListFormat::Sum | ListFormat::Tagged);
                let options = CheckOptions { strict: options.strict || !is_lenient, ..options };
                check::run(engine, path, list.into_check_lines(), options, listener)
            },
        )
    })
}

/// As in coreutils, a wrong call has status 1.
pub fn exit_for(error: &clap::Error) -> ! {
    let is_failure = error.print().is_err() || error.use_stderr();
    std::process::exit(is_failure.into())
}

impl Checking {
    /// A list that cannot be read is a gap, and the rest go on.
    pub fn each_list(
        &self,
        lists: &[PathBuf],
        tuning: &Tuning,
        printer: &mut Printer,
        mut check: impl FnMut(&Engine, &Path, CheckOptions, &mut Listener) -> Result<()>,
    ) -> Result<()> {
        let Self { ignore_missing, quiet, status, strict, warn } = *self;
        let options = CheckOptions {
            ignore_missing,
            strict,
            names_malformed_lines: warn,
            warns_at_the_end: !status,
        };
        if status {
            printer.show = Show::Statuses(Vec::new());
        } else if quiet {
            printer.show = Show::Failures;
        }
        let listener: &mut Listener = &mut |event| printer.print(event);
        tuning.with_engine(|engine| {
            lists.iter().try_for_each(|path| match check(engine, path, options, listener) {
                Err(error) if !matches!(error, Error::Output(_)) => {
                    listener(Event::incomplete(&error.to_string()))
                }
                result => result,
            })
        })
    }
}
