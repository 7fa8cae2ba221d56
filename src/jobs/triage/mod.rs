//! Sorts files into known-good, known-bad and unknown, and compiles the lists for that.

mod disks;
mod indexing;
mod references;
mod rules;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

pub use disks::refuse_disk;
pub use indexing::{build_index, check_index};
pub use references::{Lists, References};

use super::copy::Export;
use super::lookup::{hash_for_lookups, inspector_of};
use crate::core::error::{Result, describe};
use crate::core::options::INSIDE;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms};
use crate::digest::similarity;
use crate::engine::{Consumer, Engine, Hashed, Input, Inspection, Inspector, Outcome, Plan, Taken};
use crate::jobs::event::triage::{Class, ClassCounts, Classified, FileDigests, Match};
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::intake::{Intake, held_to_stored_digests};
use crate::known::Hits;
use crate::sys::{self, Kind};
use crate::tree::{Entry, FileTimes, Name, Selection, Walked};

/// How many files are tried under every algorithm that an unlabelled digest could have.
const FILES_TO_GUESS_BY: u64 = 256;

/// Where to copy files, and those of which classes.
pub struct Exporting<'a> {
    pub export: Export<'a>,
    pub classes: Vec<Class>,
}

impl<'a> Exporting<'a> {
    /// Of the files that fail a triage.
    pub fn flagged(export: Export<'a>) -> Self {
        let classes = Class::ALL.into_iter().filter(|it| it.standing() == Standing::Fault);
        Self { export, classes: classes.collect() }
    }
}

/// Reads each selected file once, and reports its class.
/// Files are reported with their times if the selection asks for their `stat`.
pub fn run(
    engine: &Engine,
    references: &References,
    paths: &[PathBuf],
    mut selection: Selection,
    export: Option<Exporting>,
    listener: &mut Listener,
) -> Result<()> {
    let set = &references.set;
    let has_times = selection.stat;
    let times = if has_times { FileTimes::columns(selection.inside.is_some()) } else { &[] };
    listener(Event::TriageStarted { digests: &references.reported(), times })?;
    references.caveats().try_for_each(|caveat| listener(Event::remark(&caveat)))?;
    selection.skip.extend(set.paths().filter_map(OwnFile::at));
    let mut plan = Plan::whole(references.reported());
    plan.algorithms.extend(references.similar.algorithms());
    engine.prepare(&mut selection, &plan);
    if let Some(inside) = &mut selection.inside {
        inside.programs = true;
        // An export reads its files again, so a pipe must be kept.
        inside.one_pass.iter_mut().for_each(|it| it.is_enough &= export.is_none());
    }
    let mut classifier = Classifier {
        references,
        columns: &plan.algorithms,
        reported: references.reported(),
        is_guessing: !set.is_settled(),
        found: None,
        counts: ClassCounts::default(),
        has_times,
        export,
        intake: Intake::new(&selection.log, listener),
    };
    let mut devices = BTreeSet::new();
    let mut needs_no_hint = selection.inside.as_ref().is_some_and(|it| it.nested);
    let walk = selection.in_paths(paths).inspect(|walked| {
        if !needs_no_hint
            && let Ok(entry) = walked
            && !(entry.name.is_root() && selection.inside.is_some())
            && let Some(text) = disks::not_entered(entry)
        {
            needs_no_hint = !entry.name.is_root();
            selection.log.notice(&entry.name, &text);
        }
        if let Ok(entry @ Entry { left_out: None, .. }) = walked
            && let Some(path) = entry.local_path()
            && devices.insert(entry.id.device)
            && sys::lies_on_ntfs(path)
        {
            let text = format!(
                "this and other files lie on NTFS, whose named streams were not read; {INSIDE} reads \
                 them from the drive or its image"
            );
            selection.log.notice(&entry.name, &text);
        }
    });
    let inputs = walk.map(Input::from);
    hash_for_lookups(engine, set, &plan, &references.requested, inputs, &mut classifier)?;
    let Classifier { mut intake, counts, export, .. } = classifier;
    intake.finish()?;
    if intake.read > 0 {
        set.doubts().try_for_each(|doubt| (intake.listener)(Event::remark(&doubt)))?;
    }
    export.map_or(Ok(()), |it| it.export.run(engine, intake.listener))?;
    (intake.listener)(Event::TriageEnded(&counts))?;
    intake.require_files()
}

