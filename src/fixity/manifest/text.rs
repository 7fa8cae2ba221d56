//! The manifest: a hashdeep 1.0 file whose comments hold what hashdeep has no place for.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;

use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{self, Spelling};
use crate::fixity::attributes::{Attribute, Attributes, Tracked};
use crate::fixity::verdict::PackedDigests;

const VERSION: &str = "deepsum manifest ";
const CURRENT: &str = "1";
const EXCLUDE: &str = "exclude ";
/// Followed by the version of itself and the [`HAS`] lines, and then by what is tracked.
const TRACK: &str = "track ";
const TRACK_VERSION: &str = "1";
const HAS: &str = "has ";
const BEFORE_PATH: &str = " ./";
const LINK: &str = "link ./";
/// No path holds two slashes in a row, so the first of these ends the path.
const BEFORE_TARGET: &str = " // ";

/// An option that decides what is walked. A manifest stores each as a line with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum WalkOption {
    OneFileSystem,
    Gitignore,
    Follow,
    Nested,
    Deleted,
}

/// A comment that somebody has added to a manifest.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The path of the record that it follows. It is empty before the first.
    pub after: Vec<u8>,
    pub text: Vec<u8>,
}

/// The choices of what to walk and record that a manifest stores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ManifestSettings {
    pub exclude: Vec<String>,
    pub walk: BTreeSet<WalkOption>,
    pub tracked: Tracked,
}

impl ManifestSettings {
    pub fn has_gitignore(&self) -> bool {
        self.walk.contains(&WalkOption::Gitignore)
    }

    /// Whether the tree is a Git checkout, as far as its manifest shows.
    pub fn is_under_git(&self) -> bool {
        self.has_gitignore() || self.exclude.iter().any(|glob| glob.trim_matches('/') == ".git")
    }

    /// The comments that store them, after the one with the manifest's version.
    pub fn comments(&self) -> impl Iterator<Item = Vec<u8>> {
        let tracked = self.tracked.iter().join(",");
        let track = (!tracked.is_empty()).then(|| format!("{TRACK}{TRACK_VERSION} {tracked}"));
        let (first, rest) =
            (self.walk.range(..WalkOption::Gitignore), self.walk.range(WalkOption::Gitignore..));
        let excluded = self.exclude.iter().map(|glob| format!("{EXCLUDE}{glob}"));
        let lines =
            std::iter::once(format!("{VERSION}{CURRENT}")).chain(first.map(ToString::to_string));
        let lines = lines.chain(track).chain(rest.map(ToString::to_string)).chain(excluded);
        lines.map(|line| escaped(line.as_bytes()))
    }
}

/// A `##` line that means something in a manifest.
#[derive(Debug, PartialEq, Eq)]
pub enum Directive {
    Exclude(String),
    Walk(WalkOption),
    Track(Tracked),
    Has { path: Vec<u8>, attributes: Attributes },
    Link { path: Vec<u8>, target: Vec<u8> },
}

impl Directive {
    /// Whether a list that opens with this comment was written by `update`.
    pub fn is_version(comment: &[u8]) -> bool {
        comment.starts_with(VERSION.as_bytes())
    }

    pub fn link(path: &[u8], target: &[u8]) -> Vec<u8> {
        escaped(&[LINK.as_bytes(), path, BEFORE_TARGET.as_bytes(), target].concat())
    }

    pub fn has(path: &[u8], attributes: Attributes) -> Vec<u8> {
        escaped(&[format!("{HAS}{attributes}{BEFORE_PATH}").as_bytes(), path].concat())
    }

