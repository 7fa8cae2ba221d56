//! Holds `src/` to the rules in docs/architecture.md, by reading it. Unit tests are exempt.
//!
//! It needs no other crate, so `scripts/architecture` runs it at once, even on code that does not compile.

mod flags;
mod modules;
mod rules;
mod samples;
mod tokens;

use std::fs;
use std::path::Path;

use modules::Sources;

fn read_sources(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().display());
        if path.is_dir() {
            read_sources(&path, &format!("{name}/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, fs::read_to_string(path).unwrap());
        }
    }
}

#[track_caller]
fn holds(rule: fn(&Sources) -> Vec<String>) {
    let mut sources = Sources::new();
    read_sources(
        &Path::new(option_env!("CARGO_MANIFEST_DIR").unwrap_or(".")).join("src"),
        "",
        &mut sources,
    );
    assert!(sources.contains_key("lib.rs"));
    let offences = rule(&sources);
    assert!(offences.is_empty(), "{} offences:\n{}", offences.len(), offences.join("\n"));
}

#[test]
fn every_folder_is_a_layer() {
    holds(rules::unlisted_folders);
}

#[test]
fn a_layer_uses_only_those_before_it() {
    holds(rules::uses_of_later_layers);
}

#[test]
fn files_do_not_import_each_other_in_a_circle() {
    holds(rules::import_circles);
}

#[test]
fn unsafe_code_is_only_in_sys_and_the_kernels() {
    holds(rules::misplaced_unsafe);
}

#[test]
fn a_message_names_a_flag_only_for_the_command_line() {
    holds(flags::flags_in_messages);
}
