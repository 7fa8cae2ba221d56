//! Finds a repository as Git does, and reads what bears on the files that it ignores.

use std::borrow::Cow;
use std::env;
use std::io;
use std::path::{Path, PathBuf};

use super::config::{self, Config};
use super::files;
use super::index::Index;
use super::rules::Rules;
use crate::core::names;
use crate::sys;

pub const DOT_GIT: &str = ".git";

/// The default is that of a folder outside any repository.
#[derive(Default)]
pub struct Repository {
    pub index: Index,
    /// `info/exclude`, and then the user's own rules.
    pub excludes: [Rules; 2],
    composes_accents: bool,
}

impl Repository {
    pub fn open(top: &Path, git_dir: &Path) -> io::Result<Self> {
        let common = common_dir(git_dir)?;
        let config = Config::read(git_dir, &common)?;
        let ignores_case = config.is_on("core.ignorecase");
        let is_sha256 = config.get("extensions.objectformat") == Some(b"sha256");
        // Git sets this for its hooks, and means the repository that they run in.
        let stated = variable("GIT_INDEX_FILE").filter(|_| current().is_some_and(|it| it.0 == top));
        let index = stated.map_or_else(|| git_dir.join("index"), |file| top.join(file));
        let own =
            config.get("core.excludesfile").map_or(config::user_file("ignore"), config::expanded);
        let own = own.map(|file| files::unless_denied(Rules::read(&top.join(file), ignores_case)));
        Ok(Self {
            index: Index::read(&index, git_dir, is_sha256, ignores_case)?,
            excludes: [
                Rules::read(&common.join("info/exclude"), ignores_case)?,
                own.transpose()?.unwrap_or_default(),
            ],
            composes_accents: cfg!(target_os = "macos") && config.is_on("core.precomposeunicode"),
        })
    }

    /// A path as it is compared with the index and the rules.
    pub fn spelt<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        let path = if self.composes_accents { crate::tree::composed(path) } else { path.into() };
        if self.index.ignores_case { path.to_ascii_lowercase().into() } else { path }
    }
}

/// The top of the repository around a real path, and its Git folder.
pub fn around(path: &Path) -> Option<(&Path, io::Result<PathBuf>)> {
    let is_stated = ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| variable(name).is_some());
    let stated = is_stated.then(current).flatten();
    let stated =
        stated.and_then(|(top, git_dir)| Some((path.ancestors().find(|it| *it == top)?, git_dir)));
    // A repository within the stated one is a submodule, or another's.
    let is_inner = |top: &Path| stated.as_ref().is_none_or(|it| !it.0.starts_with(top));
    discover(path).filter(|found| is_inner(found.0)).or(stated)
}

fn discover(path: &Path) -> Option<(&Path, io::Result<PathBuf>)> {
    let ceilings = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    let ceilings = Vec::from_iter(env::split_paths(&ceilings).flat_map(|it| it.canonicalize()));
    let device = |path: &Path| sys::stat(path, true).ok().map(|stat| stat.id.device);
    let may_cross = config::is_set("GIT_DISCOVERY_ACROSS_FILESYSTEM");
    let is_within_reach = |folder: &&Path| {
        (*folder == path || !ceilings.iter().any(|ceiling| ceiling == folder))
            && (may_cross || device(folder) == device(path))
    };
    path.ancestors().take_while(is_within_reach).find_map(|top| Some((top, git_dir_of(top)?)))
}

/// The repository that Git would use in the working folder, as the environment may name it.
fn current() -> Option<(PathBuf, io::Result<PathBuf>)> {
    let here = Path::new(".").canonicalize().ok()?;
    let (top, git_dir) = match variable("GIT_DIR") {
        None => discover(&here).map(|(top, git_dir)| (top.into(), git_dir))?,
        Some(stated) => {
            let git_dir = resolve(&stated).unwrap_or_else(|| Err(no_repository(&stated)));
            let top = git_dir.as_ref().ok().and_then(|git_dir| {
                let config = Config::read(git_dir, git_dir).ok()?;
                Some(git_dir.join(names::to_path(config.get("core.worktree")?)))
            });
            (top.unwrap_or(here), git_dir)
        }
    };
    Some((variable("GIT_WORK_TREE").unwrap_or(top).canonicalize().ok()?, git_dir))
}

/// The Git folder of the repository whose top is `folder`, if it is the top of one.
pub fn git_dir_of(folder: &Path) -> Option<io::Result<PathBuf>> {
    resolve(&folder.join(DOT_GIT))
}

/// `path` is a Git folder, or in a worktree or submodule a file that names one.
fn resolve(path: &Path) -> Option<io::Result<PathBuf>> {
    let has_head = |git_dir: &Path| {
        // Unlike a missing HEAD, one that cannot be reached is an error.
        Ok(git_dir.join("HEAD").is_symlink() || files::read_line(&git_dir.join("HEAD"))?.is_some())
    };
    if path.metadata().ok()?.is_dir() {
        return has_head(path).map(|has| has.then(|| path.into())).transpose();
    }
    let follow = |line: Option<Vec<u8>>| {
        let named = line.as_ref().and_then(|line| line.strip_prefix(b"gitdir: "));
        match named.map(|named| path.with_file_name("").join(names::to_path(named))) {
            Some(git_dir) if has_head(&git_dir)? => Ok(git_dir),
            _ => Err(no_repository(path)),
        }
    };
    Some(files::read_line(path).and_then(follow))
}

fn no_repository(path: &Path) -> io::Error {
    files::unusable(path, "it leads to no repository, so the tracked files are unknown")
}

/// Where the files lie that all worktrees share.
fn common_dir(git_dir: &Path) -> io::Result<PathBuf> {
    let named = files::read_line(&git_dir.join("commondir"))?;
    Ok(named.map_or_else(|| git_dir.into(), |named| git_dir.join(names::to_path(&named))))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
