//! Git's settings, from every place that git-config(1) names.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

use super::files::{self, TEXT_LIMIT};
use super::pattern::Pattern;
use crate::core::atomic::folder_of;
use crate::core::names;

/// How deeply includes may nest, as in Git, and how many files may be read in all.
const MOST_DEPTH: usize = 10;
const MOST_FILES: usize = 1000;

/// A key such as `includeif.CONDITION.path`, in lower case but for its middle, and its value.
type Setting = (Vec<u8>, Vec<u8>);

#[derive(Default)]
pub struct Config {
    /// The last of a key wins.
    settings: Vec<Setting>,
    git_dir: PathBuf,
    /// Every remote's URL, which a condition may ask about before it has been read.
    urls: Vec<Vec<u8>>,
    files_read: usize,
}

impl Config {
    /// `common` is the part of `git_dir` that worktrees share.
    pub fn read(git_dir: &Path, common: &Path) -> io::Result<Self> {
        let read = |urls| Self { git_dir: git_dir.into(), urls, ..Self::default() }.filled(common);
        let first = read(Vec::new())?;
        if !first.settings.iter().any(|it| it.0.starts_with(b"includeif.hasconfig:")) {
            return Ok(first);
        }
        let is_url = |it: &Setting| it.0.starts_with(b"remote.") && it.0.ends_with(b".url");
        read(first.settings.into_iter().filter(is_url).map(|it| it.1).collect())
    }

    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.settings.iter().rfind(|it| it.0 == key.as_bytes()).map(|it| &it.1[..])
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(is_true)
    }

    fn filled(mut self, common: &Path) -> io::Result<Self> {
        let has_system = !is_set("GIT_CONFIG_NOSYSTEM");
        let system = env::var_os("GIT_CONFIG_SYSTEM").map_or_else(system_file, PathBuf::from);
        let own = match env::var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => [None, Some(file.into())],
            None => [user_file("config"), expanded(b"~/.gitconfig")],
        };
        for file in has_system.then_some(system).into_iter().chain(own.into_iter().flatten()) {
            files::unless_denied(self.add_file(&file, 0))?;
        }
        self.add_file(&common.join("config"), 0)?;
        if self.is_on("extensions.worktreeconfig") {
            self.add_file(&self.git_dir.join("config.worktree"), 0)?;
        }
        let count = env::var("GIT_CONFIG_COUNT").ok().and_then(|it| it.parse().ok()).unwrap_or(0);
        let part = |part, number: usize| env::var_os(format!("GIT_CONFIG_{part}_{number}"));
        for (key, value) in (0..count).map_while(|it| part("KEY", it).zip(part("VALUE", it))) {
            let mut key = names::bytes(&key).to_vec();
            let (first, last) = (memchr::memchr(b'.', &key), memchr::memrchr(b'.', &key));
            key[..first.unwrap_or(0)].make_ascii_lowercase();
            key[last.unwrap_or(0)..].make_ascii_lowercase();
            self.add((key, names::bytes(&value).into()), Path::new(""), 0)?;
        }
        Ok(self)
    }

    fn add_file(&mut self, file: &Path, depth: usize) -> io::Result<()> {
        let Some(text) = files::read(file, TEXT_LIMIT)? else { return Ok(()) };
        self.files_read += 1;
        if depth > MOST_DEPTH || self.files_read > MOST_FILES {
            return Err(files::unusable(file, "too many includes; do they form a circle?"));
        }
        let malformed = |line| files::unusable(file, format!("line {line} is malformed"));
        parse(&text).map_err(malformed)?.into_iter().try_for_each(|it| self.add(it, file, depth))
    }

    fn add(&mut self, (key, value): Setting, file: &Path, depth: usize) -> io::Result<()> {
        let condition = key.strip_prefix(b"includeif.").and_then(|it| it.strip_suffix(b".path"));
        if (key == b"include.path" || condition.and_then(|it| self.holds(it, file)) == Some(true))
            && let Some(included) = expanded(&value)
        {
            self.add_file(&folder_of(file).join(included), depth + 1)?;
        }
        self.settings.push((key, value));
        Ok(())
    }

    /// Whether the condition of an `includeIf` in `file` holds.
    fn holds(&self, condition: &[u8], file: &Path) -> Option<bool> {
        if let Some(url) = condition.strip_prefix(b"hasconfig:remote.*.url:") {
            let pattern = Pattern::parse(url, false)?;
            return Some(self.urls.iter().any(|url| pattern.matches(url)));
        }
        let (kind, text) = condition.split_at(memchr::memchr(b':', condition)? + 1);
        let beneath: &[u8] = if text.ends_with(b"/") { b"**" } else { b"" };
        let text = [text, beneath].concat();
        if kind == b"onbranch:" {
            let head = files::read_line(&self.git_dir.join("HEAD")).ok()??;
            return Some(
                Pattern::parse(&text, false)?.matches(head.strip_prefix(b"ref: refs/heads/")?),
            );
        }
        let ignores_case = kind == b"gitdir/i:";
        (ignores_case || kind == b"gitdir:").then_some(())?;
        let path = match text.strip_prefix(b"./") {
            Some(rest) => folder_of(&file.canonicalize().ok()?).join(names::to_path(rest)),
            None => expanded(&text)?,
        };
        let anywhere: &[u8] = if path.has_root() { b"" } else { b"**/" };
        let pattern = Pattern::parse(&[anywhere, &with_slashes(&path)].concat(), ignores_case)?;
        let matches = |folder: &PathBuf| match ignores_case {
            true => pattern.matches(&with_slashes(folder).to_ascii_lowercase()),
            false => pattern.matches(&with_slashes(folder)),
        };
        Some(
            [self.git_dir.canonicalize(), std::path::absolute(&self.git_dir)]
                .iter()
                .flatten()
                .any(matches),
        )
    }
}

