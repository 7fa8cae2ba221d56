//! Decides which files an image may name.
//!
//! An image is someone else's data. Left alone, it could name any file on this machine, or a
//! server, as its backing file, and its digest would then say something about that file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::errors::in_file;
use super::files::Handle;
use crate::core::atomic::folder_of;
use crate::core::names;
use crate::source::ReadOptions;
use crate::source::kit::refused;

/// How to open an image or an archive.
#[derive(Clone, Debug, Default)]
pub struct ImageOptions {
    pub read: ReadOptions,
    /// Real paths of folders in which backing files may lie, besides the image's own.
    pub allow_backing: Vec<PathBuf>,
}

pub struct AccessPolicy<'a> {
    /// The canonical folder of the image that the user named.
    home: PathBuf,
    options: &'a ImageOptions,
}

/// A file that the image may use.
pub struct AllowedFile {
    /// As the image has it: names within the file are relative to this.
    pub named: PathBuf,
    /// With every link resolved: the path that was checked, and the only one to open.
    pub real: PathBuf,
    pub file: Handle,
}

impl<'a> AccessPolicy<'a> {
    pub fn new(image: &Path, options: &'a ImageOptions) -> io::Result<Self> {
        Ok(Self { home: fs::canonicalize(folder_of(image))?, options })
    }

    /// Opens what the file at `referrer` calls `name`. `role` says what it is, for messages.
    pub fn open_named(&self, role: &str, referrer: &Path, name: &[u8]) -> io::Result<AllowedFile> {
        if is_remote(name) {
            let problem = refused("not a local file's name, so it is never opened");
            return Err(in_file(role, &names::to_path(name))(problem));
        }
        let named = referrer.parent().unwrap_or(referrer).join(names::to_path(name));
        let real = self.resolve(&named).map_err(in_file(role, &named))?;
        let file = Handle::open(&real, self.options.read).map_err(in_file(role, &named))?;
        Ok(AllowedFile { named, real, file })
    }

    fn resolve(&self, named: &Path) -> io::Result<PathBuf> {
        let real = fs::canonicalize(named)?;
        // A device that came out of an archive leads to this machine's own disk.
        if self.options.allow_backing.iter().any(|folder| real.starts_with(folder))
            || (real.starts_with(&self.home) && real.is_file())
        {
            return Ok(real);
        }
        let problem = match real.starts_with(&self.home) {
            true => "not a regular file",
            false => "outside the image's folder",
        };
        let folder = names::shown(folder_of(&real));
        Err(refused(format!("{problem}; if you trust the image, add --allow-backing {folder}")))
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
