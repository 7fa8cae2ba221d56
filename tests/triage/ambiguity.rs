//! Lists that do not say which algorithm made their digests.

use crate::*;

/// More files than are tried under every algorithm. Each holds its name, and `z` comes last.
fn long_tree() -> Scratch {
    let names: Vec<_> = (0..300).map(|number| format!("{number:03}")).chain(["z".into()]).collect();
    tree(&names.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_late_match_is_found_under_any_candidate() {
    let scratch = long_tree();
    scratch.write("list", blake3("z"));
    scratch.run("deepsum index -o index list").exits(0).mentions("-c names the algorithm");
    for (lists, status) in [("--bad list", 1), ("--bad index", 1), ("--good index", 0)] {
        let ran =
            scratch.run(&format!("deepsum triage {lists} --show good,bad tree")).exits(status);
        assert_eq!(classes(&ran.mentions("computing each until one matches")).len(), 1);
    }
}

#[test]
fn a_match_ends_the_guessing() {
    let scratch = long_tree();
    scratch.write("list", [blake3("001"), blake3("z")].join("\n"));
    let ran = scratch.run("deepsum triage --good list --format json tree").exits(0);
    let found = objects(&ran);
    assert_eq!(digests(&found[0]), ["sha256", "sha3-256", "blake3"]);
    assert!(found[1..=300].iter().all(|finding| digests(finding) == ["blake3"]));
    assert_eq!((&found[300]["status"], ran.stderr.as_str()), (&"good".into(), ""));
}

#[test]
fn a_bad_list_may_mix_algorithms_of_one_length() {
    let scratch = long_tree();
    for list in [[sha256("001"), blake3("z")], [blake3("001"), sha256("z")]] {
        scratch.write("list", list.join("\n"));
        let ran = scratch.run("deepsum triage --bad list --show bad tree").exits(1);
        assert_eq!(classes(&ran), ["bad", "bad"]);
    }
}

#[test]
fn a_name_or_option_spares_the_guessing() {
    let scratch = tree(&["a"]);
    scratch.write("list", sha256("other"));
    scratch.write("list.sha256", sha256("other"));
    scratch.run("deepsum index -o open list").exits(0);
    assert_eq!(scratch.run("deepsum index -c sha256 -o closed open").exits(0).stderr, "");
    for lists in ["list.sha256", "list -c sha256", "open -c sha256", "closed"] {
        let ran = scratch.run(&format!("deepsum triage --good {lists} --format json tree"));
        assert_eq!(digests(&objects(&ran)[0]), ["sha256"], "{lists}");
    }
}

#[test]
fn a_file_name_that_no_match_bears_out_is_doubted() {
    let scratch = tree(&["a"]);
    scratch.write("SHA256SUMS", blake3("a"));
    scratch.write("B3SUMS", blake3("a"));
    for role in ["good", "bad"] {
        let run = |list| scratch.run(&format!("deepsum triage --{role} {list} tree"));
        run("SHA256SUMS").mentions("SHA256SUMS: no file matched it as sha256");
        for ran in [run("SHA256SUMS -c blake3"), run("B3SUMS")] {
            assert_eq!((classes(&ran), ran.stderr.as_str()), (vec![role.into()], ""));
        }
    }
    let ran = scratch.run("deepsum compare --against SHA256SUMS tree").exits(0);
    ran.mentions("SHA256SUMS: no file matched it as sha256");
}

#[test]
fn a_digest_wanted_for_the_report_hides_no_bad_file() {
    let scratch = tree(&["a"]);
    scratch.write("evil.sha256", sha256("a"));
    scratch.write("B3SUMS", blake3("a"));
    scratch.write("feed", sha256("a"));
    scratch.write("long", const_hex::encode(sha2::Sha512::digest("a")));
    scratch.run("deepsum index -o index feed").exits(0);
    for list in [
        "evil.sha256 -c blake3",
        "B3SUMS -c sha256",
        "feed -c sha3-256",
        "index -c blake3",
        "long -c all",
    ] {
        let ran = scratch.run(&format!("deepsum triage --bad {list} tree"));
        assert_eq!(classes(&ran.exits(1)), ["bad"], "{list}");
    }
}

#[test]
fn only_a_large_good_list_is_ever_assumed_to_be_sha256() {
    let scratch = long_tree();
    let noise: String = (0..100_000).map(|number| format!("{number:064x}\n")).collect();
    scratch.write("list", noise + &sha256("z"));
    scratch.run("deepsum index -o index list").exits(0);
    let ran = scratch.run("deepsum triage --good index --format json tree").exits(0);
    let found = objects(&ran.mentions("taking them to be sha256"));
    assert_eq!((digests(&found[299]), &found[300]["status"]), (vec!["sha256"], &"good".into()));
    let ran = scratch.run("deepsum triage --bad index --format json tree").exits(1);
    assert_eq!(digests(&objects(&ran)[299]), ["sha256", "sha3-256", "blake3"]);
}
