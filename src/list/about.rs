//! What is known of a list before its entries are read.

use std::fmt;

use super::spelling;

/// What the start of a list says about the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    pub format: Format,
    pub naming: Naming,
    pub origin: Origin,
    /// A hashdeep list's `##` lines before its first record, less the `##` and one space.
    pub comments: Vec<Vec<u8>>,
}

impl About {
    pub fn new(format: Format, naming: Naming) -> Self {
        Self { format, naming, origin: Origin::Unknown, comments: Vec::new() }
    }

    /// What an entry's name would be if saving the list had altered it, when that differs: in
    /// code page 1252, written by `-u`, padded with spaces, and so on. Nothing in the list says
    /// which is meant, so try this only when no file has the name as it stands.
    pub fn respelt(&self, name: &[u8]) -> Option<Vec<u8>> {
        spelling::respelt(name, self)
    }
}

/// The layout of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hashdeep,
    /// A digest and perhaps a name on each line: md5sum, md5deep, b3sum, BagIt, X-Ways, Autopsy.
    Sum,
    /// BSD tags, and OpenSSL's.
    Tagged,
    Certutil,
    /// Rows and columns: spreadsheets, PowerShell, FTK Imager, NSRL 2, HashKeeper, iLook.
    Table,
    /// deepsum's own, and Project VIC.
    Json,
    Dfxml,
    Encase,
    /// The list format of ssdeep, TLSH, sdhash or mrsh-v2.
    Similarity,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hashdeep => "hashdeep",
            Self::Sum => "checksum",
            Self::Tagged => "BSD tag",
            Self::Certutil => "certutil",
            Self::Table => "table",
            Self::Json => "JSON",
            Self::Dfxml => "DFXML",
            Self::Encase => "EnCase",
            Self::Similarity => "similarity",
        })
    }
}

/// What the entries' names are good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// They locate files, so the list can be audited.
    Paths,
    /// They are absent, lack their folders or may be cut short. They only describe a match.
    Labels,
}

/// The convention that a list's paths follow. Names are delivered with it still in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Unknown,
    /// A BagIt payload manifest: paths begin `data/`.
    Bag,
    /// Paths begin with a disk image and a volume (see [`image_prefix`](super::image_prefix)),
    /// and backslashes separate.
    Image,
}
