//! The settings file, which calibration writes and every run reads.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use itertools::Itertools;
use toml::{Spanned, Value};

use super::cpu;
use crate::core::atomic::{self, Replacement};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::core::record::Exact;
use crate::digest::Kernels;
use crate::engine::Settings;

pub const THRESHOLD: &str = "parallel_threshold_bytes";
pub const READ_SIZE: &str = "read_size_bytes";
/// One digest for each choice of kernels. The others of its family follow it.
pub(super) const WITH_KERNELS: [Exact; 7] = {
    use Exact::*;
    [Md5, Sha1, Sha256, Sha512, Sha3_256, Ripemd160, Blake2b]
};

/// Version 2 added the kernels after SHA-256's.
const VERSION: i64 = 2;
const READ_SIZES: RangeInclusive<i64> = 4 << 10..=16 << 20;
const LONGEST_FILE: u64 = 16 << 10;

pub(super) fn kernel_key(exact: Exact) -> String {
    let family = if exact == Exact::Sha3_256 { "sha3" } else { exact.name() };
    format!("{family}_kernel")
}

/// `DEEPSUM_CONFIG`, or else a file in the platform's folder for settings, if the user has one.
pub fn path() -> Option<PathBuf> {
    if let Some(path) = env::var_os("DEEPSUM_CONFIG").filter(|path| !path.is_empty()) {
        return Some(path.into());
    }
    let base = choose_native_strategy().ok()?;
    // On macOS, `config_dir` is `Preferences`, which is meant for the system's property lists.
    let folder = if cfg!(target_os = "macos") { base.data_dir() } else { base.config_dir() };
    Some(folder.join("deepsum").join("settings.toml"))
}

/// The settings before any option applies, and where they came from. They are the saved ones, or
/// the defaults if those cannot be used. `DEEPSUM_SIMD` overrides the kernels of either.
pub fn in_effect(warn: impl Fn(String)) -> Result<(Settings, String)> {
    let saved = path().and_then(|path| {
        let settings = load(&path).unwrap_or_else(|error| {
            warn(format!(
                "warning: {error}; using the default settings \
                 (run `deepsum bench calibrate` again, or delete the file)"
            ));
            None
        });
        Some((settings?, format!("calibrated, from {}", names::shown(&path))))
    });
    let defaults = || (Settings::default(), "built-in defaults".into());
    let (mut settings, origin) = saved.unwrap_or_else(defaults);
    if let Some(name) = env::var_os("DEEPSUM_SIMD").filter(|name| !name.is_empty()) {
        settings.kernels = Kernels::named(&name.to_string_lossy())
            .map_err(|problem| Error::Refused(format!("DEEPSUM_SIMD: {problem}")))?;
    }
    Ok((settings, origin))
}

/// The settings saved at `path`, or `None` if there are none, which takes one system call to learn.
fn load(path: &Path) -> Result<Option<Settings>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => {}
        Ok(metadata) if metadata.is_dir() => return Err(Error::damaged(path, None, "is a folder")),
        // A device such as /dev/null is a way to ask for no settings, and a pipe might never end.
        Ok(_) => return Ok(None),
        // A home that is missing or closed, as a service's often is, holds no settings.
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(Error::at(path)(error)),
    }
    let bytes = read_start(path, LONGEST_FILE + 1).map_err(Error::at(path))?;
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

/// An error gives the line at fault, if there is one, and what is wrong.
fn parse(bytes: &[u8], this_cpu: &str) -> std::result::Result<Settings, (Option<u64>, String)> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() as u64 <= LONGEST_FILE);
    let text = text.ok_or((None, "not a settings file".into()))?;
    let line = |span: Range<usize>| {
        1 + bytes.iter().take(span.start).filter(|&&byte| byte == b'\n').count() as u64
    };
    let malformed = |error: toml::de::Error| {
        (error.span().map(line), names::shown(error.message()).to_string())
    };
    let file: BTreeMap<String, Spanned<Value>> = toml::from_str(text).map_err(malformed)?;
    let mut settings = Settings::default();
    // The version comes first, since another may have other keys.
    let order = |(key, _): &(String, _)| (key != "version", key != "cpu");
    for (key, value) in file.into_iter().sorted_by_key(order) {
        let fault = |problem| (Some(line(value.span())), problem);
        set(&mut settings, &key, value.get_ref(), this_cpu).map_err(fault)?;
    }
    Ok(settings)
}

