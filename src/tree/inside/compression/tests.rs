//! Holds the parallel decoders to the plain ones.

use std::io::{Read, Write};
use std::iter::from_fn;

use super::{Decoder, StreamCompression, Unpacked, bzip2_blocks, zstd_frames};
use crate::source::{Medium, Source};

fn text(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| rng.u8(b'a'..=b'p')).collect()
}

/// In blocks of 100,000 bytes.
fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Uncompressed)
}

/// `None` if it fails.
fn decoded(mut decoder: Decoder) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.read_to_end(&mut bytes).ok().map(|_| bytes)
}

#[test]
fn each_part_decodes_by_itself() {
    let mut rng = fastrand::Rng::with_seed(1);
    let plain = text(&mut rng, 1_500_000);
    let streams = [bzip2(&plain[..1_200_000]), bzip2(b""), bzip2(&plain[1_200_000..])];
    let skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x";
    let frames = plain.chunks(300_000).flat_map(|it| [&skippable[..], &zstd(it)].concat());
    let mut blocks = bzip2_blocks::of(&Medium::of_bytes(streams.concat()));
    let mut frames = zstd_frames::of(&Medium::of_bytes(frames.collect()));
    for (compression, parts, count) in [
        (StreamCompression::Bzip2, Vec::from_iter(from_fn(|| blocks().unwrap())), 17),
        (StreamCompression::Zstd, Vec::from_iter(from_fn(|| frames().unwrap())), 5),
    ] {
        assert_eq!(parts.len(), count);
        assert!(
            parts.iter().flat_map(|it| decoded(compression.decoder(it)).unwrap()).eq(plain.clone())
        );
    }
}

#[test]
fn damage_and_padding_have_the_same_outcome_on_any_number_of_threads() {
    let (mut rng, mut failures) = (fastrand::Rng::with_seed(2), 0);
    let plain = text(&mut rng, 700_000);
    let frames = plain.chunks(150_000).flat_map(zstd).collect();
    let streams = [bzip2(&plain[..220_000]), bzip2(&plain[..9])].concat();
    for (compression, sound) in
        [(StreamCompression::Bzip2, streams), (StreamCompression::Zstd, frames)]
    {
        for trial in 0..16 {
            let (mut packed, at) = (sound.clone(), rng.usize(..sound.len()));
            match trial % 4 {
                0 => packed[at] ^= 1 << rng.u8(..8),
                1 => packed.truncate(at),
                2 => packed[sound.len() - 1 - at % 60] ^= 0x80,
                _ => packed.resize(sound.len() + at % 3, 0),
            }
            let packed = Medium::of_bytes(packed);
            let expected = decoded(compression.decoder(&packed));
            failures += usize::from(expected.is_none());
            assert!(decoded(compression.parallel_decoder(&packed, rng.usize(2..5))) == expected);
        }
    }
    assert!((16..=24).contains(&failures), "{failures}");
}

#[test]
fn a_stream_gives_its_bytes_in_any_order() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut plain = vec![0; (12 << 20) + 5];
    rng.fill(&mut plain[..11 << 20]);
    let stream = Unpacked::new(&Medium::of_bytes(plain.clone()), |it| Box::new(it.reader()));
    let stream = stream.into_medium();
    for _ in 0..60 {
        let (at, length) = (rng.usize(..plain.len()), rng.usize(1..1 << 20));
        let expected = &plain[at..plain.len().min(at + length)];
        assert!(stream.up_to(at as u64, length).unwrap() == expected);
        if let Some(shared) = stream.share(at as u64, expected.len() as u64).unwrap() {
            assert!(Medium::new(shared, u64::MAX).up_to(0, length).unwrap() == expected);
        }
    }
}
