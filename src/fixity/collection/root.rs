//! Which tree a state or a date belongs to. One manifest may serve several replicas.

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;
use crate::tree::Tree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RootProof {
    /// The folder's inode with its birth time, or its volume's name with its path there.
    Found,
    /// `--root-name` says which it is. A script says that of whatever is mounted there.
    Named,
    /// It has only an inode number, which a folder on any other drive may have too.
    #[default]
    None,
}

/// The 16 bytes that stand for a root in the side files. The last 8 are a birth time, or zeros.
pub fn identify(tree: &dyn Tree) -> Result<(Vec<u8>, RootProof)> {
    let inode_and_birth = tree.identity().map_err(Error::at(tree.root()))?;
    let has_birth = !inode_and_birth.ends_with(&[0; 8]);
    let volume = sys::location_of(tree.root());
    Ok(match volume {
        _ if has_birth && !volume.as_ref().is_some_and(|it| it.renumbers) => {
            (inode_and_birth, RootProof::Found)
        }
        Some(sys::Location { name: Some(name), within, .. }) => {
            (id_of(&[b"volume", name.as_bytes(), names::bytes(&within)]), RootProof::Found)
        }
        _ => (inode_and_birth, RootProof::None),
    })
}

pub fn id_of(words: &[&[u8]]) -> Vec<u8> {
    [&blake3::hash(&words.join(&0)).as_bytes()[..8], &[0; 8]].concat()
}
