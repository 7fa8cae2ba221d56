//! `deepsum audit`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use super::flags::{Allowing, Reporting, attribute, command_line};
use crate::cli::selecting::Selecting;
use crate::cli::shared::AlgorithmFlag;
use crate::cli::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::fixity::attributes::Attribute;
use crate::fixity::collection::read_names;
use crate::fixity::package::mhl::PackingList;
use crate::fixity::rolling::Quota;
use crate::fixity::verdict::{Status, Summary};
use crate::jobs::audit::Audit;
use crate::jobs::event::{Event, Listener};
use crate::jobs::findings::counted;
use crate::jobs::package::PackageAudit;
use crate::jobs::root::{FileChoice, Reach};
use crate::jobs::tally::Exit;
use crate::report::Printer;
use crate::tree::Tree;

/// Compare a tree with a list: changed, corrupt, moved, copied, new, missing, unreadable
///
/// Reads every byte beneath ROOT and prints a line for each file that is not as LIST has it.
///
/// Exits with 0 if everything matched, 1 if anything differs or the signature is missing or bad,
/// and 2 if a file or the list could not be read.
#[derive(Debug, clap::Args)]
pub struct AuditArgs {
    /// A manifest, or any other tool's list that has paths; - is standard input. Or a folder that
    /// is a BagIt bag or an OCFL object, or has an ASC MHL history
    list: PathBuf,

    /// The folder, image or archive that LIST describes [default: .]
    root: Option<PathBuf>,

    #[command(flatten)]
    selecting: Selecting,

    /// Check only the files that LIST names, as sha256sum -c does
    #[arg(long)]
    listed: bool,

    /// LIST is a folder: check each file in it against the .md5, .sha256 or like file beside it
    #[arg(long)]
    sidecars: bool,

    /// Compare names and sizes only, and verify no content
    #[arg(long, conflicts_with = "resume")]
    quick: bool,

    /// Do not compare these, though the manifest tracks them
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', value_parser = attribute(), hide_short_help = true)]
    untrack: Vec<Attribute>,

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

    /// Read for this long, such as 2h, beginning with the files verified longest ago
    #[arg(long = "for", value_name = "TIME", value_parser = time, conflicts_with_all = ["quick", "resume"])]
    time: Option<Duration>,

    /// Read this share of the bytes, such as 1/30, beginning likewise
    #[arg(long, value_name = "N/M", value_parser = portion, conflicts_with_all = ["quick", "resume"])]
    portion: Option<(u64, u64)>,

    /// Read nothing, and say when each file was last verified
    #[arg(long, conflicts_with_all = ["quick", "resume", "time", "portion"])]
    history: bool,

    /// Restore rotten and missing files from this copy of ROOT; may be repeated
    #[arg(long, value_name = "DIR", conflicts_with_all = ["quick", "history"])]
    repair_from: Vec<PathBuf>,

    /// Put the recorded bytes back at or beneath PATH, even over an edit; . is everything
    #[arg(long, value_name = "PATH", requires = "repair_from")]
    restore: Vec<PathBuf>,

    /// As --restore, for each name in FILE; - is standard input
    #[arg(long, value_name = "FILE", requires = "repair_from", hide_short_help = true)]
    restore_files_from: Vec<PathBuf>,

    /// Which replica ROOT is, where its volume cannot say
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    root_name: Option<OsString>,

    #[command(flatten)]
    algorithms: AlgorithmFlag,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    tuning: Tuning,
}

impl AuditArgs {
    /// The tree of LIST, if that is a package or has sidecars, and so is its own list.
    fn package(&self, reach: &Reach) -> Result<Option<Arc<dyn Tree>>> {
        if self.sidecars || self.list.is_dir() {
            return reach.open(&self.list).map(Some);
        }
        Ok((self.root.is_none() && self.list.is_file())
            .then(|| reach.open(&self.list).ok())
            .flatten())
    }

