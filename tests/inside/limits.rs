//! The limits that docs/inside.md states.

use super::packing::{gzip, tar, tar_part, with_links, zip, zip_claiming};
use super::{digests, find, fixture, inside, sha256};

/// Its members claim to have 4 GB each.
fn bomb(members: usize) -> Vec<u8> {
    zip_claiming(Some(4_000_000_000), (0..members).map(|number| (number.to_string(), "")))
}

/// The container `in` is named, nothing in it is listed, and the files beside it are read.
#[track_caller]
fn is_refused_alone(container: &[u8], problem: &str) {
    let holder = tar([("in", container), ("next", &zip([("a", "text")]))]);
    let ran = inside(&holder, "--nested").exits(2);
    let found = digests(&ran.mentions(&format!("in: cannot look inside: {problem}")));
    assert_eq!(Vec::from_iter(found.keys()), ["in", "next", "next/a"]);
    assert_eq!([&found["in"], &found["next/a"]], [&sha256(container), &sha256("text")]);
}

#[test]
fn sixteen_containers_may_be_nested() {
    let deep = (0..16).fold(b"text".to_vec(), |inner, _| zip([("a", inner)]));
    let found = digests(&inside(&deep, "--nested").exits(0));
    assert_eq!(found[&["a"; 16].join("/")], sha256("text"));
    is_refused_alone(&deep, "it is nested more than 16 deep");
}

/// Both names of one file lead to the whole volume, so each level has twice the files.
#[test]
fn a_volume_that_holds_itself_is_refused() {
    let mut volume = fixture("hfsplus");
    let (size, fork) =
        (volume.len() as u64, find(&volume, b"\0\0\0\0\0\0\0\x0b\0\0\0\0\0\0\0\x01"));
    volume[fork..][..8].copy_from_slice(&size.to_be_bytes());
    volume[fork + 16..][..8].copy_from_slice(&(size / 512).to_be_bytes());
    assert_eq!(digests(&inside(&volume, "").exits(0))["a.txt"], sha256(&volume));
    is_refused_alone(&volume, "it is nested more than 16 deep");
}

#[test]
fn a_bomb_is_refused_before_it_is_read() {
    assert!(
        digests(&inside(&bomb(5), "").exits(2).mentions("beyond the limit of 16 GiB")).is_empty()
    );
    inside(&bomb(4), "").exits(2).mentions("3: it is shorter than the archive says");
    is_refused_alone(&bomb(5), "it expands beyond the limit");
    is_refused_alone(&zip([("a", bomb(3)), ("b", bomb(3))]), "it expands beyond the limit");
}

#[test]
fn after_sixteen_bombs_nothing_more_is_entered() {
    let bombs = tar((0..17).map(|number| (number.to_string(), bomb(9))));
    let ran = inside(&bombs, "--nested").exits(2).mentions("15: cannot look inside: it expands");
    assert_eq!(digests(&ran.mentions("16: cannot look inside: 16 others here")).len(), 17);
}

#[test]
fn the_entries_of_a_small_container_may_not_fill_the_memory() {
    let many = zip((0..2500).map(|number| (number.to_string(), "")));
    is_refused_alone(&tar([("n".repeat(120 << 10), many)]), "it has too many entries");
}

/// A sparse file of this size, with a stored byte at each of its first even offsets, and hard links.
fn linked_sparse_file(size: u64, stored: usize, links: usize) -> Vec<u8> {
    let map = Vec::from_iter((0..stored).map(|part| format!("{},1", 2 * part))).join(",");
    let records = [format!(" GNU.sparse.size={size}\n"), format!(" GNU.sparse.map={map}\n")]
        .map(|record| format!("{:09}{record}", 9 + record.len()));
    let file = [tar_part(b'x', records.concat().as_bytes()), tar([("a", vec![1; stored])])];
    gzip(&with_links(file.concat(), "a", (0..links).map(|number| number.to_string())))
}

#[test]
fn a_file_that_is_too_large_fails_alone_in_a_stream_too() {
    let records = [" GNU.sparse.size=300000000000\n", " GNU.sparse.map=0,1\n"]
        .map(|record| format!("{:09}{record}", 9 + record.len()));
    let archive = [tar_part(b'x', records.concat().as_bytes()), tar([("a", "1"), ("b", "2")])];
    let ran = inside(&gzip(&archive.concat()), "").exits(2).mentions("a: it expands beyond");
    assert_eq!(digests(&ran), [("b".into(), sha256("2"))].into());
}

#[test]
fn each_hard_link_counts_against_the_limits() {
    let few = digests(&inside(&linked_sparse_file(4, 2, 3), "").exits(0));
    assert_eq!(Vec::from_iter(few.into_values()), vec![sha256([1, 0, 1, 0]); 4]);
    for (bomb, problem) in [
        (linked_sparse_file(9 << 30, 1, 1), "it expands beyond the limit"),
        (linked_sparse_file(20_000, 10_000, 1000), "it has too many entries"),
    ] {
        assert!(digests(&inside(&bomb, "").exits(2).mentions(problem)).is_empty());
        is_refused_alone(&bomb, problem);
    }
}

#[test]
fn a_hard_link_is_read_though_its_target_cannot_be_entered() {
    for target in [bomb(5), b"7z\xbc\xaf\x27\x1c".to_vec()] {
        let holder = with_links(tar([("a", &target)]), "a", ["b".into()]);
        assert_eq!(digests(&inside(&holder, "--nested").exits(2))["b"], sha256(&target));
    }
}

#[test]
fn a_path_may_be_long_and_deep_up_to_a_limit() {
    for (longest, more) in [("n".repeat(128 << 10), "n"), (["d"; 4096].join("/"), "/d")] {
        assert!(digests(&inside(&tar([(&longest, "")]), "").exits(0)).contains_key(&longest));
        inside(&tar([(longest + more, "")]), "").exits(2).mentions("a path is beyond the limit");
    }
}
