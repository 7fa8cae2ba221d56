//! Drives every reader of images with any bytes, for mutation tests and fuzzers.

use std::path::{Component, Path};

use super::{DiskOrFiles, ImageOptions, first_segment, open, open_evidence, recognise};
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
    match open(&path, &ImageOptions::default()).map(|image| image.content) {
        Ok(DiskOrFiles::Disk { open, .. }) => _ = sample(&*open().unwrap()),
        Ok(DiskOrFiles::Files(evidence)) => {
            for file in evidence.files.iter().take(MOST_FILES) {
                let mut parts = Path::new(&file.path).components();
                assert!(parts.all(|part| matches!(part, Component::Normal(_))));
                if let Ok(content) = evidence.content(file) {
                    assert_eq!(content.size(), Some(file.size));
                    sample(&*content);
                }
            }
        }
        Ok(DiskOrFiles::Raw) | Err(_) => return is_evidence,
    }
    true
}

/// Verification must get through anything that opens, and name only sectors that exist.
/// Returns whether it opened.
fn inspect(path: &Path) -> bool {
    let Ok(evidence) = open_evidence(path, Default::default()) else { return false };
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
        let zeros = source.holes_at(offset).unwrap_or(0);
        assert!(zeros <= size - offset);
        let known = &part[..zeros.min(part.len() as u64) as usize];
        assert!(known == vec![0; known.len()]);
    }
    assert_eq!(source.read_at(size, &mut [0]).unwrap(), 0);
    source.finish().ok()
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::source::Medium;
    use crate::source::image::open_medium;

    fn fixture(name: &str) -> Vec<u8> {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images/fixtures");
        std::fs::read(fixtures.join(name)).unwrap()
    }

    /// Copies a fixture to `path`, and opens the disk in it.
    fn disk(original: &str, path: &Path) -> Box<dyn Source> {
        std::fs::write(path, fixture(original)).unwrap();
        let DiskOrFiles::Disk { open, .. } = open(path, &ImageOptions::default()).unwrap().content
        else {
            panic!()
        };
        open().unwrap()
    }

    /// Sets the checksum of the EWF record around `at`, so that a mutation gets past it.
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

    /// A fixture in memory that notes where each read begins.
    #[derive(Clone)]
    struct WatchedBytes(Arc<(Vec<u8>, Mutex<Vec<u64>>)>);

    impl WatchedBytes {
        fn of(bytes: Vec<u8>) -> Self {
            Self(Arc::new((bytes, Mutex::default())))
        }

        fn take_reads(&self) -> Vec<u64> {
            std::mem::take(&mut self.0.1.lock().unwrap())
        }

        fn medium(&self) -> Medium {
            Medium::new(Arc::new(self.clone()), self.0.0.len() as u64)
        }

        fn disk(&self) -> Box<dyn Source> {
            let Ok(Some(DiskOrFiles::Disk { open, .. })) = open_medium(&self.medium()) else {
                panic!()
            };
            open().unwrap()
        }
    }

    impl Source for WatchedBytes {
        fn size(&self) -> Option<u64> {
            Some(self.0.0.len() as u64)
        }

        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<usize> {
            // Shorter reads are of table entries.
            if buffer.len() > 16 {
                self.0.1.lock().unwrap().push(offset);
            }
            std::io::Read::read(&mut &self.0.0[offset as usize..], buffer)
        }
    }

    #[test]
    fn a_chunk_is_inflated_once_however_threads_divide_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let folder = tempfile::tempdir().unwrap();
        let mut whole = vec![0; 37_376];
        disk("plain.qcow2", &folder.path().join("a")).read_at(0, &mut whole).unwrap();
        for _ in 0..20 {
            let image = WatchedBytes::of(fixture("encase6.E01"));
            let disk = image.disk();
            image.take_reads();
            let length = rng.usize(100..12_000);
            let mut parts: Vec<_> = whole.chunks(length).zip((0..).step_by(length)).collect();
            rng.shuffle(&mut parts);
            let read = |parts: &[(&[u8], u64)]| {
                for &(expected, offset) in parts {
                    let mut part = vec![0; expected.len()];
                    disk.read_at(offset, &mut part).unwrap();
                    assert!(part == expected && disk.finish().is_ok());
                }
            };
            std::thread::scope(|scope| {
                parts.chunks(parts.len().div_ceil(4)).for_each(|own| _ = scope.spawn(|| read(own)));
            });
            assert_eq!(image.take_reads().len(), whole.len().div_ceil(8192));
        }
    }

    #[test]
    fn an_image_alone_opens_unless_it_needs_another_file() {
        let folder = tempfile::tempdir().unwrap();
        let bytes = |disk: Box<dyn Source>| {
            let mut bytes = vec![0; 40_000];
            (disk.read_at(0, &mut bytes).unwrap(), bytes)
        };
        let expected = bytes(disk("plain.qcow2", &folder.path().join("a")));
        for name in ["encase6.E01", "smart.s01", "zlib.Ex01", "zstd.qcow2", "stream.vmdk"] {
            assert!(bytes(WatchedBytes::of(fixture(name)).disk()) == expected, "{name}");
        }
        let open = |name| open_medium(&Medium::of_bytes(fixture(name)));
        assert!(matches!(open("files.L01"), Ok(Some(DiskOrFiles::Files(_)))));
        for (name, words) in [
            ("split.E01", "segment 2 is missing"),
            ("split.Ex02", "name the first"),
            ("overlay.qcow2", "backing file base.raw"),
        ] {
            assert!(open(name).is_err_and(|error| error.to_string().contains(words)), "{name}");
        }
        let ordinary = WatchedBytes::of(vec![7; 100_000]);
        assert!(open_medium(&ordinary.medium()).unwrap().is_none());
        assert_eq!(ordinary.take_reads(), [0, 100_000 - 512]);
    }

    #[test]
    fn a_segment_that_changes_after_an_earlier_finish_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let part = |number: u64| folder.path().join(format!("disk.{number:03}"));
        for later_reads in [0, 19] {
            (2..=20).for_each(|number| std::fs::write(part(number), [1]).unwrap());
            let disk = disk("README.md", &part(1));
            disk.finish().unwrap();
            disk.read_at(0, &mut [0]).unwrap();
            std::fs::write(part(1), "other").unwrap();
            _ = disk.read_at(disk.size().unwrap() - 19, &mut vec![0; later_reads]);
            assert!(disk.finish().is_err() && disk.finish().is_err());
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_file_systems_holes_are_given_only_when_asked_for() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("disk.001");
        std::fs::File::create(&path).unwrap().set_len(1 << 20).unwrap();
        let DiskOrFiles::Disk { open, .. } = open(&path, &ImageOptions::default()).unwrap().content
        else {
            panic!()
        };
        let disk = open().unwrap();
        assert_eq!((disk.zeros_at(0).unwrap(), disk.holes_at(0).unwrap()), (0, 1 << 20));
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
        let machines =
            ["plain.qcow2", "deflate.qcow2", "zstd.qcow2", "stream.vmdk", "empty.vhd", "empty.vdi"];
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
                crate::source::kit::checksum::IS_WAIVED.set(rng.u8(..8) > 0);
                exercise(&bytes)
            });
        }
    }
}
