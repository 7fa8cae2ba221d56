//! The settings file: lines of `key = value`, which are also TOML.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::cpu;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Exact;
use crate::engine::Settings;

pub const THRESHOLD: &str = "parallel_threshold_bytes";
pub const READ_SIZE: &str = "read_size_bytes";
/// The digests that have a choice of kernels.
pub(super) const WITH_KERNELS: [Exact; 3] = [Exact::Md5, Exact::Sha1, Exact::Sha256];

const VERSION: u64 = 1;
const READ_SIZES: RangeInclusive<u64> = 4 << 10..=16 << 20;
const LONGEST_FILE: u64 = 16 << 10;

pub(super) fn kernel_key(exact: Exact) -> String {
    format!("{}_kernel", exact.name())
}

/// `DEEPSUM_CONFIG`, or else a file in the platform's folder for settings, if the user has one.
pub fn path() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = || {
        if cfg!(windows) {
            variable("APPDATA")
        } else if cfg!(target_os = "macos") {
            Some(variable("HOME")?.join("Library/Application Support"))
        } else {
            let named = variable("XDG_CONFIG_HOME").filter(|folder| folder.is_absolute());
            named.or_else(|| Some(variable("HOME")?.join(".config")))
        }
    };
    variable("DEEPSUM_CONFIG").or_else(|| Some(folder()?.join("deepsum").join("settings.toml")))
}

/// The settings saved at `path`, or `None` if there are none, which takes one system call to learn.
pub fn load(path: &Path) -> Result<Option<Settings>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {}
        Ok(metadata) if metadata.is_dir() => return Err(Error::damaged(path, None, "is a folder")),
        // A device such as /dev/null is a way to ask for no settings, and a pipe might never end.
        Ok(_) => return Ok(None),
        // A home that is missing or closed, as a service's often is, holds no settings.
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(Error::at(path)(error)),
    }
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(LONGEST_FILE + 1).read_to_end(&mut bytes));
    read.map_err(Error::at(path))?;
    let parsed = parse(&bytes, &cpu::identity());
    parsed.map(Some).map_err(|(line, problem)| Error::damaged(path, line, problem))
}

fn is_absent(error: &io::Error) -> bool {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | NotADirectory | PermissionDenied)
}

/// Fails early if nothing can be saved at `path`.
pub(super) fn begin(path: &Path) -> Result<Replacement> {
    let folder = atomic::folder_of(path);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    Replacement::begin(path)
}

pub(super) fn commit(draft: Replacement, settings: &Settings) -> Result<()> {
    let text = text(settings, &cpu::identity());
    draft.file().write_all(text.as_bytes()).map_err(Error::at(draft.target()))?;
    draft.commit()
}

fn text(settings: &Settings, cpu: &str) -> String {
    let kernel = |exact| {
        let name = settings.kernels.choice(exact).unwrap_or_default();
        format!("{} = \"{name}\"\n", kernel_key(exact))
    };
    format!(
        "# Written by `deepsum bench calibrate`. These settings change speed, never output.\n\
         # Delete this file to return to the defaults.\n\
         version = {VERSION}\n\
         cpu = \"{cpu}\"\n\
         {THRESHOLD} = {}\n\
         {READ_SIZE} = {}\n\
         {}",
        settings.parallel_threshold,
        settings.read_size,
        WITH_KERNELS.map(kernel).concat(),
    )
}

/// An error says what is wrong, and on which line if one is to blame.
type Parsed<T> = std::result::Result<T, (Option<u64>, String)>;

fn parse(bytes: &[u8], this_cpu: &str) -> Parsed<Settings> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() as u64 <= LONGEST_FILE);
    let mut keys = Keys::read(text.ok_or((None, "not a settings file".into()))?)?;
    keys.take("version", |value| match value.parse() {
        Ok(VERSION) => Ok(()),
        _ => Err(format!("this release reads version {VERSION} only")),
    })?;
    keys.take("cpu", |value| match unquote(value)? {
        cpu if cpu == this_cpu => Ok(()),
        cpu => Err(format!("measured on another CPU, {}", names::shown(cpu))),
    })?;
    let mut settings = Settings {
        parallel_threshold: keys.take(THRESHOLD, |value| number(value, 0..=u64::MAX))?,
        read_size: keys.take(READ_SIZE, |value| number(value, READ_SIZES))? as usize,
        ..Settings::default()
    };
    for exact in WITH_KERNELS {
        let choose = |value| settings.kernels.with(exact, unquote(value)?);
        settings.kernels = keys.take(&kernel_key(exact), choose)?;
    }
    match keys.0.pop_first() {
        Some((key, (line, _))) => Err((Some(line), format!("unknown key '{}'", names::shown(key)))),
        None => Ok(settings),
    }
}

