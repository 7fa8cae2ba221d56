//! Help that begins with examples and fits a screen, made from the flags' own definitions.

use std::fmt::Write;

use clap::{Arg, Command};
use itertools::Itertools;

use super::Personality;

const WIDTH: usize = 80;

/// The release of hashdeep whose behaviour the family names follow.
pub const FAMILY_VERSION: &str = "4.4";
pub const VERSION: &str = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"));
pub const LICENCE: &str =
    concat!("deepsum is free software, with no warranty: ", env!("CARGO_PKG_LICENSE"), ".");

/// Commands that show what a personality is for, each with its purpose.
pub fn examples(personality: Personality) -> Vec<(String, &'static str)> {
    let examples: &[_] = match personality {
        Personality::Deepsum => &[
            ("hash DIR > LIST", "list the digests of a tree"),
            ("check LIST", "verify a list, download, image or package"),
            ("update MANIFEST DIR", "make or refresh a manifest"),
            ("audit LIST DIR", "say what changed, moved or rotted"),
            ("diff OLD NEW", "compare two folders, archives or lists"),
            ("copy CARD --to A --to B", "copy once, and verify each copy"),
            ("triage --bad LIST PATH", "sort files into known and unknown"),
            ("compare DIR", "find duplicates and near matches"),
        ],
        Personality::Hashdeep => &[
            ("-r DIR > known", "hash a tree"),
            ("-r -a -k known DIR", "audit it"),
            ("-r -x -k known DIR", "list the files that are not known"),
        ],
        Personality::Single(_) => &[
            ("-r DIR > known", "hash a tree"),
            ("-r -x known DIR", "list the files that are not known"),
        ],
    };
    let name = personality.name();
    examples.iter().map(|&(flags, purpose)| (format!("{name} {flags}"), purpose)).collect()
}

/// The flags that deepsum's own summary has room for.
const LEADING_FLAGS: [&str; 8] =
    ["algorithms", "recursive", "as_given", "output", "format", "exclude", "inside", "threads"];

/// The commonest jobs and flags, and the names of the rest.
pub fn summary(personality: Personality, subcommands: &Command) -> String {
    let (command, name) = (personality.command(), personality.name());
    let mut text = opening(personality, &command);
    let aside =
        if personality == Personality::Deepsum { "   (with no command, as hashdeep)" } else { "" };
    _ = writeln!(text, "\nUsage: {name} [FLAGS] [PATH]...{aside}");
    let is_common = |arg: &&Arg| match personality {
        Personality::Deepsum => LEADING_FLAGS.contains(&arg.get_id().as_str()),
        _ => !arg.is_hide_short_help_set(),
    };
    let flags = command.get_arguments().filter(|arg| !arg.is_positional());
    let flags = flags.sorted_by_key(|arg| arg.get_display_order());
    let (common, rare): (Vec<_>, Vec<_>) = flags.partition(is_common);
    for arg in common {
        let value = arg.get_value_names().filter(|_| arg.get_action().takes_values());
        let value = value.map(|names| format!(" {}", names[0])).unwrap_or_default();
        _ = writeln!(text, "  {:17}{}", flag(arg) + &value, arg.get_help().unwrap_or_default());
    }
    if personality != Personality::Deepsum {
        let heading = format!("More flags, which `{name} -hh` describes:");
        return text + &wrapped(&heading, rare.into_iter().map(flag));
    }
    let names = subcommands.get_subcommands().map(Command::get_name);
    let others = names.filter(|it| !text.contains(&format!("deepsum {it} "))).join(" ");
    _ = writeln!(text, "\nOther commands: {others}");
    text + "`deepsum COMMAND -h` describes a command, and `deepsum -hh` every flag.\n"
}

/// Every flag and subcommand.
pub fn everything(personality: Personality, subcommands: &Command) -> String {
    let command = personality.whole_command(subcommands);
    let opening = opening(personality, &command);
    let mut command = command.help_template("{usage-heading} {usage}\n\n{all-args}{after-help}");
    format!("{opening}\n{}", command.render_long_help())
}

fn opening(personality: Personality, command: &Command) -> String {
    let mut text = format!("{}\n\nExamples:\n", command.get_about().unwrap_or_default());
    for (line, purpose) in examples(personality) {
        _ = writeln!(text, "  {line:34}{purpose}");
    }
    text
}

fn flag(arg: &Arg) -> String {
    let short = arg.get_short().map(|letter| format!("-{letter}"));
    short.or(arg.get_long().map(|name| format!("--{name}"))).unwrap_or_default()
}

fn wrapped(heading: &str, words: impl Iterator<Item = String>) -> String {
    let (mut text, mut column) = (format!("\n{heading}"), WIDTH);
    for word in words {
        if column + 1 + word.len() > WIDTH {
            text += "\n ";
            column = 1;
        }
        _ = write!(text, " {word}");
        column += 1 + word.len();
    }
    text + "\n"
}
