//! A root, the choices of how to read it, and the one way in which its jobs run.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::core::record::Algorithms;
use crate::core::text::Output;
use crate::engine::{Cancel, Engine, Settings};
use crate::jobs::event::{Event, Listener, Notice};
use crate::jobs::root::{FileChoice, Reach};
use crate::jobs::tally::{Exit, Tally};
use crate::report::{FORMATS, Printer, ReportFormat, is_earlier_report};
use crate::tree::InsideOptions;

/// Enough of a file to tell a report by.
const REPORT_START: u64 = 8 << 10;

/// A folder, file, disk image or archive, with the choices of how to read it.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) root: PathBuf,
    /// Empty until chosen, since a list or a manifest has its own.
    pub(super) algorithms: Algorithms,
    pub(super) is_inside: bool,
    pub(super) root_name: Option<String>,
    pub(super) pubkey: Option<PathBuf>,
    pub(super) expected: Vec<String>,
    pub(super) report: Option<(PathBuf, ReportFormat)>,
    exclude: Vec<String>,
    only: Vec<PathBuf>,
    follow_links: bool,
    nested: bool,
    key_files: Vec<PathBuf>,
    settings: Settings,
    cancel: Cancel,
    notices: NoticeHandler,
}

/// The wrapper keeps a tree usable across `catch_unwind`.
#[derive(Clone, Default)]
struct NoticeHandler(Option<Arc<AssertUnwindSafe<Box<OnNotice>>>>);

type OnNotice = dyn Fn(Notice) + Send + Sync;

impl fmt::Debug for NoticeHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NoticeHandler").finish_non_exhaustive()
    }
}

