//! Joins the shares of a run into the manifest that one run would have written.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::event::{Event, Listener, NoticeKind, Standing};
use crate::core::error::{Error, Result};
use crate::core::names::{self, shown};
use crate::list::share::{Ending, Opening, Reader};
use crate::list::{INCOMPLETE, holds_hashes};

type Share<'a> = Reader<'a, BufReader<File>>;

/// Refuses shares that are not one complete set. Those in files are checked to their ends before
/// anything is written; a pipe can be checked only as it is read.
/// `target` is the file that the result replaces, which a set with no records must not empty.
pub fn merge(paths: &[PathBuf], target: Option<&Path>, listener: &mut Listener) -> Result<()> {
    let mut shares = paths.iter().map(|path| open(path)).collect::<Result<Vec<_>>>()?;
    require_one_set(&shares)?;
    let rereadable = paths.iter().filter(|path| path.is_file());
    require_same_trees(rereadable.map(|path| open(path)?.read_through()))?;

    let mut next = BinaryHeap::new();
    for (index, share) in shares.iter_mut().enumerate() {
        next.extend(share.take_place().map(|place| Reverse((place, index))));
    }
    if let Some(target) = target.filter(|target| next.is_empty() && holds_hashes(target)) {
        return Err(Error::Refused(format!(
            "the shares hold no files (was the drive mounted?), so {} is left as it was",
            shown(target)
        )));
    }
    // Shares without records have been read to their ends by now.
    if !next.is_empty() || shares.iter().any(Reader::has_unread) {
        let merged = format!("## Merged from {} shares\n## ", shares.len());
        let header = [&shares[0].opening.header[..], merged.as_bytes()].concat();
        header
            .split(|&byte| byte == b'\n')
            .try_for_each(|line| listener(Event::Merged(line, b'\n')))?;
    }
    let terminator = shares[0].opening.terminator;
    while let Some(Reverse((_, index))) = next.pop() {
        let share = &mut shares[index];
        while let Some(record) = share.next_record()? {
            listener(Event::Merged(record, terminator))?;
        }
        next.extend(share.take_place().map(|place| Reverse((place, index))));
    }
    let endings = require_same_trees(shares.into_iter().map(Reader::read_through))?;
    let unread = endings.iter().map(|ending| ending.unread).fold(0, u64::saturating_add);
    if unread > 0 {
        listener(Event::Merged(format!("{INCOMPLETE}{unread} unread").as_bytes(), terminator))?;
    }
    for Ending { path, unread, .. } in endings.iter().filter(|ending| ending.unread > 0) {
        let text = format!("the manifest lacks {unread} input(s) that this share could not read");
        listener(Event::about(names::bytes(*path), NoticeKind::Incomplete(&text)))?;
    }
    listener(Event::Conclusion(Standing::Read))
}

fn open(path: &Path) -> Result<Share<'_>> {
    Reader::open(BufReader::new(File::open(path).map_err(Error::at(path))?), path)
}

fn require_one_set(shares: &[Share]) -> Result<()> {
    let Some(first) = shares.first() else { return Err(Error::Refused("name the shares".into())) };
    let Opening { header, settings, shard, .. } = &first.opening;
    for Reader { opening, path, .. } in shares {
        let differences = [
            (opening.shard.count != shard.count, "number of shares"),
            (opening.header != *header, "digests"),
            (opening.settings != *settings, "settings"),
        ];
        if let Some((_, what)) = differences.iter().find(|difference| difference.0) {
            return Err(mismatch(first.path, path, what));
        }
    }
    let numbered =
        shares.iter().map(|it| (it.opening.shard.number, it.path)).sorted().collect_vec();
    if let Some([(number, one), (_, other)]) = numbered.array_windows().find(|[a, b]| a.0 == b.0) {
        let (one, other, count) = (shown(one), shown(other), shard.count);
        return Err(Error::Refused(format!(
            "{one} and {other} are both share {number}/{count}; give it once"
        )));
    }
    let is_absent = |number: &u32| numbered.binary_search_by_key(number, |share| share.0).is_err();
    let missing = shard.count as usize - shares.len();
    if missing == 0 {
        return Ok(());
    }
    let absent = (1..=shard.count).filter(is_absent).take(10);
    let absent = absent.map(|number| format!("{number}/{}", shard.count)).join(", ");
    let more = if missing > 10 { format!(" and {} more", missing - 10) } else { String::new() };
    let advice = "make each with --shard and merge them all";
    Err(Error::Refused(format!("missing share {absent}{more}; {advice}")))
}

/// Refuses shares whose runs were given other paths, or saw other files beneath them.
fn require_same_trees<'a>(
    endings: impl Iterator<Item = Result<Ending<'a>>>,
) -> Result<Vec<Ending<'a>>> {
    let endings = endings.collect::<Result<Vec<_>>>()?;
    if let Some(other) = endings.iter().find(|ending| ending.arguments != endings[0].arguments) {
        return Err(mismatch(endings[0].path, other.path, "paths that they were given"));
    }
    let filled: HashMap<u64, &Path> = (endings.iter())
        .flat_map(|ending| ending.folders.filled.iter().map(|&argument| (argument, ending.path)))
        .collect();
    for Ending { path, folders, .. } in &endings {
        if let Some(other) = folders.empty.iter().find_map(|argument| filled.get(argument)) {
            let (share, other) = (shown(path), shown(other));
            return Err(Error::Refused(format!(
                "{share} found a folder empty in which {other} found files (was the drive \
                 mounted?); make it again"
            )));
        }
    }
    // One that could not list a folder has met fewer names, and marks the result as incomplete.
    let mut whole =
        endings.iter().filter(|it| it.unread == 0 && it.names.is_some()).tuple_windows();
    if let Some((one, other)) = whole.find(|(one, other)| one.names != other.names) {
        let (one, other) = (shown(one.path), shown(other.path));
        return Err(Error::Refused(format!(
            "{one} and {other} did not find the same files; make the shares again, outside the \
             tree and while nothing changes it"
        )));
    }
    Ok(endings)
}

fn mismatch(one: &Path, other: &Path, what: &str) -> Error {
    let (one, other) = (shown(one), shown(other));
    let advice = "make every share with the same command, but for the I of --shard";
    Error::Refused(format!("{one} and {other} differ in the {what}; {advice}"))
}
