//! What each personality's flags ask for, in terms that both share.

use clap::ArgMatches;

use super::flags::{HashdeepFlags, Md5deepFlags};
use super::messages::{EarlyExit, refuse_if};
use crate::core::names;
use crate::core::record::{Algorithms, Exact};
use crate::jobs::hash::{ListArgument, ListSource, Wanted};
use crate::list::write::Md5deepLayout;

#[derive(Debug, Default)]
pub struct HashRequest {
    pub task: HashTask,
    /// The digests of `-c`, or md5deep's one.
    pub algorithms: Option<Algorithms>,
    /// Only the flags before a list can quiet it, and only a `-c` after it can drop its digests.
    pub lists: Vec<ListArgument>,
    /// Matching prints digests as well as names.
    pub matches_have_digests: bool,
    pub ignore_case: bool,
    pub threshold: Option<u32>,
    /// Present under md5deep's flags.
    pub md5deep: Option<(Exact, Md5deepLayout)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashTask {
    #[default]
    List,
    Match(Wanted),
    Audit {
        verbosity: u8,
    },
}

impl HashRequest {
    pub fn of_hashdeep(flags: &HashdeepFlags, matches: &ArgMatches) -> Result<Self, EarlyExit> {
        let tasks = [
            (flags.audit, HashTask::Audit { verbosity: flags.verbosity }),
            (flags.names_known.saturating_add(flags.rows_known), HashTask::Match(Wanted::Known)),
            (
                flags.names_unknown.saturating_add(flags.rows_unknown),
                HashTask::Match(Wanted::Unknown),
            ),
        ];
        let count: usize = tasks.iter().map(|&(count, _)| usize::from(count)).sum();
        refuse_if(count > 1, "give only one of -a, -m, -M, -x and -X, and give it once")?;
        let last_choice = places(matches, "algorithms").last();
        let lists = flags.known.iter().zip(places(matches, "known")).map(|(path, place)| {
            let is_loud = !precedes(matches, "silent", place);
            ListArgument {
                source: ListSource::File(path.clone()),
                adds_algorithms: last_choice < Some(place),
                reports_failure: is_loud,
                reports_bad_lines: is_loud,
            }
        });
        Ok(Self {
            task: tasks.iter().find(|(count, _)| *count > 0).map_or(HashTask::List, |row| row.1),
            algorithms: flags.algorithms.clone(),
            lists: lists.collect(),
            matches_have_digests: flags.rows_known > 0 || flags.rows_unknown > 0,
            ignore_case: flags.ignore_case,
            threshold: flags.threshold,
            md5deep: None,
        })
    }

    pub fn of_md5deep(
        digest: Exact,
        flags: &Md5deepFlags,
        matches: &ArgMatches,
    ) -> Result<Self, EarlyExit> {
        let is_positive = flags.names_in.len() + flags.rows_in.len() + flags.equal_to.len() > 0;
        let is_negative =
            flags.names_not_in.len() + flags.rows_not_in.len() + flags.not_equal_to.len() > 0;
        refuse_if(is_positive && is_negative, "-m, -M and -a cannot be mixed with -x, -X and -A")?;
        refuse_if(
            !is_positive && !is_negative && (flags.unused || flags.common.which),
            "-n and -w need known hashes: add -m LIST or -x LIST",
        )?;
        refuse_if(flags.size && flags.common.piece_size.is_some(), "-z cannot be used with -p")?;
        let &Md5deepFlags { size, commas, asterisk, nameless, time, triage, .. } = flags;
        Ok(Self {
            task: match (is_positive, is_negative) {
                _ if flags.unused => HashTask::Match(Wanted::UnusedEntries),
                (true, _) => HashTask::Match(Wanted::Known),
                (_, true) => HashTask::Match(Wanted::Unknown),
                _ => HashTask::List,
            },
            algorithms: Some(Algorithms::from_iter([digest])),
            lists: md5deep_lists(digest, flags, matches)?,
            matches_have_digests: flags.rows_in.len() + flags.rows_not_in.len() > 0,
            md5deep: Some((
                digest,
                Md5deepLayout { size, commas, asterisk, nameless, time, triage },
            )),
            ..Self::default()
        })
    }
}

fn md5deep_lists(
    digest: Exact,
    flags: &Md5deepFlags,
    matches: &ArgMatches,
) -> Result<Vec<ListArgument>, EarlyExit> {
    let mut sources = Vec::new();
    for (id, paths) in [
        ("names_in", &flags.names_in),
        ("rows_in", &flags.rows_in),
        ("names_not_in", &flags.names_not_in),
        ("rows_not_in", &flags.rows_not_in),
    ] {
        sources.extend(places(matches, id).zip(paths.iter().cloned().map(ListSource::File)));
    }
    for (id, texts) in [("equal_to", &flags.equal_to), ("not_equal_to", &flags.not_equal_to)] {
        for (place, text) in places(matches, id).zip(texts) {
            sources.push((place, typed_digest(digest, text)?));
        }
    }
    sources.sort_by_key(|&(place, _)| place);
    let list = |(place, source)| {
        let (silent, only_bad_lines) =
            (precedes(matches, "silent", place), precedes(matches, "only_bad_lines", place));
        ListArgument {
            source,
            adds_algorithms: false,
            reports_failure: !silent && !only_bad_lines,
            reports_bad_lines: !silent || only_bad_lines,
        }
    };
    Ok(sources.into_iter().map(list).collect())
}

fn typed_digest(digest: Exact, text: &str) -> Result<ListSource, EarlyExit> {
    match const_hex::decode(text) {
        Ok(bytes) if bytes.len() == digest.length() => {
            Ok(ListSource::Digest(digest, bytes, text.into()))
        }
        _ => Err(EarlyExit::Usage(format!(
            "'{}' is not a {} digest, which has {} hex digits",
            names::shown(text),
            digest.name(),
            2 * digest.length()
        ))),
    }
}

/// Where on the command line a flag stood, each time.
pub fn places<'a>(matches: &'a ArgMatches, id: &str) -> impl Iterator<Item = usize> + use<'a> {
    matches.indices_of(id).into_iter().flatten()
}

fn precedes(matches: &ArgMatches, id: &str, place: usize) -> bool {
    places(matches, id).next().is_some_and(|first| first < place)
}
