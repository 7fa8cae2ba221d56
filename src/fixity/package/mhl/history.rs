//! Reads a history, with those that are nested in its folder.

use std::collections::{BTreeMap, BTreeSet};

use super::hashes::{self, HASH_FORMATS};
use super::xml::Element;
use crate::core::record::Exact;
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::PackageFiles;
use crate::tree::Filter;

pub const NAME: &str = "ASC MHL history";
pub const FOLDER: &str = "ascmhl";
pub const CHAIN: &str = "ascmhl/ascmhl_chain.xml";
/// No history lists these.
pub const ALWAYS_IGNORED: [&str; 3] = [".DS_Store", FOLDER, "ascmhl/"];

pub fn is_in(files: &PackageFiles) -> bool {
    files.folders.contains(FOLDER.as_bytes())
}

pub fn read(files: &PackageFiles) -> Claims {
    let mut claims = Claims::default();
    let roots =
        files.folders.iter().filter_map(|folder| str::from_utf8(folder).ok()?.strip_suffix(FOLDER));
    let roots = roots.filter(|root| root.is_empty() || root.ends_with('/'));
    let ignored: BTreeMap<_, _> = roots
        .map(|root| (root.as_bytes(), History::read(files, &mut claims, root).ignored()))
        .collect();
    // What a history ignores, it ignores in the histories within it too.
    let is_ignored = |path: &[u8]| {
        let mut roots =
            [0].into_iter().chain(memchr::memchr_iter(b'/', path).map(|slash| slash + 1));
        roots.any(|end| ignored.get(&path[..end]).is_some_and(|it| it.includes(&path[end..])))
    };
    claims
        .files
        .retain(|path, _| files.entries.contains_key(path) || is_own(path) || !is_ignored(path));
    claims.require_listed(files, |path| {
        !is_ignored(path) || (is_own(path) && path.ends_with(b".mhl"))
    });
    claims
}

/// Whether a path lies in a history's own folder. macOS leaves files there that begin with `._`.
pub fn is_own(path: &[u8]) -> bool {
    let mut parts = path.rsplit(|&byte| byte == b'/');
    parts.next().is_some_and(|name| !name.starts_with(b"._"))
        && parts.next() == Some(FOLDER.as_bytes())
}

/// One link of a chain.
#[derive(PartialEq)]
pub struct Generation {
    pub file: String,
    pub c4: String,
}

pub fn generations(chain: &[u8]) -> Result<Vec<Generation>, String> {
    let chain = Element::parse(chain, "ascmhldirectory")?;
    let generation = |(link, number): (&Element, u32)| {
        let (file, c4) = (link.text_of("path")?.trim().into(), link.text_of("c4")?.trim().into());
        let is_in_turn =
            link.attribute("sequencenr").is_none_or(|it| it.trim().parse() == Ok(number));
        is_in_turn.then_some(Generation { file, c4 })
    };
    let all: Option<Vec<_>> = chain.all("hashlist").zip(1..).map(generation).collect();
    all.filter(|all| !all.is_empty())
        .ok_or_else(|| "it must give each generation from 1 on a path and a c4".into())
}

/// Whether one chain is another, with or without further generations.
pub fn chain_extends(later: &[u8], earlier: &[u8]) -> bool {
    matches!((generations(later), generations(earlier)), (Ok(later), Ok(earlier)) if later.starts_with(&earlier))
}

/// The history of one folder.
pub struct History {
    /// Those of the latest generation that has any.
    pub patterns: Vec<String>,
}

/// Patterns as in `.gitignore`. One that begins with `!` takes paths back in.
pub struct IgnoredPaths([Filter; 2]);

impl IgnoredPaths {
    pub fn includes(&self, path: &[u8]) -> bool {
        self.0[0].excludes(path) && !self.0[1].excludes(path)
    }
}

