//! Many digests of one algorithm, searchable for those near another.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;

use super::digest::{ParsedDigest, is_distance};
use super::parse::FULL_SCORE;
use super::ssdeep;
use crate::core::options::THRESHOLD;
use crate::core::record::Similarity;

const DEFAULT_LEAST_SCORE: u32 = 1;
const DEFAULT_GREATEST_DISTANCE: u32 = 100;

/// A member that is near enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberMatch {
    pub member: usize,
    pub score: u32,
}

/// A class that is near enough. Members with equal digests form one class, and are scored once.
#[derive(Clone, Copy, Debug)]
pub struct ClassMatch {
    pub class: u32,
    pub score: u32,
}

/// Members are numbered from 0 as they are added. The first search indexes them.
#[derive(Debug)]
pub struct Collection {
    /// `None` for exact digests.
    algorithm: Option<Similarity>,
    threshold: u32,
    digests: Vec<ParsedDigest>,
    index: OnceLock<ClassIndex>,
}

impl Collection {
    /// `threshold` is the least score that matches, or for TLSH the greatest distance.
    pub fn new(algorithm: Similarity, threshold: Option<u32>) -> Result<Self, String> {
        let threshold = match threshold {
            None if is_distance(algorithm) => DEFAULT_GREATEST_DISTANCE,
            None => DEFAULT_LEAST_SCORE,
            Some(given) if given <= FULL_SCORE || is_distance(algorithm) => given,
            Some(given) => {
                let name = algorithm.name();
                return Err(format!("{THRESHOLD} {given}: {name} scores run from 0 to 100"));
            }
        };
        Ok(Self { algorithm: Some(algorithm), threshold, ..Self::exact() })
    }

    /// A collection of exact digests, in which only equals match.
    pub fn exact() -> Self {
        let (digests, index) = Default::default();
        Self { algorithm: None, threshold: FULL_SCORE, digests, index }
    }

    pub fn push(&mut self, digest: ParsedDigest) {
        self.index.take();
        self.digests.push(digest);
    }

    /// The classes near a member that have a later member.
    pub fn near_classes_after(&self, member: usize) -> Vec<ClassMatch> {
        self.near_classes(&self.digests[member], member + 1)
    }

    /// The classes near `query` that have a member numbered `from` or more, in no order.
    pub fn near_classes(&self, query: &ParsedDigest, from: usize) -> Vec<ClassMatch> {
        let index = self.index();
        let classes = &index.classes;
        let first = classes.partition_point(|members| last(members) < from) as u32;
        let equal = || {
            let class = index.class_of(query, &self.digests).filter(|&class| class >= first);
            class.map(|class| ClassMatch { class, score: FULL_SCORE })
        };
        let mut near = Vec::new();
        let mut offer = |class, score| {
            if self.admits(score) {
                near.push(ClassMatch { class, score });
            }
        };
        match (query, &index.grams) {
            (ParsedDigest::Exact(_), _) => near.extend(equal()),
            (ParsedDigest::Ssdeep(query), Some(grams)) => {
                let equal = equal();
                grams.search(query, first, |class, score| {
                    if equal.is_none_or(|equal| equal.class != class) {
                        offer(class, score);
                    }
                });
                near.extend(equal);
            }
            _ => {
                for (members, class) in classes[first as usize..].iter().zip(first..) {
                    if let Some(score) = query.score(&self.digests[last(members)]) {
                        offer(class, score);
                    }
                }
            }
        }
        near
    }

    /// The members of `near` that are numbered `from` or more, in order.
    pub fn matches(&self, near: &[ClassMatch], from: usize) -> Vec<MemberMatch> {
        let mut matches = Vec::new();
        for &ClassMatch { class, score } in near {
            let members = self.members(class);
            let wanted = &members[members.partition_point(|&member| (member as usize) < from)..];
            let matched = |&member| MemberMatch { member: member as usize, score };
            matches.extend(wanted.iter().map(matched));
        }
        matches.sort_unstable_by_key(|found| found.member);
        matches
    }

    pub fn class_count(&self) -> usize {
        self.index().classes.len()
    }

    /// A class's members, in order. There is at least one.
    pub fn members(&self, class: u32) -> &[u32] {
        &self.index().classes[class as usize]
    }

    fn admits(&self, score: u32) -> bool {
        let is_distance = self.algorithm.is_some_and(is_distance);
        if is_distance { score <= self.threshold } else { score >= self.threshold }
    }

    fn index(&self) -> &ClassIndex {
        // The index skips pairs that score 0, so it cannot serve a threshold of 0.
        let indexed = self.algorithm == Some(Similarity::Ssdeep) && self.threshold > 0;
        self.index.get_or_init(|| ClassIndex::new(&self.digests, indexed))
    }
}

type ClassMembers = SmallVec<[u32; 4]>;

fn last(members: &ClassMembers) -> usize {
    members[members.len() - 1] as usize
}

#[derive(Debug)]
struct ClassIndex {
    /// Ordered by their last members, so that those which reach past any member form a suffix.
    classes: Vec<ClassMembers>,
    /// Each class's last member, found by its digest.
    lasts: HashTable<u32>,
    hasher: RandomState,
    grams: Option<ssdeep::SsdeepIndex>,
}

impl ClassIndex {
    fn new(digests: &[ParsedDigest], indexed: bool) -> Self {
        let hasher = RandomState::default();
        let hash = |&member: &u32| hasher.hash_one(&digests[member as usize]);
        let mut lasts = HashTable::with_capacity(digests.len());
        let mut classes = vec![ClassMembers::new(); digests.len()];
        for member in (0..digests.len() as u32).rev() {
            let is_equal = |&other: &u32| digests[other as usize] == digests[member as usize];
            let last = *lasts.entry(hash(&member), is_equal, hash).or_insert(member).get();
            classes[last as usize].push(member);
        }
        classes.retain(|members| !members.is_empty());
        classes.iter_mut().for_each(|members| members.reverse());
        let ssdeep_digests = classes.iter().filter_map(|members| match &digests[last(members)] {
            ParsedDigest::Ssdeep(digest) => Some(**digest),
            _ => None,
        });
        let grams = indexed.then(|| ssdeep::SsdeepIndex::new(ssdeep_digests.collect()));
        Self { classes, lasts, hasher, grams }
    }

    fn class_of(&self, digest: &ParsedDigest, digests: &[ParsedDigest]) -> Option<u32> {
        let is_equal = |&member: &u32| digests[member as usize] == *digest;
        let member = *self.lasts.find(self.hasher.hash_one(digest), is_equal)?;
        Some(self.classes.partition_point(|members| last(members) < member as usize) as u32)
    }
}
