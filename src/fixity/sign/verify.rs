//! Checks a list's signature, and makes sure that the bytes read are those that were signed.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use data_encoding::BASE64;
use ed25519_compact::Signature;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::core::record::Exact;
use crate::digest::{ExactHasher, Kernels};
use crate::fixity::manifest::{signature_of, signatures};

/// More than any key or signature file holds.
pub(super) const MAX_TEXT: u64 = 64 << 10;
/// A public key and a signature each begin with 2 bytes of algorithm and 8 that name the key.
const BEFORE_KEY: usize = 10;

/// A minisign public key, as it is stored.
type PublicKey = [u8; BEFORE_KEY + ed25519_compact::PublicKey::BYTES];

/// Reads a key file, or one that holds only the key's line.
fn read_public_key(path: &Path) -> Result<PublicKey> {
    let bytes = read_start(path, MAX_TEXT).map_err(Error::at(path))?;
    let text = String::from_utf8_lossy(&bytes);
    let decode = |line: &str| PublicKey::try_from(BASE64.decode(line.trim().as_bytes()).ok()?).ok();
    let key = text.lines().take(2).filter_map(decode).find(|key| key.starts_with(b"Ed"));
    key.ok_or_else(|| Error::damaged(path, None, "it is not a minisign public key"))
}

/// Checks a file's signature, and lets `parse` read the file a second time. Fails unless that gave
/// the very bytes that were verified. Also returns the trusted comment.
pub fn read_verified<T>(
    path: &Path,
    public_key: &Path,
    parse: impl FnOnce(HashingReader) -> T,
) -> Result<(T, String)> {
    let key = read_public_key(public_key)?;
    let open = || File::open(path).map_err(Error::at(path));
    // A link may have a signature beside it and another beside its target. Either will do.
    let checks = signatures(path).into_iter().map(|one| verify(path, open()?, &key, &one));
    let (mut reader, comment) = checks.reduce(Result::or).unwrap_or_else(|| {
        open()?;
        let name = names::shown(&signature_of(path)).into_owned();
        Err(unauthentic(path, format!("its signature, {name}, is missing")))
    })?;
    let signed = reader.lock().1.finalize();
    reader.rewind().map_err(Error::at(path))?;
    let parsed = parse(reader.clone());
    io::copy(&mut reader, &mut io::sink()).map_err(Error::at(path))?;
    if reader.lock().1.finalize() != signed {
        return Err(unauthentic(path, "it changed after its signature was checked"));
    }
    Ok((parsed, comment))
}

/// The minisign crate trims a trusted comment and wants it in UTF-8, but what is signed is its very
/// bytes. So the two Ed25519 signatures are checked here.
fn verify(
    path: &Path,
    file: File,
    key: &PublicKey,
    signature: &Path,
) -> Result<(HashingReader, String)> {
    let signed = read_signature(path, signature)?;
    if signed.key_id != key[2..BEFORE_KEY] {
        return Err(unauthentic(path, "its signature was made with another key"));
    }
    let bad = |_| unauthentic(path, "its signature is bad: the list or the signature was altered");
    let key = ed25519_compact::PublicKey::from_slice(&key[BEFORE_KEY..]).map_err(bad)?;
    key.verify([&signed.of_file[..], &signed.comment].concat(), &signed.of_comment).map_err(bad)?;

    let mut reader = HashingReader(Arc::new(Mutex::new((file, blake3::Hasher::new()))));
    let mut verifier = key.verify_incremental(&signed.of_file).map_err(bad)?;
    let (mut prehash, mut buffer) =
        (ExactHasher::new(Exact::Blake2b, Kernels::detect()), vec![0; 64 << 10]);
    loop {
        match reader.read(&mut buffer).map_err(Error::at(path))? {
            0 => break,
            length if signed.is_prehashed => prehash.update(&buffer[..length]),
            length => verifier.absorb(&buffer[..length]),
        }
    }
    if signed.is_prehashed {
        verifier.absorb(prehash.finish());
    }
    verifier.verify().map_err(bad)?;
    Ok((reader, String::from_utf8_lossy(&signed.comment).into()))
}

/// What a `.minisig` file holds.
struct SignatureFile {
    /// Whether what is signed is the file's BLAKE2b-512 digest, and not the file itself.
    is_prehashed: bool,
    key_id: Vec<u8>,
    of_file: Signature,
    comment: Vec<u8>,
    of_comment: Signature,
}

