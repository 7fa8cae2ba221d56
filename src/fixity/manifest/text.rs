//! The manifest: a hashdeep 1.0 file whose comments hold what hashdeep has no place for.

use std::io::{self, Write};

use itertools::Itertools;

use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{self, Spelling};
use crate::fixity::attributes::{Attribute, AttributeTable, Attributes, Tracked};
use crate::fixity::verdict::PackedDigests;

const VERSION: &str = "deepsum manifest ";
const CURRENT: &str = "1";
const EXCLUDE: &str = "exclude ";
const ONE_FILE_SYSTEM: &str = "one-file-system";
/// Followed by the version of itself and the [`HAS`] lines, and then by what is tracked.
const TRACK: &str = "track ";
const TRACK_VERSION: &str = "1";
const HAS: &str = "has ";
const BEFORE_PATH: &str = " ./";
const GITIGNORE: &str = "gitignore";
const LINK: &str = "link ./";
/// No path holds two slashes in a row, so the first of these ends the path.
const BEFORE_TARGET: &str = " // ";

/// The choices of what to walk and record that a manifest stores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ManifestSettings {
    pub exclude: Vec<String>,
    pub one_file_system: bool,
    pub tracked: Tracked,
    pub gitignore: bool,
}

/// A `##` line that means something in a manifest.
#[derive(Debug, PartialEq, Eq)]
pub enum Directive {
    Exclude(String),
    OneFileSystem,
    Track(Tracked),
    Has { path: Vec<u8>, attributes: Attributes },
    Gitignore,
    Link { path: Vec<u8>, target: Vec<u8> },
}

impl Directive {
    /// Whether a list that opens with this comment was written by `update`.
    pub fn is_version(comment: &[u8]) -> bool {
        comment.starts_with(VERSION.as_bytes())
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
        } else if text == ONE_FILE_SYSTEM.as_bytes() {
            Ok(Some(Self::OneFileSystem))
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
        } else if text == GITIGNORE.as_bytes() {
            Ok(Some(Self::Gitignore))
        } else if let Some(link) = text.strip_prefix(LINK.as_bytes()) {
            let (path, target) = split_at(link, BEFORE_TARGET).ok_or_else(damaged)?;
            Ok(Some(Self::Link { path: path.into(), target: target.into() }))
        } else {
            Ok(None)
        }
    }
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

/// Writes the header, then any links, the files and their attributes; each in the order given.
pub struct ManifestWriter<'a, W> {
    out: W,
    algorithms: &'a Algorithms,
    line: Vec<u8>,
}

impl<'a, W: Write> ManifestWriter<'a, W> {
    pub fn begin(
        mut out: W,
        algorithms: &'a Algorithms,
        settings: &ManifestSettings,
    ) -> io::Result<Self> {
        writeln!(out, "%%%% HASHDEEP-1.0\n%%%% size,{algorithms},filename\n## {VERSION}{CURRENT}")?;
        let mut writer = Self { out, algorithms, line: Vec::new() };
        if settings.one_file_system {
            writer.comment(ONE_FILE_SYSTEM.as_bytes())?;
        }
        if !settings.tracked.is_empty() {
            let tracked = settings.tracked.iter().join(",");
            writer.comment(format!("{TRACK}{TRACK_VERSION} {tracked}").as_bytes())?;
        }
        if settings.gitignore {
            writer.comment(GITIGNORE.as_bytes())?;
        }
        for glob in &settings.exclude {
            writer.comment(&[EXCLUDE.as_bytes(), glob.as_bytes()].concat())?;
        }
        Ok(writer)
    }

    pub fn link(&mut self, path: &[u8], target: &[u8]) -> io::Result<()> {
        self.comment(&[LINK.as_bytes(), path, BEFORE_TARGET.as_bytes(), target].concat())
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

    pub fn attributes(&mut self, table: &AttributeTable) -> io::Result<()> {
        (0..table.len()).try_for_each(|row| {
            let head = format!("{HAS}{}{BEFORE_PATH}", table.detail(row));
            self.comment(&[head.as_bytes(), table.path(row)].concat())
        })
    }

    fn comment(&mut self, text: &[u8]) -> io::Result<()> {
        let spelling = Spelling::choose(false, [text]);
        self.line.extend_from_slice(b"## ");
        spelling.mark(&mut self.line);
        spelling.name(&mut self.line, text);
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
    let (mut written, algorithms) = (Vec::new(), Algorithms::standard());
    ManifestWriter::begin(&mut written, &algorithms, &ManifestSettings::default())
        .unwrap()
        .link(&path, &target)
        .unwrap();
    let line = written.split(|&byte| byte == b'\n').nth(3).unwrap();
    assert!(!names::breaks_a_line(line));
    assert_eq!(Directive::parse(&line[3..], true), Ok(Some(Directive::Link { path, target })));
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
