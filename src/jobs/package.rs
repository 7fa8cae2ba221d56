//! Checks a folder against the digests that it carries: a package whole, or files by their sidecars.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::event::{Event, Listener};
use super::findings;
use super::intake::Intake;
use super::root::FileChoice;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::options::hint;
use crate::core::record::unpack;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::fixity::package::mhl::PackingList;
use crate::fixity::package::{Claims, PackageFiles, PackageFormat, sidecars};
use crate::fixity::scope;
use crate::fixity::verdict::{
    Comparison, Content, Inventory, MatchRules, Recorded, Seen, Status, Summary,
};
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::{Selection, Tree};

pub struct PackageAudit<'a> {
    /// A folder, or an archive of one.
    pub tree: Arc<dyn Tree>,
    pub selection: Selection,
    /// The digests lie beside the files, and not in a package's lists.
    pub by_sidecars: bool,
    /// They lie in this list, which came apart from the folder.
    pub packing_list: Option<PackingList>,
    /// Ignore the files that nothing lists.
    pub listed_only: bool,
    /// Differences that do not fail the audit.
    pub allowed: &'a [Status],
}

impl PackageAudit<'_> {
    /// Of the package itself, whole. A path of `files` may begin with `typed`.
    pub fn new(tree: Arc<dyn Tree>, typed: &Path, files: &FileChoice) -> Result<Self> {
        let (filter, skip) = (files.filter(&[], &[typed])?, files.outputs.clone());
        Ok(Self {
            tree,
            selection: Selection { filter, skip, ..files.reach.selection() },
            by_sidecars: false,
            packing_list: None,
            listed_only: false,
            allowed: &[],
        })
    }

    pub fn run(self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        let name = names::shown(self.tree.root()).to_string();
        let tree = self.tree.sole_folder().map_or(self.tree, |within| within.1);
        let (filter, log) = (self.selection.filter.clone(), self.selection.log.clone());
        let files =
            PackageFiles::of(tree, Selection { filter: Default::default(), ..self.selection });
        let (kind, mut claims) = match (&self.packing_list, PackageFormat::of(&files)) {
            (Some(list), _) => (Some(PackingList::NAME), Claims::by(|it| list.read(it), &files)),
            _ if self.by_sidecars => (None, Claims::by(sidecars::read, &files)),
            (_, Some(format)) => (Some(format.name), Claims::by(format.read, &files)),
            _ => return Err(Error::Refused(no_package(&name))),
        };
        let known = files.paths().chain(claims.files.keys().map(Vec::as_slice));
        scope::require_matches(&filter, known, |_| false, |path| filter.excludes(path))?;
        // The walk took everything, since a package's own lists are needed whatever is selected.
        let claimed = claims.files.len() + claims.unlisted.len();
        claims.files.retain(|path, _| filter.selects(path));
        claims.unlisted.retain(|path| filter.selects(path) && !self.listed_only);
        let mut intake = Intake::new(&log, listener);
        intake.left_out = (claimed - claims.files.len() - claims.unlisted.len()) as u64;
        intake.finish()?;

        let summary = check(engine, &claims, listener)?;
        claims.remarks.iter().try_for_each(|text| listener(Event::remark(text)))?;
        claims.problems.iter().try_for_each(|text| listener(Event::fault(text)))?;
        claims.gaps.iter().try_for_each(|text| listener(Event::incomplete(text)))?;
        let fails = |it: &Status| {
            it.is_difference() && summary.count(*it) > 0 && !self.allowed.contains(it)
        };
        let is_sound = !Status::ALL.iter().any(fails) && claims.problems.is_empty();
        if is_sound && summary.count(Status::Unchecked) > 0 {
            listener(Event::incomplete("not every file has a digest that could be checked"))?;
        } else if is_sound && summary.count(Status::Ok) == 0 {
            listener(Event::incomplete("there was no digest to check a file against"))?;
        }
        let is_whole = filter.selects_everything() && !self.listed_only && summary.total() > 0;
        let caveat = match is_sound {
            _ if !claims.gaps.is_empty() || summary.count(Status::Unreadable) > 0 => None,
            true => (is_whole && summary.is_verified()).then_some("valid"),
            false => Some("not valid"),
        };
        if let Some((kind, validity)) = kind.zip(caveat) {
            listener(Event::remark(&format!("{name}: the {kind} is {validity}")))?;
        }
        let caveat = (!claims.problems.is_empty()).then_some("the package itself is at fault");
        listener(Event::Summary { counts: &summary, caveat })
    }
}

