//! A collection finds exactly what scoring every member would.

use super::*;
use crate::digest::similarity::collection::MemberMatch;

/// Digests with few letters and block sizes, many of them edits or copies of earlier ones.
fn related_ssdeep_digests(rng: &mut Rng) -> Vec<String> {
    let mut signatures: Vec<Vec<u8>> = vec![Vec::new()];
    let mut digests: Vec<String> = Vec::new();
    for _ in 0..150 {
        let [fine, coarse] = [(); 2].map(|()| {
            let mut letters = rng.choice(&signatures).unwrap().clone();
            let place = rng.usize(..=letters.len());
            let end = letters.len().min(place + rng.usize(..4));
            let count = rng.choice([0, 2, 9, 40]).unwrap();
            letters.splice(place..end, (0..count).map(|_| *rng.choice(b"AAb+/9").unwrap()));
            letters.truncate(64);
            signatures.push(letters.clone());
            String::from_utf8(letters).unwrap()
        });
        digests.push(format!("{}:{fine}:{coarse}", 3u64 << rng.choice([0, 1, 3, 4, 30]).unwrap()));
        if rng.u8(..5) == 0 {
            digests.push(rng.choice(&digests).unwrap().clone());
        }
    }
    digests.extend(["3::", "3:aaaa:b", "3::", "3:aaaaa:b"].map(String::from));
    digests
}

fn collect(algorithm: Similarity, threshold: Option<u32>, digests: &[String]) -> Collection {
    let mut collection = Collection::new(algorithm, threshold).unwrap();
    digests.iter().for_each(|digest| {
        collection.push(ParsedDigest::parse(algorithm, digest.as_bytes()).unwrap())
    });
    collection
}

fn search(collection: &Collection, algorithm: Similarity, query: &[u8]) -> Vec<MemberMatch> {
    collection
        .matches(&collection.near_classes(&ParsedDigest::parse(algorithm, query).unwrap(), 0), 0)
}

#[test]
fn the_ssdeep_index_loses_no_pair() {
    let digests = related_ssdeep_digests(&mut Rng::with_seed(1));
    let thresholds = [0, 1, 60, 100];
    let collections = thresholds.map(|least| collect(Similarity::Ssdeep, Some(least), &digests));
    let mut partial_matches = 0;
    for (place, query) in digests.iter().enumerate() {
        let scores = digests.iter().map(|member| plain::ssdeep_score(query, member));
        let all: Vec<_> =
            scores.zip(0..).map(|(score, member)| MemberMatch { member, score }).collect();
        partial_matches += all.iter().filter(|found| (1..100).contains(&found.score)).count();
        for (collection, least) in collections.iter().zip(thresholds) {
            let mut expected = all.clone();
            expected.retain(|found| found.score >= least);
            assert_eq!(search(collection, Similarity::Ssdeep, query.as_bytes()), expected);
            expected.retain(|found| found.member > place);
            let later = collection.near_classes_after(place);
            assert_eq!(collection.matches(&later, place + 1), expected);
        }
    }
    assert!(partial_matches > 500, "{partial_matches}");
}

#[test]
fn a_search_finds_equal_and_edited_files() {
    let inputs = ["words", "edited", "original", "original"].map(vectors::input);
    for algorithm in Similarity::ALL {
        let digests = inputs.each_ref().map(|bytes| digest(algorithm, bytes).unwrap());
        let found = search(&collect(algorithm, None, &digests), algorithm, digests[2].as_bytes());
        let score = if algorithm == Similarity::Tlsh { 0 } else { 100 };
        assert_eq!(found[0].member, 1);
        assert_eq!(found[1..], [2, 3].map(|member| MemberMatch { member, score }));
    }
}

#[test]
fn different_algorithms_have_no_score() {
    let digests = Similarity::ALL.map(|algorithm| vectors::parsed(algorithm, "original"));
    for a in &digests {
        assert_eq!(digests.iter().filter_map(|b| a.score(b)).count(), 1);
    }
}
