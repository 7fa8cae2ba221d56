//! hashdeep's rules for choosing among the known entries that share a digest with a file.

use crate::known::{Hit, Hits};
use crate::list::write::LineStyle;

/// What counts when a file is compared with an entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct HashdeepRules {
    /// `-E`
    pub ignore_case: bool,
    /// md5deep compares one digest, and no sizes.
    pub digest_only: bool,
    /// With `-u`, a list may spell a name either way.
    pub style: LineStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchVerdict {
    Ok,
    Moved,
    /// One digest agrees, but another does not.
    DigestDiffers,
    /// Every digest agrees, but the size does not.
    SizeDiffers,
}

impl MatchVerdict {
    pub fn is_match(self) -> bool {
        matches!(self, Self::Ok | Self::Moved)
    }
}

impl HashdeepRules {
    /// The entry that a file is taken to be. An entry that has the file's name and agrees in full
    /// wins. Otherwise hashdeep takes the entries that agree in the earliest column (MD5 before
    /// SHA-256), and of those the one with the file's name, or else the first.
    pub fn choose<'a>(self, hits: &'a Hits, names: &[&'a [u8]]) -> Option<(Hit<'a>, MatchVerdict)> {
        let named = || names.iter().flat_map(|name| self.named(hits, name));
        if let Some(hit) = named().find(|hit| self.agrees(hit)) {
            return Some((hit, MatchVerdict::Ok));
        }
        let column = |hit: &Hit| hit.agreement.agrees.first().copied();
        let first = hits.distinct().min_by_key(column)?;
        let hit = named().find(|hit| column(hit) == column(&first)).unwrap_or(first);
        let verdict = if self.agrees(&hit) {
            MatchVerdict::Moved
        } else if hit.agreement.differs.is_empty() {
            MatchVerdict::SizeDiffers
        } else {
            MatchVerdict::DigestDiffers
        };
        Some((hit, verdict))
    }

    /// The other entries that count as used along with `chosen`: those with the same name that the
    /// file agrees with too, as when a list is given twice.
    pub fn namesakes<'a>(self, hits: &'a Hits, chosen: Hit<'a>) -> impl Iterator<Item = Hit<'a>> {
        let named = chosen.name.into_iter().flat_map(move |name| self.named(hits, name));
        named.filter(move |hit| self.agrees(hit))
    }

    fn named<'a>(self, hits: &'a Hits, name: &'a [u8]) -> impl Iterator<Item = Hit<'a>> {
        hits.named(name).filter(move |hit| self.ignore_case || hit.name == Some(name))
    }

    fn agrees(self, hit: &Hit) -> bool {
        self.digest_only || hit.agreement.is_full()
    }
}
