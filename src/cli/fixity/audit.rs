//! `deepsum audit`.

use std::path::{Path, PathBuf};

use super::flags::{Allowing, Reporting, Selecting};
use crate::cli::console::warn;
use crate::cli::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded::LoadedList;
use crate::fixity::sign;
use crate::jobs::audit::Audit;
use crate::jobs::event::{Event, Listener};
use crate::jobs::exit::Exit;
use crate::jobs::findings;
use crate::list::{self, List};

/// Compare a tree with a list: changed, corrupt, moved, copied, new, missing, unreadable
///
/// Reads every byte beneath ROOT and prints a line for each file that is not as LIST has it.
///
/// Exits with 0 if everything matched, 1 if anything differs or the signature is missing or bad,
/// and 2 if a file or the list could not be read.
#[derive(Debug, clap::Args)]
pub struct AuditArgs {
    /// A manifest, or any other tool's list that has paths; - is standard input
    list: PathBuf,

    /// The folder that LIST describes
    #[arg(default_value = ".")]
    root: PathBuf,

    #[command(flatten)]
    selecting: Selecting,

    /// Check only the files that LIST names, as sha256sum -c does
    #[arg(long)]
    listed: bool,

    /// Compare names and sizes only, and verify no content
    #[arg(long, conflicts_with = "resume")]
    quick: bool,

    #[command(flatten)]
    allowing: Allowing,

    /// Take this off the start of LIST's paths
    #[arg(long, value_name = "PREFIX")]
    strip_prefix: Option<PathBuf>,

    /// Keep progress in FILE, and go on from it after an interruption
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,

    /// Refuse LIST unless LIST.minisig is its signature by this minisign key
    #[arg(long, value_name = "PUBLIC")]
    pubkey: Option<PathBuf>,

    /// Read through links and junctions
    #[arg(long)]
    follow: bool,

    /// What LIST's digests are, if it does not say [default: found from the data]
    #[arg(short = 'c', value_name = "ALGORITHMS")]
    algorithms: Option<Algorithms>,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    tuning: Tuning,
}

impl AuditArgs {
    pub fn run(self) -> Result<Exit> {
        let mut printer = self.reporting.printer()?;
        let audit = Audit {
            exclude: self.selecting.exclude,
            only: self.selecting.only,
            follow_links: self.follow,
            algorithms: self.algorithms.unwrap_or_default(),
            strip_prefix: self.strip_prefix,
            listed_only: self.listed,
            quick: self.quick,
            checkpoint: self.resume,
            outputs: printer.own_files(),
            list: self.list,
            root: self.root,
        };
        let listener: &mut Listener = &mut |event| printer.print(event);
        let audited = self.tuning.with_engine(|engine| match &self.pubkey {
            Some(key) => audit.run_with(engine, |it| load_signed(&audit, key, it), listener),
            None => audit.run(engine, listener),
        });
        let summary = match audited {
            Err(refusal @ Error::Unauthentic { .. }) => {
                warn(refusal);
                return Ok(Exit::Findings);
            }
            result => result?,
        };
        printer.finish()?;
        Ok(findings::exit(&summary, &self.allowing.allow))
    }
}

/// The audit's list, unless it lacks a good signature by `key`.
fn load_signed(audit: &Audit, key: &Path, listener: &mut Listener) -> Result<LoadedList> {
    if list::is_stdin(&audit.list) {
        let problem = "--pubkey needs LIST to be a file, with its signature beside it";
        return Err(Error::Refused(problem.into()));
    }
    let parse = |reader| LoadedList::read(List::read(reader, &audit.list, &audit.algorithms)?);
    let (list, comment) = sign::read_verified(&audit.list, key, parse)?;
    let comment = comment.replace('\t', " ");
    let (name, comment) = (names::shown(&audit.list), names::shown(&comment));
    listener(Event::remark(&format!("{name}: good signature; trusted comment: {comment}")))?;
    list
}
