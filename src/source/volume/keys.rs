//! The passwords and keys that the user has given. Every one is tried on every encrypted volume.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use encoding_rs::{Encoding, WINDOWS_1252};
use zeroize::Zeroizing;

use crate::core::options::KEY_FILE;
use crate::core::own_file::OwnFile;
use crate::source::kit::refused;

/// cryptsetup's own limit.
const LONGEST_FILE: u64 = 8 << 20;
/// In rounds of PBKDF2, or in passes of Argon2 over 1 KiB. That takes minutes, where the makers of a
/// volume aim at two seconds for each of its keys.
const MOST_WORK: u64 = 1 << 28;
const MOST_PROMPTS: usize = 3;

pub type Secret = Zeroizing<Vec<u8>>;

/// Shows a question and reads the answer. `None` if the user gives none.
pub type Prompt = fn(&str) -> Option<String>;

/// Clones share what is typed later.
#[derive(Clone)]
pub struct Keys {
    state: Arc<Mutex<State>>,
    /// What trying one key on one volume may cost.
    pub most_work: u64,
}

#[derive(Default)]
struct State {
    known: Vec<Secret>,
    files: Vec<OwnFile>,
    prompt: Option<Prompt>,
}

impl Default for Keys {
    fn default() -> Self {
        Self { state: Arc::default(), most_work: MOST_WORK }
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Keys").finish_non_exhaustive()
    }
}

impl Keys {
    #[cfg(feature = "cli")]
    pub fn asking(prompt: Prompt) -> Self {
        let state = State { prompt: Some(prompt), ..State::default() };
        Self { state: Arc::new(state.into()), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.state.lock().unwrap().known.is_empty()
    }

    pub fn add_file(&self, path: &Path) -> io::Result<()> {
        let mut content = Secret::default();
        File::open(path)?.take(LONGEST_FILE + 1).read_to_end(&mut content)?;
        match content.len() as u64 {
            0 => return Err(refused("the key file is empty")),
            1..=LONGEST_FILE => self.add(&content),
            _ => return Err(refused("a key file cannot be larger than 8 MiB")),
        }
        self.state.lock().unwrap().files.extend(OwnFile::at(path));
        Ok(())
    }

    /// Those that the keys came from.
    pub fn files(&self) -> Vec<OwnFile> {
        self.state.lock().unwrap().files.clone()
    }

    /// Takes each line of a text for a password, and then the whole for a key, as cryptsetup does.
    pub fn add(&self, content: &[u8]) {
        let unmarked =
            if str::from_utf8(content).is_ok() { encoding_rs::UTF_8 } else { WINDOWS_1252 };
        let encoding = Encoding::for_bom(content).map_or(unmarked, |marked| marked.0);
        let text = Zeroizing::new(encoding.decode_with_bom_removal(content).0.into_owned());
        let is_text = !text.contains(|it: char| it.is_control() && !"\t\r\n".contains(it));
        let lines = text.lines().filter(|line| is_text && !line.is_empty());
        let known = &mut self.state.lock().unwrap().known;
        for key in lines.map(str::as_bytes).chain([content]) {
            if known.iter().all(|other| **other != key) {
                known.push(key.to_vec().into());
            }
        }
    }

    /// What `open` gives for the first key that is right, with those that are `likely` tried first.
    /// If none is, the user is asked for the key of the volume called `name`, until they decline.
    pub fn find<T>(
        &self,
        name: &str,
        likely: fn(&[u8]) -> bool,
        mut open: impl FnMut(&[u8]) -> io::Result<Option<T>>,
    ) -> io::Result<T> {
        let State { known, prompt, .. } = &mut *self.state.lock().unwrap();
        let (first, last): (Vec<_>, Vec<_>) = known.iter().partition(|key| likely(key));
        for key in first.into_iter().chain(last) {
            if let Some(opened) = open(key)? {
                return Ok(opened);
            }
        }
        let (mut has_tried, mut preface) = (!known.is_empty(), "");
        for _ in 0..MOST_PROMPTS {
            let question =
                format!("{preface}Password or recovery key for {name} (none to go on): ");
            let answer = prompt.and_then(|ask| ask(&question)).filter(|it| !it.is_empty());
            let Some(key) = answer.map(|answer| Secret::new(answer.into())) else {
                *prompt = None;
                break;
            };
            if let Some(opened) = open(&key)? {
                known.push(key);
                return Ok(opened);
            }
            (has_tried, preface) = (true, "That key is wrong. ");
        }
        Err(refused(match has_tried {
            true => "it is encrypted, and every key that was given is wrong".into(),
            false => format!("it is encrypted; give its password or key with {KEY_FILE}"),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(keys: &Keys, right: &[u8]) -> (Vec<Vec<u8>>, io::Result<()>) {
        let mut tried = Vec::new();
        let found = keys.find(
            "x",
            |_| false,
            |key| {
                tried.push(key.to_vec());
                Ok((key == right).then_some(()))
            },
        );
        (tried, found)
    }

    #[test]
    fn a_text_gives_its_lines_however_it_was_saved() {
        let utf16: Vec<_> = "\u{feff}a £\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in ["a £\n\nb\n".as_bytes(), "\u{feff}a £\r\nb".as_bytes(), b"a \xa3\r\nb", &utf16]
        {
            let keys = Keys::default();
            keys.add(file);
            assert_eq!(tried(&keys, b"").0, ["a £".as_bytes(), b"b", file]);
        }
    }

    #[test]
    fn a_binary_file_is_one_key() {
        let keys = Keys::default();
        keys.add(b"\x01a\nb");
        assert_eq!(tried(&keys, b"").0, [b"\x01a\nb"]);
    }

    #[test]
    fn a_typed_key_is_asked_for_again_if_wrong_and_kept_if_right() {
        let keys = Keys::asking(|question| {
            Some(if question.contains("wrong") { "b" } else { "a" }.into())
        });
        assert_eq!(tried(&keys, b"b").0, [b"a", b"b"]);
        assert_eq!(tried(&keys, b"b").0, [b"b"]);
        assert!(tried(&keys, b"c").1.unwrap_err().to_string().contains("wrong"));
        assert!(
            tried(&Keys::asking(|_| None), b"c").1.unwrap_err().to_string().contains("key_file")
        );
    }
}
