//! Splits a command line as GNU getopt does, so that clap meets no ambiguity.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Arg, Command};

use crate::core::names;

/// The words that follow a program's name.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Words {
    /// Options one to a word, each with any value attached by `=`, which clap reads exactly.
    pub options: Vec<OsString>,
    /// The options, and any `--`, as they were typed.
    pub typed: Vec<OsString>,
    pub operands: Vec<OsString>,
}

impl Words {
    /// `command` says which options take a value. Unknown ones are left for clap to refuse.
    pub fn split(command: &Command, words: impl IntoIterator<Item = OsString>) -> Self {
        let (mut split, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let lacks_value = match names::bytes(&word) {
                b"--" => {
                    split.typed.push(word);
                    split.operands.extend(words);
                    break;
                }
                [b'-', b'-', name @ ..] => {
                    split.options.push(word.clone());
                    takes_value(command, |arg| has_long(arg, name))
                }
                [b'-', letters @ ..] if !letters.is_empty() => split.cluster(command, letters),
                _ => {
                    split.operands.push(word);
                    continue;
                }
            };
            split.typed.push(word);
            if lacks_value && let Some(value) = words.next() {
                split.attach(&value);
                split.typed.push(value);
            }
        }
        split
    }

    /// Each value of an option, and the option unless `command` lacks it.
    pub fn values<'a>(
        &'a self,
        command: &'a Command,
    ) -> impl Iterator<Item = (Option<&'a Arg>, PathBuf)> {
        self.options.iter().filter_map(|word| {
            let word = names::bytes(word);
            let (flag, value) = word.split_at(memchr::memchr(b'=', word)?);
            let arg = command.get_arguments().find(|arg| match flag {
                [b'-', b'-', name @ ..] => has_long(arg, name),
                _ => flag.last().is_some_and(|&letter| has_short(arg, letter)),
            });
            Some((arg, names::to_path(&value[1..])))
        })
    }

    /// Whether the last of the letters takes the next word as its value.
    fn cluster(&mut self, command: &Command, mut letters: &[u8]) -> bool {
        while let Some((&letter, rest)) = letters.split_first() {
            if !letter.is_ascii_alphanumeric() {
                self.options
                    .push(format!("-{}", names::printable(letters).replace('-', "\\-")).into());
                break;
            }
            self.options.push(format!("-{}", char::from(letter)).into());
            if takes_value(command, |arg| has_short(arg, letter)) {
                if !rest.is_empty() {
                    self.attach(names::to_path(rest).as_os_str());
                }
                return rest.is_empty();
            }
            letters = rest;
        }
        false
    }

    fn attach(&mut self, value: &OsStr) {
        if let Some(option) = self.options.last_mut() {
            option.push("=");
            option.push(value);
        }
    }
}

fn has_short(arg: &Arg, letter: u8) -> bool {
    let aliases = arg.get_all_short_aliases().into_iter().flatten();
    arg.get_short().into_iter().chain(aliases).any(|short| short == char::from(letter))
}

fn has_long(arg: &Arg, name: &[u8]) -> bool {
    let mut all = arg.get_long().into_iter().chain(arg.get_all_aliases().into_iter().flatten());
    all.any(|long| long.as_bytes() == name)
}

fn takes_value(command: &Command, is_wanted: impl Fn(&Arg) -> bool) -> bool {
    command.get_arguments().find(|arg| is_wanted(arg)).is_some_and(|arg| {
        arg.get_num_args().map_or(arg.get_action().takes_values(), |count| count.min_values() > 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(line: &str) -> [String; 3] {
        let command = Command::new("test").args([
            clap::arg!(r: -r),
            clap::arg!(c: -c <NAMES>),
            clap::arg!(--exclude <GLOB>),
        ]);
        let words = Words::split(&command, line.split(' ').map(OsString::from));
        let joined = |words: Vec<OsString>| words.join(" ".as_ref()).into_string().unwrap();
        [words.options, words.typed, words.operands].map(joined)
    }

    #[test]
    fn options_come_out_from_among_files() {
        assert_eq!(split("a -rcmd5 - b"), ["-r -c=md5", "-rcmd5", "a - b"]);
        assert_eq!(split("-c -r -c=x a -c"), ["-c=-r -c==x -c", "-c -r -c=x -c", "a"]);
        assert_eq!(
            split("--exclude -- a -- -r --"),
            ["--exclude=--", "--exclude -- --", "a -r --"]
        );
    }
}
