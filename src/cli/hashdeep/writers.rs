//! Chooses the digests to print and the writer that prints them.

use super::flags::{Common, Format};
use super::messages::{Stop, refuse_if};
use super::request::{Request, Task};
use crate::core::record::{Algorithm, Algorithms, Exact};
use crate::jobs::hash::Wanted;
use crate::list::write::{
    BsdSums, Csv, Dfxml, GnuSums, Invocation, Json, Manifest, Md5deep, Md5deepMatches, Names,
    Selected, Share, SimilarityList, Style, Writer,
};

/// How a run's results look.
pub struct Presentation<'a> {
    request: &'a Request,
    flags: &'a Common,
    /// `None` for the personality's own.
    format: Option<Format>,
    style: Style,
}

impl<'a> Presentation<'a> {
    pub fn new(request: &'a Request, flags: &'a Common, style: Style) -> Result<Self, Stop> {
        let other = flags.format.is_some_and(|format| format != Format::Dfxml);
        refuse_if(flags.dfxml && other, "-d means --format dfxml; give one format")?;
        let format = if flags.dfxml { Some(Format::Dfxml) } else { flags.format };
        let format = format.filter(|&it| it != Format::Hashdeep || request.md5deep.is_some());
        let prints_digests = request.task == Task::List || request.matches_have_digests;
        let format = match request.algorithms.as_deref() {
            Some(&[only]) if prints_digests && flags.format.is_none() => {
                format.or(Format::needed_by(only))
            }
            _ => format,
        };
        let has_reports = matches!(format, None | Some(Format::Dfxml));
        refuse_if(
            matches!(request.task, Task::Audit { .. }) && !has_reports,
            "-a prints hashdeep's report; for JSON, use `deepsum audit --format json LIST`",
        )?;
        refuse_if(
            request.task == Task::Match(Wanted::UnusedEntries) && !has_reports,
            "-n prints names only; leave out --format",
        )?;
        let is_manifest = format.map_or(request.md5deep.is_none(), |it| it == Format::Hashdeep);
        refuse_if(
            flags.shard.is_some() && request.task != Task::List,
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
            Format::Sum | Format::Bsd => Some(Algorithm::from(Exact::Sha256)),
            format => format.similarity().map(Algorithm::from),
        };
        let implied =
            || implied().map_or_else(Algorithms::standard, |it| [it].into_iter().collect());
        self.request.algorithms.clone().unwrap_or_else(implied)
    }

    /// The digests that are printed, given those that a manifest would show.
    pub fn columns(&self, of_manifest: Algorithms) -> Result<Algorithms, Stop> {
        let columns = match (self.request.task, self.format) {
            (Task::Match(_), None) if !self.request.matches_have_digests => Algorithms::default(),
            (Task::Audit { .. }, None) => Algorithms::default(),
            (_, None | Some(Format::Hashdeep | Format::Csv | Format::Json | Format::Dfxml)) => {
                of_manifest
            }
            _ => self.chosen(),
        };
        self.require_room_for(&columns)?;
        Ok(columns)
    }

    fn require_room_for(&self, columns: &Algorithms) -> Result<(), Stop> {
        match self.format {
            None | Some(Format::Hashdeep) => refuse_if(
                columns.iter().any(|&algorithm| Format::needed_by(algorithm).is_some()),
                "sdhash and mrsh-v2 digests are too long for a manifest: give one alone, or use --format json",
            ),
            Some(Format::Sum) if columns.len() > 1 => Err(Stop::Usage(
                "--format sum holds one digest: give one name to -c, or use --format bsd".into(),
            )),
            Some(Format::Sum | Format::Bsd) => refuse_if(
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
        invocation: Invocation,
        is_silent: bool,
        share_settings: impl FnOnce() -> String,
    ) -> Box<dyn Writer> {
        let (style, which, terminator) = (self.style, self.flags.which, self.style.terminator());
        let is_listing = self.request.task == Task::List;
        if let Some(similarity) = self.format.and_then(Format::similarity) {
            return Box::new(SimilarityList(similarity));
        }
        match (self.format, self.request.md5deep) {
            (None, Some((exact, layout))) if is_listing => {
                Box::new(Md5deep { algorithm: exact.into(), layout, style })
            }
            (None, Some((_, layout))) => Box::new(Md5deepMatches {
                algorithm: columns.first().copied(),
                layout,
                style,
                which,
            }),
            (None, None) if columns.is_empty() => Box::new(Names { style, which }),
            (None | Some(Format::Hashdeep), _) => {
                let manifest = Manifest::new(columns.clone(), style, invocation);
                match self.flags.shard {
                    Some(shard) => {
                        Box::new(Share::new(manifest, shard, share_settings(), terminator))
                    }
                    None => Box::new(manifest),
                }
            }
            (Some(Format::Sum), _) => Box::new(GnuSums { algorithm: columns[0], terminator }),
            (Some(Format::Bsd), _) => Box::new(BsdSums::new(columns, terminator)),
            (Some(Format::Csv), _) => Box::new(Csv {
                algorithms: columns.clone(),
                has_pieces: self.flags.piece_size.is_some(),
            }),
            (Some(Format::Json), _) => Box::new(Json::new(columns)),
            (Some(_), _) => {
                Box::new(Dfxml::new(columns.clone(), invocation, self.selected_as(), is_silent))
            }
        }
    }

    fn selected_as(&self) -> Selected {
        match self.request {
            Request { md5deep: Some(_), .. } => Selected::MarkedDigests,
            Request { task: Task::Match(_), matches_have_digests: false, .. } => {
                Selected::Report { which: self.flags.which }
            }
            _ => Selected::Digests,
        }
    }
}
