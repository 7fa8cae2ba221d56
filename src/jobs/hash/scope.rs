//! Which known names `--exclude` and `--only` take out of an audit.
//!
//! A name that is wrongly taken out hides a missing file, so a doubtful one stays in.

use std::path::is_separator;

use hashbrown::HashSet;
use memchr::memmem;

use super::rules::HashdeepRules;
use crate::core::names;
use crate::list::write::without_offsets;
use crate::tree::Filter;

pub struct AuditScope<'a> {
    filter: &'a Filter,
    rules: HashdeepRules,
    has_pieces: bool,
    /// The printed names of the arguments, which the filter is relative to.
    pub arguments: HashSet<Vec<u8>>,
}

impl<'a> AuditScope<'a> {
    pub fn new(filter: &'a Filter, rules: HashdeepRules, has_pieces: bool) -> Self {
        Self { filter, rules, has_pieces, arguments: HashSet::new() }
    }

    /// Whether the filter kept every walk from the file that a known name stands for.
    pub fn leaves_out(&self, name: &[u8]) -> bool {
        let name = if self.has_pieces { without_offsets(name) } else { name };
        if self.filter.selects_everything() || self.arguments.contains(name) {
            return false;
        }
        let ends = (0..name.len()).filter(|&end| is_separator(name[end].into()));
        let mut selected = ends
            .filter(|&end| [end, end + 1].iter().any(|&end| self.arguments.contains(&name[..end])))
            .map(|end| self.may_select_in_any_case(&names::with_slashes(&name[end + 1..])))
            .peekable();
        selected.peek().is_some() && !selected.any(|is_selected| is_selected)
    }

    /// With `-E`, the file may be spelt as an `--only` spells it.
    fn may_select_in_any_case(&self, path: &[u8]) -> bool {
        let respelt = |only: &Vec<u8>| {
            let alike = only.iter().zip(path).take_while(|(a, b)| a.eq_ignore_ascii_case(b));
            let length = alike.count();
            self.may_select(&[&only[..length], &path[length..]].concat())
        };
        self.may_select(path) || (self.rules.ignore_case && self.filter.only().iter().any(respelt))
    }

    /// What `-u` wrote cannot be read back for certain, so only the folders before it are tested.
    fn may_select(&self, path: &[u8]) -> bool {
        match memmem::find(path, b"U+").filter(|_| self.rules.style.ascii) {
            Some(start) => self.filter.enters_folders_of(&path[..start]),
            None => self.filter.selects(path),
        }
    }
}
