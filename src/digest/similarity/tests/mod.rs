mod plain;
mod searches;
mod vectors;

use fastrand::Rng;

use super::*;

fn digest(algorithm: Similarity, bytes: &[u8]) -> Option<String> {
    let mut hasher = SimilarityHasher::new(algorithm);
    hasher.update(bytes);
    hasher.finish().map(|text| String::from_utf8(text).unwrap())
}

/// Stretches of noise, text, zeros and repeats.
fn patchwork(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        let stretch = 1 + rng.usize(..length);
        let pattern: Vec<u8> = match rng.u8(..6) {
            0 => vec![0],
            1 => (0..rng.usize(1..200)).map(|_| rng.u8(..)).collect(),
            2 | 3 => (0..stretch).map(|_| rng.lowercase() as u8).collect(),
            _ => (0..stretch).map(|_| rng.u8(..)).collect(),
        };
        bytes.extend(pattern.iter().cycle().take(stretch));
    }
    bytes.truncate(length);
    bytes
}

/// However an input is cut into updates, and on whichever CPU, its digest is `expected`.
fn holds_to(algorithm: Similarity, rounds: usize, expected: impl Fn(&[u8]) -> Option<String>) {
    let mut rng = Rng::with_seed(algorithm as u64);
    for round in 0..rounds {
        let longest = rng.choice([20, 300, 4_000, 40_000]).unwrap();
        let length = rng.usize(..longest);
        let bytes = patchwork(&mut rng, length);
        let expected = expected(&bytes).map(String::into_bytes);
        for cpu in [Cpu::BASELINE, Cpu::detect()] {
            let (mut hasher, mut rest) = (SimilarityHasher::on(cpu, algorithm), &bytes[..]);
            let longest_cut = rng.choice([3, 50, 700, 40_000]).unwrap();
            while !rest.is_empty() {
                hasher.update(rest.split_off(..rng.usize(..=longest_cut).min(rest.len())).unwrap());
            }
            assert_eq!(hasher.finish(), expected, "{round}");
        }
    }
}

#[test]
fn ssdeep_and_mrsh_equal_their_plain_versions() {
    holds_to(Similarity::Ssdeep, 120, |bytes| Some(plain::ssdeep(bytes)));
    holds_to(Similarity::MrshV2, 120, |bytes| Some(plain::mrsh(bytes)));
}

#[test]
fn sdhash_and_tlsh_ignore_how_their_input_is_cut() {
    for algorithm in [Similarity::Sdhash, Similarity::Tlsh] {
        holds_to(algorithm, 40, |bytes| digest(algorithm, bytes));
    }
}

#[test]
fn malformed_rows_are_refused() {
    use Similarity::*;
    let filter = "00".repeat(256);
    let encoded = data_encoding::BASE64.encode(&[0; 256]);
    for (algorithm, row) in [
        (Ssdeep, "3:abc".into()),
        (Ssdeep, "3:abc:de:f".into()),
        (Ssdeep, "5:abc:def".into()),
        (Ssdeep, "3:ab-c:def".into()),
        (Ssdeep, "3:abc:def,\"cut sho".into()),
        (Ssdeep, format!("3:{}:", "a".repeat(65))),
        (Tlsh, format!("T1{}", &filter[..69])),
        (Tlsh, format!("T2{}", &filter[..70])),
        (MrshV2, "name:10:0:0:".into()),
        (MrshV2, format!("name:10:2:5:{filter}")),
        (MrshV2, format!("name:10:1:161:{filter}")),
        (MrshV2, format!("name:10:1:5:0x{filter}")),
        (Sdhash, format!("sdbf:03:9:a:600:sha1:256:5:7ff:160:1:5:{encoded}")),
        (Sdhash, format!("sdbf:03:1:a:600:fnv1a_64:256:5:7ff:160:1:5:{encoded}")),
        (Sdhash, format!("sdbf:03:1:a:600:sha1:256:5:7ff:160:2:5:{encoded}")),
        (Sdhash, format!("sdbf:03:1:a:600:sha1:256:5:7ff:160:1:161:{encoded}")),
        (Sdhash, "sdbf-dd:03:1:a:600:sha1:256:5:7ff:192:1:16384:c0".into()),
    ] {
        assert!(parse_row(algorithm, row.as_bytes()).is_err(), "{row}");
    }
}

#[test]
fn other_lists_are_not_claimed() {
    let sha512 = "ab".repeat(64);
    for line in ["10:30:45", "T1,T2", "sdbf:name", &sha512, &format!("a:1:2:3:{sha512}")] {
        assert_eq!(recognise(line.as_bytes()), None, "{line}");
    }
}

#[test]
fn mutated_rows_never_panic() {
    let mut rng = Rng::with_seed(7);
    let content = vectors::noise(1, 3_000);
    let mut rows = Similarity::ALL.map(|algorithm| digest(algorithm, &content).unwrap()).to_vec();
    rows.push(vectors::BLOCK_DIGEST.trim_end().into());
    // Only rows that are accepted whole are counted.
    crate::core::mutation::assert_past_header(10, 5_000, || {
        let mut row = rng.choice(&rows).unwrap().clone().into_bytes();
        for _ in 0..rng.usize(1..4) {
            let reach = if rng.bool() { row.len().min(60) } else { row.len() };
            let place = rng.usize(..=reach);
            let end = row.len().min(place + rng.choice([0, 1, 1, 9_999]).unwrap());
            let byte = *rng.choice(b"0199:Aa/,\"\\\t-\xff").unwrap();
            row.splice(place..end, vec![byte; rng.usize(..3)]);
        }
        row::exercise(&row)
    });
}
