//! `-` as a LIST.

use sha2::{Digest, Sha256};

use crate::support::Scratch;

/// Every command that takes a LIST, with something that it prints only if it has read the list.
const READERS: [(&str, &str); 9] = [
    ("deepsum audit -v - tree", "ok"),
    ("deepsum diff -v - copy", "ok"),
    ("deepsum triage --good - tree", "good"),
    ("deepsum compare --against - tree", "tree"),
    ("deepsum index -o index -", "1 entry"),
    ("deepsum update -v manifest tree --from -", "a"),
    ("deepsum -rl -m -k - tree", "tree"),
    ("deepsum -rb -a -k - tree", "Audit passed"),
    ("sha256deep -rl -m - tree", "tree"),
];

fn tree_and_list() -> (Scratch, String) {
    let list = format!("SHA256 (a) = {}\n", const_hex::encode(Sha256::digest("one")));
    (Scratch::with_files(&[("tree/a", "one"), ("copy", &list)]), list)
}

#[test]
fn every_command_reads_a_list_from_standard_input() {
    for (line, expected) in READERS {
        let (scratch, list) = tree_and_list();
        // These would belong to a list whose name is `-`.
        scratch.write("-.state", "damaged");
        scratch.write("-.minisig", "damaged");
        let ran = scratch.pipe(list, line).exits(0);
        assert!(ran.text().contains(expected), "{line}: {}", ran.text());
        assert!(!ran.stderr.contains("-.state") && !ran.stderr.contains("sign"), "{}", ran.stderr);
    }
}

#[test]
fn a_file_named_dash_is_still_read() {
    for (line, expected) in READERS {
        let (scratch, list) = tree_and_list();
        scratch.write("-", list);
        assert!(scratch.run(line).exits(0).text().contains(expected), "{line}");
    }
}

#[test]
fn update_writes_a_manifest_named_dash() {
    let (scratch, _) = tree_and_list();
    scratch.run("deepsum update - tree").exits(0);
    assert!(scratch.read("-").starts_with(b"%%%% HASHDEEP"));
}

#[test]
fn standard_input_is_read_only_once() {
    let (scratch, list) = tree_and_list();
    scratch.write("tree/b", "two");
    for line in ["diff - -", "triage --good - --bad - tree", "index -o index - -"] {
        scratch.pipe(&list, &format!("deepsum {line}")).exits(2).mentions("given twice");
    }
    scratch.run("deepsum -r -m -k - -k - tree").exits(64).mentions("given twice");
    scratch.run("deepsum -m -k -").exits(64).mentions("both the list and the data");
}

#[test]
fn an_index_needs_a_file() {
    let (scratch, _) = tree_and_list();
    scratch.run("deepsum index -o index copy").exits(0);
    let ran = scratch.pipe(scratch.read("index"), "deepsum triage --good - tree");
    ran.exits(2).mentions("cannot be read from a pipe");
}
