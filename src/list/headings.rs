//! What the name of a column, or of a JSON key, says that it holds.

use super::algorithm_names;
use super::fields::letters;
use crate::core::record::{Algorithm, Exact};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// A domain or a network address.
    Address,
    /// A digest that counts only where there is no other, such as a CRC32.
    Secondary(Algorithm),
    /// Something of no use, such as an MD4, that could be taken for a digest.
    Useless,
    Unknown,
}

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

impl Heading {
    pub fn of(text: &[u8]) -> Self {
        if let Some(algorithm) = algorithm_names::named(text) {
            return Self::stating(algorithm);
        }
        let letters = letters(text);
        let rank = |words: &[&str]| words.iter().position(|word| *word == letters);
        let ranked = (rank(&PATHS).map(|rank| Self::Path { rank }))
            .or_else(|| rank(&NAMES).map(|rank| Self::Name { rank }));
        match letters.as_str() {
            "algorithm" | "algo" | "hashtype" | "hashalgorithm" | "checksumtype"
            | "checksumalgorithm" | "digestalgorithm" => Self::Algorithm,
            "size" | "filesize" | "bytes" | "length" | "mediasize" | "logicalsize"
            | "sizebytes" | "sizeinbytes" | "filesizebytes" | "filesizeinbytes" | "sizeb"
            | "bytesize" | "filelength" | "größe" | "taille" | "tamaño" => Self::Size,
            "folder" | "directory" | "dir" | "folderpath" | "foldername" | "directoryname"
            | "directorypath" | "ordner" => Self::Folder,
            "package" | "product" | "productcode" | "category" | "label" | "description"
            | "setdescription" | "comment" | "comments" | "note" | "notes" => Self::Label,
            "fixity" | "messagedigest" | "hashes" | "checksums" | "hashwert" | "prüfsumme"
            | "empreinte" => Self::Digest(None),
            "domain" | "domainname" | "fqdn" | "ip" | "ipaddress" | "ipv4" | "ipv6" => {
                Self::Address
            }
            "offset" => Self::Offset,
            "v1hash" | "v3hash" | "v4hash" => Self::Digest(Some(Exact::Md5.into())),
            _ => ranked.unwrap_or_else(|| Self::of_digest(&letters)),
        }
    }

    fn stating(algorithm: Algorithm) -> Self {
        match algorithm_names::is_secondary(algorithm) {
            true => Self::Secondary(algorithm),
            false => Self::Digest(Some(algorithm)),
        }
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
            Self::stating(algorithm)
        } else if algorithm_names::is_foreign(core.as_bytes()) {
            Self::Useless
        } else if core.is_empty() && said_digest {
            Self::Digest(None)
        } else {
            Self::Unknown
        }
    }
}
