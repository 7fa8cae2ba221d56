//! Writes the generations that record a copy: one for the destination, and one for each history
//! within it that the copy touched.

use std::collections::{BTreeMap, HashMap};

use super::folders::{HashPair, folder_hashes};
use super::hashes::{HASH_FORMATS, spelt};
use super::history::{self, CHAIN, FOLDER, Generation, Histories, History};
use super::xml::{branch, can_hold, document, leaf};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::INFO;
use crate::core::record::{Algorithm, Exact, Record};
use crate::core::text::Utc;
use crate::digest::digest_of;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::PackageFiles;
use crate::fixity::package::record::{CopiedFile, CopiedTree};
use crate::sys::{self, Kind};
use crate::tree::composed;

/// What `--info` may give, in the order of the schema.
const INFO_KEYS: [&str; 3] = ["author", "location", "comment"];
const TOOL_END: &[u8] = b">deepsum</tool>";

/// Paths are relative to the destination.
#[derive(Default)]
pub struct NextGenerations {
    /// Lists that a killed run wrote, and never added to a chain.
    pub strays: Vec<Vec<u8>>,
    /// In the order to write them in: each list before its chain, and the outermost history last.
    pub files: Vec<(String, String)>,
}

/// Why a generation cannot have these values of `--info`, if it cannot.
pub fn objection_to_info(info: &[(String, String)]) -> Option<String> {
    info.iter().enumerate().find_map(|(index, (key, value))| {
        let problem = match &**key {
            key if !INFO_KEYS.contains(&key) => "is none of author, location and comment",
            _ if !can_hold(value.as_bytes()) => "has a character that XML cannot hold",
            "author" => return None,
            _ => info[..index].iter().find(|it| it.0 == *key).map(|_| "can be given only once")?,
        };
        Some(format!("{INFO} {} {problem}", names::shown(key)))
    })
}

/// `found` is the destination, which is called `name` and holds `tree`. Fails if it has a damaged
/// history. The caller has checked that `tree` contradicts none.
pub fn next_generations(
    engine: &Engine,
    (found, name): (&PackageFiles, &str),
    tree: &CopiedTree,
    info: &[(String, String)],
) -> Result<NextGenerations> {
    let mut earlier = Claims::by(|_| {}, found);
    let mut histories = Histories::with_chains(&mut earlier);
    if let Some(problem) = history::damage(&mut earlier) {
        return Err(Error::Refused(format!("its history is damaged: {problem}")));
    }
    histories.0.entry("").or_insert_with(|| History::new(Vec::new(), Vec::new()));
    let mut writer =
        Writer { tree, earlier, histories, info, folders: Vec::new(), now: Utc::now() };
    writer.hash_folders(engine)?;

    let mut records = BTreeMap::from([("", String::new())]);
    for row in (0..tree.items.len()).filter(|&row| !tree.items.path(row).is_empty()) {
        let root = writer.histories.above(tree.items.path(row)).last().map_or("", |it| it.0);
        if let Some(record) = writer.record(row, root) {
            *records.entry(root).or_default() += &record;
        }
    }
    let (mut next, mut references) = (NextGenerations::default(), HashMap::<_, String>::new());
    // Inner histories come first, since an outer one has the C4 of their new lists.
    for (&root, history) in writer.histories.0.iter().rev() {
        let (records, inner) = (records.remove(root), references.remove(root));
        if records.is_none() && inner.is_none() {
            continue;
        }
        let list = writer.hash_list(root, history, [records, inner].map(Option::unwrap_or_default));
        let number = format!("{:04}_", history.generations.len() + 1);
        let own_name = root.rsplit('/').nth(1).unwrap_or(name);
        let date = writer.now.to_string().replace('T', "_").replace(':', "");
        let file = format!("{number}{own_name}_{date}.mhl");
        let (path, c4) = (format!("{root}{FOLDER}/{file}"), c4_of(&list));
        if let Some(folder) = root.strip_suffix('/') {
            let outer = writer.histories.above(folder.as_bytes()).last().map_or("", |it| it.0);
            let parts = [leaf("path", &path[outer.len()..]), leaf("c4", &c4)];
            *references.entry(outer).or_default() += &branch("hashlistreference", parts);
        }
        next.strays.extend(strays(found, &format!("{root}{FOLDER}/{number}")));
        let latest = Generation { file, format: HASH_FORMATS[0], hash: c4 };
        let chain = chain_text(history.generations.iter().chain([&latest]));
        next.files.extend([(path, list), (format!("{root}{CHAIN}"), chain)]);
    }
    Ok(next)
}

fn strays(found: &PackageFiles, prefix: &str) -> Vec<Vec<u8>> {
    let is_ours = |text: Vec<u8>| memchr::memmem::find(&text, TOOL_END).is_some();
    let numbered = found.paths().filter(|path| path.starts_with(prefix.as_bytes()));
    numbered.filter(|path| found.read(path).is_ok_and(is_ours)).map(Vec::from).collect()
}

fn c4_of(text: &str) -> String {
    spelt(Exact::Sha512.into(), &digest_of(Exact::Sha512.into(), text.as_bytes()))
}

fn chain_text<'a>(chain: impl Iterator<Item = &'a Generation>) -> String {
    let links = chain.zip(1..).map(|(Generation { file, format, hash }, number)| {
        let parts = [leaf("path", file), leaf(format.0, hash)];
        branch(&format!("hashlist sequencenr=\"{number}\""), parts)
    });
    document("ascmhldirectory xmlns=\"urn:ASC:MHL:DIRECTORY:v2.0\"", links)
}

