use std::collections::{BTreeMap, BTreeSet};

use super::*;

/// Each letter of `digests` is one column's digest, and `-` an absent one.
fn packed(digests: &str) -> Vec<u8> {
    let letters = digests.as_bytes().chunks(1);
    let digests = letters.map(|digest| (digest != b"-").then_some(digest));
    crate::core::record::Digests::from_iter(digests).packed().into()
}

fn inventory(files: &[(&str, &str)]) -> Inventory {
    let mut listed = Inventory::default();
    for ((path, digests), line) in files.iter().zip(1..) {
        listed.add(path.as_bytes(), Content::File { size: None, digests: &packed(digests) }, line);
    }
    listed
}

/// Findings as `STATUS PATH`, with `<FROM` or `@SURVIVOR`. Found content `!` is a failure.
fn compare(listed: &[(&str, &str)], found: &[(&str, &str)]) -> Vec<String> {
    let mut listed = inventory(listed);
    listed.consolidate().unwrap();
    let aliases = Some(&Aliases::new(&listed, |_| None));
    let rules = MatchRules { comparable: !0, listed_only: false, lists_links: true, aliases };
    let mut comparison = Comparison::new(&listed, rules, |_| true);
    for &(path, digests) in found {
        if digests == "!" {
            comparison.fail(path.as_bytes(), "denied");
            continue;
        }
        let place = comparison.locate(path.as_bytes()).unwrap();
        let content = Content::File { size: None, digests: &packed(digests) };
        comparison.see(path.as_bytes(), place, Seen::Now(content));
    }
    let text = |mark: &str, path: Option<&[u8]>| {
        path.map(|path| format!("{mark}{}", str::from_utf8(path).unwrap())).unwrap_or_default()
    };
    let line = |Verdict { finding, .. }| {
        let related = text(" <", finding.from) + &text(" @", finding.survives_at);
        format!("{}{}{related}", finding.status, text(" ", Some(finding.path)))
    };
    comparison.finish(None).iter().map(line).collect()
}

#[test]
fn same_paths_are_settled_before_moves() {
    let listed = [("a", "1"), ("b", "2")];
    assert_eq!(compare(&listed, &[("a", "2"), ("b", "1")]), ["changed a", "changed b"]);
    assert_eq!(compare(&listed, &[("b", "1")]), ["missing a @b", "changed b"]);
    assert_eq!(
        compare(&listed, &[("a", "3"), ("b", "2"), ("c", "1")]),
        ["changed a", "ok b", "copied c <a"]
    );
}

#[test]
fn duplicates_pair_one_to_one_and_by_name() {
    let listed = [("d/a", "1"), ("d/b", "1"), ("e/b", "1"), ("k", "1")];
    assert_eq!(
        compare(&listed, &[("k", "1"), ("x/a", "1"), ("x/e/b", "1")]),
        ["missing d/b @k", "ok k", "moved x/a <d/a", "moved x/e/b <e/b"]
    );
    assert_eq!(
        compare(&[("a", "1"), ("k", "1")], &[("b", "1"), ("c", "1"), ("k", "1")]),
        ["moved b <a", "copied c <k", "ok k"]
    );
}

#[test]
fn every_shared_digest_must_agree() {
    let listed = [("a", "12"), ("b", "3-"), ("c", "-4")];
    assert_eq!(
        compare(&listed, &[("a", "19"), ("x", "19"), ("y", "39"), ("z", "94")]),
        ["changed a", "new x", "moved y <b", "moved z <c"]
    );
    assert_eq!(compare(&[("a", "1-")], &[("a", "-1")]), ["unchecked a"]);
}

#[test]
fn exact_names_win_over_normalised_ones() {
    let (composed, decomposed) = ("\u{e9}", "e\u{301}");
    for (listed, other) in [(composed, decomposed), (decomposed, composed)] {
        assert_eq!(compare(&[(listed, "1")], &[(other, "1")]), [format!("ok {other}")]);
        assert_eq!(compare(&[(listed, "1")], &[(other, "!")]), [format!("unreadable {listed}")]);
        let both = compare(&[(listed, "1")], &[(other, "1"), (listed, "2")]);
        let expected = [format!("changed {listed}"), format!("copied {other} <{listed}")];
        assert_eq!(BTreeSet::from_iter(both), expected.into());
    }
}

#[test]
fn a_failure_hides_what_is_beneath_it() {
    assert_eq!(
        compare(&[("d/a", "1"), ("d/b", "2"), ("de", "3")], &[("d", "!"), ("x", "1"), ("y", "!")]),
        ["unreadable d/a", "unreadable d/b", "missing de", "copied x <d/a", "unreadable y"]
    );
}

#[test]
fn repeated_paths_are_joined_unless_they_disagree() {
    let mut listed = inventory(&[("b", "1"), ("a", "5"), ("b", "-2"), ("a", "5")]);
    listed.consolidate().unwrap();
    assert_eq!((listed.len(), listed.body(1)), (2, &packed("12")[..]));
    let contradiction = inventory(&[("a", "1"), ("b", "1"), ("a", "2")]).consolidate().unwrap_err();
    assert_eq!(contradiction.lines, [1, 3]);
}

#[test]
fn random_trees_get_one_true_finding_a_file() {
    const PATHS: [&str; 8] = ["a/a", "a/b", "a.b", "b/a", "b/b", "c", "d", "e"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let mut tree = || -> BTreeMap<&str, &str> {
            let content =
                |path| Some((path, rng.choice([None, Some("1"), Some("2"), Some("3")])??));
            PATHS.into_iter().filter_map(content).collect()
        };
        let (old, new) = (tree(), tree());
        let findings = compare(&Vec::from_iter(old.clone()), &Vec::from_iter(new.clone()));
        let (mut accounted, mut lost, mut gained) = (Vec::new(), Vec::new(), Vec::new());
        for finding in &findings {
            let words: Vec<_> = finding.split([' ', '<', '@']).filter(|w| !w.is_empty()).collect();
            let (before, after) = (old.get(words[1]), new.get(words[1]));
            accounted.push(words[1]);
            let is_true = match words[..] {
                ["ok", _] => before == after,
                ["changed", _] => before.zip(after).is_some_and(|(b, a)| b != a),
                ["new", _] => !old.values().any(|content| Some(content) == after),
                ["missing", _] => !new.values().any(|content| Some(content) == before),
                ["missing", _, survivor] => {
                    lost.push(before);
                    after.is_none() && new.get(survivor) == before
                }
                ["copied", _, from] => {
                    gained.push(after);
                    before.is_none() && old.get(from) == after
                }
                ["moved", _, from] => {
                    accounted.push(from);
                    before.is_none() && !new.contains_key(from) && old.get(from) == after
                }
                _ => false,
            };
            assert!(is_true, "{finding}: {old:?} {new:?}");
        }
        assert!(!lost.iter().any(|content| gained.contains(content)), "a move was missed");
        accounted.sort_unstable();
        let paths: BTreeSet<_> = old.keys().chain(new.keys()).copied().collect();
        assert_eq!(accounted, Vec::from_iter(paths));
    }
}
