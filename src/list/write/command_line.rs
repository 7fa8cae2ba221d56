//! The command line, as hashdeep's header echoes it.

use std::ffi::OsString;

use crate::core::names;
use crate::core::text::{Part, Spelling};
use crate::sys;

/// How the run was started, for headers to echo.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// The program, its options, then its files.
    pub words: Vec<OsString>,
}

impl CommandLine {
    /// hashdeep reads lines of up to 2047 bytes, and wraps its echo after about this many.
    const WRAP: usize = 2013;

    /// Appends the comments that follow a manifest's columns. An escaped comment is marked after
    /// its `## `, so that it stays a comment to every reader.
    pub fn append_comments(&self, header: &mut Vec<u8>, terminal: bool) {
        let mut comment = |parts: &[Part]| {
            header.extend_from_slice(b"## ");
            Spelling::choose(terminal, parts.iter().filter_map(Part::name)).parts(header, parts);
            header.push(b'\n');
        };
        let folder = std::env::current_dir().unwrap_or_default();
        comment(&[Part::Text("Invoked from: "), Part::Name(names::bytes(&folder))]);

        let mut parts = vec![Part::Text(if sys::is_root() { "#" } else { "$" })];
        let mut width = "## $ ".len();
        for word in self.words.iter().map(names::bytes) {
            parts.push(Part::Text(" "));
            width += 1;
            if width + word.len() > Self::WRAP {
                comment(&std::mem::take(&mut parts));
                width = 0;
            }
            parts.push(Part::Name(word));
            width += word.len();
        }
        comment(&parts);
        comment(&[]);
    }
}
