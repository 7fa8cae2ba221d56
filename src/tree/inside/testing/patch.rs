//! Damages an image as a short input says. Images are far larger than a fuzzer's inputs, and mostly
//! zeros and file contents, so an input is a list of edits to the rest.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::sync::Arc;

use crate::source::{Medium, Source};

/// Two bytes choose a place, one an offset from it and one an operation. Four are its operand.
pub const EDIT: usize = 8;
const PIECE: usize = 64;
/// Of pieces that look alike, such as a file's text or a hundred inodes, so many are edited.
const MOST_ALIKE: usize = 4;

pub struct EditableImage {
    bytes: Arc<[u8]>,
    /// The offsets of the pieces that are worth editing.
    places: Vec<usize>,
}

impl EditableImage {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut seen = HashMap::new();
        let pieces = bytes.chunks(PIECE).zip((0..).step_by(PIECE));
        let places = pieces.filter(|(piece, _)| *piece != [0; PIECE]).filter_map(|(piece, at)| {
            let look = Vec::from_iter(piece.iter().map(|&it| (it == 0, it.is_ascii_graphic())));
            let alike = seen.entry(look).or_insert(0);
            *alike += 1;
            (*alike <= MOST_ALIKE).then_some(at)
        });
        Self { places: places.collect(), bytes: bytes.into() }
    }

    /// An offset may lead into the next piece, since a structure may end in zeros.
    fn offset(&self, [low, high, within]: [u8; 3]) -> usize {
        let place = usize::from(u16::from_le_bytes([low, high])) % self.places.len();
        self.places[place] + usize::from(within) % (PIECE + PIECE / 4)
    }

    pub fn edited(&self, edits: &[u8]) -> Medium {
        let (mut changes, mut size) = (BTreeMap::new(), self.bytes.len());
        let old = |at: usize| self.bytes.get(at).copied().unwrap_or(0);
        for &[low, high, within, operation, a, b, c, d] in edits.as_chunks::<EDIT>().0 {
            let (at, width) = (self.offset([low, high, within]), 1 << (d % 4));
            let new = match operation {
                0..64 => vec![a],
                64..96 => vec![old(at) ^ 1 << (a % 8)],
                96..128 => vec![old(at).wrapping_add(a % 16).wrapping_sub(8)],
                128..144 => vec![a, b],
                144..160 => vec![a, b, c, d],
                160..184 => vec![0; width],
                184..216 => vec![0xff; width],
                // Another structure's field makes loops and shared blocks.
                216..240 => (self.offset([a, b, c])..).take(width).map(old).collect(),
                240..254 => (self.offset([a, b, within])..).take(d.into()).map(old).collect(),
                254.. => {
                    size = size.min(at);
                    continue;
                }
            };
            changes.extend((at..).zip(new));
        }
        Medium::new(Arc::new(EditedImage { bytes: self.bytes.clone(), changes }), size as u64)
    }
}

struct EditedImage {
    bytes: Arc<[u8]>,
    changes: BTreeMap<usize, u8>,
}

impl Source for EditedImage {
    fn size(&self) -> Option<u64> {
        Some(self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let start = offset as usize;
        let length = self.bytes.get(start..).unwrap_or_default().read(buffer)?;
        for (at, &byte) in self.changes.range(start..start + length) {
            buffer[at - start] = byte;
        }
        Ok(length)
    }
}
