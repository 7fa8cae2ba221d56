//! Loads the known hashes of a run, and works out which digests they call for.

use std::fmt::Display;
use std::path::PathBuf;

use super::known::KnownHashes;
use super::rules::HashdeepRules;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithms, Exact};
use crate::known::{KnownList, KnownSet, SimilarEntries};
use crate::list::ListFormat;

/// One list on the command line. As in hashdeep, only the flags before a list apply to it, so each
/// has settings of its own.
#[derive(Debug)]
pub struct ListArgument {
    pub source: ListSource,
    /// Its algorithms are computed and printed too.
    pub adds_algorithms: bool,
    pub reports_failure: bool,
    pub reports_bad_lines: bool,
}

#[derive(Debug)]
pub enum ListSource {
    File(PathBuf),
    /// One digest, named after its own text.
    Digest(Exact, Vec<u8>, String),
}

/// What holds for all the lists of a run.
pub struct ListLoader<'a> {
    /// What the user said that unlabelled digests are.
    pub hint: Algorithms,
    /// md5deep's digest, which every entry must have.
    pub sole_digest: Option<Exact>,
    /// Whether an entry may match by a similarity digest, at `threshold` or better.
    pub matches_near: bool,
    pub threshold: Option<u32>,
    pub rules: HashdeepRules,
    /// Hears of the lists and lines that are passed over.
    pub warn: &'a dyn Fn(&dyn Display),
}

impl ListLoader<'_> {
    /// The known entries, and the digests that a manifest would show: `chosen` and the lists' own.
    pub fn load(
        &self,
        lists: &[ListArgument],
        chosen: Algorithms,
    ) -> Result<(KnownHashes, Algorithms)> {
        let (mut loaded, mut is_complete) = (Vec::<KnownList>::new(), true);
        let (mut columns, mut allowed) = (chosen.clone(), chosen);
        for argument in lists {
            let Some(list) = self.load_one(argument, &mut is_complete)? else { continue };
            if argument.adds_algorithms {
                let unsettled = list.columns().filter(|(_, column)| !column.is_settled());
                let guesses: Vec<_> = unsettled.flat_map(|(_, it)| it.likely().to_vec()).collect();
                let own = list.algorithms();
                columns.extend(own.iter().copied().filter(|it| !guesses.contains(it)));
                allowed.extend(own.iter().copied());
            }
            let headers = loaded.last().and_then(header).zip(header(&list));
            let differs = headers.is_some_and(|(previous, own)| previous != own);
            if differs && self.sole_digest.is_none() && argument.reports_failure {
                let problem = "its columns differ from those of the previous list";
                (self.warn)(&format_args!("{}: {problem}", names::shown(&list.path)));
            }
            list.caveats().filter(|_| argument.reports_failure).for_each(|it| (self.warn)(&it));
            loaded.push(list);
        }
        let (set, mut similar) = (KnownSet::new(loaded), SimilarEntries::default());
        let mut algorithms: Algorithms =
            set.algorithms().iter().copied().filter(|it| allowed.contains(it)).collect();
        if self.matches_near {
            let mut lists = set.lists.iter().enumerate();
            lists.try_for_each(|list| similar.add(list, &algorithms, self.threshold))?;
        }
        algorithms.extend(similar.algorithms());
        Ok((KnownHashes { set, algorithms, similar, rules: self.rules, is_complete }, columns))
    }

    /// `None` if the list cannot be used at all.
    fn load_one(&self, list: &ListArgument, is_complete: &mut bool) -> Result<Option<KnownList>> {
        let mut bad_line = |error: Error| {
            *is_complete = false;
            if list.reports_bad_lines {
                (self.warn)(&error);
            }
            Ok(())
        };
        let loaded = match (&list.source, self.sole_digest) {
            (ListSource::Digest(exact, bytes, name), _) => {
                KnownList::of_digest((*exact).into(), bytes, name)
            }
            (ListSource::File(path), Some(exact)) => {
                KnownList::load_only(path, exact.into(), &mut bad_line)
            }
            (ListSource::File(path), None) => KnownList::load(path, &self.hint, &mut bad_line),
        };
        match loaded {
            Ok(list) => Ok(Some(list)),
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
}

/// The columns of a hashdeep list.
fn header(list: &KnownList) -> Option<&[Algorithms]> {
    match list.sources() {
        [source] if source.format == ListFormat::Hashdeep.to_string() => Some(&source.columns),
        _ => None,
    }
}
