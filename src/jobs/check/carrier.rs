//! Finds out where the digests of a file or folder are.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::loaded;
use crate::fixity::package::mhl::PackingList;
use crate::fixity::package::sidecars;
use crate::list::{self, ListFile, NameUse};
use crate::source::image;
use crate::tree::{self, InsideOptions};

/// What `copy` puts after a folder's name, for the manifest beside it.
const MANIFEST: &str = ".manifest";

/// The endings of the sidecars that are looked for beside a file, each also with `sum` after it.
const SIDECARS: [&str; 8] = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "b2", "b3"];

pub enum Carrier {
    Manifest {
        manifest: PathBuf,
        root: PathBuf,
    },
    List,
    PackingList,
    Index,
    Evidence,
    /// It has no digests, unless it is a package.
    Other,
}

impl Carrier {
    /// What a list names has no say in this, so a file that is lost cannot change what is checked.
    pub fn of(path: &Path, hint: &Algorithms) -> Self {
        if let Some(manifest) = manifest_beside(path) {
            return Self::Manifest { manifest, root: path.into() };
        } else if path.is_dir() {
            return Self::Other;
        } else if !path.is_file() {
            // A pipe can be read only once. If nothing is there, opening it will say so.
            return Self::List;
        } else if image::is_evidence(path).unwrap_or(false) {
            return Self::Evidence;
        } else if !matches!(PackingList::open(path), Ok(None)) {
            return Self::PackingList;
        }
        match list::open(path, hint) {
            Ok(ListFile::Index) => Self::Index,
            Ok(ListFile::Database) => Self::Other,
            Ok(ListFile::Text(list)) if loaded::is_manifest(&list) => {
                let beside = names::bytes(path).strip_suffix(MANIFEST.as_bytes());
                let root = beside.map(|it| names::to_path(it).to_path_buf());
                let root = root.filter(|it| it.file_name().is_some() && it.exists());
                Self::Manifest { manifest: path.into(), root: root.unwrap_or(".".into()) }
            }
            Ok(ListFile::Text(list))
                if list.about().naming == NameUse::Labels && subject_of(path).is_none() =>
            {
                Self::Other
            }
            // A tar file of a bag has enough digests in it to be read as a damaged list.
            _ if list::resembles_a_list(path) && !is_container(path) => Self::List,
            _ => Self::Other,
        }
    }
}

fn is_container(path: &Path) -> bool {
    !matches!(tree::open(path, &InsideOptions::default()), Ok(None))
}

fn manifest_beside(path: &Path) -> Option<PathBuf> {
    // `.` and `..` have their names elsewhere, and `photos/` ends in a separator.
    let named = match path.file_name() {
        Some(name) => path.with_file_name(name),
        None => path.canonicalize().ok()?,
    };
    Some(named.with_added_extension(&MANIFEST[1..])).filter(|manifest| manifest.is_file())
}

/// The files such as `NAME.sha256` that lie beside a file.
pub fn sidecars_of(file: &Path) -> Vec<PathBuf> {
    let endings = SIDECARS.iter().cartesian_product(["", "sum"]);
    let paths = endings.map(|(name, sum)| file.with_added_extension([*name, sum].concat()));
    paths.filter(|path| path.is_file() && !file.is_dir()).collect()
}

/// `NAME`, for a list called `NAME.sha256` or the like.
pub fn subject_of(list: &Path) -> Option<Vec<u8>> {
    list.extension()?;
    sidecars::subject_of(names::bytes(list)).map(|(subject, _)| subject.into())
}
