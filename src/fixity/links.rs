//! Links that stand where a list has files.
//!
//! Only a manifest can describe a link. Whatever wrote any other list read through links, as
//! hashdeep and `sha256sum` do, so a link at or above a listed path is followed.

use std::collections::HashSet;
use std::io;
use std::iter::once;
use std::sync::{Mutex, PoisonError};

use super::loaded::LoadedList;
use super::manifest::Observation;
use super::scan::{ScanVisitor, TreeScan, Visit};
use super::scope::TreeScope;
use super::snapshot::Unread;
use super::verdict::{Content, Inventory, MatchRules, RowMatch, Status, Verdict};
use crate::core::error::Result;
use crate::core::names;
use crate::core::options::{EXCLUDE, FOLLOW};
use crate::engine::Engine;
use crate::sys::Kind;
use crate::tree::{Entry, Failure, FolderTest, Selection, WalkLog, Walked};

/// More links in a row than a system follows.
const MOST_HOPS: usize = 64;

/// Runs `job` on `walked`, in which each link that `list` goes through gives way to what it leads to.
/// A manifest would have recorded the link, so the files that it has behind one are unreadable.
pub fn read_through<R>(
    scope: &TreeScope,
    list: &LoadedList,
    walked: impl Iterator<Item = Walked>,
    enters: Option<&FolderTest>,
    job: impl FnOnce(&mut dyn Iterator<Item = Walked>) -> R,
) -> R {
    let is_listed = |path: &[u8]| list.rules().rows_beneath(&list.entries, path).next().is_some();
    let folders = Mutex::new(LinkedFolders::default());
    let folders = || folders.lock().unwrap_or_else(PoisonError::into_inner);
    let first = walked.filter_map(|walked| match walked {
        Ok(link) if link.kind == Kind::Symlink && list.is_manifest => {
            let path = link.name.relative().into_owned();
            let hides_files = list.entries.beneath(&path).any(|row| list.entries.path(row) != path);
            let problem = format!("it lies behind a link, which only {FOLLOW} reads through");
            Some(if hides_files {
                Err(Failure::new(link.name, io::Error::other(problem)))
            } else {
                Ok(link)
            })
        }
        Ok(link) if link.kind == Kind::Symlink && is_listed(&link.name.relative()) => {
            match follow(scope, list, link) {
                Ok(folder) if folder.kind == Kind::Directory => {
                    folders().add(&folder.name.relative());
                    None
                }
                followed => Some(followed),
            }
        }
        walked => Some(walked),
    });

    // One more walk takes in all the linked folders, so that new files there are found too.
    let selection =
        Selection { follow_links: true, log: WalkLog::default(), ..scope.selection.clone() };
    let leads_there = |folder: &[u8]| {
        let folders = folders();
        (folders.above.contains(folder) || folders.hold(folder))
            && enters.is_none_or(|it| it(folder))
    };
    let second = once(()).filter(|()| !folders().links.is_empty());
    let second = second.flat_map(|()| selection.in_tree(scope.tree.clone(), Some(&leads_there)));
    let second = second.filter(|walked| {
        let (Ok(Entry { name, .. }) | Err(Failure { name, .. })) = walked;
        let path = name.relative();
        let is_stray_link = walked.as_ref().is_err_and(|it| it.is_link) && !is_listed(&path);
        folders().hold(&path) && !scope.is_own(&path) && !is_stray_link
    });
    job(&mut first.chain(second))
}

#[derive(Default)]
struct LinkedFolders {
    links: HashSet<Vec<u8>>,
    /// The folders on the way to them.
    above: HashSet<Vec<u8>>,
}

impl LinkedFolders {
    fn add(&mut self, link: &[u8]) {
        self.links.insert(link.into());
        self.above.extend(names::lineage(link).map(Vec::from));
    }

    fn hold(&self, path: &[u8]) -> bool {
        names::lineage(path).any(|it| self.links.contains(it))
    }
}

/// What a link leads to. If that cannot be read, the files beneath it are unreadable, and not
/// missing. A file that has become such a link is changed.
fn follow(scope: &TreeScope, list: &LoadedList, link: Entry) -> Walked {
    let (root, path) = (scope.tree.root(), link.name.relative().into_owned());
    let fail = |problem: &str| Err(Failure::new(link.name.clone(), io::Error::other(problem)));
    let real = link.name.path.canonicalize().ok().filter(|_| scope.tree.local_root().is_some());
    let Some((real, target)) = real.zip(scope.tree.find(&path, true)) else {
        return match list.entries.find(&path) {
            Some(_) => Ok(link),
            None => {
                fail("a link on the way to it leads nowhere, or lies within an image or archive")
            }
        };
    };
    if root.canonicalize().is_ok_and(|root| !real.starts_with(root)) {
        // On a mounted system disk, `/usr/bin` means that disk's folder, and not this machine's.
        let written = link.link_target().unwrap_or_default();
        if written.strip_prefix(b"/").is_some_and(|it| scope.tree.find(it, false).is_some()) {
            return fail(&format!(
                "an absolute link may mean a place within the root or outside it; {FOLLOW} reads the one outside"
            ));
        }
        let text = format!(
            "read through this link, which leads out of the root to {}",
            names::shown(&real)
        );
        scope.selection.log.notice(&link.name, &text);
    }
    Ok(target)
}