    fn run_on_package(
        &self,
        tree: Arc<dyn Tree>,
        packing_list: Option<PackingList>,
        files: &FileChoice,
        printer: &mut Printer,
    ) -> Result<()> {
        let for_lists = [
            ("ROOT", self.root.is_some() && packing_list.is_none()),
            ("--quick", self.quick),
            ("--history", self.history),
            ("--for", self.time.is_some()),
            ("--portion", self.portion.is_some()),
            ("-c", !self.algorithms.named().is_empty()),
            ("--strip-prefix", self.strip_prefix.is_some()),
            ("--resume", self.resume.is_some()),
            ("--pubkey", self.pubkey.is_some()),
            ("--repair-from", !self.repair_from.is_empty()),
        ];
        if let Some((given, _)) = for_lists.iter().find(|it| it.1) {
            let name = names::shown(&self.list);
            return Err(Error::Refused(match packing_list {
                Some(_) => format!("{given} does not apply to a packing list, such as {name}"),
                None => format!(
                    "{given} needs a list, and {name} is none; the list comes first, as in \
                     `deepsum audit LIST {name}`"
                ),
            }));
        }
        if self.list.is_dir() {
            printer.root(&self.list);
        }
        let mut audit = PackageAudit {
            by_sidecars: self.sidecars,
            packing_list,
            listed_only: self.listed,
            allowed: &self.allowing.allow,
            ..PackageAudit::new(tree, &self.list, files)?
        };
        audit.selection.skip.extend(OwnFile::at(&self.list));
        self.tuning.with_engine(|engine| audit.run(engine, &mut |it| printer.print(it)))
    }

    pub fn run(mut self) -> Result<Exit> {
        // Here as well as in the job, so that it reaches the files of an image.
        self.tuning.uncached |= self.time.is_some() || self.portion.is_some();
        let root = self.root.as_deref().unwrap_or(".".as_ref());
        self.reporting.report(root, &self.allowing.allow, |printer| {
            let files = self.selecting.beneath_root(&self.tuning, printer)?;
            if let Some(tree) = self.package(&files.reach)? {
                return self.run_on_package(tree, None, &files, printer);
            }
            match PackingList::open(&self.list)? {
                None => self.run_on_list(root, files, printer),
                list => self.run_on_package(files.reach.open(root)?, list, &files, printer),
            }
        })
    }

    fn run_on_list(&self, root: &Path, files: FileChoice, printer: &mut Printer) -> Result<()> {
        printer.shows_passes |= self.history;
        self.reporting.format.name_evidence(
            printer,
            slice::from_ref(&self.list),
            &[root.into()],
        )?;
        let mut restore_listed = Vec::new();
        for list in &self.restore_files_from {
            restore_listed.extend(read_names(list)?);
        }
        let audit = Audit {
            pubkey: self.pubkey.clone(),
            files,
            quota: (self.time.is_some() || self.portion.is_some())
                .then_some(Quota { time: self.time, portion: self.portion }),
            history: self.history,
            replicas: self.repair_from.clone(),
            restore: self.restore.clone(),
            restore_listed,
            root_name: self.root_name.clone(),
            allowed: self.allowing.allow.clone(),
            keeps_digests: false,
            command: command_line(),
            algorithms: self.algorithms.named(),
            strip_prefix: self.strip_prefix.clone(),
            listed_only: self.listed,
            untracked: self.untrack.iter().copied().collect(),
            quick: self.quick,
            checkpoint: self.resume.clone(),
            list: self.list.clone(),
            is_root_assumed: self.root.is_none(),
            root: root.into(),
        };
        let listener: &mut Listener = &mut |event| printer.print(event);
        let summary = self.tuning.with_engine(|engine| audit.run(engine, listener))?;
        if audit.quota.is_none() || !printer.is_passing() {
            return Ok(());
        }
        printer.print(Event::message(None, &all_is_well(&summary)))
    }
}

/// For the mail of a nightly job, which somebody skims.
fn all_is_well(summary: &Summary) -> String {
    let mut text = format!(
        "all is well: read {}, and none is damaged",
        counted(summary.matched() as usize, "file")
    );
    if let repaired @ 1.. = summary.count(Status::Repaired) {
        text += &format!(" now that {repaired} of them came back from a replica");
    }
    if let waiting @ 1.. = summary.count(Status::Unchecked) {
        text += &format!("; the other {waiting} will be read in later runs");
    }
    text
}

fn time(text: &str) -> std::result::Result<Duration, &'static str> {
    let days = SpanRelativeTo::days_are_24_hours();
    let span = text.parse::<Span>().and_then(|span| span.to_duration(days));
    span.ok().and_then(|it| it.try_into().ok()).ok_or("give a time such as 90s, 45m, 2h or 1h30m")
}

fn portion(text: &str) -> std::result::Result<(u64, u64), &'static str> {
    let parts = text.split_once('/').or_else(|| Some((text.strip_suffix('%')?, "100")));
    let share = parts.and_then(|(part, whole)| part.parse().ok().zip(whole.parse().ok()));
    share
        .filter(|&(part, whole)| (1..=whole).contains(&part))
        .ok_or("give a share such as 1/30 or 5%, above 0 and at most 1")
}
