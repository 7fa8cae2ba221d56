//! Expands `*` and `?` in paths on Windows, whose shells leave that to each program.
//!
//! The wild crate would also expand the values of options, as in `--exclude *.tmp`, and it passes
//! over a folder that cannot be listed in silence.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use wildmatch::WildMatch;

use crate::core::names;
use crate::sys::{self, Folder, Kind};

/// No Windows name can hold a wildcard, so nothing needs quoting. Elsewhere the shell has expanded.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    if cfg!(windows) {
        words.iter().flat_map(|word| matches(word)).collect()
    } else {
        words.to_vec()
    }
}

/// The paths that fit, in order. If none does, or a folder on the way cannot be listed, the word
/// itself comes last, so that it is reported as unread.
fn matches(word: &OsStr) -> Vec<OsString> {
    if Path::new(word).components().all(|component| pattern(component).is_none()) {
        return vec![word.into()];
    }
    let (mut found, mut is_complete) = (vec![PathBuf::new()], true);
    for component in Path::new(word).components() {
        match pattern(component) {
            Some(pattern) => {
                for folder in std::mem::take(&mut found) {
                    is_complete &= add_children(&folder, &pattern, &mut found).is_ok();
                }
            }
            None => found.iter_mut().for_each(|path| path.push(component)),
        }
    }
    found.retain(|path| !sys::stat(path, false).is_err_and(|error| is_absent(&error)));
    if found.is_empty() || !is_complete {
        found.push(word.into());
    }
    found.into_iter().map(Into::into).collect()
}

/// `None` for a component without wildcards. The `?` of a `\\?\` prefix is not one.
fn pattern(component: Component) -> Option<WildMatch> {
    let Component::Normal(name) = component else { return None };
    // By custom, `*.*` takes the names without a dot too.
    let name = if name == "*.*" { "*".into() } else { name.to_string_lossy() };
    name.contains(['*', '?']).then(|| WildMatch::new_case_insensitive(&name))
}

fn add_children(folder: &Path, pattern: &WildMatch, found: &mut Vec<PathBuf>) -> io::Result<()> {
    let place = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    match sys::stat(place, true) {
        Ok(stat) if stat.kind == Kind::Directory => {}
        Err(error) if !is_absent(&error) => return Err(error),
        _ => return Ok(()),
    }
    let mut fitting = Vec::new();
    let listed = Folder::open(place)?.list(|name, _, _| {
        let name = names::to_path(name);
        if pattern.matches(&name.to_string_lossy()) {
            fitting.push(name);
        }
        true
    });
    fitting.sort_by(|a, b| names::order(names::bytes(a), names::bytes(b)));
    found.extend(fitting.iter().map(|name| folder.join(name)));
    listed
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn wildcards_follow_windows() {
        let scratch = tempfile::tempdir().unwrap();
        for name in ["d1/É.TXT", "d1/[x].txt", "d1/plain", "d2/plain"] {
            let path = scratch.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        for (pattern, expected) in [
            ("d1/*.txt", &["d1/[x].txt", "d1/É.TXT"][..]),
            ("d1/é.t?t", &["d1/É.TXT"]),
            ("d1/?.txt", &["d1/É.TXT"]),
            ("d?/[x].txt", &["d1/[x].txt"]),
            ("D*/p*n", &["d1/plain", "d2/plain"]),
            ("d2/*.*", &["d2/plain"]),
            ("*/*/*", &["*/*/*"]),
            ("d1/*.none", &["d1/*.none"]),
        ] {
            let found = matches(scratch.path().join(pattern).as_os_str());
            let expected: Vec<_> = expected.iter().map(|name| scratch.path().join(name)).collect();
            assert_eq!(found.iter().map(PathBuf::from).collect::<Vec<_>>(), expected, "{pattern}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_cannot_be_listed_keeps_the_pattern() {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name| scratch.path().join(name).into_os_string();
        fs::create_dir(path("open")).unwrap();
        fs::write(path("open/a"), "").unwrap();
        std::os::unix::fs::symlink("loop", path("loop")).unwrap();
        assert_eq!(matches(&path("*/?")), [path("open/a"), path("*/?")]);
    }
}
