//! `tests/scripts/gitignore.rs` holds all of this to Git itself.

use super::index::{File, Tracked};
use super::*;

fn ignores(rule: &str, path: &str) -> bool {
    Rules::parse(rule.as_bytes(), false).ignores(path.as_bytes(), false) == Some(true)
}

#[test]
fn wildcards_are_those_of_git() {
    for (rule, matching, other) in [
        ("*.{js,map}", "a.{js,map}", "a.js"),
        ("[[:digit:]x-z]", "d/7", "d"),
        ("[!]a]", "b", "]"),
        ("a/**/b", "a/x/y/b", "a/xb"),
        ("a/**", "a/b/c", "a"),
        ("/a*c", "abc", "a/c"),
        ("a**b", "axb", "a/b"),
        ("\u{feff}a \r\n", "a", "a "),
        ("a\\  ", "a ", "a"),
        ("\\#a\n#b", "#a", "#b"),
        ("caf??", "caf\u{e9}", "cafe"),
    ] {
        assert!(ignores(rule, matching) && !ignores(rule, other), "{rule}");
    }
    for malformed in ["[a", "a\\", "[[:word:]]"] {
        assert!(!ignores(malformed, malformed) && !ignores(malformed, "a"), "{malformed}");
    }
    assert!(!ignores(&("*a".repeat(50) + "b?"), &"a".repeat(250)));
}

#[test]
fn settings_are_quoted_and_continued() {
    let text = "# x\r\n[Core] ExcludesFile = \" a#\"b\\\r\n c ; d\r\n[x \"Y\\\"\"]\n\tflag\n";
    let settings = config::parse(text.as_bytes()).unwrap();
    let spelt = settings.iter().map(|(key, value)| [&key[..], b"=", value].concat());
    assert!(spelt.eq([&b"core.excludesfile= a#b c"[..], b"x.Y\".flag=true"]));
    assert_eq!(config::parse(b"[a]\nb = \"c\n"), Err(2));
}

#[test]
fn a_damaged_index_is_refused_and_none_panics() {
    let index: &[u8] = include_bytes!("../../../tests/scripts/fixtures/git-index-v4");
    let entries = |bytes: &[u8]| File::default().over(File::parse(bytes, false).ok()?);
    let whole = entries(index).unwrap();
    assert!(whole.contains(&(b"build/kept.o"[..].into(), Tracked::File)));
    for at in 0..index.len() {
        let mut flipped = index.to_vec();
        flipped[at] ^= 1;
        assert!(entries(&flipped).is_none());
        // Zeros in place of the checksum stand for none, and an index may end after any extension.
        assert!(entries(&index[..at]).is_none_or(|entries| entries == whole));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    crate::core::mutation::assert_past_header(30, 3_000, || {
        let mut bytes = index[..index.len() - 20].to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.choice(*b"\0\x01\x40\x80\xff[*\\\n").unwrap();
        }
        exercise(&bytes)
    });
}
