//! Pairs listed paths that are gone with unlisted paths that have their content, one to one.

use std::cmp::Ordering;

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

/// Ends, and the way from their numbers to their paths.
pub struct MoveSide<F> {
    pub ends: Vec<MoveEnd>,
    pub path: F,
}

impl<'a, F: Fn(usize) -> &'a [u8]> MoveSide<F> {
    fn sort_by_ending(&mut self, components: usize) {
        for end in &mut self.ends {
            let path = (self.path)(end.index as usize);
            let start = match components.checked_sub(1) {
                Some(skipped) => {
                    memchr::memrchr_iter(b'/', path).nth(skipped).map_or(0, |at| at + 1)
                }
                None => path.len(),
            };
            end.ending = crc32fast::hash(&path[start..]);
        }
        self.ends.sort_unstable();
    }
}

/// The numbers of each move's two ends. Among duplicates, a file that kept its name and its
/// folder's name pairs first, then one that kept its name, then any.
pub fn pair<'a>(
    mut gone: MoveSide<impl Fn(usize) -> &'a [u8]>,
    mut come: MoveSide<impl Fn(usize) -> &'a [u8]>,
) -> Vec<(u32, u32)> {
    let mut moves = Vec::new();
    for components in [2, 1, 0] {
        gone.sort_by_ending(components);
        come.sort_by_ending(components);
        let mut unpaired = Vec::new();
        let mut arrivals = come.ends.iter().peekable();
        gone.ends.retain(|from| {
            let order = |to: &MoveEnd| (to.class, to.ending).cmp(&(from.class, from.ending));
            while let Some(to) = arrivals.next_if(|to| order(to) == Ordering::Less) {
                unpaired.push(*to);
            }
            let to = arrivals.next_if(|to| order(to) == Ordering::Equal);
            moves.extend(to.map(|to| (from.index, to.index)));
            to.is_none()
        });
        unpaired.extend(arrivals);
        come.ends = unpaired;
    }
    moves
}
