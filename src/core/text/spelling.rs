//! How names stand on a line, so that none can forge another line or steer a terminal.

use crate::core::names;

/// A part of a line of a report.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// Our own words.
    Text(&'a str),
    /// A file name, or any other text that came from outside.
    Name(&'a [u8]),
    /// Our own word for a verdict, which may be coloured.
    Status(&'a str, Tone),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    /// Nothing was found out either way.
    Plain,
}

/// How all the names on one line are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Raw,
    /// As coreutils does: the line begins with `\`, and its names hold `\\`, `\n` and `\r`.
    Escaped,
    /// For a terminal: see [`names::printable`].
    Shown,
}

impl Spelling {
    /// Escapes only a line that one of its names would break.
    pub fn choose<'a>(terminal: bool, names: impl IntoIterator<Item = &'a [u8]>) -> Self {
        if terminal {
            Self::Shown
        } else if names.into_iter().any(names::breaks_a_line) {
            Self::Escaped
        } else {
            Self::Raw
        }
    }

    /// Appends what must come first on the line.
    pub fn mark(self, line: &mut Vec<u8>) {
        if self == Self::Escaped {
            line.push(b'\\');
        }
    }

    pub fn name(self, line: &mut Vec<u8>, name: &[u8]) {
        match self {
            Self::Raw => line.extend_from_slice(name),
            Self::Escaped => names::escape_into(line, name),
            Self::Shown => line.extend_from_slice(names::printable(name).as_bytes()),
        }
    }

    /// Appends a whole line, but for its end.
    pub fn parts(self, line: &mut Vec<u8>, parts: &[Part]) {
        self.mark(line);
        parts.iter().for_each(|part| self.part(line, *part));
    }

    pub(super) fn part(self, line: &mut Vec<u8>, part: Part) {
        match part {
            Part::Text(text) | Part::Status(text, _) => line.extend_from_slice(text.as_bytes()),
            Part::Name(name) => self.name(line, name),
        }
    }
}

impl<'a> Part<'a> {
    pub fn name(&self) -> Option<&'a [u8]> {
        match self {
            Self::Name(name) => Some(name),
            Self::Text(_) | Self::Status(..) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Part::{Name, Text};
    use super::*;

    fn line(terminal: bool, from: &[u8], to: &[u8]) -> Vec<u8> {
        let mut line = Vec::new();
        Spelling::choose(terminal, [from, to])
            .parts(&mut line, &[Name(from), Text(" > "), Name(to)]);
        line
    }

    #[test]
    fn one_breaking_name_escapes_its_whole_line() {
        assert_eq!(line(false, b"a\\b", b"c\rd\xff"), b"a\\b > c\rd\xff");
        assert_eq!(line(false, b"a\\b", b"c\nd"), br"\a\\b > c\nd");
        assert_eq!(line(false, b"a\r", b"b"), br"\a\r > b");
        assert_eq!(line(true, b"a\x1b[0m", b"c\nd"), br"a\x1b[0m > c\nd");
    }
}
