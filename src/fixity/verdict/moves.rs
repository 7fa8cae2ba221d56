//! Pairs listed paths that are gone with unlisted paths that have their content, one to one.

use std::mem::take;

use itertools::{EitherOrBoth, Itertools};

use super::classes::ContentClass;

/// One end of a possible move.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoveEnd {
    class: ContentClass,
    /// A hash of the last components of the path.
    ending: u32,
    /// The caller's number for the path. Lower numbers pair first.
    index: u32,
}

impl MoveEnd {
    pub fn new(class: ContentClass, index: usize) -> Self {
        Self { class, ending: 0, index: index as u32 }
    }
}

/// Gives the ends in order, with `ending` made from that many `components` of their paths.
fn by_ending<'a>(
    mut ends: Vec<MoveEnd>,
    path: impl Fn(usize) -> &'a [u8],
    components: usize,
) -> impl Iterator<Item = MoveEnd> {
    for end in &mut ends {
        let path = path(end.index as usize);
        let starts = memchr::memrchr_iter(b'/', path).map(|at| at + 1);
        let start = std::iter::once(path.len()).chain(starts).nth(components).unwrap_or(0);
        end.ending = crc32fast::hash(&path[start..]);
    }
    ends.sort_unstable();
    ends.into_iter()
}

/// The numbers of each move's two ends, given each side's ends and their paths. Among duplicates, a
/// file that kept its name and its folder's name pairs first, then one that kept its name, then any.
pub fn pair<'a>(
    (mut gone, old_path): (Vec<MoveEnd>, impl Fn(usize) -> &'a [u8]),
    (mut come, new_path): (Vec<MoveEnd>, impl Fn(usize) -> &'a [u8]),
) -> Vec<(u32, u32)> {
    let mut moves = Vec::new();
    for components in [2, 1, 0] {
        let from = by_ending(take(&mut gone), &old_path, components);
        let to = by_ending(take(&mut come), &new_path, components);
        for ends in from.merge_join_by(to, |a, b| (a.class, a.ending).cmp(&(b.class, b.ending))) {
            match ends {
                EitherOrBoth::Both(from, to) => moves.push((from.index, to.index)),
                EitherOrBoth::Left(from) => gone.push(from),
                EitherOrBoth::Right(to) => come.push(to),
            }
        }
    }
    moves
}