/// A key that is left out keeps its default.
fn set(
    settings: &mut Settings,
    key: &str,
    value: &Value,
    cpu: &str,
) -> std::result::Result<(), String> {
    let number = |allowed: RangeInclusive<i64>| {
        let (least, most) = (allowed.start(), allowed.end());
        let found = value.as_integer().filter(|number| allowed.contains(number));
        let given = names::shown(&value.to_string()).to_string();
        found.ok_or(format!("expected a number from {least} to {most}, not {given}"))
    };
    let name = value.as_str().ok_or("expected a name in quotes");
    match (key, WITH_KERNELS.into_iter().find(|&exact| kernel_key(exact) == key)) {
        ("version", _) if number(1..=VERSION).is_ok() => {}
        ("version", _) => return Err(format!("this release reads versions 1 to {VERSION} only")),
        ("cpu", _) if name? == cpu => {}
        ("cpu", _) => return Err(format!("measured on another CPU, {}", names::shown(name?))),
        (THRESHOLD, _) => settings.parallel_threshold = number(0..=i64::MAX)? as u64,
        (READ_SIZE, _) => settings.read_size = number(READ_SIZES)? as usize,
        (_, Some(exact)) => settings.kernels = settings.kernels.with(exact, name?)?,
        (_, None) => return Err(format!("unknown field `{}`", names::shown(key))),
    }
    Ok(())
}

/// The CPU of the fixture.
#[cfg(any(test, fuzzing))]
const CPU: &str = "Example 9000, cpuid a00f11 (scalar single)";

/// Whatever is accepted must be usable, and must read back the same once it is saved.
/// Returns whether the file was accepted.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(settings) = parse(bytes, CPU) else { return false };
    assert!(READ_SIZES.contains(&(settings.read_size as i64)));
    let saved = text(&settings, CPU);
    assert_eq!(parse(saved.as_bytes(), CPU).map(|again| text(&again, CPU)), Ok(saved));
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../../tests/bench/fixtures/settings-v1.toml");
    const VERSION_2: &str = include_str!("../../tests/bench/fixtures/settings-v2.toml");

    #[test]
    fn version_1_opens() {
        let settings = parse(VERSION_1.as_bytes(), CPU).unwrap();
        assert_eq!((settings.parallel_threshold, settings.read_size), (262_144, 32_768));
        assert_eq!(settings.kernels.choice(Exact::Md5), Some("single"));
        assert_eq!(settings.kernels.choice(Exact::Sha256), Some("scalar"));
        assert_eq!(settings.kernels.choice(Exact::Sha512), Kernels::detect().choice(Exact::Sha512));
        let from_notepad = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
        assert!(parse(from_notepad.as_bytes(), CPU).is_ok());
    }

    #[test]
    fn version_2_opens_and_is_what_is_written() {
        let settings = parse(VERSION_2.as_bytes(), CPU).unwrap();
        assert_eq!(settings.kernels.choice(Exact::Ripemd160), Some("single"));
        assert_eq!(settings.kernels.choice(Exact::Sha3_512), Some("scalar"));
        assert_eq!(text(&settings, CPU), VERSION_2);
    }

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (old, new, line, words) in [
            ("version = 1", "version = 3", 3, "versions 1 to 2 only"),
            ("9000", "9001", 4, "another CPU"),
            ("262144", "-1", 5, "-1"),
            ("32768", "0", 6, "from 4096"),
            ("\"single\"", "\"mmx\"", 7, "choose from"),
            ("\"single\"", "single", 7, "quoted"),
            ("# Delete", "Delete", 2, "`=`"),
            ("# Delete", "x = 1 #", 2, "unknown field `x`"),
            ("# Delete", "version = 1 #", 3, "duplicate"),
            ("version = 1", "a = 1\nversion = 3", 4, "versions 1 to 2 only"),
        ] {
            let (at, problem) = parse(VERSION_1.replace(old, new).as_bytes(), CPU).unwrap_err();
            assert!(at == Some(line) && problem.contains(words), "{new}: {at:?} {problem}");
        }
    }

    #[test]
    fn a_key_that_is_left_out_keeps_its_default() {
        let read = |file: &str| text(&parse(file.as_bytes(), CPU).unwrap(), CPU);
        assert_eq!(read(""), text(&Settings::default(), CPU));
        let expected = Settings { read_size: 8192, ..Settings::default() };
        assert_eq!(read("read_size_bytes = 8_192 # for NFS"), text(&expected, CPU));
    }

    #[test]
    fn mutations_are_refused_or_usable() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Only files that are accepted whole are counted.
        crate::core::mutation::assert_past_header(15, 3000, || {
            let mut bytes = VERSION_1.as_bytes().to_vec();
            for _ in 0..rng.usize(1..3) {
                let place = rng.usize(..bytes.len());
                match rng.u8(..3) {
                    0 => bytes[place] = rng.u8(..),
                    1 => bytes.insert(place, rng.choice(*b"09=\"#\n ").unwrap()),
                    _ => _ = bytes.remove(place),
                }
            }
            exercise(&bytes)
        });
    }
}