    /// Reads a comment, less its `## `. `None` for a remark, or for the current version. A line
    /// that begins `has` is a remark unless the manifest `is_tracking` attributes.
    pub fn parse(comment: &[u8], is_tracking: bool) -> Result<Option<Self>, String> {
        let damaged = || format!("the line `## {}` is damaged", names::printable(comment));
        let text = match comment.strip_prefix(b"\\") {
            Some(escaped) => names::unescape(escaped).ok_or_else(damaged)?,
            None => comment.into(),
        };
        if let Some(version) = text.strip_prefix(VERSION.as_bytes())
            && version != CURRENT.as_bytes()
        {
            let version = names::printable(version);
            Err(format!("it is a version {version} manifest; use a newer deepsum"))
        } else if let Some(glob) = text.strip_prefix(EXCLUDE.as_bytes()) {
            Ok(Some(Self::Exclude(String::from_utf8(glob.into()).map_err(|_| damaged())?)))
        } else if let Some(option) = str::from_utf8(&text).ok().and_then(|it| it.parse().ok()) {
            Ok(Some(Self::Walk(option)))
        } else if let Some((version, tracked)) = track_line(&text) {
            if version != TRACK_VERSION {
                return Err(format!(
                    "it tracks attributes in version {version}; use a newer deepsum"
                ));
            }
            let tracked = tracked.split(',').map(str::parse).try_collect();
            Ok(Some(Self::Track(tracked.map_err(|_| damaged())?)))
        } else if let Some(has) = text.strip_prefix(HAS.as_bytes()).filter(|_| is_tracking) {
            let (words, path) = split_at(has, BEFORE_PATH).ok_or_else(damaged)?;
            let attributes = str::from_utf8(words).ok().and_then(Attributes::parse);
            Ok(Some(Self::Has { path: path.into(), attributes: attributes.ok_or_else(damaged)? }))
        } else if let Some(link) = text.strip_prefix(LINK.as_bytes()) {
            let (path, target) = split_at(link, BEFORE_TARGET).ok_or_else(damaged)?;
            Ok(Some(Self::Link { path: path.into(), target: target.into() }))
        } else {
            Ok(None)
        }
    }
}

/// A comment's text, as one line can hold it.
fn escaped(text: &[u8]) -> Vec<u8> {
    let (spelling, mut line) = (Spelling::choose(false, [text]), Vec::new());
    spelling.mark(&mut line);
    spelling.name(&mut line, text);
    line
}

/// The version and the rest of a `track` line. A remark that merely begins with the word is none.
fn track_line(text: &[u8]) -> Option<(&str, &str)> {
    let (version, tracked) = str::from_utf8(text).ok()?.strip_prefix(TRACK)?.split_once(' ')?;
    let is_word = |word: &str| word.parse::<Attribute>().is_ok();
    (version.parse::<u32>().is_ok() && tracked.split(',').any(is_word))
        .then_some((version, tracked))
}

fn split_at<'a>(text: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let end = memchr::memmem::find(text, separator.as_bytes())?;
    Some((&text[..end], &text[end + separator.len()..]))
}

/// Writes the header, and then comments and files in the order given.
pub struct ManifestWriter<'a, W> {
    out: W,
    algorithms: &'a Algorithms,
    line: Vec<u8>,
}

impl<'a, W: Write> ManifestWriter<'a, W> {
    pub fn begin(mut out: W, algorithms: &'a Algorithms) -> io::Result<Self> {
        writeln!(out, "%%%% HASHDEEP-1.0\n%%%% size,{algorithms},filename")?;
        Ok(Self { out, algorithms, line: Vec::new() })
    }

    pub fn file(&mut self, path: &[u8], size: u64, digests: PackedDigests) -> io::Result<()> {
        let spelling = Spelling::choose(false, [path]);
        spelling.mark(&mut self.line);
        text::number(&mut self.line, size);
        for &algorithm in self.algorithms.iter() {
            self.line.push(b',');
            text::digest(&mut self.line, algorithm, digests.get(algorithm).unwrap_or_default());
        }
        self.line.extend_from_slice(b",./");
        spelling.name(&mut self.line, path);
        self.end_line()
    }

    pub fn comment(&mut self, text: &[u8]) -> io::Result<()> {
        self.line.extend_from_slice(if text.is_empty() { b"##" } else { b"## " });
        self.line.extend_from_slice(text);
        self.end_line()
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.line.push(b'\n');
        let written = self.out.write_all(&self.line);
        self.line.clear();
        written
    }
}

/// Reads `bytes` as a comment. A link that it yields must survive being written and read again.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    let Ok(Some(Directive::Link { path, target })) = Directive::parse(bytes, true) else { return };
    let line = Directive::link(&path, &target);
    assert!(!names::breaks_a_line(&line));
    assert_eq!(Directive::parse(&line, true), Ok(Some(Directive::Link { path, target })));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_link_reads_back_and_a_remark_is_passed_over() {
        for remark in ["checked by AB", "has been checked", "track 2 is scratched"] {
            assert_eq!(Directive::parse(remark.as_bytes(), false), Ok(None));
        }
        let pieces: [&[u8]; 8] = [b" // ", b"/", b" ", b"\\", b"n", b"\n", b"\r", b"\xff"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let mut comment =
                rng.choice([&b"link ./"[..], b"\\link ./", b"exclude "]).unwrap().to_vec();
            (0..rng.usize(..7)).for_each(|_| comment.extend(rng.choice(pieces).unwrap()));
            exercise(&comment);
        }
    }
}
