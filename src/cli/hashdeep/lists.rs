//! Has the lists that the flags name loaded, and refuses those that cannot serve the task.

use super::messages::{EarlyExit, Messages, refuse_if};
use super::request::{HashRequest, HashTask};
use crate::core::record::Algorithms;
use crate::jobs::hash::{HashdeepRules, KnownHashes, ListLoader, ListSource, PathArguments};
use crate::list;

/// The known entries, and the digests that a manifest would show: `chosen` and those of the lists.
pub fn load(
    request: &HashRequest,
    arguments: &PathArguments,
    chosen: Algorithms,
    messages: &Messages,
) -> Result<(KnownHashes, Algorithms), EarlyExit> {
    let is_stdin =
        |source: &ListSource| matches!(source, ListSource::File(path) if list::is_stdin(path));
    let from_stdin = request.lists.iter().filter(|list| is_stdin(&list.source)).count();
    refuse_if(from_stdin > 1, list::STDIN_TWICE)?;
    refuse_if(
        from_stdin > 0 && arguments.is_stdin(),
        "standard input cannot be both the list and the data to hash; name the files to hash",
    )?;
    let loader = ListLoader {
        hint: request.algorithms.clone().unwrap_or_default(),
        sole_digest: request.md5deep.map(|(digest, _)| digest),
        matches_near: matches!(request.task, HashTask::Match(_)),
        threshold: request.threshold,
        rules: HashdeepRules {
            ignore_case: request.ignore_case,
            digest_only: request.md5deep.is_some(),
            style: messages.style,
        },
        warn: &|message| messages.insist(message),
    };
    let (known, columns) = loader.load(&request.lists, chosen)?;
    check(&known, request)?;
    Ok((known, columns))
}

fn check(known: &KnownHashes, request: &HashRequest) -> Result<(), EarlyExit> {
    refuse_if(
        request.threshold.is_some() && known.similar.algorithms().next().is_none(),
        "--threshold is for -m or -x with a list of similarity digests",
    )?;
    if request.task == HashTask::List {
        return Ok(());
    }
    refuse_if(request.lists.is_empty(), "-a, -m and -x need known hashes: add -k LIST")?;
    refuse_if(
        !known.set.any(|_, _| true)?,
        "no known hashes were loaded, so there is nothing to compare with",
    )?;
    if !matches!(request.task, HashTask::Audit { .. }) {
        return Ok(());
    }
    refuse_if(
        known.set.algorithms().is_empty(),
        "similarity digests cannot prove a file unchanged; audit with exact ones, or use -m",
    )?;
    refuse_if(
        !known.set.any(|_, entry| entry.name.is_some())?,
        "the known hashes have no file names to audit; use -m or -x",
    )
}