/// For a list that is to become a manifest, which records the links themselves: checks the files
/// that it has through links, and drops their records.
pub fn verify_and_drop(engine: &Engine, scope: &TreeScope, list: &mut LoadedList) -> Result<()> {
    if list.is_manifest || scope.tree.local_root().is_none() {
        return Ok(());
    }
    let selection = Selection { log: WalkLog::default(), stat: false, ..scope.selection.clone() };
    let links = selection.in_tree(scope.tree.clone(), None).flatten();
    let links = links.filter(|entry| entry.kind == Kind::Symlink).map(Ok);
    let rules = MatchRules { listed_only: true, ..list.rules() };
    let scan = TreeScan { engine, scope, list, rules, outputs: &[], extra: &[] };
    let (verdicts, _) =
        read_through(scope, list, links, None, |it| scan.run(it, None, &mut Reader))?;
    let mut verified = HashSet::new();
    for Verdict { finding, row, .. } in verdicts.selected() {
        match finding.status {
            Status::Ok => verified.extend(row),
            Status::Missing => {}
            status => {
                let path = names::printable(finding.path);
                let problem = format!(
                    "{path}, which it has through a link, is {status}; restore it, or leave it out with {EXCLUDE}"
                );
                return Err(list.refuse(None, &problem));
            }
        }
    }
    list.retain(|row| !verified.contains(&row));
    Ok(())
}

/// Reads every file, and notes nothing.
struct Reader;

impl ScanVisitor for Reader {
    const RESUMED_IS_VERIFIED: bool = false;

    fn visit(&mut self, _: &Entry, _: &[u8], _: RowMatch) -> Visit<'_> {
        Visit::Read
    }

    fn file(&mut self, _: Observation, _: RowMatch, _: Status, _: bool) -> Result<()> {
        Ok(())
    }

    fn recorded_time(&self, _: usize) -> Option<u64> {
        None
    }
}

/// For a manifest, or the listing of an archive: in place of each link that `other` goes through,
/// puts the records that it leads to.
pub fn resolve(own: &mut Inventory, other: &LoadedList, unread: &mut Unread) {
    let (mut added, mut is_replaced) = (Inventory::default(), vec![false; own.len()]);
    for (row, link) in own.paths().enumerate().filter(|it| is_link(own, it.0)) {
        let listed = Vec::from_iter(other.rules().rows_beneath(&other.entries, link));
        is_replaced[row] = !listed.is_empty();
        if is_replaced[row] && real_path(own, link).is_none_or(|it| own.beneath(&it).is_empty()) {
            unread.push(link, b"it is a link to something that is not recorded", ());
        }
        for path in listed.into_iter().map(|row| other.entries.path(row)) {
            if let Some(target) = real_path(own, path).and_then(|real| own.find(&real)) {
                added.add(path, own.content(target), 0);
            }
        }
    }
    own.retain(|row, _| !is_replaced[row]);
    added.contents().for_each(|(path, content)| own.add(path, content, 0));
    unread.sort();
}

pub fn is_link(entries: &Inventory, row: usize) -> bool {
    matches!(entries.content(row), Content::Link(_))
}

/// A path with the recorded links in it resolved. `None` if they lead out of the root, or loop.
fn real_path(entries: &Inventory, path: &[u8]) -> Option<Vec<u8>> {
    let separates = |byte: &u8| *byte == b'/';
    let mut left = Vec::from_iter(path.rsplit(separates));
    let (mut real, mut hops) = (Vec::new(), 0);
    while let Some(component) = left.pop() {
        match component {
            b"" | b"." => continue,
            b".." => _ = real.pop()?,
            name => real.push(name),
        }
        if let Some(Content::Link(target)) =
            entries.find(&real.join(&b'/')).map(|it| entries.content(it))
        {
            hops += 1;
            (hops <= MOST_HOPS && !target.starts_with(b"/")).then(|| real.pop())?;
            left.extend(target.rsplit(separates));
        }
    }
    Some(real.join(&b'/'))
}
