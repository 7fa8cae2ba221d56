//! Where an image's files lie, and which of them it may name.
//!
//! An image is someone else's data. Left alone, it could name any file on this machine, or a
//! server, as its backing file, and its digest would then say something about that file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::errors::in_file;
use super::handle::Handle;
use crate::core::atomic::folder_of;
use crate::core::names;
use crate::core::options::hint;
use crate::source::kit::refused;
use crate::source::volume::Keys;
use crate::source::{Medium, ReadOptions};

/// How to open an image or an archive. As a [`Place`], it stands for the system's own files.
#[derive(Clone, Debug, Default)]
pub struct ImageOptions {
    pub read: ReadOptions,
    /// Real paths of folders in which backing files may lie, besides the image's own.
    pub allow_backing: Vec<PathBuf>,
    pub keys: Keys,
}

/// The files around an image: the system's, or those of the archive or volume that holds it.
pub trait Place {
    fn open(&self, path: &Path) -> io::Result<Handle>;

    /// `None` unless it is a regular file.
    fn size(&self, path: &Path) -> Option<u64>;

    fn exists(&self, path: &Path) -> bool {
        self.size(path).is_some()
    }

    /// The names in the folder that holds `path`.
    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>>;

    /// The path by which to open `named`, if the `image` that was asked for may use that file.
    fn resolve(&self, image: &Path, named: &Path) -> io::Result<PathBuf>;
}

impl Place for ImageOptions {
    fn open(&self, path: &Path) -> io::Result<Handle> {
        Handle::open(path, self.read)
    }

    fn size(&self, path: &Path) -> Option<u64> {
        path.metadata().ok().filter(fs::Metadata::is_file).map(|found| found.len())
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn names_beside(&self, path: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(folder_of(path))?.map(|entry| Ok(entry?.file_name())).collect()
    }

    fn resolve(&self, image: &Path, named: &Path) -> io::Result<PathBuf> {
        let (home, real) = (fs::canonicalize(folder_of(image))?, fs::canonicalize(named)?);
        // A device that came out of an archive leads to this machine's own disk.
        if self.allow_backing.iter().any(|folder| real.starts_with(folder))
            || (real.starts_with(&home) && real.is_file())
        {
            return Ok(real);
        }
        let problem = match real.starts_with(&home) {
            true => "not a regular file",
            false => "outside the image's folder",
        };
        let folder = names::shown(folder_of(&real));
        Err(refused(format!(
            "{problem}{}",
            hint(format!("; if you trust the image, add --allow-backing {folder}"))
        )))
    }
}

/// An image with no file beside it. Its path is empty.
pub struct Alone(pub Medium);

impl Place for Alone {
    fn open(&self, _: &Path) -> io::Result<Handle> {
        Ok(Handle::nested(self.0.clone(), 0))
    }

    fn size(&self, _: &Path) -> Option<u64> {
        None
    }

    fn names_beside(&self, _: &Path) -> io::Result<Vec<OsString>> {
        Ok(Vec::new())
    }

    fn resolve(&self, _: &Path, _: &Path) -> io::Result<PathBuf> {
        Err(refused("it cannot be reached from here; unpack the image beside it"))
    }
}

/// A file that an image names and may use.
pub struct NamedFile {
    /// As the image has it: names within the file are relative to this.
    pub named: PathBuf,
    /// With every link resolved: the path that was checked, and the only one to open.
    pub real: PathBuf,
    pub file: Handle,
}

impl NamedFile {
    /// Opens what this file of `image` calls `name`. `role` says what that is, for messages.
    pub fn open_other(
        &self,
        place: &dyn Place,
        image: &Path,
        role: &str,
        name: &[u8],
    ) -> io::Result<Self> {
        if is_remote(name) {
            let problem = refused("not a local file's name, so it is never opened");
            return Err(in_file(role, &names::to_path(name))(problem));
        }
        let named = self.named.parent().unwrap_or(&self.named).join(names::to_path(name));
        let real = place.resolve(image, &named).map_err(in_file(role, &named))?;
        let file = place.open(&real).map_err(in_file(role, &named))?;
        Ok(Self { named, real, file })
    }
}

/// Whether QEMU would take the name for a protocol (`nbd:`, `json:`), or Windows for a server.
fn is_remote(name: &[u8]) -> bool {
    match name {
        [b'/' | b'\\', b'/' | b'\\', ..] if cfg!(windows) => true,
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => false,
        _ => name.iter().take_while(|&&byte| byte != b'/').any(|&byte| byte == b':'),
    }
}
