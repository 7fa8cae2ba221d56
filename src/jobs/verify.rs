//! Checks EWF evidence against its own checksums and stored digests.

use std::io;
use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Digests, Exact};
use crate::core::text::Utc;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::jobs::event::image::{DigestCheck, Examined, FileCheck, ImageReport, Unexamined};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::exit::Exit;
use crate::source::image::ewf::{self, Evidence, StoredDigest, Value};
use crate::source::image::{self, is_damage};
use crate::source::{Origin, Source};
use crate::sys::Kind;
use crate::tree::{Entry, Failure, SegmentSets, Selected, Selection};

/// Reports on each of `paths`, and on the EWF images that the walk finds beneath them. `extra`
/// names digests to compute besides those that each image stores.
pub fn run(
    engine: &Engine,
    paths: &[PathBuf],
    selection: &Selection,
    extra: &Algorithms,
    listener: &mut Listener,
) -> Result<Exit> {
    let mut worst = None;
    let mut verifier = Verifier { engine, extra, sets: SegmentSets::default() };
    for selected in selection.in_paths(paths) {
        let report = match selected {
            Selected::Failed(failure) => Some(unreadable(&failure)),
            Selected::File(entry) | Selected::Skipped(entry) if is_evidence(&entry) => {
                verifier.verify(&entry.name.path)?
            }
            _ => None,
        };
        let Some(report) = report else { continue };
        listener(Event::Image(&report))?;
        // The next image may take hours.
        listener(Event::Idle)?;
        for complaint in report.complaints() {
            listener(Event::about(names::bytes(&report.path), NoticeKind::Remark(&complaint)))?;
        }
        worst = worst.max(Some(report.exit()));
    }
    worst.ok_or_else(|| Error::Refused("found no EWF image to verify".into()))
}

fn unreadable(Failure { name, error, .. }: &Failure) -> ImageReport {
    let reason = match error.kind() {
        io::ErrorKind::IsADirectory => "is a folder; add -r to verify the images in it".into(),
        _ => describe(error),
    };
    ImageReport {
        path: name.path.to_path_buf(),
        outcome: Err(Unexamined { is_damage: false, reason }),
    }
}

/// A file that was named is taken for evidence. So is one met in a walk, or a link to one, unless
/// its first bytes show that it is not.
fn is_evidence(entry: &Entry) -> bool {
    let (name, path) = (&entry.name, &entry.name.path);
    let is_file = entry.kind == Kind::File || path.is_file();
    name.is_root() || (is_file && image::is_evidence(path).unwrap_or(true))
}

fn origin(view: io::Result<ewf::View>) -> Origin {
    let size = view.as_ref().ok().and_then(Source::size);
    Origin::Custom { size, open: Box::new(|| Ok(Box::new(view?))) }
}

/// Verifies the images of one run, each set of segments once.
struct Verifier<'a> {
    engine: &'a Engine,
    extra: &'a Algorithms,
    sets: SegmentSets,
}