impl SignatureFile {
    fn parse(text: &[u8]) -> Option<Self> {
        let mut lines =
            text.split(|&byte| byte == b'\n').map(|it| it.strip_suffix(b"\r").unwrap_or(it));
        let decode = |line: &[u8]| BASE64.decode(line.trim_ascii()).ok();
        lines.next()?.strip_prefix(b"untrusted comment: ")?;
        let first = decode(lines.next()?)?;
        let (head, of_file) = first.split_at_checked(BEFORE_KEY)?;
        let (algorithm, key_id) = head.split_at(2);
        Some(Self {
            is_prehashed: matches!(algorithm, b"Ed" | b"ED").then_some(algorithm == b"ED")?,
            key_id: key_id.into(),
            of_file: Signature::from_slice(of_file).ok()?,
            comment: lines.next()?.strip_prefix(b"trusted comment: ")?.into(),
            of_comment: Signature::from_slice(&decode(lines.next()?)?).ok()?,
        })
    }
}

fn read_signature(list: &Path, path: &Path) -> Result<SignatureFile> {
    let bytes = match fs::metadata(path) {
        Ok(found) if !found.is_file() => Vec::new(),
        _ => read_start(path, MAX_TEXT).map_err(Error::at(path))?,
    };
    let name = names::shown(path);
    SignatureFile::parse(&bytes)
        .ok_or_else(|| unauthentic(list, format!("{name} is not a minisign signature")))
}

/// The signatures of `list` that an audit may pass over: those by `key` that have nothing after them.
pub fn own_signatures(list: &Path, key: &Path) -> Result<Vec<PathBuf>> {
    let (key, mut found) = (read_public_key(key)?, signatures(list));
    // Of a link's two, only one need be good for the list to be read.
    if found.len() > 1 {
        let open = || File::open(list).map_err(Error::at(list));
        found.retain(|it| open().and_then(|file| verify(list, file, &key, it)).is_ok());
    }
    found.retain(|it| is_only_a_signature(it));
    Ok(found)
}

/// minisign ignores what follows a signature.
fn is_only_a_signature(path: &Path) -> bool {
    let Some(Ok(text)) = path.is_file().then(|| read_start(path, MAX_TEXT)) else { return false };
    SignatureFile::parse(&text).is_some()
        && text.trim_ascii_end().split(|&byte| byte == b'\n').count() == 4
        && path.metadata().is_ok_and(|found| found.len() == text.len() as u64)
}

fn unauthentic(list: &Path, problem: impl Into<String>) -> Error {
    Error::Unauthentic { path: list.into(), problem: problem.into() }
}

/// A file, and a digest of what has been read from it since the last seek.
#[derive(Clone)]
pub struct HashingReader(Arc<Mutex<(File, blake3::Hasher)>>);

impl HashingReader {
    fn lock(&self) -> MutexGuard<'_, (File, blake3::Hasher)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Read for HashingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, hasher) = &mut *self.lock();
        let length = file.read(buffer)?;
        hasher.update(&buffer[..length]);
        Ok(length)
    }
}

impl Seek for HashingReader {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let (file, hasher) = &mut *self.lock();
        hasher.reset();
        file.seek(position)
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::fixity::sign::{Signer, generate};

    /// A folder with a key pair and a signed list.
    fn signed() -> (tempfile::TempDir, PathBuf, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let [public, secret, list] = ["pub", "key", "list"].map(|name| folder.path().join(name));
        generate(&public, &secret, None, || Ok(None)).unwrap();
        fs::write(&list, "genuine").unwrap();
        Signer::open(&secret, || unreachable!()).unwrap().sign(&list, Some(" case 7 ")).unwrap();
        (folder, list, public)
    }

    #[test]
    fn a_list_rewritten_after_its_check_is_refused() {
        let (_folder, list, public) = signed();
        let read_part = |mut reader: HashingReader| reader.read_exact(&mut [0; 3]).unwrap();
        assert_eq!(read_verified(&list, &public, read_part).unwrap().1, "case 7");
        let forged = read_verified(&list, &public, |reader| {
            fs::write(&list, "forgery").unwrap();
            assert_eq!(io::read_to_string(reader).unwrap(), "forgery");
            fs::write(&list, "genuine").unwrap();
        });
        assert!(matches!(forged, Err(Error::Unauthentic { .. })));
    }

    #[test]
    fn no_mutated_signature_vouches_for_another_comment() {
        let (_folder, list, public) = signed();
        let signature = fs::read(signature_of(&list)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        // Only signatures that still verify are counted.
        crate::core::mutation::assert_past_header(3, 300, || {
            let (mut mutated, at) = (signature.clone(), rng.usize(..signature.len()));
            match rng.u8(..3) {
                0 => mutated.truncate(at),
                1 => _ = mutated.remove(at),
                _ => mutated[at] = rng.alphanumeric() as u8,
            }
            fs::write(signature_of(&list), mutated).unwrap();
            let opened = read_verified(&list, &public, drop);
            match &opened {
                Ok(((), comment)) => assert_eq!(comment, "case 7"),
                Err(error) => assert!(matches!(error, Error::Unauthentic { .. }), "{error}"),
            }
            opened.is_ok()
        });
    }
}
