//! Drives every reader of images with any bytes, for mutation tests and fuzzers.

use std::path::{Component, Path};

use super::{DiskOrFiles, first_segment, open, open_evidence, recognise};
use crate::source::Source;

/// How much of a source is read. A few bytes can stand for terabytes of zeros.
const SAMPLE: u64 = 256 << 10;
const MOST_FILES: usize = 16;

/// Opens `bytes` as an image, and checks that whatever opens behaves as a source must.
/// Returns whether a container was recognised and its header accepted.
pub fn exercise(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("image.E01");
    std::fs::write(&path, bytes).unwrap();
    recognise(&path);
    _ = first_segment(&path);
    let is_evidence = inspect(&path);
    match open(&path, &[]).map(|image| image.content) {
        // A disk of unknown size would start QEMU.
        Ok(DiskOrFiles::Disk { size: Some(_), open }) => _ = sample(&*open().unwrap()),
        Ok(DiskOrFiles::Files(evidence)) => {
            for file in evidence.files.iter().take(MOST_FILES) {
                let mut parts = Path::new(&file.path).components();
                assert!(parts.all(|part| matches!(part, Component::Normal(_))));
                if let Ok(content) = evidence.content(file) {
                    assert_eq!(content.size(), Some(file.size));
                    sample(&content);
                }
            }
        }
        Ok(DiskOrFiles::Disk { .. }) => {}
        Ok(DiskOrFiles::Raw) | Err(_) => return is_evidence,
    }
    true
}

/// Verification must get through anything that opens, and name only sectors that exist.
/// Returns whether it opened.
fn inspect(path: &Path) -> bool {
    let Ok(evidence) = open_evidence(path) else { return false };
    let (view, reader) = evidence.inspection();
    sample(&view).expect("damage stopped an inspection");
    let bad = reader.bad_sectors();
    assert!(evidence.is_whole || !bad.is_empty());
    for run in bad {
        assert!(!run.sectors.is_empty());
        assert!(run.sectors.end() * evidence.sector_size() < evidence.size());
    }
    true
}

/// Reads the start of a source whole and in parts, which must agree with each other and its holes.
fn sample(source: &dyn Source) -> Option<()> {
    const PART: usize = 20_000;
    let size = source.size().unwrap();
    let mut whole = vec![0xaa; size.min(SAMPLE) as usize];
    assert_eq!(source.read_at(0, &mut whole).ok()?, whole.len());
    for (expected, offset) in whole.chunks(PART).zip((0..).step_by(PART)) {
        let mut part = vec![0x55; expected.len()];
        assert_eq!(source.read_at(offset, &mut part).unwrap(), part.len());
        assert!(part == expected);
        let zeros = source.zeros_at(offset).unwrap_or(0);
        assert!(zeros <= size - offset);
        let known = &part[..zeros.min(part.len() as u64) as usize];
        assert!(known == vec![0; known.len()]);
    }
    assert_eq!(source.read_at(size, &mut [0]).unwrap(), 0);
    source.finish().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixture(name: &str) -> Vec<u8> {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images/fixtures");
        std::fs::read(fixtures.join(name)).unwrap()
    }

    /// Copies a fixture to `path`, and opens the disk in it.
    fn disk(original: &str, path: &Path) -> Box<dyn Source> {
        std::fs::write(path, fixture(original)).unwrap();
        let DiskOrFiles::Disk { open, .. } = open(path, &[]).unwrap().content else { panic!() };
        open().unwrap()
    }

    /// Sets the checksum of the record around `at`, so that a mutation gets past it.
    fn reseal(original: &[u8], bytes: &mut [u8], at: usize) {
        let sum = |bytes: &[u8]| zlib_rs::adler32::adler32(1, bytes).to_le_bytes();
        for length in [16, 20, 60, 72, 90, 1048] {
            let starts = at.saturating_sub(length - 1).max(at.saturating_sub(80))..=at;
            for start in starts.filter(|start| start + length + 4 <= original.len()) {
                let end = start + length;
                if sum(&original[start..end]) == original[end..end + 4] {
                    let sealed = sum(&bytes[start..end]);
                    bytes[end..end + 4].copy_from_slice(&sealed);
                }
            }
        }
    }

    #[test]
    fn a_container_that_changes_voids_what_was_read() {
        let folder = tempfile::tempdir().unwrap();
        for (name, original) in
            [("a.E01", "encase6.E01"), ("b", "plain.qcow2"), ("c.001", "README.md")]
        {
            let path = folder.path().join(name);
            let source = disk(original, &path);
            assert_eq!(sample(&*source), Some(()));
            std::fs::write(&path, [fixture(original), vec![0]].concat()).unwrap();
            assert!(source.finish().unwrap_err().to_string().contains("changed while"));
        }
    }

    #[test]
    fn holes_come_from_the_tables() {
        let folder = tempfile::tempdir().unwrap();
        for (original, offset, zeros) in
            [("plain.qcow2", 16_384, 8192), ("plain.qcow2", 16_383, 0), ("zlib.Ex01", 16_400, 8176)]
        {
            let source = disk(original, &folder.path().join(original));
            assert_eq!(source.zeros_at(offset).unwrap(), zeros, "{original}");
        }
    }

    #[test]
    fn mutated_images_are_read_or_refused() {
        let mut rng = fastrand::Rng::with_seed(1);
        let disks = ["encase6.E01", "smart.s01", "ewfx.e01", "zlib.Ex01", "bzip2.Ex01"];
        let logical = ["files.L01", "files.Lx01"];
        let machines = ["plain.qcow2", "deflate.qcow2", "stream.vmdk", "empty.vhd", "empty.vdi"];
        for name in itertools::chain!(disks, logical, machines) {
            let original = fixture(name);
            crate::core::mutation::assert_past_header(60, 250, || {
                let mut bytes = original.clone();
                for _ in 0..rng.usize(1..4) {
                    // Structures gather at both ends.
                    let near = rng.usize(..bytes.len().min(2500));
                    let places = [near, bytes.len() - 1 - near, rng.clone().usize(..bytes.len())];
                    let at = rng.choice(places).unwrap();
                    let any = rng.u8(..);
                    bytes[at] = rng.choice([0, 1, 0x7f, 0xff, any]).unwrap();
                    if rng.bool() {
                        reseal(&original, &mut bytes, at);
                    }
                }
                if rng.u8(..8) == 0 {
                    bytes.truncate(rng.usize(..bytes.len()));
                }
                exercise(&bytes)
            });
        }
    }
}
