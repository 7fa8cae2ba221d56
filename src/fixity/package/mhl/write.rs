//! Writes the generation that records a copy.

use std::collections::BTreeMap;
use std::io::Write;

use super::hashes::{HASH_FORMATS, spelt};
use super::history::{self, ALWAYS_IGNORED, CHAIN, FOLDER, Generation, History};
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::core::text::{Utc, xml};
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::PackageFiles;
use crate::fixity::package::record::{CopiedFile, CopiedTree, digest_of};
use crate::sys;

const PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const TOOL_END: &str = ">deepsum</tool>";

/// What to write, by path: a hash list, and then the chain that takes it in.
pub struct NextGeneration {
    pub list: (String, Vec<u8>),
    pub chain: Vec<u8>,
    /// Lists that a killed run wrote, and never added to the chain.
    pub strays: Vec<Vec<u8>>,
}

/// Whether XML can hold this path.
pub fn can_list(path: &[u8]) -> bool {
    str::from_utf8(path).is_ok_and(|path| {
        path.chars().all(|it| matches!(it, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..))
    })
}

/// `files` is the destination, which is called `name` and holds `tree`. Fails if it has a history
/// that is damaged, or that the copied files contradict.
pub fn next_generation(
    files: &PackageFiles,
    tree: &CopiedTree,
    name: &str,
    now: Utc,
) -> Result<NextGeneration, String> {
    let (mut earlier, mut chain) = (Claims::default(), Vec::new());
    let mut history = History { patterns: ALWAYS_IGNORED.map(String::from).into() };
    if files.has(CHAIN) {
        history = History::read(files, &mut earlier, "");
        chain = history::generations(&earlier.read(files, CHAIN).unwrap_or_default())?;
    }
    for Generation { file, c4 } in &chain {
        let bytes = earlier.read(files, format!("{FOLDER}/{file}")).unwrap_or_default();
        if c4_of(&bytes) != *c4 {
            earlier.problem(file, "it is not as the chain has it");
        }
    }
    if let Some(problem) = earlier.problems.first().or(earlier.gaps.first()) {
        return Err(format!("its history is damaged: {problem}"));
    }
    let list = hash_list(tree, &earlier, &history, now)?;
    let Utc { year, month, day, hour, minute, second } = now;
    let number = format!("{:04}_", chain.len() + 1);
    let file =
        format!("{number}{name}_{year}-{month:02}-{day:02}_{hour:02}{minute:02}{second:02}Z.mhl");
    let is_stray = |path: &&[u8]| {
        path.starts_with(format!("{FOLDER}/{number}").as_bytes())
            && files
                .read(path)
                .is_ok_and(|text| memchr::memmem::find(&text, TOOL_END.as_bytes()).is_some())
    };
    let path = format!("{FOLDER}/{file}");
    chain.push(Generation { file, c4: c4_of(&list) });
    Ok(NextGeneration {
        list: (path, list),
        chain: chain_text(&chain),
        strays: files.paths().filter(is_stray).map(Vec::from).collect(),
    })
}

fn c4_of(bytes: &[u8]) -> String {
    spelt(Exact::Sha512.into(), &digest_of(Exact::Sha512.into(), bytes))
}

fn escaped(text: impl AsRef<[u8]>) -> String {
    let mut escaped = Vec::new();
    xml::text(&mut escaped, text.as_ref());
    String::from_utf8_lossy(&escaped).into()
}

fn chain_text(chain: &[Generation]) -> Vec<u8> {
    let mut text = format!("{PROLOGUE}\n<ascmhldirectory xmlns=\"urn:ASC:MHL:DIRECTORY:v2.0\">\n")
        .into_bytes();
    for (Generation { file, c4 }, number) in chain.iter().zip(1..) {
        let (file, c4) = (escaped(file), escaped(c4));
        _ = writeln!(
            text,
            "  <hashlist sequencenr=\"{number}\">\n    <path>{file}</path>\n    <c4>{c4}</c4>\n  </hashlist>"
        );
    }
    [&text[..], b"</ascmhldirectory>\n"].concat()
}

/// A folder's hashes of one format: of its children's content, and of their names with those.
#[derive(Clone, Default)]
struct FolderHashes([Vec<Vec<u8>>; 2]);

impl FolderHashes {
    fn add(&mut self, algorithm: Algorithm, name: &[u8], [content, structure]: [&[u8]; 2]) {
        self.0[0].push(content.into());
        self.0[1].push(digest_of(algorithm, &[name, structure].concat()));
    }

    fn finish(self, algorithm: Algorithm) -> [Vec<u8>; 2] {
        self.0.map(|mut children| {
            children.sort();
            digest_of(algorithm, &children.concat())
        })
    }
}

