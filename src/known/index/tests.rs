use std::fs;
use std::ops::Range;

use super::*;
use crate::core::record::Exact;
use crate::known::tests::Files;

fn digest(number: u32) -> [u8; 32] {
    blake3::hash(&number.to_le_bytes()).into()
}

fn bare_list(numbers: Range<u32>) -> String {
    numbers.map(|number| const_hex::encode(digest(number)) + "\n").collect()
}

fn copies(index: &Index, number: u32) -> Result<usize> {
    let (sought, mut copies) = (digest(number), 0);
    index.search(Exact::Sha256.into(), &sought, &mut |_, entry| {
        copies += entry.exact_digests().filter(|&known| known == sought).count();
        Ok(())
    })?;
    Ok(copies)
}

#[test]
fn a_large_index_is_compact_and_damage_never_changes_an_answer() {
    const HELD: u32 = 60_000;
    let files = Files::new(&[bare_list(0..HELD)]);
    let mut bytes = fs::read(&files.index).unwrap();
    assert!((CHECKED_ON_OPENING..=40 * u64::from(HELD)).contains(&(bytes.len() as u64)));
    let sample = || (0..2 * HELD).step_by(37);
    let index = Index::open(&files.index).unwrap();
    assert!(sample().all(|number| copies(&index, number).unwrap() == usize::from(number < HELD)));
    let Layout { rows, buckets, overflow, .. } = index.header.layout();
    drop(index);
    for section in [rows, buckets, overflow] {
        let mut flip = || {
            for page in (section.first..section.end()).step_by(4) {
                bytes[page as usize * PAGE + page as usize % PAGE] ^= 1;
            }
            fs::write(&files.index, &bytes).unwrap();
        };
        flip();
        let index = Index::open(&files.index).unwrap();
        let answers: Vec<_> =
            sample().filter_map(|it| Some((it, copies(&index, it).ok()?))).collect();
        assert!(answers.iter().all(|&(number, copies)| copies == usize::from(number < HELD)));
        assert!((1..sample().count()).contains(&answers.len()));
        assert!(index.check().is_err());
        drop(index);
        flip();
    }
}

#[test]
fn keys_that_overflow_their_bucket_are_found() {
    // One digest in more blocks than a page has room for, among others that overflow by chance.
    let crowd = (0..200).map(|block| bare_list(0..1) + &bare_list(30 * block + 1..30 * block + 31));
    let files = Files::new(&[crowd.collect()]);
    let index = Index::open(&files.index).unwrap();
    assert!(index.header.overflow_keys > 200);
    assert!((1..7_000).all(|it| copies(&index, it).unwrap() == usize::from(it <= 6_000)));
    assert_eq!(copies(&index, 0).unwrap(), 200);
}

#[test]
fn a_small_index_is_refused_for_any_damage() {
    let [files, other] = [0..40, 40..80].map(|numbers| Files::new(&[bare_list(numbers)]));
    let [sound, other] = [&files, &other].map(|files| fs::read(&files.index).unwrap());
    let is_refused = |bytes: &[u8]| {
        fs::write(&files.index, bytes).unwrap();
        Index::open(&files.index).is_err()
    };
    assert!(!is_refused(&sound));
    assert!(is_refused(&[&sound[..], &[0]].concat()));
    for at in (0..64).chain((64..sound.len()).step_by(61)) {
        let mut flipped = sound.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(is_refused(&flipped) && is_refused(&sound[..at.max(1)]), "byte {at}");
    }
    for at in (0..sound.len()).step_by(PAGE) {
        let next = (at + PAGE) % sound.len();
        for stranger in [&[0; PAGE], &other[at..][..PAGE], &sound[next..][..PAGE]] {
            let mut spliced = sound.clone();
            spliced[at..][..PAGE].copy_from_slice(stranger);
            assert!(is_refused(&spliced), "page at {at}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_index_that_shrinks_while_open_is_an_error() {
    let files = Files::new(&[bare_list(0..2_000)]);
    let index = Index::open(&files.index).unwrap();
    fs::write(&files.index, b"").unwrap();
    assert!(copies(&index, 1).unwrap_err().to_string().contains("shrank"));
}

#[test]
fn nonsense_under_sound_checksums_never_panics() {
    let named = format!(
        "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n9,{},{}\n",
        "a".repeat(32),
        "n".repeat(1500)
    );
    let similar = "ssdeep,1.1--blocksize:hash:hash,filename\n3:abc:def,\"name\"\n".into();
    let files = Files::new(&[bare_list(0..3), named, similar]);
    let sound = fs::read(&files.index).unwrap();
    let mut resealed = sound.clone();
    Header::reseal(&mut resealed);
    assert_eq!(resealed, sound);
    let mut rng = fastrand::Rng::with_seed(1);
    crate::core::mutation::assert_past_header(70, 1_500, || {
        let mut bytes = sound.clone();
        for _ in 0..rng.usize(1..4) {
            // What steers the reader stands near the start of each page.
            let reach = 1 << rng.u32(2..10);
            let at = rng.usize(..sound.len() / PAGE) * PAGE + rng.usize(..reach);
            bytes[at] = [0, 1, 0x7f, 0xff, rng.u8(..)][rng.usize(..5)];
        }
        exercise(&bytes)
    });
}
