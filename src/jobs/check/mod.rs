//! Verifies whatever carries digests, each thing by the job that suits it.

mod carrier;
pub mod lines;
mod pinned;
mod rows;

use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::audit::Audit;
use super::event::check::CheckVerdict;
use super::event::{Event, Listener, NoticeKind, Standing};
use super::package::{self, PackageAudit};
use super::root::FileChoice;
use super::tally::{Exit, Tally};
use super::{signed, triage, verify};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{EXCLUDE, EXPECT, ONLY, PUBKEY};
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::loaded;
use crate::fixity::package::mhl::PackingList;
use crate::fixity::verdict::{Status, Summary};
use crate::list::{CheckLine, List};
use crate::source::image;
use crate::tree::{self, Selection, Tree, UnmatchedOnly};
use carrier::Carrier;
use lines::CheckOptions;

pub struct Check {
    /// What a list's digests are, if it does not say.
    pub algorithms: Algorithms,
    /// Digests that the thing itself must have, as they were typed.
    pub expected: Vec<String>,
    /// The key that must have signed it, or the manifest beside it.
    pub pubkey: Option<PathBuf>,
    pub options: CheckOptions,
    pub files: FileChoice,
}

impl Check {
    /// Each thing must prove itself. One that cannot be checked is a gap, and the rest go on.
    /// Returns how many rows have each status.
    pub fn run(
        &self,
        engine: &Engine,
        things: &[PathBuf],
        listener: &mut Listener,
    ) -> Result<Summary> {
        let mut counts = Summary::default();
        let listener: &mut Listener = &mut |event| {
            if let Event::Checked(row) = event {
                counts.add(row.verdict.status());
            }
            listener(event)
        };
        let mut verified_segments = HashSet::new();
        for thing in things {
            if verified_segments.contains(thing) {
                continue;
            }
            let is_pinned = !self.expected.is_empty();
            let carrier = match is_pinned {
                // By its name only, lest an image of a download pass for the download.
                true if image::is_named_as_evidence(thing) => Carrier::Evidence,
                true => Carrier::Other,
                false => Carrier::of(thing, &self.algorithms),
            };
            let root = match &carrier {
                Carrier::Manifest { root, .. } => root,
                Carrier::PackingList => Path::new("."),
                _ => thing,
            };
            let root = root.strip_prefix(".").unwrap_or(root);
            let (mut tally, mut is_tree) = (Tally::default(), false);
            let result = self.verify(engine, thing, &carrier, &mut |event| {
                is_tree |= matches!(event, Event::Summary { .. });
                if let Event::Image(report) = event
                    && self.pubkey.is_none()
                {
                    verified_segments
                        .extend(report.outcome.iter().flat_map(|it| it.segments.clone()));
                }
                rows::send(event, tally.count(event), root, listener)
            });
            let exit = match result.err().or_else(|| tally.shortfall()) {
                Some(error @ (Error::Output(_) | Error::Cancelled)) => return Err(error),
                Some(error) => {
                    let (exit, text) = (Exit::of_error(&error), error.to_string());
                    let event =
                        if exit == Exit::Findings { Event::fault } else { Event::incomplete };
                    listener(event(&text)).map(|()| exit)?
                }
                // A package can be at fault although every file is in order.
                None if is_tree => tally.exit(),
                None => continue,
            };
            let verdict = match exit {
                Exit::Passed => CheckVerdict::Matches,
                Exit::Findings => CheckVerdict::Differs,
                Exit::Incomplete => CheckVerdict::Failed(Status::Unchecked, Standing::Gap),
            };
            rows::whole(thing, verdict, listener)?;
        }
        Ok(counts)
    }

