//! Turns searches of a collection into pairs or groups.

use super::groups::Groups;
use super::subject::Subject;
use super::workers::Workers;
use crate::core::error::Result;
use crate::digest::similarity::ClassMatch;
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener};
use crate::known::SimilarityIndex;

/// A batch is searched once its files total this size, which bounds the memory that their digests
/// take: the largest are a few percent of a file.
const BATCH_BYTES: u64 = 256 << 20;

/// Added to each size, so that a batch of empty files ends too.
const SUBJECT_BYTES: u64 = 32 << 10;

/// Pairs `a` with each member that it matched, from number `from` on.
fn report_pairs(
    members: &SimilarityIndex<Label>,
    a: &Label,
    near: &[ClassMatch],
    from: usize,
    listener: &mut Listener,
) -> Result<()> {
    members.collection.matches(near, from).into_iter().try_for_each(|found| {
        listener(Event::Pair { a, b: &members.labels[found.member], score: found.score })
    })
}

fn labels_with_classes(members: &SimilarityIndex<Label>) -> impl Iterator<Item = (usize, &Label)> {
    let mut classes = vec![0; members.labels.len()];
    for class in 0..members.collection.class_count() {
        for &member in members.collection.members(class as u32) {
            classes[member as usize] = class;
        }
    }
    classes.into_iter().zip(&members.labels)
}

/// Compares members with each other, or with a stream of subjects a batch at a time.
pub struct Search<'a> {
    members: &'a SimilarityIndex<Label>,
    workers: &'a Workers,
    waiting: Vec<Subject>,
    waiting_bytes: u64,
    /// Present if groups are wanted. Its first nodes are the members' classes.
    groups: Option<Groups>,
    /// The subjects that are in a group, with their nodes.
    grouped: Vec<(usize, Label)>,
}

impl<'a> Search<'a> {
    pub fn new(members: &'a SimilarityIndex<Label>, workers: &'a Workers, groups: bool) -> Self {
        let groups = groups.then(|| Groups::new(members.collection.class_count()));
        let (waiting, waiting_bytes, grouped) = Default::default();
        Self { members, workers, waiting, waiting_bytes, groups, grouped }
    }

    /// For groups, members with equal digests are searched for once.
    pub fn among_members(&mut self, listener: &mut Listener) -> Result<()> {
        let members @ SimilarityIndex { collection, labels } = self.members;
        match &mut self.groups {
            None => self.workers.run(
                labels.len(),
                |member| collection.near_classes_after(member),
                |member, near| report_pairs(members, &labels[member], &near, member + 1, listener),
            ),
            Some(groups) => self.workers.run(
                collection.class_count(),
                |class| collection.near_classes_after(collection.members(class as u32)[0] as usize),
                |class, near| {
                    near.iter().for_each(|near| groups.link(class, near.class as usize));
                    Ok(())
                },
            ),
        }
    }

    pub fn add(&mut self, subject: Subject, listener: &mut Listener) -> Result<()> {
        self.waiting_bytes += SUBJECT_BYTES + subject.size.unwrap_or(0).min(BATCH_BYTES);
        self.waiting.push(subject);
        if self.waiting_bytes >= BATCH_BYTES { self.search_waiting(listener) } else { Ok(()) }
    }

    pub fn finish(mut self, listener: &mut Listener) -> Result<()> {
        self.search_waiting(listener)?;
        let Some(groups) = self.groups else { return Ok(()) };
        let subjects = self.grouped.iter().map(|(node, label)| (*node, label));
        let groups = groups.gather(subjects.chain(labels_with_classes(self.members)));
        groups.iter().try_for_each(|group| listener(Event::Group(group)))
    }

    fn search_waiting(&mut self, listener: &mut Listener) -> Result<()> {
        let (members, batch) = (self.members, std::mem::take(&mut self.waiting));
        self.waiting_bytes = 0;
        self.workers.run(
            batch.len(),
            |place| members.collection.near_classes(&batch[place].digest, 0),
            |place, near| match &mut self.groups {
                None => report_pairs(members, &batch[place].label, &near, 0, listener),
                Some(_) if near.is_empty() => Ok(()),
                Some(groups) => {
                    let node = groups.add_node();
                    near.iter().for_each(|near| groups.link(node, near.class as usize));
                    self.grouped.push((node, batch[place].label.clone()));
                    Ok(())
                }
            },
        )
    }
}