struct Classifier<'a, 'l, 'e> {
    references: &'a References,
    columns: &'a Algorithms,
    reported: Algorithms,
    /// Some list's algorithm is still unknown.
    is_guessing: bool,
    /// What a worker found of the file that comes next.
    found: Option<Arc<Hits>>,
    counts: ClassCounts,
    has_times: bool,
    export: Option<Exporting<'e>>,
    intake: Intake<'a, 'l>,
}

impl Classifier<'_, '_, '_> {
    fn read(&mut self, entry: &Entry, Hashed { record, stat }: &Hashed) -> Result<()> {
        let found =
            self.found.take().map_or_else(|| self.references.set.find(self.columns, record), Ok)?;
        let matches = self.references.matches(&found, self.columns, record);
        if !matches.is_empty() {
            self.review_guesses();
        }
        let class = matches.first().map_or(Class::Unknown, Match::class);
        if let Some(it) = self.export.as_mut().filter(|it| it.classes.contains(&class)) {
            let mut entry = entry.clone();
            entry.stat = stat.map(Box::new).or(entry.stat);
            it.export.add(entry);
        }
        let mut digests = self.columns.iter().zip(record.digests.iter());
        let absent = digests.find_map(|column| match column {
            (&Algorithm::Similarity(algorithm), None) => Some(similarity::why_absent(algorithm)),
            _ => None,
        });
        let content = Some(FileDigests { record, columns: self.columns, relevant: &self.reported });
        let note = entry.stored_metadata().and_then(|it| it.caveat()).or(absent);
        let times =
            self.has_times.then(|| FileTimes::of(entry.stored_metadata(), entry.stat.as_deref()));
        let path = &entry.name.path;
        self.counts.add(class);
        let file = Classified { class, path, content, matches: &matches, times, note };
        (self.intake.listener)(Event::Classified(&file))
    }

    fn unread(&mut self, class: Class, name: &Name, note: &str) -> Result<()> {
        self.counts.add(class);
        let (path, note) = (&name.path, Some(note));
        let file = Classified { class, path, content: None, matches: &[], times: None, note };
        (self.intake.listener)(Event::Classified(&file))
    }

    fn review_guesses(&mut self) {
        if self.is_guessing {
            self.reported = self.references.reported();
            self.is_guessing = !self.references.set.is_settled();
        }
    }
}

impl Consumer<Walked> for Classifier<'_, '_, '_> {
    fn outcome(&mut self, walked: Walked, outcome: Outcome) -> Result<()> {
        let outcome = held_to_stored_digests(&walked, outcome, self.columns);
        // Or it would be taken for that of the next file.
        self.found.take_if(|_| matches!(outcome, Outcome::Failed(_)));
        match self.intake.take(walked, outcome)? {
            Taken::Read(entry, hashed) => self.read(&entry, &hashed)?,
            Taken::Unread(it) => self.unread(Class::Unreadable, &it.name, &describe(&it.error))?,
            Taken::LeftOut(entry) => {
                let what = if entry.kind == Kind::Symlink { "link" } else { "special file" };
                self.unread(Class::Skipped, &entry.name, what)?
            }
        }
        // A set that needs all records first has had every candidate computed by now.
        if self.is_guessing
            && self.counts.total() == FILES_TO_GUESS_BY
            && !self.references.set.needs_all_records()
        {
            let notices = self.references.stop_guessing(FILES_TO_GUESS_BY);
            notices.iter().try_for_each(|notice| (self.intake.listener)(Event::remark(notice)))?;
            self.review_guesses();
        }
        Ok(())
    }

    fn inspector(&self) -> Option<Inspector> {
        Some(inspector_of(&self.references.set))
    }

    fn inspected(&mut self, inspection: Inspection) {
        self.found = inspection.downcast().ok();
    }

    fn idle(&mut self) -> Result<()> {
        (self.intake.listener)(Event::Idle)
    }
}
