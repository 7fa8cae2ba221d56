//! What sets a BagIt manifest (RFC 8493) apart from other checksum lists.

use std::path::Path;

use crate::core::names;
use crate::core::own_file::read_start;
use crate::list::fields::strip_prefix_any_case;

pub struct Bag {
    /// Drafts before 1.0 leave the percent sign alone.
    encodes_percent: bool,
}

impl Bag {
    pub fn is_manifest_name(list: &Path) -> bool {
        let name = names::bytes(list.file_name().unwrap_or_default());
        strip_prefix_any_case(name, "manifest-").is_some()
    }

    /// A tag manifest spells its paths as a payload manifest does, but they lie outside `data/`.
    pub fn is_tag_manifest(list: &Path) -> bool {
        let name = names::bytes(list.file_name().unwrap_or_default());
        strip_prefix_any_case(name, "tagmanifest-").is_some()
    }

    pub fn is_payload(name: &[u8]) -> bool {
        let name = name.trim_ascii_start();
        name.strip_prefix(b"./").unwrap_or(name).starts_with(b"data/")
    }

    /// Takes the version from the `bagit.txt` beside the manifest, if there is one.
    pub fn of(manifest: &Path) -> Self {
        let path = manifest.with_file_name("bagit.txt");
        let declaration = path.is_file().then(|| read_start(&path, 64).ok()).flatten();
        let is_draft =
            declaration.is_some_and(|it| memchr::memmem::find(&it, b"BagIt-Version: 0.").is_some());
        Self { encodes_percent: !is_draft }
    }

    /// Appends the path that a manifest's line spells.
    pub fn decode(&self, spelt: &[u8], path: &mut Vec<u8>) {
        let spelt = spelt.trim_ascii_start();
        let mut rest = spelt.strip_prefix(b"./").unwrap_or(spelt);
        while let [first, after @ ..] = rest {
            let (byte, after) = match rest {
                [b'%', b'0', b'A' | b'a', after @ ..] => (b'\n', after),
                [b'%', b'0', b'D' | b'd', after @ ..] => (b'\r', after),
                [b'%', b'2', b'5', after @ ..] if self.encodes_percent => (b'%', after),
                _ => (*first, after),
            };
            path.push(byte);
            rest = after;
        }
    }
}
