//! Guesses what a failed call of `deepsum` meant.

use std::path::Path;

use clap::Command;
use clap::error::{ContextKind, ContextValue};
use itertools::Itertools;

use super::getopt::Words;
use crate::core::names;

/// What other programs call our jobs.
const SYNONYMS: [(&str, &str); 7] = [
    ("verify", "check"),
    ("validate", "check"),
    ("create", "update"),
    ("init", "update"),
    ("sum", "hash"),
    ("cp", "copy"),
    ("duplicates", "compare"),
];

/// What clap has refused, without its advice on usage.
pub fn problem(error: &clap::Error) -> String {
    let text = error.to_string();
    let problem = text.trim_start_matches("error: ").split("\nUsage:").next().unwrap_or_default();
    let problem = problem.split("\nFor more information").next().unwrap_or_default();
    problem.lines().filter(|line| !line.is_empty()).map(names::shown).join("\n")
}

pub fn for_verb(error: &clap::Error) -> Option<&'static str> {
    let is_output = error.get(ContextKind::InvalidArg)? == &ContextValue::String("-o".into());
    is_output.then_some("to write to a file, use --output FILE")
}

pub fn for_call(Words { options, operands, .. }: &Words, commands: &Command) -> Option<String> {
    if options.iter().any(|it| it == "-s") {
        return None;
    }
    let mut values = options.iter().filter_map(|it| names::bytes(it).strip_prefix(b"-c="));
    if let Some(list) = values.find(|it| *it == b"-" || names::to_path(it).is_file()) {
        let list = names::printable(list);
        return Some(format!("-c names digests; to check a list, use `deepsum check {list}`"));
    }
    let word = operands.first().filter(|it| Path::new(it).symlink_metadata().is_err())?.to_str()?;
    let own = commands.get_subcommands().map(|it| (it.get_name(), it.get_name()));
    let distance = |name: &str| strsim::damerau_levenshtein(name, &word.to_ascii_lowercase());
    let near = own.chain(SYNONYMS).filter(|(name, _)| distance(name) <= name.len() / 3);
    Some(match near.min_by_key(|(name, _)| distance(name))?.1 {
        meant if meant == word => format!("a command comes first, as in `deepsum {meant} ...`"),
        meant => format!("did you mean `deepsum {meant}`?"),
    })
}
