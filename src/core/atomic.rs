//! Replaces a file all at once, or not at all.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use tempfile::TempPath;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::sys;

/// Ends the name of a draft that has one.
pub const DRAFT_SUFFIX: &str = ".deepsum-draft";
/// A draft's name begins with at most this much of its target's, so that it is never too long.
const DRAFT_STEM: usize = 128;
/// More links in a row than any system follows.
const MOST_LINKS: usize = 64;

/// The next content of a file. Dropped without [`commit`](Self::commit), it leaves the old one whole.
///
/// The new file has the old one's permissions and, where allowed, its owner. A link stays, and
/// the file it leads to is replaced. What cannot be replaced, such as a pipe, is written directly.
pub struct Replacement {
    file: File,
    /// As the caller named it.
    target: PathBuf,
    /// `None` when writing directly.
    draft: Option<Draft>,
}

struct Draft {
    /// The file to replace, with links resolved.
    place: PathBuf,
    /// Where the system allows, a draft has no name until it is complete, so a kill leaves nothing.
    name: Option<TempPath>,
}

impl Replacement {
    pub fn begin(target: &Path) -> Result<Self> {
        let (file, draft) = open(target).map_err(Error::at(target))?;
        Ok(Self { file, target: target.into(), draft })
    }

    /// Replaces the name itself, even that of a link or a protected file. The new file has the
    /// permissions and owner of `model`.
    pub fn of_name(target: &Path, model: Option<&Metadata>) -> Result<Self> {
        let (file, draft) = Draft::begin(target.into(), model).map_err(Error::at(target))?;
        Ok(Self { file, target: target.into(), draft: Some(draft) })
    }

    /// Where to write. It is not buffered.
    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Syncs the new content, puts it in place and syncs its folder.
    pub fn commit(self) -> Result<()> {
        let Some(draft) = self.draft else { return Ok(()) };
        draft.put_in_place(self.file).map_err(Error::at(&self.target))
    }
}

impl Draft {
    fn begin(place: PathBuf, old: Option<&Metadata>) -> io::Result<(File, Self)> {
        let (file, name) = match sys::create_unnamed(folder_of(&place)) {
            Ok(file) => (file, None),
            Err(_) => named(&place, |path| File::create_new(path))
                .map(|(file, name)| (file, Some(name)))?,
        };
        if let Some(old) = old {
            sys::copy_owner(old, &file);
            unless_unsupported(file.set_permissions(old.permissions()))?;
        }
        Ok((file, Self { place, name }))
    }

    fn put_in_place(self, file: File) -> io::Result<()> {
        sys::sync(&file)?;
        let name = match self.name {
            Some(name) => name,
            None => named(&self.place, |path| sys::give_name(&file, path))?.1,
        };
        drop(file);
        rename_draft(name, &self.place)?;
        unless_unsupported(sys::sync_folder(folder_of(&self.place)))
    }
}

fn open(target: &Path) -> io::Result<(File, Option<Draft>)> {
    let old = match fs::metadata(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        // A device on Windows can be opened, but not described.
        Err(_) if cfg!(windows) => return Ok((File::options().write(true).open(target)?, None)),
        described => Some(described?),
    };
    let is_file = old.as_ref().is_none_or(Metadata::is_file);
    let Some(place) = resolve(target).filter(|_| is_file) else {
        return Ok((File::options().write(true).append(is_file).open(target)?, None));
    };
    if old.is_some() {
        // A rename would ignore that the file is protected from writing.
        File::options().write(true).open(target)?;
    }
    Draft::begin(place, old.as_ref()).map(|(file, draft)| (file, Some(draft)))
}

/// A name, then each that it leads to if it is a link.
pub fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS)
}

/// The name that a link leads to, whether or not it exists yet; any other name as it is.
pub fn behind_links(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_default()
}

/// As [`behind_links`]. `None` for a name that stands for an open descriptor, such as
/// `/dev/stdout`: whoever holds that would not see a replacement.
pub fn resolve(target: &Path) -> Option<PathBuf> {
    let is_descriptor = |name: PathBuf| {
        let folder = folder_of(&name).canonicalize();
        folder.is_ok_and(|it| it.starts_with("/proc") || it == Path::new("/dev/fd"))
    };
    (!link_chain(target).any(is_descriptor)).then(|| behind_links(target))
}

