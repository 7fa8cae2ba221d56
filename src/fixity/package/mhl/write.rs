//! Writes the generation that records a copy.

use std::collections::BTreeMap;

use super::hashes::{HASH_FORMATS, spelt};
use super::history::{self, CHAIN, FOLDER, Generation, History};
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::core::text::{Utc, xml};
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::PackageFiles;
use crate::fixity::package::record::{CopiedFile, CopiedTree, digest_of};
use crate::sys::{self, Timestamp};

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
    str::from_utf8(path).is_ok_and(|path| path.chars().all(xml::is_allowed))
}

/// `files` is the destination, which is called `name` and holds `tree`. Fails if it has a history
/// that is damaged, or that the copied files contradict.
pub fn next_generation(
    files: &PackageFiles,
    tree: &CopiedTree,
    name: &str,
    now: Utc,
) -> Result<NextGeneration, String> {
    let mut history = History::new(Vec::new(), Vec::new());
    let mut earlier = Claims::by(|_| {}, files);
    if files.has(CHAIN) {
        history = History::read(&mut earlier, "");
    }
    if let Some(problem) = history::damage(&mut earlier) {
        return Err(format!("its history is damaged: {problem}"));
    }
    let list = hash_list(tree, &earlier, &history, now)?;
    let mut chain = history.generations;
    let number = format!("{:04}_", chain.len() + 1);
    let file = format!("{number}{name}_{}.mhl", now.spelt("-%m-%d_%H%M%SZ"));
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

/// An element of text, on a line of its own. `tag` may have attributes after its name.
fn leaf(tag: &str, text: impl AsRef<[u8]>) -> String {
    format!("<{tag}>{}</{}>\n", escaped(text), tag.split(' ').next().unwrap_or(tag))
}

/// An element of elements, or nothing if there are none, since the schema allows no empty one.
fn branch(tag: &str, children: impl IntoIterator<Item = String>) -> String {
    let (name, inner) = (tag.split(' ').next().unwrap_or(tag), String::from_iter(children));
    if inner.is_empty() { inner } else { format!("<{tag}>\n{inner}</{name}>\n") }
}

fn chain_text(chain: &[Generation]) -> Vec<u8> {
    let links = chain.iter().zip(1..).map(|(Generation { file, c4 }, number)| {
        branch(&format!("hashlist sequencenr=\"{number}\""), [leaf("path", file), leaf("c4", c4)])
    });
    let root = branch("ascmhldirectory xmlns=\"urn:ASC:MHL:DIRECTORY:v2.0\"", links);
    format!("{PROLOGUE}\n{root}").into()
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
    let mut records = Vec::new();
    let mut folders = BTreeMap::<&[u8], Vec<FolderHashes>>::new();
    let no_hashes = || vec![FolderHashes::default(); formats.len()];
    let dated = |time: &Timestamp| format!("lastmodificationdate=\"{}\"", Utc::at(time.seconds));
    for file in tree.files.iter().filter(|file| !history.ignores(&file.path, false)) {
        let (action, (folder, name)) = (action(tree, file, earlier)?, split(&file.path));
        let tag = format!("path size=\"{}\" {}", file.record.size, dated(&file.modified));
        let mut parts = leaf(&tag, &file.path);
        let siblings = folders.entry(folder).or_insert_with(no_hashes);
        for (&(format, algorithm), siblings) in formats.iter().zip(siblings) {
            let digest = tree.digest(file, algorithm).unwrap_or_default();
            siblings.add(algorithm, name, [digest; 2]);
            let tag = format!("{format} action=\"{action}\" hashdate=\"{now}\"");
            parts += &leaf(&tag, spelt(algorithm, digest));
        }
        records.push(branch("hash", [parts]));
    }
    // Backwards, so that a folder follows all that it holds, and the root comes last.
    let mut hashes = String::new();
    for (path, modified) in tree.folders.iter().rev().filter(|it| !history.ignores(&it.0, true)) {
        let own = folders.remove(&path[..]).unwrap_or_else(no_hashes);
        let ((parent, name), mut parts) = (split(path), [Vec::new(), Vec::new()]);
        let parent = folders.entry(parent).or_insert_with(no_hashes);
        for ((&(format, algorithm), own), parent) in formats.iter().zip(own).zip(parent) {
            let digests = own.finish(algorithm);
            parent.add(algorithm, name, [&digests[0], &digests[1]]);
            for (part, digest) in parts.iter_mut().zip(digests) {
                part.push(leaf(&format!("{format} hashdate=\"{now}\""), spelt(algorithm, &digest)));
            }
        }
        let [content, structure] = parts;
        hashes = branch("content", content) + &branch("structure", structure);
        if !path.is_empty() {
            let path = leaf(&format!("path {}", dated(modified)), path);
            records.push(branch("directoryhash", [path, hashes.clone()]));
        }
    }
    let tool = concat!("tool version=\"", env!("CARGO_PKG_VERSION"), "\"");
    let (date, host) = (now.to_string(), &sys::describe_host()[3]);
    let creator = [leaf("creationdate", date), leaf("hostname", host), leaf(tool, "deepsum")];
    let ignore = branch("ignore", history.patterns.iter().map(|it| leaf("pattern", it)));
    let process = [leaf("process", "transfer"), branch("roothash", [hashes]), ignore];
    let parts =
        [branch("creatorinfo", creator), branch("processinfo", process), branch("hashes", records)];
    let root = branch("hashlist version=\"2.0\" xmlns=\"urn:ASC:MHL:v2.0\"", parts);
    Ok(format!("{PROLOGUE}\n{root}").into())
}

/// A path's folder and its last name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    (names::folders_above(path).next().unwrap_or_default(), names::file_name(path))
}

/// A file that an earlier generation lists is verified, and must match.
fn action(tree: &CopiedTree, file: &CopiedFile, earlier: &Claims) -> Result<&'static str, String> {
    let Some(claim) = earlier.files.get(&file.path) else { return Ok("original") };
    let agrees = |&one: &Algorithm| Some(claim.digest(one)? == tree.digest(file, one)?);
    let path = names::printable(&file.path);
    match tree.algorithms.iter().filter_map(agrees).reduce(|all, this| all && this) {
        Some(true) => Ok("verified"),
        Some(false) => Err(format!("{path} is not as the history in the destination has it")),
        None => Err(format!("its history has {path} by another hash format; add that to -c")),
    }
}
