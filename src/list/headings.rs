//! What the name of a column, or of a JSON key, says that it holds.

use super::algorithm_names;
use super::fields::letters;
use crate::core::record::Algorithm;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    /// A digest, of a stated algorithm or not.
    Digest(Option<Algorithm>),
    /// The algorithm of a digest whose own heading does not say.
    Algorithm,
    Size,
    Offset,
    /// A file's path, or its folder's. Of several, the lowest rank serves best.
    Path {
        rank: usize,
    },
    Name {
        rank: usize,
    },
    Folder,
    Label,
    /// Something of no use, such as a CRC, that could be taken for a digest.
    Useless,
    Unknown,
}

const DIGESTS: [&str; 7] =
    ["fixity", "messagedigest", "hashes", "checksums", "hashwert", "prüfsumme", "empreinte"];
const ALGORITHMS: [&str; 7] = [
    "algorithm",
    "algo",
    "hashtype",
    "hashalgorithm",
    "checksumtype",
    "checksumalgorithm",
    "digestalgorithm",
];
const SIZES: [&str; 16] = [
    "size",
    "filesize",
    "bytes",
    "length",
    "mediasize",
    "logicalsize",
    "sizebytes",
    "sizeinbytes",
    "filesizebytes",
    "filesizeinbytes",
    "sizeb",
    "bytesize",
    "filelength",
    "größe",
    "taille",
    "tamaño",
];
const PATHS: [&str; 12] = [
    "relativepath",
    "relpath",
    "path",
    "filepath",
    "pathname",
    "fullpath",
    "fullname",
    "absolutepath",
    "filenames",
    "pfad",
    "chemin",
    "ruta",
];
const NAMES: [&str; 8] =
    ["filename", "file", "name", "dateiname", "datei", "nomdufichier", "fichier", "archivo"];
const FOLDERS: [&str; 8] = [
    "folder",
    "directory",
    "dir",
    "folderpath",
    "foldername",
    "directoryname",
    "directorypath",
    "ordner",
];
const LABELS: [&str; 11] = [
    "package",
    "product",
    "productcode",
    "category",
    "label",
    "description",
    "setdescription",
    "comment",
    "comments",
    "note",
    "notes",
];

impl Heading {
    pub fn of(text: &[u8]) -> Self {
        if let Some(algorithm) = algorithm_names::named(text) {
            return Self::Digest(Some(algorithm));
        }
        let letters = letters(text);
        let rank = |words: &[&str]| words.iter().position(|word| *word == letters);
        let unranked = [
            (&ALGORITHMS[..], Self::Algorithm),
            (&SIZES, Self::Size),
            (&["offset"], Self::Offset),
            (&FOLDERS, Self::Folder),
            (&LABELS, Self::Label),
            (&["v1hash", "v3hash", "v4hash"], Self::Digest(algorithm_names::named(b"md5"))),
        ];
        (rank(&PATHS).map(|rank| Self::Path { rank }))
            .or_else(|| rank(&NAMES).map(|rank| Self::Name { rank }))
            .or_else(|| unranked.iter().find(|(words, _)| rank(words).is_some()).map(|row| row.1))
            .unwrap_or_else(|| Self::of_digest(&letters))
    }

    /// Reads headings such as `HashSHA1` and `MD5 checksum`.
    fn of_digest(letters: &str) -> Self {
        let mut core = letters;
        for word in ["file", "content", "hash", "checksum", "digest"] {
            core = core.strip_prefix(word).unwrap_or(core);
        }
        let said_digest = ["hash", "sum", "digest"].iter().any(|word| letters.contains(word));
        for word in ["hex", "value", "code", "hash", "checksum", "digest", "sum"] {
            core = core.strip_suffix(word).unwrap_or(core);
        }
        if let Some(algorithm) = algorithm_names::named(core.as_bytes()) {
            Self::Digest(Some(algorithm))
        } else if algorithm_names::is_foreign(core.as_bytes()) {
            Self::Useless
        } else if DIGESTS.contains(&letters) || (core.is_empty() && said_digest) {
            Self::Digest(None)
        } else {
            Self::Unknown
        }
    }
}
