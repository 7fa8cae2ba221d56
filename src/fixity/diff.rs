//! Compares two lists, as if the newer were a tree.

use itertools::Itertools;

use super::loaded::{LoadedList, are_short};
use super::snapshot::{SpecialFiles, Unread};
use super::verdict::{
    Comparison, Content, Finding, MatchRules, Note, Seen, Status, Verdict, Verdicts, rearrange,
};
use crate::core::error::{Error, Result};
use crate::core::names::{self, file_name};
use crate::core::options::ALGORITHM;
use crate::list::DigestColumn;

/// With this many files changed and none alike, two algorithms are likelier than one.
const SUSPICIOUS_CHANGES: usize = 3;

/// For each of the old list's columns, the new list's column of the same exact algorithm.
pub fn pair_columns(old: &LoadedList, new: &LoadedList) -> Result<Vec<Option<usize>>> {
    let pair = |column: &DigestColumn| {
        let mut exact = column.likely().iter().filter(|one| one.is_exact());
        exact.find_map(|one| new.columns.iter().position(|other| other.likely().contains(one)))
    };
    let pairs: Vec<_> = old.columns.iter().map(pair).collect();
    if pairs.iter().all(Option::is_none) && !old.entries.is_empty() && !new.entries.is_empty() {
        let [old, new] = [old, new].map(|one| format!("{} has {}", one.name(), one.digest_names()));
        let advice = "audit the files against each list instead";
        return Err(Error::Refused(format!("no algorithm in common: {old} and {new}; {advice}")));
    }
    Ok(pairs)
}

/// What to say of a list when every file differs, if it does not state its algorithm.
pub fn doubt(list: &LoadedList) -> Option<String> {
    let of_column = |column: &DigestColumn| column.doubt([column.likeliest()], true);
    Some(format!("{}: {}", list.name(), list.columns.iter().find_map(of_column)?))
}

/// Compares the paths that `selects`, by the columns that [`pair_columns`] gave.
pub fn compare<'a>(
    old: &'a LoadedList,
    new: &LoadedList,
    pairs: &[Option<usize>],
    unread: &Unread,
    selects: impl Fn(&[u8]) -> bool,
) -> Result<Verdicts<'a>> {
    let rules = MatchRules {
        comparable: pairs.iter().zip(0..).map(|(pair, n)| u64::from(pair.is_some()) << n).sum(),
        aliases: (!old.is_manifest || !new.is_manifest).then(|| old.aliases()),
        ..old.rules()
    };
    let mut comparison = Comparison::new(&old.entries, rules, |row| {
        (new.is_manifest || matches!(old.entries.content(row), Content::File { .. }))
            && selects(old.entries.path(row))
    });
    for (index, path) in unread.paths().enumerate().dedup_by(|one, other| one.1 == other.1) {
        comparison.fail(path, &String::from_utf8_lossy(unread.body(index)));
    }
    // What one side could not read is neither new nor missing on the other.
    let selects = |path: &[u8]| selects(path) && !is_unread(unread, path);

    for (row, path) in new.entries.paths().enumerate().filter(|(_, path)| selects(path)) {
        let (mut content, paired) =
            (new.entries.content(row), rearrange(new.entries.body(row), pairs));
        if let Content::File { digests, .. } = &mut content {
            *digests = paired.packed();
        }
        if let Some(place) = comparison.locate(path) {
            comparison.see(path, place, Seen::Now(content));
        }
    }
    let paired = old.columns.iter().zip(pairs).filter(|(_, pair)| pair.is_some());
    let is_short = are_short(paired.map(|(column, _)| column));
    let keeps_name = |row, path: &[u8]| file_name(old.entries.path(row)) == file_name(path);
    let verdicts = comparison.finish(is_short.then_some(&keeps_name));

    // Digests of one length can be of two algorithms, and then every file would seem changed.
    let is_guess = |(column, pair): (&DigestColumn, &Option<usize>)| {
        pair.is_none_or(|other| column.algorithm().and(new.columns[other].algorithm()).is_none())
    };
    let findings = || verdicts.iter().map(|verdict| verdict.finding);
    if old.columns.iter().zip(pairs).all(is_guess)
        && !findings().any(|one| one.status == Status::Ok || one.from.or(one.survives_at).is_some())
        && findings().filter(|one| one.status == Status::Changed).count() >= SUSPICIOUS_CHANGES
    {
        return Err(Error::Refused(format!(
            "{} and {} share no digest, and may have no algorithm in common; \
             if they were made with the same one, name it with {ALGORITHM}",
            old.name(),
            new.name(),
        )));
    }
    Ok(verdicts)
}

fn is_unread(unread: &Unread, path: &[u8]) -> bool {
    !unread.is_empty() && names::lineage(path).any(|it| unread.find(it).is_some())
}

/// Adds to the `verdicts` on two trees each special file that has come, gone or changed its kind.
pub fn with_special_files<'a>(
    verdicts: impl Iterator<Item = Verdict<'a>>,
    [(old, then), (new, now)]: [(&'a LoadedList, &'a SpecialFiles); 2],
    unread: &Unread,
) -> impl Iterator<Item = Verdict<'a>> {
    let paths = then.keys().merge(now.keys()).dedup();
    let differing =
        paths.filter(|&path| then.get(path) != now.get(path) && !is_unread(unread, path));
    let special = differing.sorted_by(|one, other| names::order(one, other)).map(move |path| {
        let (status, note) = match (then.contains_key(path), now.contains_key(path)) {
            (true, true) => (Status::Changed, Note::OtherSpecial),
            (true, _) if new.entries.find(path).is_some() => (Status::Changed, Note::WasSpecial),
            (true, _) => (Status::Missing, Note::Special),
            _ if old.entries.find(path).is_some() => (Status::Changed, Note::NowSpecial),
            _ => (Status::New, Note::Special),
        };
        let finding = Finding { note: Some(note), ..Finding::new(status, path) };
        Verdict { finding, row: None, is_selected: true, is_unknown_content: false }
    });
    // A file that trades places with a special one is changed, and not also new or missing.
    let others = verdicts.filter(move |Verdict { finding, .. }| {
        !matches!(finding.status, Status::New | Status::Copied | Status::Missing)
            || !(then.contains_key(finding.path) || now.contains_key(finding.path))
    });
    others
        .merge_by(special, |one, other| names::order(one.finding.path, other.finding.path).is_le())
}