struct Writer<'a> {
    tree: &'a CopiedTree,
    earlier: Claims<'a>,
    histories: Histories<'a>,
    info: &'a [(String, String)],
    /// For each format that is written, the hashes of every folder.
    folders: Vec<BTreeMap<&'a [u8], HashPair>>,
    now: Utc,
}

impl<'a> Writer<'a> {
    fn formats(&self) -> impl Iterator<Item = (&'static str, Algorithm)> + use<'a> {
        let written = &self.tree.records.written;
        let formats = HASH_FORMATS.into_iter().map(|(format, exact)| (format, exact.into()));
        formats.filter(move |it| written.contains(&it.1))
    }

    /// A folder's hashes cover all that it holds now. Files from other cards have their digests in
    /// the history, and any other file is read.
    fn hash_folders(&mut self, engine: &Engine) -> Result<()> {
        let (found, plan) = (self.earlier.found, Plan::whole(self.tree.records.written.clone()));
        let is_covered = |path: &[u8], is_folder| !self.histories.ignore(path, is_folder);
        let files = found.entries.iter().filter(|it| it.1.kind == Kind::File);
        let files = Vec::from_iter(files.filter(|it| is_covered(it.0, false)));
        let known = |path: &[u8], algorithm| {
            let copied = self.tree.items.find(path).and_then(|row| self.tree.file(row));
            let claimed = || self.earlier.files.get(path)?.digest(algorithm);
            copied.and_then(|file| file.digests.get(algorithm)).or_else(claimed)
        };
        let unknown =
            files.iter().filter(|it| plan.algorithms.iter().any(|&one| known(it.0, one).is_none()));
        let inputs = unknown.map(|&(path, entry)| Input { origin: entry.origin(), tag: &path[..] });
        let mut read = HashMap::<&[u8], Record>::new();
        engine.run(&plan, inputs, &mut |path, outcome| {
            match outcome {
                Outcome::Hashed(hashed) => _ = read.insert(path, hashed.record),
                Outcome::Failed(error) => {
                    return Err(Error::at(&found.entries[path].name.path)(error));
                }
                Outcome::NotRead => {}
            }
            Ok(())
        })?;
        let folders = found.folders.iter().map(Vec::as_slice);
        let folders = Vec::from_iter(folders.filter(|it| it.is_empty() || is_covered(it, true)));
        let of_format = |(_, algorithm)| {
            let digests = files.iter().map(|&(path, _)| {
                let fresh =
                    read.get(&path[..]).and_then(|it| it.digest(&plan.algorithms, algorithm));
                (&path[..], fresh.or_else(|| known(path, algorithm)).unwrap_or_default())
            });
            folder_hashes(algorithm, digests, &folders)
        };
        self.folders = self.formats().map(of_format).collect();
        Ok(())
    }

    /// The element for a copied item in the history of `root`, unless it is ignored.
    fn record(&self, row: usize, root: &str) -> Option<String> {
        let (path, item) = (self.tree.items.path(row), self.tree.items.detail(row));
        let is_folder = item.kind == Kind::Directory;
        if self.histories.ignore(path, is_folder) {
            return None;
        }
        let date = format!("lastmodificationdate=\"{}\"", Utc::at(item.modified.seconds));
        let (name, spelling) = (&path[root.len()..], self.earlier.found.spelling(path));
        if is_folder {
            let parts = [leaf(&format!("path {date}"), name), self.hashes_of(path)];
            return Some(branch("directoryhash", parts));
        }
        let CopiedFile { size, digests, .. } = self.tree.file(row)?;
        let action =
            if self.earlier.files.contains_key(&spelling) { "verified" } else { "original" };
        let hashes = self.formats().map(|(format, algorithm)| {
            let tag = format!("{format} action=\"{action}\" hashdate=\"{}\"", self.now);
            leaf(&tag, spelt(algorithm, digests.get(algorithm).unwrap_or_default()))
        });
        let path = leaf(&format!("path size=\"{size}\" {date}"), name);
        Some(branch("hash", [path].into_iter().chain(hashes)))
    }

    fn hashes_of(&self, folder: &[u8]) -> String {
        let is_it = |path: &&[u8]| composed(path) == composed(folder);
        let side = |tag, side: usize| {
            let hashes =
                self.formats().zip(&self.folders).filter_map(|((format, algorithm), all)| {
                    // The destination may compose its accents otherwise.
                    let pair =
                        all.get(folder).or_else(|| Some(all.iter().find(|it| is_it(it.0))?.1))?;
                    let tag = format!("{format} hashdate=\"{}\"", self.now);
                    Some(leaf(&tag, spelt(algorithm, &pair[side])))
                });
            branch(tag, hashes)
        };
        side("content", 0) + &side("structure", 1)
    }

    fn hash_list(&self, root: &str, history: &History, [records, inner]: [String; 2]) -> String {
        let tool = concat!("tool version=\"", env!("CARGO_PKG_VERSION"), "\"");
        let (date, host) = (self.now.to_string(), &sys::describe_host()[3]);
        let mut creator =
            vec![leaf("creationdate", date), leaf("hostname", host), leaf(tool, "deepsum")];
        for key in INFO_KEYS {
            creator.extend(self.info.iter().filter(|it| it.0 == key).map(|it| leaf(key, &it.1)));
        }
        let process = [
            leaf("process", "transfer"),
            branch("roothash", [self.hashes_of(root.trim_end_matches('/').as_bytes())]),
            branch("ignore", history.patterns.iter().map(|it| leaf("pattern", it))),
        ];
        let parts = [
            branch("creatorinfo", creator),
            branch("processinfo", process),
            branch("hashes", [records]),
            branch("references", [inner]),
        ];
        document("hashlist version=\"2.0\" xmlns=\"urn:ASC:MHL:v2.0\"", parts)
    }
}
