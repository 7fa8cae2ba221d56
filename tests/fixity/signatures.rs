use crate::*;

fn signed() -> Scratch {
    let scratch = recorded();
    scratch.run("deepsum keygen -p public -s secret --no-password").exits(0);
    scratch.run_args(&["deepsum", "sign", "-s", "secret", "m", "--comment", "case 7, AB"]).exits(0);
    scratch
}

#[test]
fn a_good_signature_shows_its_comment() {
    signed().finds("audit m tree --pubkey public", 0, &[]).mentions("case 7, AB");
}

#[test]
fn a_missing_or_bad_signature_stops_the_audit() {
    let scratch = signed();
    let refused = |key: &str, words: &str| {
        let ran = scratch.run(&format!("deepsum audit m tree --pubkey {key} --allow changed"));
        assert_eq!(ran.exits(1).mentions(words).text(), "");
    };
    scratch.run("deepsum keygen -p other -s other.key --no-password").exits(0);
    refused("other", "another key");
    let signature = String::from_utf8(scratch.read("m.minisig")).unwrap();
    scratch.write("m.minisig", signature.replace("case 7", "case 8"));
    refused("public", "bad");
    scratch.write("m.minisig", &signature[..signature.len() - 41]);
    refused("public", "not a minisign signature");
    scratch.remove("m.minisig");
    refused("public", "missing");
    scratch.run("deepsum audit m tree --pubkey secret").exits(2).mentions("public key");
}

#[test]
fn update_warns_when_it_makes_a_signature_stale() {
    let scratch = signed();
    assert_eq!(scratch.finds("update m tree", 0, &[]).stderr, "");
    scratch.write("tree/n", "new");
    scratch.finds("update m tree", 0, &["new n"]).mentions("stale");
    scratch.run("deepsum audit m tree --pubkey public").exits(1).mentions("bad");
}

#[test]
fn sign_says_when_it_replaces_a_signature() {
    let scratch = signed();
    scratch.run("deepsum sign -s secret m").exits(0).mentions("replaced the earlier signature");
    scratch.remove("m.minisig");
    assert_eq!(scratch.run("deepsum sign -s secret m").exits(0).stderr, "");
}

#[test]
fn keygen_never_overwrites() {
    let scratch = signed();
    let keys = [scratch.read("public"), scratch.read("secret")];
    for files in ["-p public -s new", "-p new -s secret", "-p new -s ./new", "-p no/folder -s new"]
    {
        scratch.run(&format!("deepsum keygen {files} --no-password")).exits(2);
        assert!(!scratch.path("new").exists());
    }
    assert_eq!([scratch.read("public"), scratch.read("secret")], keys);
}

#[test]
fn a_key_with_a_password_needs_it() {
    let scratch = recorded();
    scratch.run("deepsum keygen -p public -s secret").exits(2).mentions("--no-password");
    scratch.pipe("sesame\n", "deepsum keygen -p public -s secret").exits(0);
    scratch.run("deepsum sign -s secret m").exits(2).mentions("password");
    scratch.pipe("barley\n", "deepsum sign -s secret m").exits(2).mentions("password");
    scratch.pipe("sesame\n", "deepsum sign -s secret m").exits(0);
    scratch.finds("audit m tree --pubkey public", 0, &[]).mentions("file:m");
}

#[test]
fn a_comment_cannot_break_the_signature() {
    let scratch = signed();
    scratch.run_args(&["deepsum", "sign", "-s", "secret", "m", "--comment", "a\nb"]).exits(2);
    scratch.run("deepsum sign -s public m").exits(2).mentions("secret key");
    scratch.finds("audit m tree --pubkey public", 0, &[]);
}

