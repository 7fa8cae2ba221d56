//! Chooses where two lists' trees begin, without mapping away what could be a move.

use super::listing::Listing;
use super::prefixes::{best_prefix, common_folder, hashed_folder, inferable};

/// What may be taken off one list's paths.
pub struct Candidates<'a> {
    listing: &'a Listing,
    prefixes: Vec<Vec<u8>>,
    /// The folder that was hashed, if the header says.
    hashed: Option<Vec<u8>>,
    is_inferred: bool,
}

/// Each pair is the old list's, then the new one's.
pub struct Choice {
    pub prefixes: [Vec<u8>; 2],
    /// Prefixes that would leave more paths in common, but could hide a move.
    pub declined: Option<[Vec<u8>; 2]>,
}

impl<'a> Candidates<'a> {
    pub fn given(listing: &'a Listing, prefix: Vec<u8>) -> Self {
        Self { listing, prefixes: vec![prefix], hashed: None, is_inferred: false }
    }

    pub fn inferred(listing: &'a Listing) -> Self {
        let prefixes = inferable(listing, &[]);
        let hashed = hashed_folder(listing, prefixes.iter().map(Vec::as_slice)).map(Vec::from);
        Self { listing, prefixes, hashed, is_inferred: true }
    }
}

/// The prefixes that leave most paths in common, unless their difference could be a move.
pub fn choose(mut old: Candidates, mut new: Candidates) -> Choice {
    if let (Some(first), Some(second)) = (&old.hashed, &new.hashed) {
        // A list keeps the other's folder too, if it was made of a part of that.
        old.prefixes.retain(|prefix| prefix == first || prefix == second);
        new.prefixes.retain(|prefix| prefix == first || prefix == second);
    }
    let fits = new.prefixes.iter().map(|new_prefix| {
        let exists = |path: &[u8]| new.listing.entries.find(&[new_prefix, path].concat()).is_some();
        let (old_prefix, found) = best_prefix(&old.listing.entries, &old.prefixes, None, &exists);
        (found, new_prefix.clone(), old_prefix)
    });
    let (found, new_prefix, old_prefix) = fits.max().unwrap_or_default();
    let are_hashed =
        [old.hashed.as_ref() == Some(&old_prefix), new.hashed.as_ref() == Some(&new_prefix)];
    let shared = common_folder([&old_prefix[..], &new_prefix].into_iter()).to_vec();
    let is_nested = shared == old_prefix || shared == new_prefix;
    let could_be_move = match are_hashed {
        _ if !old.is_inferred || !new.is_inferred => false,
        _ if shared.is_empty() || old_prefix == new_prefix => false,
        [true, true] => false,
        [false, false] => is_nested || !holds_mount_points(&shared),
        _ => is_nested,
    };
    let best = [old_prefix, new_prefix];
    if could_be_move {
        Choice { prefixes: [shared.clone(), shared], declined: (found > 0).then_some(best) }
    } else {
        Choice { prefixes: best, declined: None }
    }
}

/// Whether the folders in this one are, by convention, volumes or shares.
fn holds_mount_points(folder: &[u8]) -> bool {
    let parts: Vec<_> = folder.split(|&byte| byte == b'/').collect();
    matches!(
        parts[..],
        [b"", b""]
            | [b"", b"" | b"mnt" | b"media" | b"Volumes", b""]
            | [b"", b"", _, b""]
            | [b"", b"run", b"media", _, b""]
    )
}
