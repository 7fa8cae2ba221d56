//! The names under which inputs are printed. Files are always opened by the path as given.

use std::path::{MAIN_SEPARATOR, Path, is_separator};

use crate::core::names;
use crate::sys::{self, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathStyle {
    #[default]
    Absolute,
    /// `-l`
    AsGiven,
    /// `-b`: the last component.
    Bare,
}

/// An argument, and how the paths beneath it are printed.
#[derive(Clone, Debug)]
pub struct PrintedRoot {
    /// The length of the argument, which begins every path beneath it.
    length: usize,
    /// What is printed in its place, if that differs.
    printed: Option<Vec<u8>>,
    pub is_bare: bool,
}

impl PrintedRoot {
    /// A relative `path` is put after `base`, which may be empty.
    pub fn new(path: &Path, style: PathStyle, base: &Path) -> Self {
        let given = names::bytes(path);
        let printed = (style != PathStyle::AsGiven && !given.is_empty()).then(|| tidy(base, path));
        let printed = printed.filter(|printed| printed != given);
        Self { length: given.len(), printed, is_bare: style == PathStyle::Bare }
    }

    /// The part of a path that follows the argument and its separator.
    pub fn below<'a>(&self, path: &'a [u8]) -> &'a [u8] {
        match &path[self.length..] {
            [first, rest @ ..] if separates(first) => rest,
            below => below,
        }
    }

    /// The printed name of a path beneath the argument, built in `room` if need be.
    pub fn name<'a>(&self, path: &'a [u8], room: &'a mut Vec<u8>) -> &'a [u8] {
        let Some(printed) = &self.printed else { return path };
        room.clone_from(printed);
        let below = self.below(path);
        if !below.is_empty()
            && names::without_drive(room).last().is_some_and(|byte| !separates(byte))
        {
            room.push(MAIN_SEPARATOR as u8);
        }
        room.extend_from_slice(below);
        room
    }
}

pub fn last_component(path: &[u8]) -> &[u8] {
    names::without_drive(path).rsplit(separates).next().unwrap_or(path)
}

fn separates(byte: &u8) -> bool {
    is_separator(char::from(*byte))
}

/// Removes `//`, `/./` and `/x/../` as hashdeep does, so that links keep their own names.
fn tidy(base: &Path, path: &Path) -> Vec<u8> {
    if cfg!(windows) {
        // Windows itself resolves these as text, before it opens anything.
        let is_anchored = base.is_absolute() || path.is_absolute();
        let absolute = std::path::absolute(path).ok().filter(|_| is_anchored);
        return names::bytes(absolute.as_deref().unwrap_or(path)).to_vec();
    }
    let joined = base.join(path);
    let joined = names::bytes(&joined);
    let mut components = joined.split(|&byte| byte == b'/');
    let mut tidied = components.next().unwrap_or_default().to_vec();
    for component in components.filter(|component| !matches!(*component, b"" | b".")) {
        if component != b".." || !step_up(&mut tidied) {
            tidied.push(b'/');
            tidied.extend_from_slice(component);
        }
    }
    if tidied.is_empty() || joined.ends_with(b"/") {
        tidied.push(b'/');
    }
    tidied
}

/// Turns a folder's name into its parent's, if it can. The root is the empty name.
fn step_up(folder: &mut Vec<u8>) -> bool {
    if folder.is_empty() {
        return true;
    }
    let Some(slash) = memchr::memrchr(b'/', folder).filter(|_| !folder.ends_with(b"/..")) else {
        return false;
    };
    let path = names::to_path(folder);
    match sys::stat(&path, false).map(|stat| stat.kind) {
        Ok(Kind::Directory) => folder.truncate(slash),
        // The parent of a link is that of its target.
        Ok(Kind::Symlink) => match path.join("..").canonicalize() {
            Ok(root) if root.parent().is_none() => folder.clear(),
            Ok(parent) => *folder = names::bytes(&parent).to_vec(),
            Err(_) => return false,
        },
        _ => return false,
    }
    true
}