/// Whether a tree is a package, or has one as its only folder.
pub fn is_in(tree: &Arc<dyn Tree>) -> bool {
    let tree = tree.sole_folder().map_or_else(|| tree.clone(), |within| within.1);
    PackageFormat::of(&PackageFiles::of(tree, Selection::default())).is_some()
}

fn no_package(name: &str) -> String {
    let advice = hint(
        "; give `audit LIST FOLDER`, or `audit --sidecars FOLDER` for files with their digests \
         beside them; `hash --image --expect` checks a disk that stores no digest",
    );
    format!("{name} is no BagIt bag, OCFL object or ASC MHL history{advice}")
}

/// Sends a finding for each claim and each unlisted file, in the order of the paths.
fn check(engine: &Engine, claims: &Claims, listener: &mut Listener) -> Result<Summary> {
    let (found, plan) = (claims.found, Plan::whole(claims.algorithms()));
    let listed = claims.inventory(&plan.algorithms);
    let mut comparison = Comparison::new(&listed, MatchRules::exact(false), |_| true);
    for failure in &found.failures {
        comparison.fail(&failure.name.relative(), &describe(&failure.error));
    }
    // An unlisted file is a fault whatever it holds, so it is read only if it may have been moved.
    let may_have_moves = listed.paths().any(|path| !found.entries.contains_key(path));
    let unlisted = claims.unlisted.iter().map(|&path| (path, may_have_moves));
    let inputs =
        listed.paths().map(|path| (path, true)).chain(unlisted).filter_map(|(path, is_read)| {
            let entry = found.entries.get(path)?;
            let is_read = is_read && entry.kind == Kind::File && !plan.algorithms.is_empty();
            Some(Input {
                origin: if is_read { entry.origin() } else { Origin::Nothing },
                tag: (path, entry.kind),
            })
        });
    let mut differing = Inventory::default();
    engine.run(&plan, inputs, &mut |(path, kind), outcome| {
        match outcome {
            Outcome::Hashed(hashed) => {
                let content = Content::file(hashed.record.size, &hashed.record.digests);
                let status =
                    comparison.locate(path).map(|it| comparison.see(path, it, Seen::Now(content)));
                if status != Some(Status::Ok) {
                    differing.add(path, content, 0);
                }
            }
            Outcome::Failed(error) => comparison.fail(path, &describe(&error)),
            Outcome::NotRead => {
                let seen = match kind {
                    Kind::Symlink => Seen::Now(Content::Link(&[])),
                    _ if kind != Kind::File && listed.find(path).is_some() => Seen::Special,
                    _ => Seen::Now(Content::File { size: None, digests: &[] }),
                };
                comparison.locate(path).map(|place| comparison.see(path, place, seen));
            }
        }
        Ok(())
    })?;
    // Two files may have one CRC-32 by chance.
    let is_same_file = |row, path: &[u8]| {
        unpack(listed.body(row)).flatten().map(<[u8]>::len).sum::<usize>() >= 8
            || names::file_name(listed.path(row)) == names::file_name(path)
    };
    differing.sort();
    let (verdicts, algorithms) = (comparison.finish(Some(&is_same_file)), &plan.algorithms);
    let found = |path: &[u8]| Recorded::of(differing.content(differing.find(path)?), algorithms);
    let described =
        verdicts.iter().update(|it| findings::add_digests(it, &listed, Some(algorithms), found));
    findings::send(described, listener)
}
