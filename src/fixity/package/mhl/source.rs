//! Holds the source of a copy to the histories that it carries.

use std::collections::HashMap;

use super::history::is_own;
use crate::core::names;
use crate::core::record::Algorithm;
use crate::fixity::package::claims::{Claims, FileClaim};
use crate::fixity::package::files::PackageFiles;
use crate::fixity::package::record::{CopiedTree, digest_of};

/// Enough to check every file that the histories list.
pub fn algorithms(claims: &Claims) -> impl Iterator<Item = Algorithm> {
    let listed = claims.files.iter().filter(|(path, _)| !is_own(path));
    listed.filter_map(|(_, claim)| Some(claim.digests.first()?.0))
}

/// The first way in which what was `copied` from `files` is not as their `claims` have it.
pub fn contradiction(files: &PackageFiles, claims: &Claims, copied: &CopiedTree) -> Option<String> {
    if let Some(problem) = claims.problems.first().or(claims.gaps.first()) {
        return Some(format!("the source's history is damaged: {problem}"));
    }
    let by_path: HashMap<_, _> = copied.files.iter().map(|file| (&file.path[..], file)).collect();
    let holds = |path: &[u8], claim: &FileClaim| {
        let (file, list) =
            (by_path.get(path)?, is_own(path).then(|| files.read(path).unwrap_or_default()));
        Some(claim.digests.iter().all(|(algorithm, claimed)| match &list {
            Some(list) => digest_of(*algorithm, list) == **claimed,
            None => copied.digest(file, *algorithm).is_none_or(|digest| *digest == **claimed),
        }))
    };
    claims.files.iter().find_map(|(path, claim)| match holds(path, claim) {
        Some(true) => None,
        Some(false) => Some(format!(
            "{} is not as its history has it, in the source already",
            names::printable(path)
        )),
        None => {
            Some(format!("the source's history lists {}, which is absent", names::printable(path)))
        }
    })
}
