//! Chooses the digests to print and the writer that prints them.

use super::flags::{ListFormat, SharedFlags};
use super::messages::{EarlyExit, refuse_if};
use super::request::{HashRequest, HashTask};
use crate::core::record::{Algorithm, Algorithms, Exact};
use crate::jobs::hash::Wanted;
use crate::list::write::{
    BsdSums, CommandLine, CsvWriter, DfxmlRows, DfxmlWriter, GnuSums, HashdeepWriter, JsonWriter,
    LineStyle, ListWriter, Md5deepMatches, Md5deepWriter, NamesWriter, ShareWriter,
    SimilarityWriter,
};

/// How a run's results look.
pub struct Presentation<'a> {
    request: &'a HashRequest,
    flags: &'a SharedFlags,
    /// `None` for the personality's own.
    format: Option<ListFormat>,
    style: LineStyle,
}

impl<'a> Presentation<'a> {
    pub fn new(
        request: &'a HashRequest,
        flags: &'a SharedFlags,
        style: LineStyle,
    ) -> Result<Self, EarlyExit> {
        let other = flags.format.is_some_and(|format| format != ListFormat::Dfxml);
        refuse_if(flags.dfxml && other, "-d means --format dfxml; give one format")?;
        let format = if flags.dfxml { Some(ListFormat::Dfxml) } else { flags.format };
        let format = format.filter(|&it| it != ListFormat::Hashdeep || request.md5deep.is_some());
        let prints_digests = request.task == HashTask::List || request.matches_have_digests;
        let format = match request.algorithms.as_deref() {
            Some(&[only]) if prints_digests && flags.format.is_none() => {
                format.or(ListFormat::needed_by(only))
            }
            _ => format,
        };
        let has_reports = matches!(format, None | Some(ListFormat::Dfxml));
        refuse_if(
            matches!(request.task, HashTask::Audit { .. }) && !has_reports,
            "-a prints hashdeep's report; for JSON, use `deepsum audit --format json LIST`",
        )?;
        refuse_if(
            request.task == HashTask::Match(Wanted::UnusedEntries) && !has_reports,
            "-n prints names only; leave out --format",
        )?;
        let is_manifest = format.map_or(request.md5deep.is_none(), |it| it == ListFormat::Hashdeep);
        refuse_if(
            flags.shard.is_some() && request.task != HashTask::List,
            "--shard cannot match or audit; hash in shares, merge them and use `deepsum diff`",
        )?;
        refuse_if(
            flags.shard.is_some() && !is_manifest,
            "--shard writes one format only: give --format hashdeep",
        )?;
        Ok(Self { request, flags, format, style })
    }

    /// The digests to print, before any list adds its own.
    pub fn chosen(&self) -> Algorithms {
        let implied = || match self.format? {
            ListFormat::Sum | ListFormat::Bsd => Some(Algorithm::from(Exact::Sha256)),
            format => format.similarity().map(Algorithm::from),
        };
        let implied =
            || implied().map_or_else(Algorithms::standard, |it| [it].into_iter().collect());
        self.request.algorithms.clone().unwrap_or_else(implied)
    }

    /// The digests that are printed, given those that a manifest would show.
    pub fn columns(&self, of_manifest: Algorithms) -> Result<Algorithms, EarlyExit> {
        let columns = match (self.request.task, self.format) {
            (HashTask::Match(_), None) if !self.request.matches_have_digests => {
                Algorithms::default()
            }
            (HashTask::Audit { .. }, None) => Algorithms::default(),
            (
                _,
                None
                | Some(ListFormat::Hashdeep | ListFormat::Csv | ListFormat::Json | ListFormat::Dfxml),
            ) => of_manifest,
            _ => self.chosen(),
        };
        self.require_room_for(&columns)?;
        Ok(columns)
    }

    fn require_room_for(&self, columns: &Algorithms) -> Result<(), EarlyExit> {
        match self.format {
            None | Some(ListFormat::Hashdeep) => refuse_if(
                columns.iter().any(|&algorithm| ListFormat::needed_by(algorithm).is_some()),
                "sdhash and mrsh-v2 digests are too long for a manifest: give one alone, or use --format json",
            ),
            Some(ListFormat::Sum) if columns.len() > 1 => Err(EarlyExit::Usage(
                "--format sum holds one digest: give one name to -c, or use --format bsd".into(),
            )),
            Some(ListFormat::Sum | ListFormat::Bsd) => refuse_if(
                columns.iter().any(|algorithm| !algorithm.is_exact()),
                "--format sum and bsd hold exact digests only",
            ),
            Some(format) => refuse_if(
                format.similarity().is_some_and(|own| **columns != [own.into()]),
                "the format of a similarity digest holds that digest alone: leave out -c",
            ),
        }
    }

    /// `share_settings` is asked for only with `--shard`.
    pub fn writer(
        &self,
        columns: &Algorithms,
        command_line: CommandLine,
        is_silent: bool,
        share_settings: impl FnOnce() -> String,
    ) -> Box<dyn ListWriter> {
        let (style, which, terminator) = (self.style, self.flags.which, self.style.terminator());
        let is_listing = self.request.task == HashTask::List;
        if let Some(similarity) = self.format.and_then(ListFormat::similarity) {
            return Box::new(SimilarityWriter(similarity));
        }
        match (self.format, self.request.md5deep) {
            (None, Some((exact, layout))) if is_listing => {
                Box::new(Md5deepWriter { algorithm: exact.into(), layout, style })
            }
            (None, Some((_, layout))) => Box::new(Md5deepMatches {
                algorithm: columns.first().copied(),
                layout,
                style,
                which,
            }),
            (None, None) if columns.is_empty() => Box::new(NamesWriter { style, which }),
            (None | Some(ListFormat::Hashdeep), _) => {
                let manifest = HashdeepWriter::new(columns.clone(), style, command_line);
                match self.flags.shard {
                    Some(shard) => {
                        Box::new(ShareWriter::new(manifest, shard, share_settings(), terminator))
                    }
                    None => Box::new(manifest),
                }
            }
            (Some(ListFormat::Sum), _) => Box::new(GnuSums { algorithm: columns[0], terminator }),
            (Some(ListFormat::Bsd), _) => Box::new(BsdSums::new(columns, terminator)),
            (Some(ListFormat::Csv), _) => Box::new(CsvWriter {
                algorithms: columns.clone(),
                has_pieces: self.flags.piece_size.is_some(),
            }),
            (Some(ListFormat::Json), _) => Box::new(JsonWriter::new(columns)),
            (Some(_), _) => Box::new(DfxmlWriter::new(
                columns.clone(),
                command_line,
                self.selected_as(),
                is_silent,
            )),
        }
    }

    fn selected_as(&self) -> DfxmlRows {
        match self.request {
            HashRequest { md5deep: Some(_), .. } => DfxmlRows::MarkedDigests,
            HashRequest { task: HashTask::Match(_), matches_have_digests: false, .. } => {
                DfxmlRows::Report { which: self.flags.which }
            }
            _ => DfxmlRows::Digests,
        }
    }
}
