//! Goes through the nodes of a B-tree, whatever their format.

use std::io;

use foldhash::HashSet;

use crate::source::kit::damaged;

/// Has `visit` read each node in order, and give its children. Goes on past any that it rejects,
/// and then returns the first such error. The medium has room for `most` nodes.
pub fn each_node(
    root: u64,
    most: u64,
    mut visit: impl FnMut(u64) -> io::Result<Vec<u64>>,
) -> io::Result<()> {
    let (mut waiting, mut seen, mut outcome) = (vec![root], HashSet::default(), Ok(()));
    // A sound tree names each node once. The rest is room to get past some damage.
    let mut left = most.saturating_mul(2);
    while let Some(node) = waiting.pop() {
        let twice = || Err(damaged(format!("node {node} is used twice")));
        match if seen.insert(node) { visit(node) } else { twice() } {
            Ok(children) if children.len() as u64 <= left => {
                left -= children.len() as u64;
                waiting.extend(children.into_iter().rev());
            }
            Ok(_) => outcome = outcome.and(Err(damaged("a tree is larger than its volume"))),
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome
}
