//! The first lines of a list, from which its format is judged.

use std::path::Path;

use super::fields::{self, excerpt};
use super::input::{Lines, Stop};
use crate::core::record::Algorithm;

/// How many lines may stand above a header, and how many records a layout is judged by.
const TITLES: usize = 64;
const SAMPLES: usize = 32;

pub struct Head<'a> {
    /// The list's own name.
    pub path: &'a Path,
    /// The algorithms that the user or that name suggests.
    pub suggested: Vec<Algorithm>,
    /// The same text as `lines`, in one piece.
    pub text: &'a [u8],
    pub lines: Vec<&'a [u8]>,
    /// The lines before any digest that are not empty, each with its place.
    pub preamble: Vec<(usize, &'a [u8])>,
    /// The first lines that hold something like a digest and are not comments.
    pub records: Vec<&'a [u8]>,
}

impl<'a> Head<'a> {
    pub fn new(list: &'a Lines, path: &'a Path, suggested: Vec<Algorithm>) -> Self {
        let (text, lines) = (list.input.rest(), list.head());
        let is_record = |line: &&[u8]| !fields::is_comment(line) && fields::holds_a_digest(line);
        let above = lines.iter().copied().take_while(|line| !is_record(line)).enumerate();
        let preamble = above.filter(|(_, line)| !fields::is_blank(line)).take(TITLES).collect();
        let records = lines.iter().copied().filter(is_record).take(SAMPLES).collect();
        Self { path, suggested, text, lines, preamble, records }
    }

    /// The first lines that are neither empty nor comments.
    pub fn content(&self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.lines.iter().copied().filter(|line| !fields::is_blank_or_comment(line)).take(TITLES)
    }

    /// As [`content`](Self::content), for a format in which `;` too begins a comment.
    pub fn uncommented(&self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.lines.iter().copied().filter(|it| !fields::is_blank_or_any_comment(it)).take(TITLES)
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
    }

    /// Says why no reader will take the list.
    pub fn refusal(&self) -> Stop {
        let Some(first) = self.content().next() else { return Stop::whole("the list is empty") };
        let Some(&record) = self.records.first() else {
            let problem = "not a hash list: its first lines hold no digest that deepsum reads";
            return Stop::whole(problem);
        };
        let number =
            |line| self.lines.iter().take_while(|other| **other != line).count() as u64 + 1;
        let opens_document =
            |line: &[u8]| matches!(line, [b'{' | b'['] | [b'{', b'"', ..] | [b'<', b'?', ..]);
        if self.content().skip(1).any(opens_document) && !opens_document(first) {
            let problem = format!("remove {}: nothing may precede JSON or XML", excerpt(first));
            return Stop::on(number(first), problem);
        }
        Stop::on(number(record), format!("not a hash list in a known format: {}", excerpt(record)))
    }
}

/// Whether more than half of the samples pass a test, so that one damaged line decides nothing.
pub fn mostly<T>(samples: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> bool {
    samples.into_iter().map(|sample| if test(sample) { 1 } else { -1 }).sum::<i64>() > 0
}
