//! Reads a history, with those that are nested in its folder.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::hashes::{self, HASH_FORMATS};
use super::xml::Element;
use crate::core::names;
use crate::core::record::Exact;
use crate::digest::digest_of;
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::PackageFiles;
use crate::tree::composed;
use crate::tree::gitignore::Rules;

pub const NAME: &str = "ASC MHL history";
pub const FOLDER: &str = "ascmhl";
pub const CHAIN: &str = "ascmhl/ascmhl_chain.xml";
/// No history lists these.
const ALWAYS_IGNORED: [&str; 3] = [".DS_Store", FOLDER, "ascmhl/"];

pub fn is_in(files: &PackageFiles) -> bool {
    files.folders.contains(FOLDER.as_bytes())
}

pub fn read(claims: &mut Claims) {
    let histories = Histories::read(claims, |_| true);
    claims.require_listed(|path| {
        !histories.ignore(path, false) || (is_own(path) && path.ends_with(b".mhl"))
    });
}

/// The histories in a folder, by their roots. A root is empty or ends with a slash.
pub struct Histories<'a>(pub BTreeMap<&'a str, History>);

impl<'a> Histories<'a> {
    /// Leaves out any that a killed copy had only begun.
    pub fn with_chains(claims: &mut Claims<'a>) -> Self {
        let found = claims.found;
        Self::read(claims, |root| found.has(&format!("{root}{CHAIN}")))
    }

    fn read(claims: &mut Claims<'a>, is_wanted: impl Fn(&str) -> bool) -> Self {
        let found = claims.found;
        let roots =
            found.folders.iter().filter_map(|it| str::from_utf8(it).ok()?.strip_suffix(FOLDER));
        let roots =
            roots.filter(|root| (root.is_empty() || root.ends_with('/')) && is_wanted(root));
        let all = Self(roots.map(|root| (root, History::read(claims, root))).collect());
        claims.files.retain(|path, _| {
            found.entries.contains_key(path) || is_own(path) || !all.ignore(path, false)
        });
        all
    }

    /// Those that a path lies beneath, the outermost first.
    pub fn above(&self, path: &[u8]) -> impl Iterator<Item = (&'a str, &History)> {
        let ends = [0].into_iter().chain(memchr::memchr_iter(b'/', path).map(|slash| slash + 1));
        let found = ends.filter_map(|end| self.0.get_key_value(str::from_utf8(&path[..end]).ok()?));
        found.map(|(&root, history)| (root, history))
    }

    /// What a history ignores, it ignores in the histories within it too.
    pub fn ignore(&self, path: &[u8], is_folder: bool) -> bool {
        self.above(path).any(|(root, history)| history.ignores(&path[root.len()..], is_folder))
    }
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
    /// It should be C4, but some cameras write another.
    pub format: (&'static str, Exact),
    pub hash: String,
}

pub fn generations(chain: &[u8]) -> Result<Vec<Generation>, String> {
    let chain = Element::parse(chain, "ascmhldirectory")?;
    let generation = |(link, number): (&Element, u32)| {
        let (format, hash) =
            HASH_FORMATS.into_iter().find_map(|it| Some((it, link.text_of(it.0)?)))?;
        let (file, hash) = (link.text_of("path")?.trim().into(), hash.trim().into());
        let is_in_turn =
            link.attribute("sequencenr").is_none_or(|it| it.trim().parse() == Ok(number));
        is_in_turn.then_some(Generation { file, format, hash })
    };
    let all: Option<Vec<_>> = chain.all("hashlist").zip(1..).map(generation).collect();
    all.filter(|all| !all.is_empty())
        .ok_or_else(|| "it must give each generation from 1 on a path and a hash".into())
}

/// Whether one chain is another, with or without further generations.
pub fn chain_extends(later: &[u8], earlier: &[u8]) -> bool {
    matches!((generations(later), generations(earlier)), (Ok(later), Ok(earlier)) if later.starts_with(&earlier))
}

/// The history of one folder.
pub struct History {
    pub generations: Vec<Generation>,
    /// As in `.gitignore`.
    pub patterns: Vec<String>,
    ignored: Rules,
}

impl History {
    /// A pattern that cannot be read ignores nothing.
    pub fn new(generations: Vec<Generation>, patterns: Vec<String>) -> Self {
        let patterns: Vec<_> =
            ALWAYS_IGNORED.map(String::from).into_iter().chain(patterns).unique().collect();
        let ignored = Rules::parse(&composed(patterns.join("\n").as_bytes()), false);
        Self { generations, patterns, ignored }
    }