/// A path as Git spells it, without the prefix that Windows gives a real one.
fn with_slashes(path: &Path) -> Vec<u8> {
    let path = names::bytes(path);
    names::with_slashes(path.strip_prefix(br"\\?\").unwrap_or(path)).into()
}

/// Whether a variable of the environment is true.
pub fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| is_true(names::bytes(&value)))
}

fn is_true(value: &[u8]) -> bool {
    let is_false = |word: &str| value.eq_ignore_ascii_case(word.as_bytes());
    !value.iter().all(|&digit| digit == b'0') && !["false", "no", "off"].into_iter().any(is_false)
}

fn system_file() -> PathBuf {
    match env::var_os("ProgramFiles").filter(|_| cfg!(windows)) {
        Some(programs) => Path::new(&programs).join("Git/etc/gitconfig"),
        None => "/etc/gitconfig".into(),
    }
}

/// A file in the user's own folder of settings for Git.
pub fn user_file(name: &str) -> Option<PathBuf> {
    let stated = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    Some(stated.map(PathBuf::from).or_else(|| expanded(b"~/.config"))?.join("git").join(name))
}

/// A path with `~/` for the home folder.
pub fn expanded(path: &[u8]) -> Option<PathBuf> {
    let Some(rest) = path.strip_prefix(b"~/") else { return Some(names::to_path(path)) };
    let home = env::var_os("HOME").or_else(|| env::var_os("USERPROFILE").filter(|_| cfg!(windows)));
    Some(Path::new(&home?).join(names::to_path(rest)))
}

/// The settings in one file, or the number of the line that is malformed.
pub fn parse(text: &[u8]) -> Result<Vec<Setting>, usize> {
    let (mut rest, mut section, mut settings) = (files::without_bom(text), Vec::new(), Vec::new());
    loop {
        rest = rest.trim_ascii_start();
        let before = &text[..text.len() - rest.len()];
        let line = || memchr::memchr_iter(b'\n', before).count() + 1;
        match rest {
            [] => return Ok(settings),
            [b'#' | b';', ..] => _ = take_while(&mut rest, |&byte| byte != b'\n'),
            [b'[', after @ ..] => {
                rest = after;
                section = heading(&mut rest).ok_or_else(line)?;
            }
            _ => {
                let name = take_while(&mut rest, |&it| it.is_ascii_alphanumeric() || it == b'-');
                let value = value(&mut rest).filter(|_| !name.is_empty()).ok_or_else(line)?;
                settings.push(([&section[..], b".", &name.to_ascii_lowercase()].concat(), value));
            }
        }
    }
}

fn take_while<'a>(rest: &mut &'a [u8], belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| belongs(byte)).count());
    taken
}

/// What follows the `[` of `[name]` or `[name "middle"]`.
fn heading(rest: &mut &[u8]) -> Option<Vec<u8>> {
    /// Each key repeats its heading, so a long one over many keys could fill the memory.
    const LONGEST: usize = 4096;
    let name = take_while(rest, |byte| byte.is_ascii_alphanumeric() || b"-.".contains(byte));
    let mut section = name.to_ascii_lowercase();
    if let Some(quoted) = rest.trim_ascii_start().strip_prefix(b"\"") {
        *rest = quoted;
        section.push(b'.');
        loop {
            match *rest.split_off_first()? {
                b'"' => break,
                b'\n' => return None,
                b'\\' => section.push(*rest.split_off_first()?),
                byte => section.push(byte),
            }
        }
    }
    *rest = rest.strip_prefix(b"]")?;
    (section.len() <= LONGEST).then_some(section)
}

/// What follows a key's name. A key without `=` is true.
fn value(rest: &mut &[u8]) -> Option<Vec<u8>> {
    take_while(rest, |byte| b" \t\r".contains(byte));
    match rest.split_off_first() {
        None | Some(b'\n') => return Some(b"true".into()),
        Some(b'=') => {}
        Some(_) => return None,
    }
    // Spaces count only if they are quoted, or something follows them.
    let (mut value, mut counted, mut is_quoted) = (Vec::new(), 0, false);
    while let Some(&byte) = rest.split_off_first().filter(|&&byte| byte != b'\n') {
        match byte {
            b' ' | b'\t' | b'\r' if !is_quoted => {
                value.extend((!value.is_empty()).then_some(byte));
                continue;
            }
            b'#' | b';' if !is_quoted => {
                take_while(rest, |&byte| byte != b'\n');
                break;
            }
            b'"' => is_quoted = !is_quoted,
            b'\\' => match rest.split_off_first() {
                None | Some(b'\n') => {}
                Some(b'\r') => *rest = rest.strip_prefix(b"\n")?,
                Some(b'n') => value.push(b'\n'),
                Some(b't') => value.push(b'\t'),
                Some(b'b') => value.push(8),
                Some(&byte @ (b'\\' | b'"')) => value.push(byte),
                Some(_) => return None,
            },
            _ => value.push(byte),
        }
        counted = value.len();
    }
    value.truncate(counted);
    (!is_quoted).then_some(value)
}
