//! The rule that a message names a flag only for the command line. See `src/core/options.rs`.

use crate::modules::Sources;
use crate::tokens::{Token, product_tokens};

/// The calls whose first argument reaches only the command line, and those that build a command.
const FOR_COMMAND_LINE: [&str; 3] = ["hint", "either", "OptionName"];
const COMMAND_BUILDERS: [&str; 2] = ["option", "flag_if"];

/// Messages quote these with flags of their own.
const OTHER_PROGRAMS: [&str; 5] = ["bsdtar ", "mtree ", "rhash ", "shasum ", "zip "];

pub fn flags_in_messages(sources: &Sources) -> Vec<String> {
    let exempt = Vec::from_iter(sources.iter().flat_map(|it| unbuilt_modules(it.0, it.1)));
    let mut offences = Vec::new();
    for (file, source) in sources {
        let module = file.trim_end_matches(".rs").to_owned() + "/";
        if !exempt.iter().any(|folder| module.starts_with(folder)) {
            offences.extend(bare_flags(&product_tokens(source)).into_iter().map(|(line, flag)| {
                format!("src/{file}:{line} names {flag}; use src/core/options.rs for that")
            }));
        }
    }
    offences
}

/// The modules that a file declares for the program or for tests alone, each as a folder.
fn unbuilt_modules(file: &str, source: &str) -> Vec<String> {
    let folder = file.trim_end_matches("mod.rs").trim_end_matches("lib.rs").replace(".rs", "/");
    let (mut modules, mut is_gated) = (Vec::new(), false);
    for line in source.lines() {
        let name = line.split_once("mod ").and_then(|it| it.1.strip_suffix(';'));
        modules.extend(name.filter(|_| is_gated).map(|name| format!("{folder}{name}/")));
        let is_gate = line.starts_with("#[cfg(") && (line.contains("test") || line.contains("cli"));
        is_gated = is_gate || (is_gated && line.starts_with("#["));
    }
    modules
}

fn bare_flags<'a>(tokens: &[Token<'a>]) -> Vec<(usize, &'a str)> {
    // For each open bracket, the name before it, until its first argument ends.
    let (mut calls, mut found) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => calls.push(tokens[at.saturating_sub(1)].text),
            ")" | "]" | "}" => _ = calls.pop(),
            "," if calls.last().is_some_and(|it| FOR_COMMAND_LINE.contains(it)) => {
                calls.pop();
                calls.push("");
            }
            text if text.starts_with('"') => {
                let is_marked = |call: &&str| {
                    FOR_COMMAND_LINE.contains(call) || COMMAND_BUILDERS.contains(call)
                };
                if !calls.iter().any(is_marked) {
                    found.extend(flag_in(text).map(|flag| (token.line, flag)));
                }
            }
            _ => {}
        }
    }
    found
}

/// The first word such as `--only` or `-c`.
fn flag_in(text: &str) -> Option<&str> {
    let ours = text.split('`').filter(|part| !OTHER_PROGRAMS.iter().any(|it| part.starts_with(it)));
    let mut words = ours.flat_map(|part| part.split([' ', '"', '(', ')', ',', ';', ':', '\n']));
    words.find(|word| match word.as_bytes() {
        [b'-', b'-', first, ..] => first.is_ascii_lowercase(),
        [b'-', letter] => letter.is_ascii_alphabetic(),
        _ => false,
    })
}

#[test]
fn a_flag_is_found_unless_only_the_command_line_can_meet_it() {
    let offences = |code: &str| {
        let lib = "mod jobs;\n#[cfg(feature = \"cli\")]\npub mod cli;";
        let files = [("lib.rs", lib), ("jobs.rs", code), ("cli/mod.rs", code)];
        flags_in_messages(&files.map(|(name, text)| (name.into(), text.into())).into()).len()
    };
    for bare in [r#"f("add --only")"#, r#"f("(-c names it)")"#, r#"either("a", "or --b")"#] {
        assert_eq!(offences(bare), 1, "{bare}");
    }
    for marked in [
        r#"f(hint(format!("{}, add --only", a)))"#,
        r#"either("or --b", "a")"#,
        r#"command.flag_if(a, "--prune")"#,
        r#"f("join it with `zip -s 0`; a well-known name")"#,
    ] {
        assert_eq!(offences(marked), 0, "{marked}");
    }
}