    pub fn ignores(&self, path: &[u8], is_folder: bool) -> bool {
        let path = composed(path);
        let above = || names::folders_above(&path).find_map(|it| self.ignored.ignores(it, true));
        !path.is_empty() && self.ignored.ignores(&path, is_folder).or_else(above) == Some(true)
    }

    fn read(claims: &mut Claims, root: &str) -> Self {
        let chain = format!("{root}{CHAIN}");
        let generations = claims.read(&chain).map_or(Ok(Vec::new()), |bytes| generations(&bytes));
        let generations = generations.map_err(|it| claims.problem(&chain, it)).unwrap_or_default();
        let mut lists = Vec::new();
        for Generation { file, format: (_, exact), hash } in &generations {
            let name = format!("{root}{FOLDER}/{file}");
            claims.expect(&chain, &name, *exact, hashes::parse(*exact, hash));
            lists.extend(claims.found.has(&name).then_some(name));
        }
        // Without a chain the clips can still be checked, since the lists are numbered.
        if generations.is_empty() {
            let folder = format!("{root}{FOLDER}/");
            let own = claims.found.paths().filter(|path| is_own(path)).flat_map(str::from_utf8);
            lists.extend(
                own.filter(|it| it.starts_with(&folder) && it.ends_with(".mhl")).map(String::from),
            );
        }
        let mut listed = Listed::default();
        for name in lists {
            match claims.read(&name).map(|bytes| Element::parse(&bytes, "hashlist")) {
                Some(Ok(list)) => add_claims(claims, (&name, &list), root, &mut listed),
                Some(Err(problem)) => claims.problem(&name, problem),
                None => {}
            }
        }
        Self::new(generations, listed.patterns).requiring(claims, root, &listed.folders)
    }

    /// Adds the claims of a list that stands alone.
    pub fn of_list(claims: &mut Claims, name: &str, list: &Element) -> Self {
        let mut listed = Listed::default();
        add_claims(claims, (name, list), "", &mut listed);
        Self::new(Vec::new(), listed.patterns).requiring(claims, "", &listed.folders)
    }

    fn requiring(self, claims: &mut Claims, root: &str, folders: &BTreeSet<String>) -> Self {
        let there: BTreeSet<_> = claims.found.folders.iter().map(|it| composed(it)).collect();
        for folder in folders.iter().filter(|folder| !self.ignores(folder.as_bytes(), true)) {
            let folder = format!("{root}{folder}");
            if !there.contains(&composed(folder.as_bytes())) {
                claims.problem(folder, "this folder is missing");
            }
        }
        self
    }
}

/// What hash lists give besides their files.
#[derive(Default)]
struct Listed {
    folders: BTreeSet<String>,
    patterns: Vec<String>,
}

fn add_claims(
    claims: &mut Claims,
    (name, list): (&str, &Element),
    root: &str,
    Listed { folders, patterns }: &mut Listed,
) {
    let ignored = list.all("processinfo").flat_map(|it| it.all("ignore"));
    patterns.extend(ignored.flat_map(|it| it.all("pattern")).map(|it| it.text.trim().into()));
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
        let previous = previous.map(|it| claims.found.spelling(format!("{root}{it}").as_bytes()));
        let moved = previous.and_then(|path| claims.files.remove(&path)).unwrap_or_default();
        let Some(claim) = claims.of(name, full.as_bytes()) else { continue };
        moved.digests.into_iter().for_each(|digest| claim.add(digest));
        for (format, exact) in HASH_FORMATS {
            // A hash that failed is that of the damage, which an earlier generation contradicts.
            for hash in record.all(format).filter(|it| it.attribute("action") != Some("failed")) {
                claims.expect(name, &full, exact, hashes::parse(exact, hash.text.trim()));
            }
        }
    }
    for reference in list.all("references").flat_map(|it| it.all("hashlistreference")) {
        let [path, c4] = ["path", "c4"].map(|part| reference.text_of(part).unwrap_or_default());
        let digest = hashes::parse(Exact::Sha512, c4.trim());
        claims.expect(name, &format!("{root}{path}"), Exact::Sha512, digest);
    }
}

/// Checks the hash lists themselves at once and drops their claims, so that a copy need not compute
/// C4 for every clip. Gives the first thing that is wrong with a history.
pub fn damage(claims: &mut Claims) -> Option<String> {
    for (path, claim) in Vec::from_iter(claims.files.extract_if(.., |path, _| is_own(path))) {
        let bytes = claims.read(&path).unwrap_or_default();
        if claim.digests.iter().any(|(algorithm, digest)| digest_of(*algorithm, &bytes) != *digest)
        {
            claims.problem(path, "it is not as the chain has it");
        }
    }
    claims.first_fault()
}