    fn verify(
        &self,
        engine: &Engine,
        thing: &Path,
        carrier: &Carrier,
        listener: &mut Listener,
    ) -> Result<()> {
        let pins = self.expected.iter().map(|text| pinned::readings(text, &self.algorithms));
        let pins = pins.collect::<Result<Vec<_>>>()?;
        let key = self.pubkey.as_deref();
        // Where the user has said what to trust, a sidecar adds nothing.
        let sidecars = (pins.is_empty() && key.is_none()).then(|| carrier::sidecars_of(thing));
        let sidecars = sidecars.unwrap_or_default();
        for sidecar in &sidecars {
            self.sidecar(engine, sidecar, thing, listener)?;
        }
        if let (Some(key), Carrier::Index | Carrier::Evidence | Carrier::Other) = (key, carrier) {
            if thing.is_dir() {
                return Err(Error::damaged(
                    thing,
                    None,
                    format!("{PUBKEY} needs a manifest beside a folder"),
                ));
            }
            signed::read(thing, key, |_| Ok(()), listener)?;
        }
        match carrier {
            Carrier::Manifest { manifest, root } => self.manifest(engine, manifest, root, listener),
            Carrier::List => self.list(engine, thing, listener),
            Carrier::PackingList if key.is_some() => Err(Error::damaged(
                thing,
                None,
                format!("{PUBKEY} does not apply to a packing list"),
            )),
            Carrier::PackingList => {
                let here = Path::new(".");
                let mut audit = PackageAudit::new(self.files.reach.open(here)?, here, &self.files)?;
                audit.selection.skip.extend(OwnFile::at(thing));
                audit.packing_list = PackingList::open(thing)?;
                audit.run(engine, listener)
            }
            Carrier::Index => triage::check_index(thing, listener),
            Carrier::Evidence => {
                let expected = pins.iter().map(|readings| readings[0].clone()).collect_vec();
                let (paths, selection) = ([thing.into()], Selection::default());
                verify::run(engine, &paths, &selection, &Algorithms::default(), &expected, listener)
            }
            Carrier::Other if !pins.is_empty() => pinned::run(engine, thing, &pins, listener),
            Carrier::Other if key.is_none() && sidecars.is_empty() => {
                PackageAudit::new(self.open_package(thing)?, thing, &self.files)?
                    .run(engine, listener)
            }
            // The file has been checked whole, so it need not be an archive that deepsum reads.
            Carrier::Other => match tree::open(thing, &self.files.reach.inside) {
                Ok(Some(tree)) if package::is_in(&tree) => {
                    PackageAudit::new(tree, thing, &self.files)?.run(engine, listener)
                }
                _ if key.is_some() => rows::whole(thing, CheckVerdict::Matches, listener),
                _ => Ok(()),
            },
        }
    }

    fn manifest(
        &self,
        engine: &Engine,
        manifest: &Path,
        root: &Path,
        listener: &mut Listener,
    ) -> Result<()> {
        let audit = Audit {
            list: manifest.into(),
            root: root.into(),
            is_root_assumed: root == Path::new("."),
            files: self.files.clone(),
            algorithms: self.algorithms.clone(),
            pubkey: self.pubkey.clone(),
            listed_only: !self.options.is_verb,
            ..Audit::default()
        };
        let mut relay = |event: Event| match event {
            Event::Finding(it) if self.options.ignore_missing && it.status == Status::Missing => {
                Ok(())
            }
            // An audit passes an empty tree, but a check must have read a file.
            Event::Conclusion(Standing::Read) => Ok(()),
            event => listener(event),
        };
        audit.run(engine, &mut relay).map(drop)
    }

    /// For `--check`, which takes anything for a list. Only an audit compares links and attributes.
    #[cfg(feature = "cli")]
    pub fn as_list(&self, engine: &Engine, path: &Path, listener: &mut Listener) -> Result<()> {
        let can_be_reread = path.is_file() && !crate::list::is_stdin(path);
        if !(can_be_reread && loaded::has_more_than_files(&List::open(path, &self.algorithms)?)) {
            return self.list(engine, path, listener);
        }
        let (here, mut tally) = (Path::new("."), Tally::default());
        self.manifest(engine, path, here, &mut |event| match event {
            Event::Message(_) => Ok(()),
            event => rows::send(event, tally.count(event), here, listener),
        })?;
        tally.shortfall().map_or(Ok(()), Err)
    }

    fn open_package(&self, path: &Path) -> Result<Arc<dyn Tree>> {
        let advice = format!("give a digest with {EXPECT}, or the signer's key with {PUBKEY}");
        tree::open(path, &self.files.reach.inside)?.ok_or_else(|| {
            // The reader of lists may know it for something that it does not read.
            let why = List::open(path, &self.algorithms).err().map(|error| error.to_string());
            let why =
                why.unwrap_or(format!("{}: it has no digests of named files", names::shown(path)));
            Error::Refused(format!("{why}. To check the file itself, {advice}"))
        })
    }

