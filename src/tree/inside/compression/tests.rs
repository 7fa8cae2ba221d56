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
    for (parts, count) in [
        (Vec::from_iter(from_fn(|| blocks().unwrap())), 17),
        (Vec::from_iter(from_fn(|| frames().unwrap())), 5),
    ] {
        assert_eq!(parts.len(), count);
        assert!(parts.into_iter().flat_map(|it| decoded(it().unwrap()).unwrap()).eq(plain.clone()));
    }
}

/// By our decoder alone, with no help from the library's.
fn decoded_by_block(packed: &[u8]) -> Option<Vec<u8>> {
    let mut blocks = bzip2_blocks::of(&Medium::of_bytes(packed.into()));
    let blocks = from_fn(|| blocks().transpose()).map(|part| decoded(part.ok()?().ok()?));
    blocks.collect::<Option<Vec<_>>>().map(|it| it.concat())
}

/// Runs of every length, bytes of very uneven frequency, and texts that repeat themselves.
fn varied(rng: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    let (longest_run, period) = (1 << rng.u32(..10), 1 + (length >> rng.u32(..16)));
    let mut bytes = Vec::new();
    while bytes.len() < period {
        let byte = rng.u8(..) >> rng.u32(..8);
        bytes.resize(bytes.len() + rng.usize(1..=longest_run), byte);
    }
    bytes[..period].repeat(length.div_ceil(period))
}

#[test]
fn our_bzip2_decoder_gives_back_what_was_packed() {
    let mut rng = fastrand::Rng::with_seed(4);
    for trial in 0..150 {
        let length = 150_000 >> rng.u32(..18);
        let plain = varied(&mut rng, length);
        assert!(decoded_by_block(&bzip2(&plain)) == Some(plain), "{trial}");
    }
}

#[test]
fn our_bzip2_decoder_takes_nothing_that_the_library_refuses() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(5), 0);
    for trial in 0..1500 {
        let mut packed = bzip2(&varied(&mut rng, 600));
        let at = rng.usize(..packed.len());
        packed[at] ^= 1 << rng.u8(..8);
        let expected = decoded(StreamCompression::Bzip2.decoder(&Medium::of_bytes(packed.clone())));
        let ours = decoded_by_block(&packed);
        assert!(ours.is_none() || ours == expected, "{trial}");
        refused += usize::from(ours.is_none());
    }
    assert!(refused > 1000, "{refused}");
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

fn legacy_lz4(bytes: &[u8]) -> Vec<u8> {
    let blocks = bytes.chunks(5000).map(lz4_flex::block::compress);
    let blocks = blocks.flat_map(|it| [&(it.len() as u32).to_le_bytes()[..], &it].concat());
    b"\x02\x21\x4c\x18".iter().copied().chain(blocks).collect()
}

#[test]
fn the_parts_of_an_initramfs_may_each_have_their_own_compressor() {
    let mut rng = fastrand::Rng::with_seed(6);
    for trial in 0..40 {
        let (mut packed, mut plain) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..5) {
            let part = text(&mut rng, 12_000);
            packed.extend([bzip2, zstd, legacy_lz4][rng.usize(..3)](&part));
            packed.resize(packed.len() + 4 * rng.usize(..3), 0);
            plain.extend(part);
        }
        if rng.bool() {
            packed.extend(b"070701 and so on");
            plain.extend(b"070701 and so on");
        }
        let compression = StreamCompression::of(&packed).unwrap();
        let decoder = compression.parallel_decoder(&Medium::of_bytes(packed), 2);
        assert!(decoded(decoder) == Some(plain), "{trial}");
    }
}

#[test]
fn legacy_lz4_that_is_cut_within_a_block_fails() {
    let packed = legacy_lz4(&b"abcdefgh".repeat(20));
    for length in 5..packed.len() {
        let cut = Medium::of_bytes(packed[..length].into());
        assert_eq!(decoded(StreamCompression::Lz4.decoder(&cut)), None, "{length}");
    }
}

#[test]
fn bytes_in_skippable_frames_are_counted() {
    let skippable = |length: u8| {
        [&[0x50, 0x2a, 0x4d, 0x18, length, 0, 0, 0][..], &vec![7; length.into()]].concat()
    };
    let packed = [skippable(4), zstd(b"a"), skippable(100), zstd(b"b"), skippable(50)].concat();
    assert_eq!(zstd_frames::skipped_bytes(&Medium::of_bytes(packed)), 108 + 58);
}
