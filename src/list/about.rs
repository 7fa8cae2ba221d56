//! What is known of a list before its entries are read.

/// What the start of a list says about the whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    pub format: ListFormat,
    pub naming: NameUse,
    pub origin: PathOrigin,
    /// A hashdeep list's `##` lines before its first record, less the `##` and one space.
    pub comments: Vec<Vec<u8>>,
    /// Whether its text came from within a signature.
    pub is_signed: bool,
    /// What it says of its files that deepsum does not check.
    pub unchecked: Option<&'static str>,
    /// What its first names all begin with, which may be no part of them.
    pub prefix: Option<Prefix>,
}

impl About {
    pub fn new(format: ListFormat, naming: NameUse) -> Self {
        Self {
            format,
            naming,
            origin: PathOrigin::Unknown,
            comments: Vec::new(),
            is_signed: false,
            unchecked: None,
            prefix: None,
        }
    }

    /// What every command that reads the list must say after its name.
    pub fn caveat(&self) -> Option<&'static str> {
        let signed = "it is signed, but the signature was not checked; do that with gpg or signify";
        self.is_signed.then_some(signed).or(self.unchecked)
    }
}

/// The layout of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ListFormat {
    Hashdeep,
    /// A digest and perhaps a name on each line: md5sum, md5deep, b3sum, BagIt, X-Ways, Autopsy.
    #[strum(to_string = "checksum")]
    Sum,
    /// BSD tags, and OpenSSL's.
    #[strum(to_string = "BSD tag")]
    Tagged,
    Certutil,
    #[strum(to_string = "GnuPG")]
    Gpg,
    #[strum(to_string = "RHash")]
    Rhash,
    #[strum(to_string = "Python RECORD")]
    Python,
    Mtree,
    #[strum(to_string = "SFV")]
    Sfv,
    /// A `Release`, `.dsc`, `.changes` or `.buildinfo` file.
    #[strum(to_string = "Debian")]
    Debian,
    /// The Sleuth Kit's.
    #[strum(to_string = "body file")]
    Body,
    #[strum(to_string = "MHL")]
    Mhl,
    /// Rows and columns: spreadsheets, PowerShell, FTK Imager, NSRL 2, HashKeeper, iLook.
    Table,
    /// A table with digests among domains and addresses.
    Indicators,
    /// deepsum's own, and Project VIC.
    #[strum(to_string = "JSON")]
    Json,
    #[strum(to_string = "DFXML")]
    Dfxml,
    #[strum(to_string = "EnCase")]
    Encase,
    /// The list format of ssdeep, TLSH, sdhash or mrsh-v2.
    Similarity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// `shasum -U` writes `HEX Uname`, but `sha256 -r` may write `HEX Users/name`.
    ModeLetter,
    /// A size, or a mark as in `HEX - name`.
    Word,
}

/// What the entries' names are good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameUse {
    /// They locate files, so the list can be audited.
    Paths,
    /// They are absent, lack their folders or may be cut short, so they can only label a match.
    Labels,
}

/// Where a list's paths come from, if that adds a prefix to them. Readers leave the prefix on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathOrigin {
    Unknown,
    /// A BagIt payload manifest: paths begin `data/`.
    Bag,
    /// Paths begin with a disk image and a volume (see [`image_prefix`](super::image_prefix)),
    /// and backslashes separate.
    Image,
}