/// The key and signatures were made by minisign 0.11: with `-G -W`, then `-S` and `-S -l`.
#[test]
fn minisign_s_own_files_are_understood() {
    let scratch = recorded();
    scratch.write("public", include_bytes!("fixtures/minisign.pub"));
    scratch.write("secret", include_bytes!("fixtures/minisign-test.key"));
    for signature in [include_str!("fixtures/m.minisig"), include_str!("fixtures/legacy.minisig")] {
        scratch.write("m.minisig", signature);
        scratch.finds("audit m tree --pubkey public", 0, &[]).mentions("by minisign");
    }
    scratch.run("deepsum sign -s secret m").exits(0);
    scratch.finds("audit m tree --pubkey public", 0, &[]);
}

#[cfg(unix)]
#[test]
fn the_name_of_a_side_file_hides_nothing() {
    let signed = || {
        let scratch = Scratch::with_files(&[("r/Cargo.lock", "good"), ("r/main.c", "c")]);
        for line in ["update r/M r", "keygen -p pub -s key --no-password", "sign -s key r/M"] {
            scratch.run(&format!("deepsum {line}")).exits(0);
        }
        std::fs::remove_file(scratch.path("r/M.state")).unwrap();
        scratch.run("deepsum audit r/M r --pubkey pub").exits(0);
        scratch
    };
    let scratch = signed();
    std::fs::rename(scratch.path("r/M"), scratch.path("r/Cargo")).unwrap();
    std::os::unix::fs::symlink("Cargo", scratch.path("r/M")).unwrap();
    scratch.write("r/Cargo.lock", "evil");
    for line in ["deepsum audit r/M r --pubkey pub", "deepsum audit r/M r"] {
        assert!(scratch.run(line).exits(1).text().contains("Cargo.lock"), "{line}");
    }
    let scratch = signed();
    scratch.write("r/M.damaged/conftest.py", "evil");
    assert!(
        scratch.run("deepsum audit r/M r --pubkey pub").exits(1).text().contains("conftest.py")
    );
}

/// A signed manifest within its tree, with every side file that a history of edits leaves.
fn signed_within() -> Scratch {
    let scratch = Scratch::with_files(&[("r/a", "one"), ("r/b", "two")]);
    scratch.run("deepsum update r/M r").exits(0);
    scratch.write("r/a", "edited");
    scratch.run("deepsum update r/M r --accept-file a").exits(0);
    scratch.run("deepsum audit r/M r --portion 1/1 --root-name here").exits(0);
    for line in ["keygen -p pub -s key --no-password", "sign -s key r/M"] {
        scratch.run(&format!("deepsum {line}")).exits(0);
    }
    scratch
}

#[test]
fn a_signed_audit_passes_over_nothing_but_the_signature() {
    let scratch = signed_within();
    let side_files = ["new M.history", "new M.prev", "new M.state", "new M.verified"];
    scratch.finds("audit r/M r --pubkey pub", 1, &side_files).mentions("no signature covers");
    scratch.finds("audit r/M r --pubkey pub --exclude /M.*", 0, &[]);
    side_files.iter().for_each(|it| scratch.remove(&it.replace("new ", "r/")));
    scratch.finds("audit r/M r --pubkey pub", 0, &[]);
    scratch.write("r/M.minisig", [&scratch.read("r/M.minisig")[..], b"import os\n"].concat());
    scratch.finds("audit r/M r --pubkey pub", 1, &["new M.minisig"]);
}

#[test]
fn a_signed_audit_reports_a_file_that_only_has_a_side_file_s_name() {
    let draft = "M.state.abc123.deepsum-draft";
    let names = ["M.state", "M.prev", "M.history", "M.suspects", "M.pending", "M.lock", draft];
    for name in names.into_iter().chain(["M.damaged/conftest.py"]) {
        let scratch = signed_within();
        ["r/M.history", "r/M.prev", "r/M.state", "r/M.verified"]
            .iter()
            .for_each(|it| scratch.remove(it));
        scratch.write(format!("r/{name}"), "import os\n");
        scratch.finds("audit r/M r", 0, &[]);
        scratch.finds("audit r/M r --pubkey pub", 1, &[&format!("new {name}")]);
    }
}
