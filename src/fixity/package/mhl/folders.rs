//! The folder hashes of ASC MHL: one of the children's content, and one of their names with that.

use std::collections::BTreeMap;

use crate::core::names;
use crate::core::record::Algorithm;
use crate::digest::digest_of;

/// The content hash and the structure hash.
pub type HashPair = [Vec<u8>; 2];

/// The pair of every folder, by path. `folders` begin with the root, and each precedes those in it.
pub fn folder_hashes<'a, 'd>(
    algorithm: Algorithm,
    files: impl Iterator<Item = (&'a [u8], &'d [u8])>,
    folders: &[&'a [u8]],
) -> BTreeMap<&'a [u8], HashPair> {
    let mut children = Children { algorithm, of_folder: BTreeMap::new() };
    files.for_each(|(path, digest)| children.add(path, [digest; 2]));
    let with_pair = |&folder: &&'a [u8]| {
        let pair = children.of_folder.remove(folder).unwrap_or_default().map(|mut digests| {
            digests.sort();
            digest_of(algorithm, &digests.concat())
        });
        children.add(folder, [&pair[0], &pair[1]]);
        (folder, pair)
    };
    folders.iter().rev().map(with_pair).collect()
}

struct Children<'a> {
    algorithm: Algorithm,
    of_folder: BTreeMap<&'a [u8], [Vec<Vec<u8>>; 2]>,
}

impl<'a> Children<'a> {
    fn add(&mut self, path: &'a [u8], [content, structure]: [&[u8]; 2]) {
        let parent = names::folders_above(path).next().unwrap_or_default();
        let [contents, structures] = self.of_folder.entry(parent).or_default();
        contents.push(content.into());
        structures.push(digest_of(self.algorithm, &[names::file_name(path), structure].concat()));
    }
}
