//! Drives every reader on arbitrary bytes, for the fuzzer and the mutation test.

use std::path::Path;
use std::sync::Arc;

use super::lister::{MemberLister, format_of};
use crate::source::{Medium, Origin};
use crate::tree::entry::Name;
use crate::tree::interface::Tree;
use crate::tree::selection::{InsideOptions, Selection};

/// Lists `bytes` and reads the start of each file. Returns whether a file was read.
pub fn exercise(bytes: &[u8]) -> bool {
    let medium = Medium::of_bytes(bytes.into());
    let Ok(Some(format)) = format_of(&medium) else { return false };
    let options = InsideOptions { nested: true, deleted: true, ..InsideOptions::default() };
    let (root, size) = (Name::root(Path::new("x")), medium.len());
    let listed =
        MemberLister::catalogue(root, size, &options, |it| it.list(Vec::new(), medium, format));
    let Ok(catalogue) = listed else { return false };
    let (selection, mut buffer, mut has_read) = (Selection::default(), vec![0; 256 << 10], false);
    let mut last = Vec::new();
    for entry in Arc::new(Arc::new(catalogue)).walk(&selection, None).flatten().take(300) {
        let path = entry.name.relative().into_owned();
        assert!(
            crate::core::names::order(&last, &path).is_lt(),
            "names are in order, and each is used once"
        );
        last = path;
        let Origin::Stored(file) = entry.origin() else { unreachable!("a member is stored") };
        if let Ok(length) = file.open().and_then(|source| source.read_at(0, &mut buffer)) {
            assert!(length as u64 <= file.size());
            has_read = true;
        }
    }
    has_read
}

#[test]
fn damaged_containers_never_panic() {
    use std::io::Read;

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inside/fixtures");
    let (mut tried, mut read) = (0, 0);
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let mut image = Vec::new();
        if flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap())
            .read_to_end(&mut image)
            .is_err()
        {
            continue;
        }
        // Most of an image is empty, so damage goes where there is something.
        let in_use: Vec<_> =
            (0..image.len() / 64).filter(|at| image[at * 64..][..64] != [0; 64]).collect();
        let mut rng = fastrand::Rng::with_seed(image.len() as u64);
        for _ in 0..if in_use.is_empty() { 0 } else { 12 } {
            let mut damaged = image.clone();
            for _ in 0..rng.usize(1..20) {
                let at = in_use[rng.usize(..in_use.len())] * 64 + rng.usize(..64);
                damaged[at] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
            (tried, read) = (tried + 1, read + usize::from(exercise(&damaged)));
        }
    }
    assert!(tried > 0 && 2 * read >= tried, "only {read} of {tried} got as far as a file");
}
