//! `deepsum check`, `deepsum --check`, and what they share with `sha256sum -c`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::format::FormatFlag;
use super::selecting::Selecting;
use super::shared::AlgorithmFlag;
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::jobs::check::Check;
use crate::jobs::check::lines::CheckOptions;
use crate::jobs::event::{Event, Listener};
use crate::jobs::root::FileChoice;
use crate::jobs::tally::Exit;
use crate::report::Printer;

const AFTERWORD: &str = "\
A THING is one of:
  a list, in any format        the files that it names, from the current folder
  NAME.sha256, or NAME         a file, by the sidecar beside it
  FOLDER.manifest, or FOLDER   a folder, by the manifest beside it; new files fail too
  a bag, OCFL object or MHL    the whole package
  an E01 image, or an index    its own digests and checksums

Examples:
  deepsum check SHA256SUMS --ignore-missing
  deepsum check tool.tar.gz --expect sha256:67948dd9...
  deepsum check SHA256SUMS --pubkey release.pub

Exit status: 0 if everything matched, 1 if anything differs, is missing or has a bad signature, and
2 if something could not be checked. `deepsum --check` takes only lists, and has 1 for any failure.";

/// Verify whatever carries digests, and say OK or FAILED
#[derive(Debug, clap::Args)]
#[command(after_help = AFTERWORD)]
#[command(mut_arg("quiet", |it| it.help(QUIET_HELP).overrides_with_all(["status", "warn"])))]
// Every malformed line fails here, and is named.
#[command(mut_arg("strict", |it| it.hide(true)), mut_arg("warn", |it| it.hide(true)))]
pub struct CheckFlags {
    /// What to verify [default: a list on standard input]
    #[arg(value_name = "THING")]
    things: Vec<PathBuf>,

    /// The one THING is a file that must have this digest; for an E01, its disk must
    #[arg(long, value_name = "[ALG:]HEX")]
    expect: Vec<String>,

    /// THING.minisig must be its signature by this minisign key; a list's files are checked next
    #[arg(long, value_name = "PUBLIC")]
    pubkey: Option<PathBuf>,

    /// Check lists, with the statuses of sha256sum -c
    #[arg(long = "check", hide = true, conflicts_with = "expect")]
    takes_only_lists: bool,

    #[command(flatten)]
    checking: Checking,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    selecting: Selecting,

    #[command(flatten)]
    format: FormatFlag,

    #[command(flatten)]
    tuning: Tuning,
}

pub const QUIET_HELP: &str = "Print only the files that fail";

#[derive(Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Checking {
    /// Pass over the listed files that are absent
    #[arg(long)]
    ignore_missing: bool,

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

impl CheckFlags {
    pub fn run(mut self) -> Result<Exit> {
        let is_quiet = std::mem::take(&mut self.format.quiet.is_set);
        self.format.report(|printer| {
            let shows_failures = is_quiet || self.format.is_for_failures();
            let options = self.checking.options(shows_failures, printer);
            let things = self.things()?;
            let lists = if self.expect.is_empty() { &things[..] } else { &[] };
            self.format.name_evidence(printer, lists, &things)?;
            let check = Check {
                algorithms: self.algorithms.named(),
                expected: self.expect.clone(),
                pubkey: self.pubkey.clone(),
                options: CheckOptions { strict: true, is_verb: !self.takes_only_lists, ..options },
                files: FileChoice {
                    outputs: printer.own_files(),
                    ..self.selecting.files(&self.tuning)?
                },
            };
            let listener: &mut Listener = &mut |event| printer.print(event);
            self.tuning.with_engine(|engine| {
                if self.takes_only_lists {
                    return each_list(&things, listener, |it, to| check.as_list(engine, it, to));
                }
                let counts = &check.run(engine, &things, listener)?;
                // The other formats keep to sha256sum's lines.
                match self.format.is_json() && !self.checking.status {
                    true => listener(Event::Summary { counts, caveat: None }),
                    false => Ok(()),
                }
            })
        })
    }

    fn things(&self) -> Result<Vec<PathBuf>> {
        let things = self.selecting.paths(&self.things)?;
        let is_digest = |word: &&PathBuf| {
            let digits =
                names::bytes(*word).rsplit(|&byte| byte == b':').next().unwrap_or_default();
            digits.len() >= 32 && digits.iter().all(u8::is_ascii_hexdigit) && !word.exists()
        };
        let problem = if let Some(digest) = things.iter().find(is_digest) {
            format!("no such file; for a digest, use `--expect {}`", names::shown(digest))
        } else if things.len() > 1 && !self.expect.is_empty() {
            "--expect takes one file".into()
        } else if things.is_empty() && io::stdin().is_terminal() {
            "name what to check, as in `deepsum check SHA256SUMS`; - reads the keyboard".into()
        } else {
            return Ok(if things.is_empty() { vec!["-".into()] } else { things });
        };
        Err(Error::Refused(problem))
    }
}

impl Checking {
    /// Also tells the printer what to show.
    pub fn options(&self, shows_failures: bool, printer: &mut Printer) -> CheckOptions {
        let Self { ignore_missing, status, strict, warn } = *self;
        printer.shows_only = status.then(Vec::new);
        printer.shows_passes = !shows_failures;
        CheckOptions {
            ignore_missing,
            is_verb: false,
            strict,
            names_malformed_lines: warn,
            warns_at_the_end: !status,
        }
    }
}

/// A list that cannot be read is a gap, and the rest go on.
pub fn each_list(
    lists: &[PathBuf],
    listener: &mut Listener,
    mut check: impl FnMut(&Path, &mut Listener) -> Result<()>,
) -> Result<()> {
    lists.iter().try_for_each(|path| match check(path, listener) {
        Err(error) if !matches!(error, Error::Output(_)) => {
            listener(Event::incomplete(&error.to_string()))
        }
        result => result,
    })
}
