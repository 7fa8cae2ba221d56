//! Checks a folder against the digests that it carries: a package whole, or files by their sidecars.

use std::sync::Arc;

use super::event::{Event, Listener, NoticeKind};
use super::exit::Exit;
use super::findings;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::record::{Algorithms, Record};
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::fixity::package::{Claims, FileClaim, PackageFiles, PackageFormat, sidecars};
use crate::fixity::scope;
use crate::fixity::verdict::{Finding, Note, Status, Summary};
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::{self, Entry, Selection, Tree};

pub struct PackageAudit<'a> {
    /// A folder, or an archive of one.
    pub tree: Arc<dyn Tree>,
    pub selection: Selection,
    /// The digests lie beside the files, and not in a package's lists.
    pub by_sidecars: bool,
    /// Ignore the files that nothing lists.
    pub listed_only: bool,
    /// Differences that do not fail the audit.
    pub allowed: &'a [Status],
}

impl PackageAudit<'_> {
    pub fn run(self, engine: &Engine, listener: &mut Listener) -> Result<Exit> {
        let name = names::shown(self.tree.root()).to_string();
        let tree = tree::within_sole_folder(&self.tree).map_or(self.tree, |within| within.1);
        let filter = self.selection.filter.clone();
        let files =
            PackageFiles::of(tree, Selection { filter: Default::default(), ..self.selection });
        let (kind, mut claims) = match PackageFormat::of(&files) {
            _ if self.by_sidecars => (None, sidecars::read(&files)),
            Some(format) => (Some(format.name), (format.read)(&files)),
            None => return Err(Error::Refused(format!("{name} {NO_PACKAGE}"))),
        };
        let known = files.paths().chain(claims.files.keys().map(Vec::as_slice));
        scope::require_matches(&filter, known, |_| false, |path| filter.excludes(path))?;
        claims.files.retain(|path, _| filter.selects(path));
        claims.unlisted.retain(|path| filter.selects(path) && !self.listed_only);

        let summary = check(engine, &files, &claims, listener)?;
        for (name, text) in &files.remarks {
            listener(Event::about(names::bytes(&*name.path), NoticeKind::Remark(text)))?;
        }
        claims.remarks.iter().try_for_each(|text| listener(Event::remark(text)))?;
        claims
            .problems
            .iter()
            .chain(&claims.gaps)
            .try_for_each(|text| listener(Event::incomplete(text)))?;
        let of_files = findings::exit(&summary, self.allowed, |_| true)?;
        let is_sound = of_files != Exit::Findings && claims.problems.is_empty();
        let is_verified = summary.count(Status::Ok) > 0 && summary.count(Status::Unchecked) == 0;
        if is_sound && !is_verified {
            listener(Event::incomplete(if summary.count(Status::Unchecked) > 0 {
                "not every file has a digest that could be checked"
            } else {
                "there was no digest to check a file against"
            }))?;
        }
        let exit = of_files
            .max(Exit::new(claims.gaps.is_empty() && (is_verified || !is_sound), !is_sound));
        let caveat = match exit {
            Exit::Passed
                if summary.is_verified() && filter.selects_everything() && !self.listed_only =>
            {
                Some("valid")
            }
            Exit::Findings => Some("not valid"),
            _ => None,
        };
        if let Some((kind, validity)) = kind.zip(caveat) {
            listener(Event::remark(&format!("{name}: the {kind} is {validity}")))?;
        }
        let caveat = (!claims.problems.is_empty()).then_some("the package itself is at fault");
        listener(Event::Summary { counts: &summary, caveat })?;
        Ok(exit)
    }
}

const NO_PACKAGE: &str = "is no BagIt bag, OCFL object or ASC MHL history; give `audit LIST FOLDER`, \
                          or --sidecars for files with their digests beside them";

/// A path, what the package says of it, and what the walk found there.
type ClaimedFile<'a> = (&'a [u8], Option<&'a FileClaim>, Option<&'a Entry>);

/// Sends a finding for each claim and each unlisted file, in the order of the paths.
fn check(
    engine: &Engine,
    files: &PackageFiles,
    claims: &Claims,
    listener: &mut Listener,
) -> Result<Summary> {
    let listed = claims.files.iter().map(|(path, claim)| (&path[..], Some(claim)));
    let mut paths: Vec<_> =
        listed.chain(claims.unlisted.iter().map(|path| (&path[..], None))).collect();
    paths.sort_by(|a, b| names::order(a.0, b.0));
    let inputs = paths.into_iter().map(|(path, claim)| {
        let entry = files.entries.get(path);
        let is_read = |entry: &&Entry| {
            entry.kind == Kind::File && claim.is_some_and(|it| !it.digests.is_empty())
        };
        Input {
            origin: entry.filter(is_read).map_or(Origin::Nothing, Entry::origin),
            tag: (path, claim, entry),
        }
    });

    let (plan, mut summary) = (Plan::whole(claims.algorithms()), Summary::default());
    let mut send = |status, path: &[u8], note: Option<Note>| {
        summary.add(status);
        listener(Event::Finding(&Finding { note, ..Finding::new(status, path) }))
    };
    for failure in &files.failures {
        send(
            Status::Unreadable,
            &failure.name.relative(),
            Some(Note::Error(&describe(&failure.error))),
        )?;
    }
    let is_hidden =
        |path: &[u8]| files.failures.iter().any(|it| names::contains(&it.name.relative(), path));
    engine.run(&plan, inputs, &mut |(path, claim, entry): ClaimedFile, outcome| match (
        outcome,
        claim,
        entry.map(|entry| entry.kind),
    ) {
        (Outcome::Hashed(hashed), Some(claim), _)
            if holds(claim, &plan.algorithms, &hashed.record) =>
        {
            send(Status::Ok, path, None)
        }
        (Outcome::Hashed(_), ..) => send(Status::Changed, path, None),
        (Outcome::Failed(error), ..) => {
            send(Status::Unreadable, path, Some(Note::Error(&describe(&error))))
        }
        (_, None, _) => send(Status::New, path, None),
        (.., None) if is_hidden(path) => Ok(()),
        (.., None) => send(Status::Missing, path, None),
        (.., Some(Kind::File)) => send(Status::Unchecked, path, None),
        (.., Some(Kind::Symlink)) => send(Status::Changed, path, Some(Note::NowLink)),
        _ => send(Status::Changed, path, Some(Note::NowSpecial)),
    })?;
    Ok(summary)
}

fn holds(claim: &FileClaim, columns: &Algorithms, record: &Record) -> bool {
    let digest = |algorithm| record.digest(columns, algorithm);
    claim.size.is_none_or(|size| size == record.size)
        && claim.digests.iter().all(|(algorithm, claimed)| digest(*algorithm) == Some(claimed))
}