/// Has `create` make a file under a fresh draft's name beside `place`.
fn named<T>(place: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let prefix = draft_prefix(names::bytes(place.file_name().unwrap_or_default()));
    let mut builder = tempfile::Builder::new();
    Ok(builder.prefix(&prefix).suffix(DRAFT_SUFFIX).make_in(folder_of(place), create)?.into_parts())
}

fn draft_prefix(target_name: &[u8]) -> OsString {
    let name = String::from_utf8_lossy(target_name);
    format!("{}.", &name[..name.floor_char_boundary(DRAFT_STEM)]).into()
}

/// Some file systems have no permissions, and a folder may be closed to reading.
fn unless_unsupported(result: io::Result<()>) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    result.or_else(|error| match error.kind() {
        InvalidInput | PermissionDenied | Unsupported => Ok(()),
        _ => Err(error),
    })
}

/// Whether `name` is that of a draft for the file called `target_name`, as a kill may leave.
pub fn is_draft_of(target_name: &[u8], name: &[u8]) -> bool {
    name.strip_suffix(DRAFT_SUFFIX.as_bytes())
        .and_then(|rest| rest.strip_prefix(names::bytes(&draft_prefix(target_name))))
        .is_some_and(|random| random.iter().all(u8::is_ascii_alphanumeric))
}

/// The path that a draft at `path` was to replace, unless its name had to be cut short.
pub fn target_of_draft(path: &[u8]) -> Option<&[u8]> {
    let rest = path.strip_suffix(DRAFT_SUFFIX.as_bytes())?;
    Some(&rest[..memchr::memrchr(b'.', rest)?])
}

/// The named drafts beside a file: those of killed runs, and of any still running.
pub fn drafts_of(target: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let place = resolve(target).unwrap_or_default();
    let entries = fs::read_dir(folder_of(&place)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        let name = |path: &'_ Path| path.file_name().map(|name| names::bytes(name).to_vec());
        name(&place).zip(name(path)).is_some_and(|(target, draft)| is_draft_of(&target, &draft))
    })
}

/// Only for a caller who knows that no other run is writing `target`.
pub fn remove_drafts(target: &Path) {
    drafts_of(target).for_each(|draft| _ = fs::remove_file(draft));
}

/// Where an absolute `path` will lead once its missing folders are made.
pub fn once_created(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut place, component| {
        match component {
            Component::ParentDir => _ = place.pop(),
            name => place.push(name),
        }
        place.canonicalize().unwrap_or(place)
    })
}

/// Renames a draft, unless something has the new name. A draft that cannot be renamed is deleted.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    match TempPath::try_from_path(from)?.persist_noclobber(to) {
        Ok(()) => Ok(()),
        Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Err(refusal.error),
        // A file system with no such rename and no hard links, as exFAT is through FUSE, or a long
        // path on Windows.
        Err(_) if to.symlink_metadata().is_ok() => Err(ErrorKind::AlreadyExists.into()),
        Err(refusal) => rename_draft(refusal.path, to),
    }
}

/// Unlike `TempPath::persist`, this takes a long path on Windows.
fn rename_draft(mut draft: TempPath, to: &Path) -> io::Result<()> {
    fs::rename(&draft, to).map(|()| draft.disable_cleanup(true))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn draft(target: &Path, content: &str) -> Replacement {
        let replacement = Replacement::begin(target).unwrap();
        replacement.file().write_all(content.as_bytes()).unwrap();
        replacement
    }

    #[test]
    fn only_a_commit_changes_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("n".repeat(if cfg!(unix) { 255 } else { 20 }));
        draft(&target, "old").commit().unwrap();
        drop(draft(&target, "abandoned"));
        assert_eq!(fs::read_to_string(&target).unwrap(), "old");
        draft(&target, "new").commit().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn drafts_left_by_a_kill_are_known_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let leave = |name| {
            let place = folder.path().join(name);
            named(&place, |path| File::create_new(path)).unwrap().1.keep().unwrap()
        };
        let (ours, other) = (leave("list"), leave("list.state"));
        remove_drafts(&folder.path().join("list"));
        assert!(!ours.exists() && other.exists());
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_outlive_a_replacement() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [link, real, plain] = ["link", "real", "plain"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        symlink("real", &link).unwrap();
        fs::write(&plain, "").unwrap();
        draft(&link, "first").commit().unwrap();
        assert_eq!(mode(&real), mode(&plain));
        fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        draft(&link, "second").commit().unwrap();
        assert!(link.is_symlink());
        assert_eq!((mode(&real), fs::read_to_string(&real).unwrap()), (0o640, "second".into()));
    }
}
