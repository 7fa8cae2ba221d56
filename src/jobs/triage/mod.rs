//! Sorts files into known-good, known-bad and unknown, and compiles the lists for that.

mod disks;
mod indexing;
mod references;
mod rules;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use disks::refuse_disk;
pub use indexing::{build_index, check_index};
pub use references::{Lists, References};

use super::lookup::{hash_for_lookups, inspector_of};
use crate::core::error::{Result, describe};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::digest::similarity;
use crate::engine::{Consumer, Engine, Input, Inspection, Inspector, Outcome, Plan};
use crate::jobs::event::triage::{Class, Classified, FileDigests, Match, Tally};
use crate::jobs::event::{Event, Listener, NoticeKind, nothing_to_read, unmatched_only};
use crate::jobs::exit::Exit;
use crate::known::Hits;
use crate::sys::{self, Kind};
use crate::tree::{FileTimes, Selected, Selection};

/// How many files are tried under every algorithm that an unlabelled digest could have.
const FILES_TO_GUESS_BY: u64 = 256;

const UNREAD_STREAMS: &str = "this and other files lie on NTFS, whose named streams were not read; \
                              --inside reads them from the drive or its image";

/// Reads each selected file once, and reports its class.
/// Files are reported with their times if the selection asks for their `stat`.
pub fn run(
    engine: &Engine,
    references: &References,
    paths: &[PathBuf],
    mut selection: Selection,
    listener: &mut Listener,
) -> Result<Exit> {
    let set = &references.set;
    let has_times = selection.stat;
    let times = if has_times { FileTimes::columns(selection.inside.is_some()) } else { &[] };
    listener(Event::TriageStarted { digests: &references.reported(), times })?;
    references.caveats().try_for_each(|caveat| listener(Event::remark(&caveat)))?;
    selection.skip.extend(set.paths().filter_map(OwnFile::at));
    let mut plan = Plan::whole(references.reported());
    plan.algorithms.extend(references.similar.algorithms());
    let mut classifier = Classifier {
        references,
        columns: &plan.algorithms,
        reported: references.reported(),
        is_guessing: !set.is_settled(),
        found: None,
        tally: Tally::default(),
        listener: &mut |event| listener(event),
    };
    let (mut empty, mut unmatched, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
    let mut devices = BTreeSet::new();
    let inputs = selection.in_paths(paths).filter_map(|selected| {
        let origin = selected.origin();
        let tag = match selected {
            Selected::File(entry) => {
                if entry.metadata().is_none()
                    && devices.insert(entry.id.device)
                    && sys::lies_on_ntfs(&entry.name.path)
                {
                    remarks.push((entry.name.clone(), UNREAD_STREAMS.into()));
                }
                let times = has_times
                    .then(|| FileTimes::of(entry.metadata(), entry.stat.as_deref()).into());
                (entry.name.path, Sorting::Read(times))
            }
            Selected::Skipped(entry) => (entry.name.path, Sorting::Skipped(entry.kind)),
            Selected::Failed(it) => (it.name.path, Sorting::Failed(it.error)),
            Selected::Empty(root) => {
                empty.push(root);
                return None;
            }
            Selected::Unmatched(only) => {
                unmatched.push(only);
                return None;
            }
            Selected::Remark(name, text) => {
                remarks.push((name, text));
                return None;
            }
            _ => return None,
        };
        Some(Input { origin, tag })
    });
    hash_for_lookups(engine, set, &plan, &references.requested, inputs, &mut classifier)?;
    let tally = classifier.tally;
    for (name, text) in &remarks {
        listener(Event::about(names::bytes(&*name.path), NoticeKind::Remark(text)))?;
    }
    let (skipped, unreadable) = (tally.of(Class::Skipped), tally.of(Class::Unreadable));
    if tally.total() > skipped + unreadable {
        set.doubts().try_for_each(|doubt| listener(Event::remark(&doubt)))?;
    }
    // If there was nothing at all, the one message below says so.
    if tally.total() > 0 {
        for root in empty.iter().filter(|root| selection.finds_nothing_in(root)) {
            let remark = NoticeKind::Remark("holds no files; is the drive mounted?");
            listener(Event::about(names::bytes(&*root.path), remark))?;
        }
    }
    unmatched.iter().try_for_each(|only| listener(Event::incomplete(&unmatched_only(only))))?;
    listener(Event::Tally(&tally))?;
    if skipped == tally.total() {
        listener(Event::incomplete(nothing_to_read(skipped > 0)))?;
    }
    let is_complete = skipped < tally.total() && unreadable == 0 && unmatched.is_empty();
    let is_flagged = Class::ALL.into_iter().any(|class| class.is_flagged() && tally.of(class) > 0);
    Ok(Exit::new(is_complete, is_flagged))
}

type TriageInput = (Arc<Path>, Sorting);

/// An input that is not read goes through the engine only to keep its place in the order.
enum Sorting {
    Read(Option<Box<FileTimes>>),
    Skipped(Kind),
    Failed(io::Error),
}

struct Classifier<'a> {
    references: &'a References,
    columns: &'a Algorithms,
    reported: Algorithms,
    /// Some list's algorithm is still unknown.
    is_guessing: bool,
    /// What a worker found of the file that comes next.
    found: Option<Arc<Hits>>,
    tally: Tally,
    listener: &'a mut Listener<'a>,
}