impl Verifier<'_> {
    /// Reports on the image that `path` is part of, unless another of its segments came before.
    fn verify(&mut self, path: &Path) -> Result<Option<ImageReport>> {
        let open = |first: &Path| {
            let evidence = image::open_evidence(first)?;
            let segments = evidence.segment_ids().collect();
            Ok((evidence, segments))
        };
        let Some((path, opened)) = self.sets.open(path, open) else { return Ok(None) };
        let examined = match opened {
            Ok(evidence) => self.examine(&evidence)?,
            Err(error) => Err(error),
        };
        let unexamined =
            |error| Unexamined { is_damage: is_damage(&error), reason: describe(&error) };
        Ok(Some(ImageReport { path, outcome: examined.map_err(unexamined) }))
    }

    fn examine(&self, evidence: &Evidence) -> Result<io::Result<Examined>> {
        let algorithms = self.algorithms(&evidence.digests);
        let plan = Plan::whole(algorithms.clone());
        let (view, reader) = evidence.inspection();
        let mut outcome = Outcome::NotRead;
        self.engine.run(
            &plan,
            [Input { origin: origin(Ok(view)), tag: () }],
            &mut |(), result| {
                outcome = result;
                Ok(())
            },
        )?;
        let computed = match outcome {
            Outcome::Failed(error) => return Ok(Err(error)),
            Outcome::Hashed(hashed) if evidence.is_whole => hashed.record.digests,
            // With chunks lost, the digest of the rest would mean nothing.
            _ => Digests::default(),
        };
        let digests = checks(&algorithms, &evidence.digests, &computed);
        let files = evidence.format.is_logical().then(|| self.check_files(evidence)).transpose()?;
        let files = match files.transpose() {
            Ok(files) => files,
            Err(error) => return Ok(Err(error)),
        };
        let bad_sectors = reader.bad_sectors();
        Ok(evidence.confirm().map(|()| describe_all(evidence, digests, bad_sectors, files)))
    }

    fn check_files(&self, evidence: &Evidence) -> Result<io::Result<Vec<FileCheck>>> {
        let algorithms = self.algorithms(evidence.files.iter().flat_map(|file| &file.digests));
        let inputs = (evidence.files.iter())
            .map(|file| Input { origin: origin(evidence.content(file)), tag: file });
        let mut checked = Vec::with_capacity(evidence.files.len());
        // An error that is not in the image, such as a failing drive, must not count as damage.
        let mut trouble = None;
        self.engine.run(
            &Plan::whole(algorithms.clone()),
            inputs,
            &mut |file: &ewf::File, outcome| {
                let (computed, error) = match outcome {
                    Outcome::Hashed(hashed) => (hashed.record.digests, None),
                    Outcome::Failed(error) if is_damage(&error) => {
                        (Digests::default(), Some(describe(&error)))
                    }
                    Outcome::Failed(error) => {
                        trouble = Some(error);
                        return Ok(());
                    }
                    Outcome::NotRead => unreachable!("every file has an origin"),
                };
                let digests = checks(&algorithms, &file.digests, &computed);
                checked.push(FileCheck {
                    path: file.path.clone(),
                    size: file.size,
                    digests,
                    error,
                });
                Ok(())
            },
        )?;
        Ok(trouble.map_or(Ok(checked), Err))
    }

    /// The stored algorithms and the extra ones. With neither, MD5 gives something to write down.
    fn algorithms<'d>(&self, stored: impl IntoIterator<Item = &'d StoredDigest>) -> Algorithms {
        let mut algorithms = self.extra.clone();
        algorithms.extend(stored.into_iter().map(|digest| digest.algorithm));
        if algorithms.is_empty() {
            algorithms.insert(Exact::Md5.into());
        }
        algorithms
    }
}

/// A check for each stored digest, and one for each algorithm that has none.
fn checks(
    algorithms: &Algorithms,
    stored: &[StoredDigest],
    computed: &Digests,
) -> Vec<DigestCheck> {
    let mut checks = Vec::new();
    for (column, &algorithm) in algorithms.iter().enumerate() {
        let check = |stored| DigestCheck {
            algorithm,
            stored,
            computed: computed.get(column).map(Box::from),
        };
        let own = stored.iter().filter(|digest| Algorithm::from(digest.algorithm) == algorithm);
        let before = checks.len();
        checks.extend(own.map(|digest| check(Some(digest.value.clone()))));
        if checks.len() == before {
            checks.push(check(None));
        }
    }
    checks
}

fn describe_all(
    evidence: &Evidence,
    digests: Vec<DigestCheck>,
    bad_sectors: Vec<ewf::BadSectors>,
    files: Option<Vec<FileCheck>>,
) -> Examined {
    let detail = |value: &Value| match value {
        Value::Text(text) => text.clone(),
        Value::Moment(seconds) => Utc::at(*seconds).to_string(),
    };
    let flaw = |flaw: &ewf::Flaw| (evidence.segment(flaw.segment).into(), flaw.problem.clone());
    let run = |&(first, count): &(u64, u64)| first..=first.saturating_add(count - 1);
    Examined {
        format: evidence.format.name(),
        segments: evidence.segments().map(PathBuf::from).collect(),
        size: evidence.size(),
        sector_size: evidence.sector_size(),
        case: evidence.case.details().map(|(name, value)| (name, detail(value))).collect(),
        acquisition_errors: evidence.acquisition_errors.iter().map(run).collect(),
        digests,
        bad_sections: evidence.flaws.iter().map(flaw).collect(),
        bad_sectors,
        files,
    }
}