/// Each key not yet taken, with its line and its value.
struct Keys<'a>(BTreeMap<&'a str, (u64, &'a str)>);

impl<'a> Keys<'a> {
    fn read(text: &'a str) -> Parsed<Self> {
        let mut keys = BTreeMap::new();
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let fault = |problem: &str| (Some(number), problem.into());
            let (key, value) = line.split_once('=').ok_or_else(|| fault("expected key = value"))?;
            if keys.insert(key.trim_end(), (number, value.trim_start())).is_some() {
                return Err(fault("this key was already given"));
            }
        }
        Ok(Self(keys))
    }

    fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&'a str) -> std::result::Result<T, String>,
    ) -> Parsed<T> {
        let (line, value) =
            self.0.remove(key).ok_or_else(|| (None, format!("{key} is missing")))?;
        read(value).map_err(|problem| (Some(line), problem))
    }
}

fn number(value: &str, range: RangeInclusive<u64>) -> std::result::Result<u64, String> {
    let refusal = || format!("expected a number from {} to {}", range.start(), range.end());
    value.parse().ok().filter(|number| range.contains(number)).ok_or_else(refusal)
}

fn unquote(value: &str) -> std::result::Result<&str, String> {
    let inside = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.ok_or_else(|| "expected text in double quotes".into())
}

/// The CPU of the fixture.
#[cfg(any(test, fuzzing))]
const CPU: &str = "Example 9000, cpuid a00f11 (scalar single)";

/// Whatever is accepted must be usable, and must read back the same once it is saved.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) {
    if let Ok(settings) = parse(bytes, CPU) {
        assert!(READ_SIZES.contains(&(settings.read_size as u64)));
        let saved = text(&settings, CPU);
        assert_eq!(parse(saved.as_bytes(), CPU).map(|again| text(&again, CPU)), Ok(saved));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../../tests/bench/fixtures/settings-v1.toml");

    #[test]
    fn version_1_opens() {
        let settings = parse(VERSION_1.as_bytes(), CPU).unwrap();
        assert_eq!((settings.parallel_threshold, settings.read_size), (262_144, 32_768));
        assert_eq!(settings.kernels.choice(Exact::Md5), Some("single"));
        assert_eq!(text(&settings, CPU), VERSION_1);
        let from_notepad = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
        assert!(parse(from_notepad.as_bytes(), CPU).is_ok());
    }

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (old, new, line, words) in [
            ("version = 1", "version = 2", 3, "version 1 only"),
            ("9000", "9001", 4, "another CPU"),
            ("262144", "-1", 5, "a number"),
            ("32768", "0", 6, "from 4096"),
            ("\"single\"", "\"mmx\"", 7, "choose from"),
            ("\"single\"", "single", 7, "quotes"),
            ("# Delete", "Delete", 2, "key = value"),
            ("# Delete", "x = ", 2, "unknown key 'x'"),
            ("# Delete", "version = ", 3, "already"),
        ] {
            let (at, problem) = parse(VERSION_1.replace(old, new).as_bytes(), CPU).unwrap_err();
            assert!(at == Some(line) && problem.contains(words), "{new}: {at:?} {problem}");
        }
    }

    #[test]
    fn a_file_cut_short_is_refused() {
        for length in 0..VERSION_1.trim_end().len() {
            assert!(parse(&VERSION_1.as_bytes()[..length], CPU).is_err(), "{length}");
        }
    }

    #[test]
    fn mutations_are_refused_or_usable() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut bytes = VERSION_1.as_bytes().to_vec();
            for _ in 0..rng.usize(1..3) {
                let place = rng.usize(..bytes.len());
                match rng.u8(..3) {
                    0 => bytes[place] = rng.u8(..),
                    1 => bytes.insert(place, rng.choice(*b"09=\"#\n ").unwrap()),
                    _ => _ = bytes.remove(place),
                }
            }
            exercise(&bytes);
        }
    }
}
