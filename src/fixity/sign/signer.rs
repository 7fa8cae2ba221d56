//! Makes keys, and signs files with them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use data_encoding::BASE64;
use minisign::{KeyPair, PublicKey, SecretKey};

use super::verify::MAX_TEXT;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::fixity::manifest::signature_of;
use crate::sys;

/// minisign reads a trusted comment's line into 8 KiB.
const MAX_COMMENT: usize = 8000;

/// Makes a key pair, and never overwrites a file. `password` is asked once nothing is in the way.
pub fn generate(
    public: &Path,
    secret: &Path,
    comment: Option<&str>,
    password: impl FnOnce() -> Result<Option<String>>,
) -> Result<()> {
    let comment = comment.map(|text| one_line(text, 1000)).transpose()?;
    if let Some(taken) = [public, secret].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        let name = names::shown(taken);
        return Err(Error::Refused(format!("{name} exists, and keygen never overwrites a file")));
    }
    let make = |password: Option<String>| {
        let KeyPair { pk, sk } = match password {
            Some(_) => KeyPair::generate_encrypted_keypair(password)?,
            None => KeyPair::generate_unencrypted_keypair()?,
        };
        let secret = sk.to_box(Some(comment.unwrap_or("minisign secret key")))?;
        Ok::<_, minisign::PError>((pk.to_box()?.to_bytes(), secret.to_bytes()))
    };
    let (public_text, secret_text) =
        make(password()?).map_err(|error| Error::Refused(format!("cannot make a key: {error}")))?;
    create(secret, &secret_text, true)?;
    create(public, &public_text, false).inspect_err(|_| _ = fs::remove_file(secret))
}

fn create(path: &Path, text: &[u8], is_secret: bool) -> Result<()> {
    let created = if is_secret { sys::create_private(path) } else { File::create_new(path) };
    let mut file = created.map_err(Error::at(path))?;
    let written = file.write_all(text).and_then(|()| sys::sync(&file));
    written.inspect_err(|_| _ = fs::remove_file(path)).map_err(Error::at(path))?;
    // Not every file system can sync a folder.
    _ = sys::sync_folder(atomic::folder_of(path));
    Ok(())
}

/// A comment as a signature can hold it. Verifiers differ over outer spaces, so they are dropped.
fn one_line(comment: &str, limit: usize) -> Result<&str> {
    if comment.len() > limit || comment.contains(['\n', '\r', '\0']) {
        return Err(Error::Refused(format!("a comment must be one line of at most {limit} bytes")));
    }
    Ok(comment.trim())
}

/// A secret key, ready to use.
pub struct Signer {
    secret: SecretKey,
    path: PathBuf,
}

impl Signer {
    /// `password` is asked only if the key has one.
    pub fn open(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let bytes = read_start(path, MAX_TEXT).map_err(Error::at(path))?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let bytes = text.lines().nth(1).and_then(|line| BASE64.decode(line.trim().as_bytes()).ok());
        // Unlike the crate's other readers, this takes minisign's plain keys, which have no checksum.
        let Some(mut secret) = bytes.and_then(|bytes| SecretKey::from_bytes(&bytes).ok()) else {
            return Err(Error::damaged(path, None, "it is not a minisign secret key"));
        };
        if secret.is_encrypted() {
            let refuse = |error| Error::Refused(format!("{}: {error}", names::shown(path)));
            secret = SecretKey::from_box(text.into(), Some(password()?)).map_err(refuse)?;
        }
        Ok(Self { secret, path: path.into() })
    }

    /// Writes `FILE.minisig`. Without a `comment`, the trusted one has the time and the file's name.
    pub fn sign(&self, file: &Path, comment: Option<&str>) -> Result<()> {
        let comment = match comment {
            Some(text) => one_line(text, MAX_COMMENT)?.into(),
            None => {
                let seconds = jiff::Timestamp::now().as_second();
                let name = names::shown(file.file_name().unwrap_or_default());
                format!("timestamp:{seconds}\tfile:{name}\thashed")
            }
        };
        let data = File::open(file).map_err(Error::at(file))?;
        // With the public half, the crate checks its own signature and so notices a damaged key.
        let signature = PublicKey::from_secret_key(&self.secret).and_then(|public| {
            let label = Some("signature from deepsum");
            minisign::sign(Some(&public), &self.secret, data, Some(&comment), label)
        });
        let signature = signature.map_err(|error| match error.kind() {
            minisign::ErrorKind::Io => Error::at(file)(io::Error::other(error.to_string())),
            _ => Error::damaged(&self.path, None, "the key is damaged"),
        })?;
        let target = &signature_of(file);
        let replacement = Replacement::begin(target)?;
        replacement.file().write_all(&signature.to_bytes()).map_err(Error::at(target))?;
        replacement.commit()
    }
}
