//! Folders that lie deep are reached by steps, and not by their paths.

use std::collections::BTreeSet;

use crate::support::Scratch;

#[test]
fn each_file_of_a_deep_tree_is_read_from_its_own_folder() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let (mut folder, mut files) = (vec!["top"; 30], BTreeSet::new());
    for _ in 0..600 {
        match rng.u8(..10) {
            0 => folder.truncate(folder.len().saturating_sub(rng.usize(..14)).max(28)),
            _ => folder.push(rng.choice(["d", "dd", "e"]).unwrap()),
        }
        files.insert(format!("{}/{}", folder.join("/"), rng.choice(["a", "z"]).unwrap()));
    }
    files.iter().for_each(|path| scratch.write(path, path));
    let row = |path: &str, text: &str| {
        format!("{},{:08x},{path}", text.len(), crc32fast::hash(text.as_bytes()))
    };
    let mut expected = BTreeSet::from_iter(files.iter().map(|path| row(path, path)));

    // Beyond a link, `..` leads to another folder, which has a file of the same name.
    let deep = vec!["top"; 40].join("/");
    for (path, text) in [
        ("other/in/a", "1"),
        ("other/z", "wrong"),
        (&format!("{deep}/z"), "2"),
        (&format!("{deep}/m/a"), "3"),
    ] {
        scratch.write(path, text);
    }
    std::os::unix::fs::symlink(scratch.path("other/in"), scratch.path(format!("{deep}/link")))
        .unwrap();
    expected.extend(
        [("link/a", "1"), ("z", "2"), ("m/a", "3")]
            .map(|(name, text)| row(&format!("{deep}/{name}"), text)),
    );
    let found = scratch.run("deepsum -rl -c crc32 top").exits(0).lines();
    assert_eq!(BTreeSet::from_iter(found), expected);
}