impl History {
    /// `root` is empty or ends with a slash.
    pub fn read(files: &PackageFiles, claims: &mut Claims, root: &str) -> Self {
        let (chain, mut patterns) =
            (format!("{root}{CHAIN}"), ALWAYS_IGNORED.map(String::from).to_vec());
        let generations = claims.read(files, &chain).map(|bytes| generations(&bytes));
        let generations =
            generations.and_then(|all| all.map_err(|problem| claims.problem(&chain, problem)).ok());
        let mut folders = BTreeSet::new();
        for Generation { file, c4 } in generations.unwrap_or_default() {
            let name = format!("{root}{FOLDER}/{file}");
            expect(files, claims, &chain, &name, Exact::Sha512, &c4);
            let Some(bytes) = files.has(&name).then(|| claims.read(files, &name)).flatten() else {
                continue;
            };
            match Element::parse(&bytes, "hashlist") {
                Ok(list) => {
                    add_claims(files, claims, (&name, &list), root, &mut folders);
                    let ignored = list
                        .all("processinfo")
                        .flat_map(|it| it.all("ignore"))
                        .flat_map(|it| it.all("pattern"));
                    for pattern in ignored.map(|it| it.text.trim()) {
                        patterns.extend(
                            (!patterns.iter().any(|it| it == pattern)).then(|| pattern.into()),
                        );
                    }
                }
                Err(problem) => claims.problem(&name, problem),
            }
        }
        let history = Self { patterns };
        let (ignored, there) = (history.ignored(), &files.folders);
        let there: BTreeSet<_> = there.iter().map(|folder| crate::tree::composed(folder)).collect();
        for folder in folders.iter().filter(|folder| !ignored.includes(folder.as_bytes())) {
            let folder = format!("{root}{folder}");
            if !there.contains(&crate::tree::composed(folder.as_bytes())) {
                claims.problem(folder, "this folder is missing");
            }
        }
        history
    }

    /// A pattern that cannot be read ignores nothing.
    pub fn ignored(&self) -> IgnoredPaths {
        let filter = |patterns: Vec<&str>| {
            let patterns =
                patterns.into_iter().map(|it| it.replace('{', "\\{").replace('}', "\\}"));
            let valid: Vec<_> = patterns
                .filter(|it| Filter::new(std::slice::from_ref(it), Vec::new()).is_ok())
                .collect();
            Filter::new(&valid, Vec::new()).unwrap_or_default()
        };
        let taken_back = self.patterns.iter().filter_map(|it| it.strip_prefix('!')).collect();
        let left_out = self
            .patterns
            .iter()
            .map(String::as_str)
            .filter(|it| !it.starts_with(['!', '#']))
            .collect();
        IgnoredPaths([filter(left_out), filter(taken_back)])
    }
}

fn add_claims(
    files: &PackageFiles,
    claims: &mut Claims,
    (name, list): (&str, &Element),
    root: &str,
    folders: &mut BTreeSet<String>,
) {
    for record in list.all("hashes").flat_map(|hashes| &hashes.children) {
        let Some(path) = record.all("path").next() else {
            claims.problem(name, "a record has no path");
            continue;
        };
        let (previous, full) = (record.text_of("previousPath"), format!("{root}{}", path.text));
        if record.name == "directoryhash" {
            previous.inspect(|previous| _ = folders.remove(*previous));
            folders.extend(Some(path.text.trim_end_matches('/').into()).filter(|it| it != "."));
            continue;
        }
        let moved = previous
            .and_then(|it| claims.files.remove(&files.spelling(format!("{root}{it}").as_bytes())));
        let Some(claim) = claims.of(files, name, full.as_bytes()) else { continue };
        moved
            .iter()
            .flat_map(|moved| &moved.digests)
            .for_each(|(algorithm, digest)| claim.add(*algorithm, digest));
        for (format, exact) in HASH_FORMATS {
            // A hash that failed is that of the damage, which an earlier generation contradicts.
            for hash in record.all(format).filter(|hash| hash.attribute("action") != Some("failed"))
            {
                expect(files, claims, name, &full, exact, &hash.text);
            }
        }
    }
    for reference in list.all("references").flat_map(|it| it.all("hashlistreference")) {
        let [path, c4] = ["path", "c4"].map(|part| reference.text_of(part).unwrap_or_default());
        expect(files, claims, name, &format!("{root}{path}"), Exact::Sha512, c4);
    }
}

fn expect(
    files: &PackageFiles,
    claims: &mut Claims,
    list: &str,
    path: &str,
    exact: Exact,
    text: &str,
) {
    match (hashes::parse(exact, text.trim()), claims.of(files, list, path.as_bytes())) {
        (Some(digest), Some(claim)) => claim.add(exact.into(), &digest),
        (None, Some(_)) => claims.problem(list, format_args!("the hash of {path} is malformed")),
        (_, None) => {}
    }
}
