//! Sorts files into known-good, known-bad and unknown, and compiles the lists for that.

mod indexing;
mod inputs;
mod lookalikes;
mod references;
mod rules;

use std::cell::RefCell;
use std::path::Path;

pub use crate::known::Source;
pub use crate::known::index::{Description, Progress};
pub use indexing::{build_index, check_index};
pub use inputs::{ImageUse, Selection};
pub use references::{Lists, References};

use super::lookup::hash_for_lookups;
use super::unmatched::Unmatched;
use crate::core::error::{Result, describe};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::digest::similarity;
use crate::engine::{Consumer, Engine, Outcome, Plan};
use crate::jobs::event::triage::{Class, Classified, FileDigests, Match, Tally};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::exit::Exit;
use crate::tree;
use inputs::{Tag, Unread};

/// How many files are tried under every algorithm that an unlabelled digest could have.
const FILES_TO_GUESS_BY: u64 = 256;

/// Reads each selected file once, and gives a finding for it.
pub fn run(
    engine: &Engine,
    references: &References,
    selection: &Selection,
    listener: &mut Listener,
) -> Result<Exit> {
    let set = &references.set;
    listener(Event::TriageStarted(&references.reported()))?;
    references.caveats().try_for_each(|caveat| listener(Event::remark(&caveat)))?;
    let mut options = tree::Options { recursive: true, ..selection.walk.clone() };
    options.skip.extend(set.paths().filter_map(OwnFile::at));
    let plan = Plan::whole(references.computed());
    let mut sorter = Sorter {
        references,
        columns: &plan.algorithms,
        reported: references.reported(),
        is_guessing: !set.is_settled(),
        doubts: references.doubts().collect(),
        tally: Tally::default(),
        listener: &mut |event| listener(event),
    };
    let (unmatched, empty) = (Unmatched::new(&options.filter), RefCell::default());
    let inputs = selection.inputs(&options, &unmatched, &empty)?;
    hash_for_lookups(engine, set, &plan, &references.requested, inputs, &mut sorter)?;
    let Sorter { tally, doubts, .. } = sorter;
    if tally.total() > tally.of(Class::Skipped) + tally.of(Class::Unreadable) {
        doubts.iter().try_for_each(|(_, doubt)| listener(Event::remark(doubt)))?;
    }
    let mut is_complete = tally.of(Class::Unreadable) == 0;
    if tally.total() > 0 {
        for folder in empty.take() {
            let notice =
                format!("{}: holds no files; is the drive mounted?", names::shown(&folder));
            listener(Event::remark(&notice))?;
        }
        for complaint in unmatched.complaints() {
            is_complete = false;
            listener(Event::incomplete(&complaint))?;
        }
    }
    listener(Event::Tally(&tally))?;
    if tally.of(Class::Skipped) == tally.total() {
        is_complete = false;
        listener(Event::incomplete(match tally.total() {
            0 => {
                "found no files to sort; is the drive mounted, and do --only and --exclude leave any?"
            }
            _ => "found only links and special files, so nothing was read; --follow follows links",
        }))?;
    }
    let is_flagged = Class::ALL.into_iter().any(|class| class.is_flagged() && tally.of(class) > 0);
    Ok(Exit::new(is_complete, is_flagged))
}

struct Sorter<'a> {
    references: &'a References,
    columns: &'a Algorithms,
    reported: Algorithms,
    /// Some list's algorithm is still unknown.
    is_guessing: bool,
    /// By list, those that no match has yet dispelled.
    doubts: Vec<(usize, String)>,
    tally: Tally,
    listener: &'a mut Listener<'a>,
}

impl Sorter<'_> {
    fn read(&mut self, path: &Path, record: &Record) -> Result<()> {
        let found = self.references.set.find(self.columns, record)?;
        let matches = self.references.matches(&found, self.columns, record);
        if !matches.is_empty() {
            self.review_guesses();
            self.doubts.retain(|&(list, _)| found.distinct().all(|hit| hit.id.list != list));
        }
        let class = matches.first().map_or(Class::Unknown, Match::class);
        let mut digests = self.columns.iter().zip(record.digests.iter());
        let note = digests.find_map(|column| match column {
            (&Algorithm::Similarity(algorithm), None) => Some(similarity::why_absent(algorithm)),
            _ => None,
        });
        let content = Some(FileDigests { record, columns: self.columns, relevant: &self.reported });
        self.tally.add(class);
        (self.listener)(Event::Classified(&Classified {
            class,
            path,
            content,
            matches: &matches,
            note,
        }))
    }

    fn unread(&mut self, path: &Path, class: Class, why: &str) -> Result<()> {
        self.tally.add(class);
        if class == Class::Unreadable {
            let why = names::shown(why);
            (self.listener)(Event::about(names::bytes(path), NoticeKind::Incomplete(&why)))?;
        }
        let finding = Classified { class, path, content: None, matches: &[], note: Some(why) };
        (self.listener)(Event::Classified(&finding))
    }

    fn review_guesses(&mut self) {
        if self.is_guessing {
            self.reported = self.references.reported();
            self.is_guessing = !self.references.set.is_settled();
        }
    }
}

impl Consumer<Tag> for Sorter<'_> {
    fn outcome(&mut self, Tag { path, unread }: Tag, outcome: Outcome) -> Result<()> {
        match (outcome, unread) {
            (Outcome::Hashed(hashed), _) => self.read(&path, &hashed.record)?,
            (Outcome::Failed(error), _) => {
                self.unread(&path, Class::Unreadable, &describe(&error))?
            }
            (_, Some(Unread::Skipped(what))) => self.unread(&path, Class::Skipped, what)?,
            (_, Some(Unread::Failed(why))) => self.unread(&path, Class::Unreadable, &why)?,
            (Outcome::NotRead, None) => self.unread(&path, Class::Unreadable, "not read")?,
        }
        // Where results were held back, every candidate has been computed already.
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

    fn idle(&mut self) -> Result<()> {
        (self.listener)(Event::Idle)
    }
}
