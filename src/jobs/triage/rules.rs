//! Which known entries bear on a file, and which of them decides its class.

use crate::core::record::{Algorithm, Exact};
use crate::jobs::event::triage::{Relation, Role};
use crate::known::Agreement;

/// How a file stands to an entry that shares a digest with it, or `None` if that says nothing.
/// `good` holds how the file compares with the entries of the good lists.
pub fn relation<'a>(
    role: Role,
    agreement: &'a Agreement,
    mut good: impl Iterator<Item = &'a Agreement>,
) -> Option<Relation<'a>> {
    let Agreement { agrees, differs, size_differs } = agreement;
    // Anyone can forge a checksum, so it clears no file. Two files may share one by chance, so it
    // flags a file only if the rest of the entry agrees too.
    if !has_cryptographic_digest(agreement) {
        return (role == Role::Bad && agreement.is_full()).then_some(Relation::Exact);
    }
    // If SHA-256 identifies a bad file, a mistyped size or MD5 in its entry does not clear it.
    if agreement.is_full() || (role == Role::Bad && has_strong_digest(agreement)) {
        return Some(Relation::Exact);
    }
    // Reference sets such as the NSRL hold both files of published collisions. A file that is one
    // of the two is good, though it also collides with the other's entry.
    let is_cleared_by = |other: &Agreement| {
        let tells_them_apart = differs.iter().any(|digest| digest.is_cryptographic())
            && differs.iter().all(|digest| other.agrees.contains(digest));
        other.is_full() && (has_strong_digest(other) || tells_them_apart)
    };
    let is_cleared = role == Role::Good && good.any(is_cleared_by);
    (!is_cleared).then_some(Relation::Collision { agrees, differs, size_differs: *size_differs })
}

fn has_cryptographic_digest(agreement: &Agreement) -> bool {
    agreement.agrees.iter().any(|algorithm| algorithm.is_cryptographic())
}

/// Whether a digest agrees for which nobody can make two files alike.
fn has_strong_digest(agreement: &Agreement) -> bool {
    agreement.agrees.iter().filter(|it| it.is_cryptographic()).any(|algorithm| {
        let is_broken = |exact| matches!(exact, Exact::Md5 | Exact::Sha1);
        match *algorithm {
            Algorithm::Exact(exact) => !is_broken(exact),
            Algorithm::ShortBlake2b(_) => true,
            Algorithm::Blk(blk) => !is_broken(blk.inner) && !is_broken(blk.outer),
            Algorithm::Similarity(_) => false,
        }
    })
}
