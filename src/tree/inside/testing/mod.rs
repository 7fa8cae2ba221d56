//! Drives every reader on damaged copies of its fixtures, for the fuzzer and the mutation test.

mod patch;
#[cfg(test)]
mod sectors;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use itertools::Itertools;

use self::patch::{EDIT, EditableImage};
use super::formats::format_of;
use super::lister::MemberLister;
use super::tree::CatalogueTree;
use crate::core::names;
use crate::source::kit::checksum;
use crate::source::{Medium, Origin, StoredFile};
use crate::tree::entry::Name;
use crate::tree::selection::{InsideOptions, Selection};

/// Each reader by its name in `scripts/fuzz`, with how the names of its fixtures begin.
const READERS: &[(&str, &[&str])] = &[
    ("partitions", &["gpt", "mbr", "hfsplus-xorriso"]),
    ("ntfs", &["ntfs"]),
    ("fat", &["fat"]),
    ("exfat", &["exfat"]),
    ("ext", &["ext"]),
    ("xfs", &["xfs"]),
    ("btrfs", &["btrfs"]),
    ("iso", &["iso"]),
    ("zip", &["zip"]),
    ("tar", &["tar"]),
    ("7z", &["7z"]),
    ("cpio", &["cpio"]),
    ("ar", &["ar-"]),
    ("hfs", &["hfs"]),
    ("apfs", &["apfs"]),
    ("vhd", &["vhd-"]),
    ("vhdx", &["vhdx-"]),
    ("vmdk", &["vmdk-"]),
    ("vdi", &["vdi-"]),
    ("qcow2", &["qcow2-"]),
    ("luks", &["luks", "stack"]),
    ("bitlocker", &["bitlocker"]),
    ("lvm", &["lvm"]),
    ("raid", &["raid"]),
    ("shadow", &["shadow"]),
    ("nested", &["image-holder"]),
];

/// How much is read of one file, and of all. A few bytes can stand for gigabytes of zeros.
const FILE_SAMPLE: u64 = 1 << 20;
const WHOLE_SAMPLE: u64 = 8 << 20;

/// The fixtures whose names begin in one of these ways, in order, with their names.
fn fixtures(prefixes: &[&str]) -> impl Iterator<Item = (String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inside/fixtures");
    let names = folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let is_own =
        |name: &String| name.ends_with(".gz") && prefixes.iter().any(|it| name.starts_with(it));
    names.filter(is_own).sorted().map(move |name| {
        let mut bytes = Vec::new();
        GzDecoder::new(File::open(folder.join(&name)).unwrap()).read_to_end(&mut bytes).unwrap();
        (name, bytes)
    })
}

pub struct FixtureSet(Vec<EditableImage>);

impl FixtureSet {
    pub fn of_reader(name: &str) -> Option<Self> {
        let (_, prefixes) = READERS.iter().find(|(reader, _)| *reader == name)?;
        Some(Self(fixtures(prefixes).map(|(_, bytes)| EditableImage::new(bytes)).collect()))
    }

    /// An input begins with the number of a fixture and some switches, which take the room of one
    /// edit. The rest are edits. Returns whether a file was read.
    pub fn exercise(&self, input: &[u8]) -> bool {
        let Some((&[fixture, switches, ..], edits)) = input.split_first_chunk::<EDIT>() else {
            return false;
        };
        let medium = self.0[usize::from(fixture) % self.0.len()].edited(edits);
        let [waives, deleted, nested, attributes] =
            [0, 2, 4, 6].map(|bits| switches >> bits & 3 != 3);
        checksum::IS_WAIVED.set(waives);
        let mut options =
            InsideOptions { nested, deleted, attributes, snapshots: true, ..Default::default() };
        options.image.keys.add("pässword".as_bytes());
        // Enough for the fixtures, and too little for an edited header to take long.
        options.image.keys.most_work = 1 << 12;
        let has_read = list_and_read(medium, &options);
        checksum::IS_WAIVED.set(false);
        has_read
    }
}

fn list_and_read(medium: Medium, options: &InsideOptions) -> bool {
    let Ok(Some(format)) = format_of(&medium) else { return false };
    let (root, size) = (Name::root(Path::new("x")), medium.len());
    let listed =
        MemberLister::catalogue(root, size, options, |it| it.list(Vec::new(), medium, format));
    let Ok(catalogue) = listed else { return false };
    let (selection, mut buffer) = (Selection::default(), vec![0; 96 << 10]);
    let (mut last, mut left, mut has_read) = (Vec::new(), WHOLE_SAMPLE, false);
    for entry in CatalogueTree::of(catalogue).walk(&selection, None).flatten().take(1000) {
        let path = entry.name.relative().into_owned();
        assert!(names::order(&last, &path).is_lt(), "names are in order, and each is used once");
        last = path;
        let Origin::Stored(file) = entry.origin() else { unreachable!("a member is stored") };
        let length = file.size().min(FILE_SAMPLE).min(left);
        left -= length;
        has_read |= sample(&*file, length, &mut buffer).is_some();
    }
    has_read
}

/// Reads at least `length` bytes. A file must fail, or have its size and zeros where it says so.
fn sample(file: &dyn StoredFile, length: u64, buffer: &mut [u8]) -> Option<()> {
    let (source, mut offset) = (file.open().ok()?, 0);
    while offset <= length {
        let zeros = source.zeros_at(offset).ok()?;
        let count = source.read_at(offset, buffer).ok()?;
        let hole = &buffer[..zeros.min(count as u64) as usize];
        assert!(hole == vec![0; hole.len()], "a hole reads as zeros");
        offset += count as u64;
        assert!(offset <= file.size(), "a file is no longer than its size");
        if count < buffer.len() {
            source.finish().ok()?;
            assert_eq!(offset, file.size(), "a file that ends early fails");
            break;
        }
    }
    Some(())
}

#[test]
fn damaged_containers_never_panic() {
    for (reader, _) in READERS {
        let (fixtures, mut rng) =
            (FixtureSet::of_reader(reader).unwrap(), fastrand::Rng::with_seed(1));
        println!("{reader}");
        crate::core::mutation::assert_past_header(30, 40, || {
            let mut input = vec![0; EDIT * rng.usize(2..8)];
            rng.fill(&mut input);
            fixtures.exercise(&input)
        });
    }
}
