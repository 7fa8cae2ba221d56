//! Turns searches of a collection into pairs or groups.

use super::groups::Groups;
use super::subject::Subject;
use super::workers::Workers;
use crate::core::error::Result;
use crate::digest::similarity::{Collection, Kin};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener};

/// Subjects wait until they stand for this many bytes, so that a tree of any size can be compared
/// against a list. The largest digests are a few percent of that.
const BATCH_BYTES: u64 = 256 << 20;

/// What each subject weighs beside its size.
const SUBJECT_BYTES: u64 = 32 << 10;

/// Digests that are all held at once, with their names.
pub struct Members {
    collection: Collection,
    labels: Vec<Label>,
}

impl Members {
    pub fn new(collection: Collection) -> Self {
        Self { collection, labels: Vec::new() }
    }

    pub fn add(&mut self, subject: Subject) {
        self.collection.push(subject.digest);
        self.labels.push(subject.label);
    }

    /// All against all.
    pub fn report_pairs(&self, workers: &Workers, report: &mut Listener) -> Result<()> {
        let collection = &self.collection;
        workers.run(
            self.labels.len(),
            |member| collection.kin_after(member),
            |member, kin| self.report_matches(&self.labels[member], &kin, member + 1, report),
        )
    }

    /// All against all. One search serves for all the members of a class.
    pub fn report_groups(&self, workers: &Workers, report: &mut Listener) -> Result<()> {
        let collection = &self.collection;
        let mut groups = Groups::new(collection.class_count());
        workers.run(
            collection.class_count(),
            |class| collection.kin_after(collection.members(class as u32)[0] as usize),
            |class, kin| {
                kin.iter().for_each(|kin| groups.link(class, kin.class as usize));
                Ok(())
            },
        )?;
        let groups = groups.gather(self.labels_with_classes());
        groups.iter().try_for_each(|group| report(Event::Group(group)))
    }

    fn report_matches(
        &self,
        a: &Label,
        kin: &[Kin],
        from: usize,
        report: &mut Listener,
    ) -> Result<()> {
        self.collection.matches(kin, from).into_iter().try_for_each(|found| {
            report(Event::Pair { a, b: &self.labels[found.member], score: found.score })
        })
    }

    fn labels_with_classes(&self) -> impl Iterator<Item = (usize, &Label)> {
        let mut classes = vec![0; self.labels.len()];
        for class in 0..self.collection.class_count() {
            for &member in self.collection.members(class as u32) {
                classes[member as usize] = class;
            }
        }
        classes.into_iter().zip(&self.labels)
    }
}

/// Compares a stream of subjects against members, a batch at a time.
pub struct Against<'a> {
    members: &'a Members,
    workers: &'a Workers,
    waiting: Vec<Subject>,
    waiting_bytes: u64,
    /// Present if groups are wanted. Its first nodes are the members' classes.
    groups: Option<Groups>,
    /// The subjects that are in a group, with their nodes.
    grouped: Vec<(usize, Label)>,
}

impl<'a> Against<'a> {
    pub fn new(members: &'a Members, workers: &'a Workers, wants_groups: bool) -> Self {
        let groups = wants_groups.then(|| Groups::new(members.collection.class_count()));
        Self {
            members,
            workers,
            waiting: Vec::new(),
            waiting_bytes: 0,
            groups,
            grouped: Vec::new(),
        }
    }

    pub fn add(&mut self, subject: Subject, report: &mut Listener) -> Result<()> {
        self.waiting_bytes += SUBJECT_BYTES + subject.size.unwrap_or(0).min(BATCH_BYTES);
        self.waiting.push(subject);
        if self.waiting_bytes >= BATCH_BYTES { self.search_waiting(report) } else { Ok(()) }
    }

    pub fn finish(mut self, report: &mut Listener) -> Result<()> {
        self.search_waiting(report)?;
        let Some(groups) = self.groups else { return Ok(()) };
        let subjects = self.grouped.iter().map(|(node, label)| (*node, label));
        let groups = groups.gather(subjects.chain(self.members.labels_with_classes()));
        groups.iter().try_for_each(|group| report(Event::Group(group)))
    }

    fn search_waiting(&mut self, report: &mut Listener) -> Result<()> {
        let (members, batch) = (self.members, std::mem::take(&mut self.waiting));
        self.waiting_bytes = 0;
        self.workers.run(
            batch.len(),
            |place| members.collection.kin(&batch[place].digest, 0),
            |place, kin| match &mut self.groups {
                None => members.report_matches(&batch[place].label, &kin, 0, report),
                Some(_) if kin.is_empty() => Ok(()),
                Some(groups) => {
                    let node = groups.add_node();
                    kin.iter().for_each(|kin| groups.link(node, kin.class as usize));
                    self.grouped.push((node, batch[place].label.clone()));
                    Ok(())
                }
            },
        )
    }
}
