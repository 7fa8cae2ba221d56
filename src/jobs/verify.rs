//! Checks EWF evidence against its own checksums and stored digests.

use std::io::{self, ErrorKind::IsADirectory};
use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::options::hint;
use crate::core::record::{Algorithm, Algorithms, Digests, Exact};
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::jobs::event::image::{DigestCheck, Examined, FileCheck, ImageReport};
use crate::jobs::event::{Event, Listener};
use crate::jobs::expected::ExpectedDigest;
use crate::jobs::intake::Intake;
use crate::source::image;
use crate::source::image::ewf::{self, Evidence, StoredDigest};
use crate::source::kit::is_damage;
use crate::source::{Origin, Source};
use crate::sys::{FileId, Kind};
use crate::tree::{Entry, Failure, FolderTree, Name, SegmentSets, Selection, disk_kind};

/// Reports on each of `paths`, and on the EWF images that the walk finds beneath them. `extra`
/// names digests to compute besides those that each image stores, and each must have `expected`.
pub fn run(
    engine: &Engine,
    paths: &[PathBuf],
    selection: &Selection,
    extra: &Algorithms,
    expected: &[ExpectedDigest],
    listener: &mut Listener,
) -> Result<()> {
    let (mut has_found, mut sets) = (false, SegmentSets::default());
    let mut intake = Intake::new(&selection.log, listener);
    for walked in selection.in_paths(paths) {
        let (path, opened) = match walked.and_then(identify) {
            // Whatever the walk's error, it is not damage to an image.
            Err(Failure { name, error, .. }) => {
                let problem = match error.kind() {
                    IsADirectory => {
                        format!("is a folder{}", hint("; add -r to verify the images in it"))
                    }
                    _ => describe(&error),
                };
                (name.path.to_path_buf(), Err(io::Error::other(problem)))
            }
            Ok(Found::Evidence(path)) => {
                // An image is verified once, for whichever of its segments comes first.
                let Some(image) = sets.open(&path, |first| open(first, engine)) else { continue };
                image
            }
            Ok(Found::OtherImage(name, kind)) => {
                let remark = format!(
                    "not verified: a {kind} image stores no digest that can be checked{}",
                    hint("; hash it with --image")
                );
                selection.log.notice(&name, &remark);
                continue;
            }
            Ok(Found::NoImage) => {
                intake.left_out += 1;
                continue;
            }
        };
        let examined =
            opened.map_err(Error::at(&path)).and_then(|it| examine(engine, &it, extra, expected));
        let report = match examined {
            Ok(image) => ImageReport { path, outcome: Ok(image) },
            // One image that cannot be read does not end the run.
            Err(Error::Io { source, .. }) => ImageReport { path, outcome: Err(source) },
            Err(error) => return Err(error),
        };
        let listener = &mut *intake.listener;
        listener(Event::Image(&report))?;
        // The next image may take hours.
        listener(Event::Idle)?;
        for complaint in report.complaints() {
            listener(Event::message(Some(names::bytes(&report.path)), &complaint))?;
        }
        has_found = true;
    }
    intake.finish()?;
    has_found.then_some(()).ok_or_else(|| Error::Refused("found no EWF image to verify".into()))
}

