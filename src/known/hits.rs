//! The entries that share a digest with one file.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::SmallVec;

use super::entry::KnownEntry;
use super::id::EntryId;
use crate::core::record::Algorithms;

/// How an entry compares with a file. What either lacks is not compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Agreement {
    /// The algorithms whose digests are equal.
    pub agrees: Algorithms,
    pub differs: Algorithms,
    pub size_differs: bool,
}

impl Agreement {
    pub fn is_full(&self) -> bool {
        self.differs.is_empty() && !self.size_differs
    }
}

/// An entry that shares a digest with the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit<'a> {
    pub id: EntryId,
    /// Which of its list's [sources](super::KnownList::sources) holds it.
    pub source: usize,
    pub name: Option<&'a [u8]>,
    pub package: Option<&'a [u8]>,
    pub agreement: &'a Agreement,
}

/// The entries of one source that have the same [`Agreement`] with the file.
#[derive(Debug)]
struct Group {
    first: StoredHit,
    source: usize,
    agreement: Agreement,
}

#[derive(Clone, Debug)]
struct StoredHit {
    id: EntryId,
    group: usize,
    /// The name and then the package, in [`Hits::texts`].
    name: Range<usize>,
    package_end: usize,
}

/// The answer to a lookup. No method's cost grows with the number of identical entries.
#[derive(Debug, Default)]
pub struct Hits {
    /// In list order.
    groups: SmallVec<[Group; 1]>,
    /// The entries that have names, by folded name and then in list order.
    named: Vec<StoredHit>,
    texts: Vec<u8>,
}

impl Hits {
    /// For each source and each [`Agreement`], the first entry that has it. In list order.
    pub fn distinct(&self) -> impl Iterator<Item = Hit<'_>> + Clone {
        self.groups.iter().map(|group| self.hit(&group.first))
    }

    /// In list order, every entry whose name equals `name` but for ASCII case.
    #[cfg(feature = "cli")]
    pub fn named<'a>(&'a self, name: &'a [u8]) -> impl Iterator<Item = Hit<'a>> + Clone {
        let order = move |member: &StoredHit| folded_order(&self.texts[member.name.clone()], name);
        let start = self.named.partition_point(|member| order(member).is_lt());
        let members = self.named[start..].iter().take_while(move |member| order(member).is_eq());
        members.map(|member| self.hit(member))
    }

    fn hit(&self, member: &StoredHit) -> Hit<'_> {
        let text = |range| Some(&self.texts[range]).filter(|text: &&[u8]| !text.is_empty());
        let Group { source, agreement, .. } = &self.groups[member.group];
        let (name, package) = (member.name.clone(), member.name.end..member.package_end);
        Hit { id: member.id, source: *source, name: text(name), package: text(package), agreement }
    }

    /// Entries with the same agreement must arrive in list order.
    pub(super) fn add(&mut self, id: EntryId, entry: KnownEntry<'_>, agreement: &Agreement) {
        let source = entry.shape.source;
        let alike = |group: &Group| {
            (group.first.id.list, group.source, &group.agreement) == (id.list, source, agreement)
        };
        let group = self.groups.iter().rposition(alike);
        if group.is_some() && entry.name.is_none() {
            return;
        }
        let start = self.texts.len();
        self.texts.extend_from_slice(entry.name.unwrap_or_default());
        let name = start..self.texts.len();
        self.texts.extend_from_slice(entry.package.unwrap_or_default());
        let (is_new, group) = (group.is_none(), group.unwrap_or(self.groups.len()));
        let member = StoredHit { id, group, name, package_end: self.texts.len() };
        if is_new {
            let (first, agreement) = (member.clone(), agreement.clone());
            self.groups.push(Group { first, source, agreement });
        }
        if entry.name.is_some() {
            self.named.push(member);
        }
    }

    pub(super) fn sort(&mut self) {
        if self.groups.len() <= 1 && self.named.len() <= 1 {
            return;
        }
        self.groups.sort_by_key(|group| group.first.id);
        let mut moved_to = vec![0; self.groups.len()];
        for (number, group) in self.groups.iter_mut().enumerate() {
            moved_to[std::mem::replace(&mut group.first.group, number)] = number;
        }
        self.named.iter_mut().for_each(|member| member.group = moved_to[member.group]);
        let name = |member: &StoredHit| &self.texts[member.name.clone()];
        self.named.sort_unstable_by(|a, b| folded_order(name(a), name(b)).then(a.id.cmp(&b.id)));
    }
}

fn folded_order(left: &[u8], right: &[u8]) -> Ordering {
    left.iter().map(u8::to_ascii_lowercase).cmp(right.iter().map(u8::to_ascii_lowercase))
}
