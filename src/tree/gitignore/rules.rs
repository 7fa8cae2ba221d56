//! The lines of one `.gitignore`, or of a file like it.

use std::io;
use std::path::Path;

use super::files::{self, TEXT_LIMIT};
use super::pattern::Pattern;
use crate::core::names;

#[derive(Default)]
pub struct Rules(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    /// It began with `!`.
    takes_back: bool,
    is_for_folders: bool,
    /// It has a slash, so it is held against a whole path and not its last component.
    is_anchored: bool,
}

impl Rules {
    pub fn read(path: &Path, ignores_case: bool) -> io::Result<Self> {
        Ok(Self::parse(&files::read(path, TEXT_LIMIT)?.unwrap_or_default(), ignores_case))
    }

    pub fn parse(text: &[u8], ignores_case: bool) -> Self {
        let lines = files::without_bom(text).split(|&byte| byte == b'\n');
        Self(lines.filter_map(|line| Rule::parse(line, ignores_case)).collect())
    }

    /// What the last rule that matches says, if any does. `path` begins at the rules' folder.
    pub fn ignores(&self, path: &[u8], is_folder: bool) -> Option<bool> {
        let name = names::file_name(path);
        let matches = |rule: &&Rule| {
            (is_folder || !rule.is_for_folders)
                && rule.pattern.matches(if rule.is_anchored { path } else { name })
        };
        self.0.iter().rfind(matches).map(|rule| !rule.takes_back)
    }
}

impl Rule {
    fn parse(line: &[u8], ignores_case: bool) -> Option<Self> {
        let line = line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == 0).next()?;
        let line = Some(without_spaces(line)).filter(|it| !matches!(it, [] | [b'#', ..]))?;
        let negated = line.strip_prefix(b"!");
        let line = negated.unwrap_or(line);
        let folder = line.strip_suffix(b"/");
        let line = folder.unwrap_or(line);
        Some(Self {
            pattern: Pattern::parse(line.strip_prefix(b"/").unwrap_or(line), ignores_case)?,
            takes_back: negated.is_some(),
            is_for_folders: folder.is_some(),
            is_anchored: line.contains(&b'/'),
        })
    }
}

/// Drops the spaces at the end, but for one that a backslash quotes.
fn without_spaces(line: &[u8]) -> &[u8] {
    let end = line.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
    let backslashes = line[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
    &line[..line.len().min(end + backslashes % 2)]
}