/// What an entry of the walk is.
enum Found {
    /// A segment, by the path beside which the others lie.
    Evidence(PathBuf),
    OtherImage(Name, &'static str),
    NoImage,
}

/// A file that was named is taken for evidence. So is one met in a walk, or a link to one, unless
/// its first bytes show that it is not.
fn identify(entry: Entry) -> std::result::Result<Found, Failure> {
    let Some(path) = entry.local_path() else {
        let problem = "it lies within an image or archive; take it out to verify it";
        return Err(Failure::new(entry.name, io::Error::other(problem)));
    };
    let target = || FolderTree::at(path).find(b"", true).map(|it| it.kind);
    let is_file = entry.kind == Kind::File || target() == Some(Kind::File);
    if entry.name.is_root() || (is_file && image::is_evidence(path).unwrap_or(true)) {
        return Ok(Found::Evidence(path.into()));
    }
    let kind = is_file.then(|| kind_of_set(path)).flatten();
    Ok(kind.map_or(Found::NoImage, |kind| Found::OtherImage(entry.name, kind)))
}

fn origin(source: io::Result<Box<dyn Source>>) -> Origin {
    Origin::Custom {
        size: source.as_ref().ok().and_then(|it| it.size()),
        open: Box::new(|| source),
    }
}

fn open(first: &Path, engine: &Engine) -> io::Result<(Evidence, Vec<FileId>)> {
    let evidence = image::open_evidence(first, engine.settings.read_options())?;
    let segments = evidence.segment_ids().collect();
    Ok((evidence, segments))
}

fn examine(
    engine: &Engine,
    evidence: &Evidence,
    extra: &Algorithms,
    expected: &[ExpectedDigest],
) -> Result<Examined> {
    let mut wanted = extra.clone();
    expected.iter().for_each(|it| wanted.insert(it.algorithm));
    let plan = plan(&wanted, &evidence.digests);
    let (view, reader) = evidence.inspection();
    let mut computed = Digests::default();
    engine.run(
        &plan,
        [Input { origin: origin(Ok(Box::new(view))), tag: () }],
        &mut |(), outcome| {
            match outcome {
                Outcome::Failed(error) => return Err(Error::at(evidence.segment(0))(error)),
                Outcome::Hashed(hashed) if evidence.is_whole => computed = hashed.record.digests,
                // With chunks lost, the digest of the rest would mean nothing.
                _ => {}
            }
            Ok(())
        },
    )?;
    let files = evidence.format.is_logical().then(|| check_files(engine, evidence, extra));
    let files = files.transpose()?;
    evidence.confirm().map_err(Error::at(evidence.segment(0)))?;

    let flaw = |flaw: &ewf::Flaw| (evidence.segment(flaw.segment).into(), flaw.problem.clone());
    let run = |&(first, count): &(u64, u64)| first..=first.saturating_add(count - 1);
    let digests = checks(&plan, &evidence.digests, &computed);
    let compared = |it: &ExpectedDigest| DigestCheck {
        algorithm: it.algorithm,
        stored: Some(it.digest[..].into()),
        computed: digests
            .iter()
            .find(|own| own.algorithm == it.algorithm)
            .and_then(|own| own.computed.clone()),
    };
    Ok(Examined {
        format: evidence.format.name(),
        segments: evidence.segments().map(PathBuf::from).collect(),
        size: evidence.size(),
        sector_size: evidence.sector_size(),
        case: evidence.case.details().map(|(name, value)| (name, value.to_string())).collect(),
        acquisition_errors: evidence.acquisition_errors.iter().map(run).collect(),
        expected: expected.iter().map(compared).collect(),
        digests,
        bad_sections: evidence.flaws.iter().map(flaw).collect(),
        bad_sectors: reader.bad_sectors(),
        files,
    })
}

fn check_files(engine: &Engine, evidence: &Evidence, extra: &Algorithms) -> Result<Vec<FileCheck>> {
    let plan = plan(extra, evidence.files.iter().flat_map(|file| &file.digests));
    let inputs =
        evidence.files.iter().map(|tag| Input { origin: origin(evidence.content(tag)), tag });
    let mut checked = Vec::with_capacity(evidence.files.len());
    engine.run(&plan, inputs, &mut |file: &ewf::File, outcome| {
        let (computed, error) = match outcome {
            Outcome::Hashed(hashed) => (hashed.record.digests, None),
            Outcome::Failed(error) if is_damage(&error) => {
                (Digests::default(), Some(describe(&error)))
            }
            // An error that is not in the image, such as a failing drive, is not damage.
            Outcome::Failed(error) => return Err(Error::at(evidence.segment(0))(error)),
            Outcome::NotRead => unreachable!("every file has an origin"),
        };
        let digests = checks(&plan, &file.digests, &computed);
        checked.push(FileCheck { path: file.path.clone(), size: file.size, digests, error });
        Ok(())
    })?;
    Ok(checked)
}

/// The stored algorithms and the extra ones. With neither, MD5 gives something to write down.
fn plan<'a>(extra: &Algorithms, stored: impl IntoIterator<Item = &'a StoredDigest>) -> Plan {
    let mut algorithms = extra.clone();
    algorithms.extend(stored.into_iter().map(|digest| digest.algorithm));
    if algorithms.is_empty() {
        algorithms.insert(Exact::Md5.into());
    }
    Plan::whole(algorithms)
}

/// A check for each stored digest, and one for each algorithm that has none.
fn checks(plan: &Plan, stored: &[StoredDigest], computed: &Digests) -> Vec<DigestCheck> {
    let mut checks = Vec::new();
    for (column, &algorithm) in plan.algorithms.iter().enumerate() {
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

/// The kind of disk image that `path` is, or is the first file of.
fn kind_of_set(path: &Path) -> Option<&'static str> {
    match image::first_segment(path) {
        Ok(first) if first != path => None,
        _ if image::is_split_raw(path) => Some("split raw"),
        _ => disk_kind(path),
    }
}