fn hash_list(
    tree: &CopiedTree,
    earlier: &Claims,
    history: &History,
    now: Utc,
) -> Result<Vec<u8>, String> {
    let formats = HASH_FORMATS.map(|(format, exact)| (format, Algorithm::from(exact)));
    let formats: Vec<_> =
        formats.into_iter().filter(|it| tree.algorithms.contains(&it.1)).collect();
    let (ignored, mut records) = (history.ignored(), Vec::new());
    let mut folders = BTreeMap::<&[u8], Vec<FolderHashes>>::new();
    let no_hashes = || vec![FolderHashes::default(); formats.len()];
    for file in tree.files.iter().filter(|file| !ignored.includes(&file.path)) {
        let (action, (folder, name)) = (action(tree, file, earlier)?, split(&file.path));
        let (size, modified, path) =
            (file.record.size, Utc::at(file.modified.seconds), escaped(&file.path));
        _ = writeln!(
            records,
            "    <hash>\n      <path size=\"{size}\" lastmodificationdate=\"{modified}\">{path}</path>"
        );
        for (&(format, algorithm), hashes) in
            formats.iter().zip(folders.entry(folder).or_insert_with(no_hashes))
        {
            let digest = tree.digest(file, algorithm).unwrap_or_default();
            hashes.add(algorithm, name, [digest; 2]);
            _ = writeln!(
                records,
                "      <{format} action=\"{action}\" hashdate=\"{now}\">{}</{format}>",
                spelt(algorithm, digest)
            );
        }
        records.extend(b"    </hash>\n");
    }
    // Backwards, so that a folder follows all that it holds, and the root comes last.
    let mut root = String::new();
    for (path, modified) in tree.folders.iter().rev().filter(|(path, _)| !ignored.includes(path)) {
        let own = folders.remove(&path[..]).unwrap_or_else(no_hashes);
        let ((parent, name), mut parts) = (split(path), [String::new(), String::new()]);
        let parent = folders.entry(parent).or_insert_with(no_hashes);
        for ((&(format, algorithm), own), parent) in formats.iter().zip(own).zip(parent) {
            let digests = own.finish(algorithm);
            parent.add(algorithm, name, [&digests[0], &digests[1]]);
            for (part, digest) in parts.iter_mut().zip(digests) {
                *part += &format!(
                    "<{format} hashdate=\"{now}\">{}</{format}>",
                    spelt(algorithm, &digest)
                );
            }
        }
        root = format!(
            "      <content>{}</content>\n      <structure>{}</structure>\n",
            parts[0], parts[1]
        );
        if !path.is_empty() {
            let (modified, path) = (Utc::at(modified.seconds), escaped(path));
            _ = writeln!(
                records,
                "    <directoryhash>\n      <path lastmodificationdate=\"{modified}\">{path}</path>\n{root}    </directoryhash>"
            );
        }
    }
    let patterns: String = history
        .patterns
        .iter()
        .map(|it| format!("      <pattern>{}</pattern>\n", escaped(it)))
        .collect();
    let (host, version) = (escaped(&sys::describe_host()[3]), env!("CARGO_PKG_VERSION"));
    let head = format!(
        "{PROLOGUE}\n<hashlist version=\"2.0\" xmlns=\"urn:ASC:MHL:v2.0\">\n  <creatorinfo>\n    \
         <creationdate>{now}</creationdate>\n    <hostname>{host}</hostname>\n    \
         <tool version=\"{version}\"{TOOL_END}\n  </creatorinfo>\n  <processinfo>\n    \
         <process>transfer</process>\n    <roothash>\n{root}    </roothash>\n    \
         <ignore>\n{patterns}    </ignore>\n  </processinfo>\n"
    );
    let hashes = if records.is_empty() {
        records
    } else {
        [b"  <hashes>\n", &records[..], b"  </hashes>\n"].concat()
    };
    Ok([head.as_bytes(), &hashes, b"</hashlist>\n"].concat())
}

/// A path's folder and its last name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    (names::folders_above(path).next().unwrap_or_default(), names::file_name(path))
}

/// A file that an earlier generation lists is verified, and must match.
fn action(tree: &CopiedTree, file: &CopiedFile, earlier: &Claims) -> Result<&'static str, String> {
    let Some(claim) = earlier.files.get(&file.path) else { return Ok("original") };
    let compared = claim
        .digests
        .iter()
        .filter_map(|(algorithm, digest)| Some(tree.digest(file, *algorithm)? == &**digest));
    let path = names::printable(&file.path);
    match compared.reduce(|all, this| all && this) {
        Some(true) => Ok("verified"),
        Some(false) => Err(format!("{path} is not as the history in the destination has it")),
        None => Err(format!("its history has {path} by another hash format; add that to -c")),
    }
}
