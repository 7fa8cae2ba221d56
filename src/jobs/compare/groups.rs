//! Joins what pairs link into groups, without holding the pairs.

use std::collections::HashMap;

/// Disjoint sets of numbered nodes.
pub struct Groups {
    /// A root is its own parent. A node that nothing has linked has none.
    parents: Vec<Option<usize>>,
}

impl Groups {
    pub fn new(nodes: usize) -> Self {
        Self { parents: vec![None; nodes] }
    }

    pub fn add_node(&mut self) -> usize {
        self.parents.push(None);
        self.parents.len() - 1
    }

    /// A node that stands for several things may be linked to itself.
    pub fn link(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a).unwrap_or(a), self.root(b).unwrap_or(b));
        self.parents[a] = Some(a.min(b));
        self.parents[b] = Some(a.min(b));
    }

    /// Sorts things into the groups of their nodes, and drops those of unlinked nodes. Groups
    /// come in the order of their first things.
    pub fn gather<T>(mut self, things: impl Iterator<Item = (usize, T)>) -> Vec<Vec<T>> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for (node, thing) in things {
            let Some(root) = self.root(node) else { continue };
            let place = *places.entry(root).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[place].push(thing);
        }
        groups
    }

    fn root(&mut self, mut node: usize) -> Option<usize> {
        loop {
            let parent = self.parents[node]?;
            if parent == node {
                return Some(node);
            }
            // Halving the path keeps later climbs short.
            self.parents[node] = self.parents[parent];
            node = self.parents[node]?;
        }
    }
}