impl Classifier<'_> {
    fn read(&mut self, path: &Path, record: &Record, times: Option<FileTimes>) -> Result<()> {
        let found =
            self.found.take().map_or_else(|| self.references.set.find(self.columns, record), Ok)?;
        let matches = self.references.matches(&found, self.columns, record);
        if !matches.is_empty() {
            self.review_guesses();
        }
        let class = matches.first().map_or(Class::Unknown, Match::class);
        let mut digests = self.columns.iter().zip(record.digests.iter());
        let note = digests.find_map(|column| match column {
            (&Algorithm::Similarity(algorithm), None) => Some(similarity::why_absent(algorithm)),
            _ => None,
        });
        let content = Some(FileDigests { record, columns: self.columns, relevant: &self.reported });
        let file = Classified { class, path, content, matches: &matches, times, note };
        self.tally.add(class);
        (self.listener)(Event::Classified(&file))
    }

    fn unread(&mut self, file: &Classified) -> Result<()> {
        self.tally.add(file.class);
        (self.listener)(Event::Classified(file))
    }

    fn review_guesses(&mut self) {
        if self.is_guessing {
            self.reported = self.references.reported();
            self.is_guessing = !self.references.set.is_settled();
        }
    }
}

impl Consumer<TriageInput> for Classifier<'_> {
    fn outcome(&mut self, (path, why): TriageInput, outcome: Outcome) -> Result<()> {
        let unread = Classified {
            class: Class::Unreadable,
            path: &path,
            content: None,
            matches: &[],
            times: None,
            note: None,
        };
        match (outcome, why) {
            (Outcome::Hashed(hashed), Sorting::Read(times)) => {
                self.read(&path, &hashed.record, times.map(|it| *it))?
            }
            (Outcome::Failed(error), _) | (_, Sorting::Failed(error)) => {
                (self.listener)(Event::about(names::bytes(&*path), NoticeKind::Unread(&error)))?;
                self.unread(&Classified { note: Some(&describe(&error)), ..unread })?
            }
            (_, Sorting::Skipped(kind)) => {
                let what = if kind == Kind::Symlink { "link" } else { "special file" };
                self.unread(&Classified { class: Class::Skipped, note: Some(what), ..unread })?
            }
            (Outcome::NotRead, Sorting::Read(_)) => {
                unreachable!("every selected file has an origin")
            }
        }
        // A set that needs all records first has had every candidate computed by now.
        if self.is_guessing
            && self.tally.total() == FILES_TO_GUESS_BY
            && !self.references.set.needs_all_records()
        {
            let notices = self.references.stop_guessing(FILES_TO_GUESS_BY);
            notices.iter().try_for_each(|notice| (self.listener)(Event::remark(notice)))?;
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
        (self.listener)(Event::Idle)
    }
}
