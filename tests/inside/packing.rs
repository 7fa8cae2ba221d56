//! Packs files, for tests that need an archive of their own.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};

/// Each member has its name in a header of GNU's, which may be of any length.
pub fn tar(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let members = files.into_iter().flat_map(|(name, content)| {
        [tar_part(b'L', name.as_ref().as_bytes()), tar_part(b'0', content.as_ref())].concat()
    });
    members.chain([0; 1024]).collect()
}

/// Adds a hard link to `target` under each name.
pub fn with_links(
    mut tar: Vec<u8>,
    target: &str,
    names: impl IntoIterator<Item = String>,
) -> Vec<u8> {
    tar.truncate(tar.len() - 1024);
    for name in names {
        let parts = [(b'L', &*name), (b'K', target), (b'1', "")];
        tar.extend(parts.iter().flat_map(|&(kind, text)| tar_part(kind, text.as_bytes())));
    }
    [tar, vec![0; 1024]].concat()
}

/// A header and its data.
pub fn tar_part(kind: u8, data: &[u8]) -> Vec<u8> {
    named_tar_part("", kind, data)
}

pub fn named_tar_part(name: &str, kind: u8, data: &[u8]) -> Vec<u8> {
    let mut part = Vec::from(name);
    part.resize(512, 0);
    part[124..135].copy_from_slice(format!("{:011o}", data.len()).as_bytes());
    part[156] = kind;
    part[257..264].copy_from_slice(b"ustar  ");
    let sum = 8 * 32 + part.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    part[148..154].copy_from_slice(format!("{sum:06o}").as_bytes());
    part.extend(data);
    part.resize(part.len().next_multiple_of(512), 0);
    part
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

pub fn zip(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
    zip_claiming(None, files)
}

/// With a `size`, every member claims to be that large.
pub fn zip_claiming(
    size: Option<u32>,
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let (mut archive, mut directory, mut count) = (Vec::new(), Vec::new(), 0_u16);
    for (name, content) in files {
        let (name, content) = (name.as_ref().as_bytes(), content.as_ref());
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        let packed = encoder.write_all(content).and_then(|()| encoder.finish()).unwrap();
        let (crc, size) = (crc32fast::hash(content), size.unwrap_or(content.len() as u32));
        let numbers = [crc.to_le_bytes(), word(packed.len()), size.to_le_bytes(), word(name.len())];
        let shared = [b"\x14\0\0\0\x08\0\0\0\x21\0", numbers.as_flattened()].concat();
        let offset = word(archive.len());
        directory.extend([b"PK\x01\x02\x14\0", &shared[..], &[0; 10], &offset, name].concat());
        archive.extend([b"PK\x03\x04", &shared[..], name, &packed].concat());
        count += 1;
    }
    let (count, place) = (count.to_le_bytes(), [word(directory.len()), word(archive.len())]);
    let end = [&b"PK\x05\x06\0\0\0\0"[..], &count, &count, place.as_flattened(), &[0; 2]].concat();
    [archive, directory, end].concat()
}