impl Tree {
    /// The whole tree at `root`, with MD5 and SHA-256, on every core, following no links.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            algorithms: Algorithms::default(),
            is_inside: false,
            root_name: None,
            pubkey: None,
            expected: Vec::new(),
            report: None,
            exclude: Vec::new(),
            only: Vec::new(),
            follow_links: false,
            nested: false,
            key_files: Vec::new(),
            settings: Settings::default(),
            cancel: Cancel::default(),
            notices: NoticeHandler::default(),
        }
    }

    /// Chooses the digests, such as `"sha256,blake3"`. They also say what a list's unlabelled digests
    /// are. Fails on an unknown name.
    pub fn digests(self, names: &str) -> Result<Self> {
        Ok(Self { algorithms: names.parse().map_err(Error::Refused)?, ..self })
    }

    /// Leaves out what a glob matches. One without a slash matches at any depth.
    #[must_use]
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.exclude.push(glob.into());
        self
    }

    /// Takes only this file or folder beneath the root, and any others that are named so.
    #[must_use]
    pub fn only(mut self, path: impl Into<PathBuf>) -> Self {
        self.only.push(path.into());
        self
    }

    /// Whether to read through links and junctions.
    #[must_use]
    pub fn follow_links(self, follow_links: bool) -> Self {
        Self { follow_links, ..self }
    }

    /// Whether [`hash`](Self::hash), [`triage`](Self::triage) and [`copy`](Self::copy) take a root
    /// that is a disk image or an archive as a folder. The other jobs always do.
    #[must_use]
    pub fn inside(self, is_inside: bool) -> Self {
        Self { is_inside, ..self }
    }

    /// Whether to enter the archives and images found on the way too. This implies
    /// [`inside`](Self::inside).
    #[must_use]
    pub fn nested(self, nested: bool) -> Self {
        Self { nested, ..self }
    }

    /// Adds a file that may unlock LUKS and BitLocker volumes: a password or recovery key on each
    /// line, or a binary key.
    #[must_use]
    pub fn key_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.key_files.push(path.into());
        self
    }

    /// Says which replica the root is, where its volume cannot. An update prunes only if it knows.
    #[must_use]
    pub fn root_name(self, name: impl Into<String>) -> Self {
        Self { root_name: Some(name.into()), ..self }
    }

    /// Requires a signature by this minisign public key: of the list of an [`audit`](Self::audit),
    /// or of what is given to [`check`](Self::check). Other jobs then fail with [`Error::Refused`].
    #[must_use]
    pub fn signed_by(self, public_key: impl Into<PathBuf>) -> Self {
        Self { pubkey: Some(public_key.into()), ..self }
    }

    /// Has [`check`](Self::check) require this digest, as `HEX` or `ALGORITHM:HEX`, of the root.
    /// Other jobs then fail with [`Error::Refused`].
    #[must_use]
    pub fn expect_digest(mut self, digest: impl Into<String>) -> Self {
        self.expected.push(digest.into());
        self
    }

    /// Has each job but [`hash`](Self::hash) write the program's report too, with every file in it.
    /// `format` is `text`, `json`, `csv`, `html`, `github`, `junit` or `premis`. It replaces no
    /// file but an earlier report in HTML, XML or JSON, since only those can be known for one.
    pub fn report_to(self, path: impl Into<PathBuf>, format: &str) -> Result<Self> {
        let unknown = || {
            let known = FORMATS.iter().map(|it| format!("\n  {}: {}", it.name, it.help));
            let (format, known) = (names::shown(format), String::from_iter(known));
            Error::Refused(format!("{format} is no format of reports. These are:{known}"))
        };
        let format = ReportFormat::named(format).ok_or_else(unknown)?;
        Ok(Self { report: Some((path.into(), format)), ..self })
    }

    /// How many threads hash.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { settings: Settings { threads: Some(threads), ..self.settings }, ..self }
    }

    /// Lets another thread stop this tree's jobs, which then fail with [`Error::Cancelled`].
    /// A cancelled update leaves the manifest as it was, and the next one goes on from there.
    #[must_use]
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// Receives remarks, and the gaps and faults that no one file's result shows.
    #[must_use]
    pub fn on_notice(self, handler: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { notices: NoticeHandler(Some(Arc::new(AssertUnwindSafe(Box::new(handler))))), ..self }
    }

    /// Runs a job, gives `each` its events, and returns the status that the program would have.
    pub(super) fn run(
        &self,
        job: impl FnOnce(&Engine, FileChoice, &mut Listener) -> Result<()>,
        mut each: impl FnMut(Event),
    ) -> Result<Exit> {
        let engine = &Engine::new(self.settings.clone()).with_cancel(self.cancel.clone());
        let mut tell = |event: Event| match (event, &self.notices.0) {
            (Event::Notice(notice) | Event::Message(notice), Some(handler)) => handler.0(notice),
            _ => each(event),
        };
        let Some((path, format)) = &self.report else {
            let mut tally = Tally::default();
            job(engine, self.files()?, &mut |event| {
                tally.count(event);
                tell(event);
                Ok(())
            })?;
            return tally.shortfall().map_or(Ok(tally.exit()), Err);
        };
        require_replaceable(path)?;
        Printer::new(Output::to(Some(path))?, *format, &|_| {}).run(|printer| {
            printer.about("Program", concat!("deepsum ", env!("CARGO_PKG_VERSION")).as_bytes());
            printer.about("Examined", names::bytes(&self.root));
            if self.root.is_dir() {
                printer.root(&self.root);
            }
            job(
                engine,
                FileChoice { outputs: printer.own_files(), ..self.files()? },
                &mut |event| {
                    tell(event);
                    printer.print(event)
                },
            )
        })
    }

    fn files(&self) -> Result<FileChoice> {
        let inside = InsideOptions { nested: self.nested, ..InsideOptions::default() };
        for file in &self.key_files {
            inside.image.keys.add_file(file).map_err(Error::at(file))?;
        }
        Ok(FileChoice {
            exclude: self.exclude.clone(),
            only: self.only.clone(),
            reach: Reach { follow_links: self.follow_links, inside, ..Reach::default() },
            outputs: Vec::new(),
        })
    }
}

fn require_replaceable(path: &Path) -> Result<()> {
    let start = path.is_file().then(|| read_start(path, REPORT_START).map_err(Error::at(path)));
    if start.transpose()?.is_none_or(|start| start.is_empty() || is_earlier_report(path, &start)) {
        return Ok(());
    }
    let name = names::shown(path);
    Err(Error::Refused(format!("the report would replace {name}, which is not known to be one")))
}
