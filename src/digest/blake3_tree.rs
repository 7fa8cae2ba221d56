//! BLAKE3 as a tree whose subtrees can be hashed elsewhere.

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};

/// The size of the subtrees that plain updates build, and so the smallest segment. The crate's
/// hasher cannot take in a subtree, so the levels above this size are kept here.
pub(super) const UNIT: usize = 256 << 10;

/// A segment's two children. Their parent may be the root, which only the end of the input tells.
pub struct Halves {
    children: [ChainingValue; 2],
    size: u64,
}

impl Halves {
    pub fn of(offset: u64, segment: &[u8]) -> Self {
        let (left, right) = segment.split_at(segment.len() / 2);
        let size = left.len() as u64;
        let child = |offset, bytes| {
            blake3::Hasher::new().set_input_offset(offset).update(bytes).finalize_non_root()
        };
        Self { children: [child(offset, left), child(offset + size, right)], size }
    }
}

#[derive(Default)]
pub struct Blake3Tree {
    /// Finished subtrees from left to right, with their sizes.
    subtrees: Vec<(ChainingValue, u64)>,
    /// The sum of those sizes.
    offset: u64,
    /// Up to [`UNIT`] bytes that follow them.
    tail: blake3::Hasher,
}

impl Blake3Tree {
    pub fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.tail.count() == UNIT as u64 {
                self.close_tail();
                self.restart_tail();
            }
            let (now, later) = bytes.split_at(bytes.len().min(UNIT - self.tail.count() as usize));
            self.tail.update(now);
            bytes = later;
        }
    }

    pub fn absorb(&mut self, halves: &Halves) {
        let position = self.offset + self.tail.count();
        assert!(position.is_multiple_of(2 * halves.size), "a segment is out of place");
        self.close_tail();
        halves.children.iter().for_each(|&child| self.push(child, halves.size));
        self.restart_tail();
    }

    pub fn finish(mut self) -> blake3::Hash {
        if self.subtrees.is_empty() {
            return self.tail.finalize();
        }
        self.close_tail();
        let [(left, _), middle @ .., (last, _)] = self.subtrees.as_slice() else {
            unreachable!("a subtree is closed only when another follows it")
        };
        let right = middle.iter().rfold(*last, |right, (left, _)| parent(left, &right));
        hazmat::merge_subtrees_root(left, &right, Mode::Hash)
    }

    fn close_tail(&mut self) {
        if self.tail.count() > 0 {
            self.push(self.tail.finalize_non_root(), self.tail.count());
        }
    }

    fn restart_tail(&mut self) {
        // `reset` would keep part of the earlier offset.
        self.tail = blake3::Hasher::new();
        self.tail.set_input_offset(self.offset);
    }

    fn push(&mut self, subtree: ChainingValue, size: u64) {
        // Siblings merge only now that more input proves that their parent is not the root.
        while let [.., left, right] = self.subtrees.as_mut_slice()
            && left.1 == right.1
        {
            *left = (parent(&left.0, &right.0), 2 * left.1);
            self.subtrees.pop();
        }
        self.subtrees.push((subtree, size));
        self.offset += size;
    }
}

fn parent(left: &ChainingValue, right: &ChainingValue) -> ChainingValue {
    hazmat::merge_subtrees_non_root(left, right, Mode::Hash)
}
