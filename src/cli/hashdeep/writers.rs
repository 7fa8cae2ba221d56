//! Chooses the digests to print and the writer that prints them.

use super::flags::SharedFlags;
use super::messages::{EarlyExit, refuse_if};
use super::request::{HashRequest, HashTask};
use crate::core::record::{Algorithms, Exact};
use crate::jobs::hash::Wanted;
use crate::list::write::{
    HashdeepWriter, Holds, ListWriter, Md5deepMatches, Md5deepWriter, NamesWriter, OutputFormat,
    VerbWriter, WriterSettings,
};

/// How a run's results look.
pub struct Presentation<'a> {
    request: &'a HashRequest,
    /// `None` for the personality's own.
    format: Option<OutputFormat>,
}

impl<'a> Presentation<'a> {
    pub fn new(request: &'a HashRequest, flags: &SharedFlags) -> Result<Self, EarlyExit> {
        let name = flags.format.map(|format| format.name);
        let is_other = name.is_some_and(|name| name != "dfxml");
        refuse_if(flags.dfxml && is_other, "-d writes DFXML; give one format")?;
        let prints_digests = request.task == HashTask::List || request.matches_have_digests;
        let format = match (name, request.algorithms.as_deref()) {
            _ if flags.dfxml => Some(OutputFormat::HASHDEEP_DFXML),
            (Some("hashdeep"), _) if request.md5deep.is_none() => None,
            (None, Some(&[only])) if prints_digests => OutputFormat::needed_by(only),
            _ => flags.format,
        };
        let has_reports = format.is_none_or(|format| format.name == "dfxml");
        refuse_if(
            matches!(request.task, HashTask::Audit { .. }) && !has_reports,
            "-a prints hashdeep's report; for JSON, use `deepsum audit --format json LIST`",
        )?;
        refuse_if(
            request.task == HashTask::Match(Wanted::UnusedEntries) && !has_reports,
            "-n prints names only; leave out --format",
        )?;
        refuse_if(
            name == Some("body") && (flags.piece_size.is_some() || flags.nul),
            "--format body has a line for each whole file: leave out -p and -0",
        )?;
        refuse_if(
            flags.times && format.is_none_or(|it| !matches!(it.holds, Holds::Any | Holds::Md5)),
            "--times needs --format csv, json or dfxml",
        )?;
        refuse_if(
            flags.is_tree()
                && (request.task != HashTask::List
                    || flags.piece_size.is_some()
                    || flags.star_larger.is_some()
                    || !flags.expect.is_empty()),
            "--format tree hashes whole files, and cannot match, audit or expect",
        )?;
        if flags.shard.is_some() {
            refuse_if(
                request.task != HashTask::List,
                "--shard cannot match or audit; hash in shares, merge them and use `deepsum diff`",
            )?;
            let is_manifest = format.map_or(request.md5deep.is_none(), |it| it.name == "hashdeep");
            refuse_if(!is_manifest, "--shard writes one format only: give --format hashdeep")?;
        }
        Ok(Self { request, format })
    }

    fn holds(&self) -> Holds {
        self.format.map_or(Holds::Short, |format| format.holds)
    }

    /// The digests to print, before any list adds its own.
    pub fn chosen(&self) -> Algorithms {
        self.request.algorithms.clone().unwrap_or_else(|| match self.holds() {
            Holds::Any | Holds::Short => Algorithms::standard(),
            Holds::Exact | Holds::OneExact => Algorithms::from_iter([Exact::Sha256]),
            Holds::Md5 => Algorithms::from_iter([Exact::Md5]),
            Holds::Only(similarity) => Algorithms::from_iter([similarity]),
        })
    }

    /// The digests that are printed, given those that a manifest would show.
    pub fn columns(&self, of_manifest: Algorithms) -> Result<Algorithms, EarlyExit> {
        let prints_digests =
            self.request.task == HashTask::List || self.request.matches_have_digests;
        let columns = match self.holds() {
            _ if self.format.is_none() && !prints_digests => Algorithms::default(),
            Holds::Any | Holds::Short => of_manifest,
            _ => self.chosen(),
        };
        let problem = match self.holds() {
            Holds::Short if columns.iter().any(|&it| OutputFormat::needed_by(it).is_some()) => {
                "sdhash and mrsh-v2 digests are too long for a manifest: give one alone, or use --format json"
            }
            Holds::OneExact if columns.len() > 1 => {
                "--format sum and tree hold one digest: give one name to -c, or use --format bsd"
            }
            Holds::Exact | Holds::OneExact if columns.iter().any(|it| !it.is_exact()) => {
                "--format sum, bsd and tree hold exact digests only"
            }
            Holds::Only(own) if *columns != [own.into()] => {
                "the format of a similarity digest holds that digest alone: leave out -c"
            }
            Holds::Md5 if *columns != [Exact::Md5.into()] => {
                "--format body holds MD5 alone: leave out -c"
            }
            _ => return Ok(columns),
        };
        Err(EarlyExit::Usage(problem.into()))
    }

    pub fn writer_for_verb(&self, settings: WriterSettings) -> Box<dyn ListWriter> {
        let has_comments = self.format.is_none_or(OutputFormat::has_comments);
        let comment_end = has_comments.then(|| settings.style.terminator());
        // `--quiet` must not hide from a list what it lacks.
        let format = self.writer(WriterSettings { is_silent: false, ..settings });
        Box::new(VerbWriter::new(format, comment_end))
    }

    pub fn writer(&self, settings: WriterSettings) -> Box<dyn ListWriter> {
        match (self.format, self.request.md5deep) {
            (Some(format), _) => (format.writer)(settings),
            (None, Some((_, layout))) if self.request.task == HashTask::List => {
                Box::new(Md5deepWriter { settings, layout })
            }
            (None, Some((_, layout))) => Box::new(Md5deepMatches { settings, layout }),
            (None, None) if settings.columns.is_empty() => Box::new(NamesWriter(settings)),
            (None, None) => Box::new(HashdeepWriter::new(settings)),
        }
    }
}
