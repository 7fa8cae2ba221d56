//! Loads the known hashes of a run, and works out which digests they call for.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::known::Known;
use super::near::Near;
use super::rules::Rules;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithms, Exact};
use crate::known::Set;
use crate::list::{self, Format, Item, ListFile};

/// A source of known hashes. hashdeep loads each as it meets it, so each has settings of its own.
#[derive(Debug)]
pub struct List {
    pub source: Source,
    /// Its digests join those that were chosen.
    pub adds_algorithms: bool,
    pub reports_failure: bool,
    pub reports_bad_lines: bool,
}

#[derive(Debug)]
pub enum Source {
    File(PathBuf),
    /// One digest, named after its own text.
    Digest(Exact, Vec<u8>, String),
}

/// What holds for all the lists of a run.
pub struct Loader<'a> {
    /// What the user said that unlabelled digests are.
    pub hint: Algorithms,
    /// md5deep's digest, which every entry must have.
    pub sole_digest: Option<Exact>,
    /// Whether an entry may match by a similarity digest, at `threshold` or better.
    pub matches_near: bool,
    pub threshold: Option<u32>,
    pub rules: Rules,
    /// Hears of the lists and lines that are passed over.
    pub warn: &'a dyn Fn(&dyn Display),
}

impl Loader<'_> {
    /// The known entries, and the digests that a manifest would show: `chosen` and the lists' own.
    pub fn load(&self, lists: &[List], chosen: Algorithms) -> Result<(Known, Algorithms)> {
        let (mut set, mut is_complete) = (Set::default(), true);
        let (mut columns, mut allowed) = (chosen.clone(), chosen);
        let mut numbers = Vec::new();
        for list in lists {
            let Some(number) = self.load_one(&mut set, list, &mut is_complete)? else { continue };
            if list.adds_algorithms {
                let guesses: Vec<_> = set.ambiguities(number).flat_map(|it| it.to_vec()).collect();
                let own = set.algorithms_of(number);
                columns.extend(own.iter().copied().filter(|it| !guesses.contains(it)));
                allowed.extend(own.iter().copied());
            }
            if self.sole_digest.is_none() && list.reports_failure {
                self.warn_of_other_columns(&set, numbers.last().copied(), number);
            }
            numbers.push(number);
        }
        let mut algorithms: Algorithms =
            set.algorithms().iter().copied().filter(|it| allowed.contains(it)).collect();
        let near = if self.matches_near {
            Near::gather(&set, &numbers, &algorithms, self.threshold)?
        } else {
            Near::default()
        };
        algorithms.extend(near.algorithms());
        Ok((Known { set, algorithms, near, rules: self.rules, is_complete }, columns))
    }

    /// The list's number, if it could be used at all.
    fn load_one(
        &self,
        set: &mut Set,
        list: &List,
        is_complete: &mut bool,
    ) -> Result<Option<usize>> {
        let mut bad_line = |error: Error| {
            *is_complete = false;
            if list.reports_bad_lines {
                (self.warn)(&error);
            }
            Ok(())
        };
        let loaded = match (&list.source, self.sole_digest) {
            (Source::Digest(exact, bytes, name), _) => {
                set.add_digest((*exact).into(), bytes, name.as_bytes())
            }
            (Source::File(path), Some(exact)) => set.load_only(path, exact.into(), &mut bad_line),
            (Source::File(path), None) => set.load(path, &self.hint, &mut bad_line),
        };
        match loaded {
            Ok(number) => Ok(Some(number)),
            // A header that names an unknown digest, or damage that cannot be read past.
            Err(error @ Error::Damaged { line: Some(_), .. }) => Err(error),
            Err(error) => {
                *is_complete = false;
                if list.reports_failure {
                    (self.warn)(&error);
                }
                Ok(None)
            }
        }
    }

    fn warn_of_other_columns(&self, set: &Set, previous: Option<usize>, list: usize) {
        let header = |list| match set.sources(list) {
            [source] if source.format == Format::Hashdeep.to_string() => Some(&source.columns),
            _ => None,
        };
        if previous.and_then(header).zip(header(list)).is_some_and(|(before, now)| before != now) {
            let name = names::shown(set.path(list));
            (self.warn)(&format_args!(
                "{name}: its columns differ from those of the previous list"
            ));
        }
    }
}

/// Whether a file is a list with at least one usable entry, an index or a database.
pub fn holds_hashes(path: &Path) -> bool {
    // Opening a pipe to look would take its data, or wait for some.
    if !path.is_file() {
        return false;
    }
    match list::open(path, &[]) {
        Ok(ListFile::Text(mut list)) => {
            while let Ok(Some(item)) = list.next_item() {
                if matches!(item, Item::Entry(_)) {
                    return true;
                }
            }
            false
        }
        opened => opened.is_ok(),
    }
}