    /// Checks the files that a list names, from the current folder.
    fn list(&self, engine: &Engine, path: &Path, listener: &mut Listener) -> Result<()> {
        let (caveats, lines): (_, Box<dyn Iterator<Item = _>>) = match &self.pubkey {
            None => {
                let list = List::open(path, &self.algorithms)?;
                (self.caveats(&list), Box::new(self.lines(list)))
            }
            // Nothing is checked by a line until all of them are known to be the signed ones.
            Some(key) => {
                let parse = |reader| {
                    let list = List::read(reader, path, &self.algorithms)?;
                    Ok((self.caveats(&list), self.lines(list).collect_vec()))
                };
                let (caveats, lines) = signed::read(path, key, parse, listener)?;
                (caveats, Box::new(lines.into_iter()))
            }
        };
        caveats.into_iter().try_for_each(|it| listener(Event::about(names::bytes(path), it)))?;
        let filter = self.files.filter(&[], &["."])?;
        let mut unmatched = UnmatchedOnly::new(&filter);
        let left_out = Cell::new(0);
        let selected = lines.filter_ok(|line| {
            let CheckLine::File(file) = line else { return true };
            let name = names::with_slashes(&file.name);
            let name = name.strip_prefix(b"./").unwrap_or(&name);
            if !unmatched.is_empty() {
                unmatched.see(name, false);
            }
            let is_selected = filter.selects_everything() || filter.selects(name);
            left_out.set(left_out.get() + u64::from(!is_selected));
            is_selected
        });
        let mut selected = selected.peekable();
        if selected.peek().is_none() && left_out.get() > 0 {
            drop(selected);
            let problem = &format!("{ONLY} and {EXCLUDE} leave none of its files to check");
            listener(Event::about(names::bytes(path), NoticeKind::Incomplete(problem)))?;
        } else {
            lines::run(engine, path, selected, self.options, listener)?;
        }
        listener(Event::LeftOut(left_out.get()))?;
        unmatched.try_for_each(|only| {
            listener(Event::incomplete(&format!(
                "{ONLY} {} matches nothing in the list",
                names::printable(only)
            )))
        })
    }

    fn caveats(&self, list: &List) -> Vec<NoticeKind<'static>> {
        let more = "its links and attributes are not checked; `deepsum audit` does that";
        let caveats = [
            list.about().caveat().map(NoticeKind::Remark),
            loaded::has_more_than_files(list).then_some(NoticeKind::Incomplete(more)),
        ];
        let is_told = |it: &NoticeKind| {
            self.options.warns_at_the_end || matches!(it, NoticeKind::Incomplete(_))
        };
        caveats.into_iter().flatten().filter(is_told).collect()
    }

    /// The one record of `NAME.sha256` is of the file NAME beside it, whatever that was called when
    /// the record was made. `--check` takes any name as it is written.
    fn lines(&self, list: List) -> impl Iterator<Item = Result<CheckLine>> + use<> {
        let subject = carrier::subject_of(list.path());
        let mut lines = list.into_check_lines(subject.clone());
        let mut first = lines.by_ref().take(2).collect_vec();
        if let ([Ok(CheckLine::File(only))], Some(subject)) = (&mut first[..], subject) {
            let is_same_name = names::file_name(&only.name) == names::file_name(&subject);
            if self.options.is_verb && (is_same_name || names::to_path(&subject).is_file()) {
                only.name = subject;
            }
        }
        first.into_iter().chain(lines)
    }

    /// Checks `file` alone, by a sidecar that may list other files too.
    fn sidecar(
        &self,
        engine: &Engine,
        sidecar: &Path,
        file: &Path,
        listener: &mut Listener,
    ) -> Result<()> {
        let own = names::bytes(file);
        let list = List::open(sidecar, &self.algorithms)?;
        let mut caveats = self.caveats(&list).into_iter();
        caveats.try_for_each(|it| listener(Event::about(names::bytes(sidecar), it)))?;
        let lines = self.lines(list).filter_map_ok(|mut line| {
            if let CheckLine::File(listed) = &mut line {
                let name = listed.name.strip_prefix(b"./").unwrap_or(&listed.name);
                (listed.name == own || name == names::file_name(own)).then_some(())?;
                listed.name = own.into();
            }
            Some(line)
        });
        let mut lines = lines.peekable();
        if lines.peek().is_none() {
            let problem = format!("it has no digest of {}", names::shown(file));
            return listener(Event::about(names::bytes(sidecar), NoticeKind::Incomplete(&problem)));
        }
        lines::run(engine, sidecar, lines, self.options, listener)
    }
}
