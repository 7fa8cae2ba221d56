//! Records of the copied files that were made earlier: the manifests and packages that the source
//! came with, and those of a destination.

use std::path::{Path, PathBuf};

use super::source::Source;
use crate::core::atomic::once_created;
use crate::core::error::Error;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Digests, unpack};
use crate::fixity::collection::Collection;
use crate::fixity::loaded::LoadedList;
use crate::fixity::package::{Claims, CopiedTree, PackageFiles, PackageFormat, mhl};
use crate::fixity::verdict::{
    Aliases, Comparison, Content, Inventory, MatchRules, RowMatch, Seen, Status,
};
use crate::sys::Kind;

#[derive(Default)]
pub struct EarlierRecord {
    /// Such as `the BagIt bag day1`.
    pub name: String,
    /// What follows `deepsum audit` to check it.
    pub audit: String,
    /// Why it cannot be relied on.
    pub damage: Option<String>,
    pub is_history: bool,
    pub columns: Vec<Algorithm>,
    /// By the paths of the copy.
    pub listed: Inventory,
}

impl EarlierRecord {
    pub fn of_manifest(list: LoadedList, root: &Path) -> Self {
        let audit = format!("{} {}", list.name(), names::shown(root));
        let columns = list.columns.iter().map(|column| column.likeliest()).collect();
        Self { name: list.name().into(), audit, columns, listed: list.entries, ..Self::default() }
    }

    pub fn of_package(kind: &str, root: &Path, mut claims: Claims) -> Self {
        let (is_history, audit) = (kind == mhl::NAME, names::shown(root).to_string());
        if is_history {
            mhl::damage(&mut claims);
        }
        let (damage, columns) = (claims.first_fault(), claims.algorithms());
        let (name, listed) = (format!("the {kind} {audit}"), claims.inventory(&columns));
        Self { name, audit, damage, is_history, columns: columns.to_vec(), listed }
    }

    /// Those that describe the source, a folder above it or a folder within it.
    pub fn of_source(source: &Source, tree: &CopiedTree) -> Vec<Self> {
        let Some(top) = source.path() else { return Vec::new() };
        let real = top.canonicalize().unwrap_or(top.into());
        let real = if top.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let mut records = Vec::new();
        for root in real.ancestors() {
            let below = real.strip_prefix(root).map(names::bytes).unwrap_or_default();
            let below = names::with_slashes(below);
            let root = if root == real && top.is_dir() { top } else { root };
            let found = [manifest_of(root), package_at(root)].into_iter().flatten();
            let found = found.map(|record| record.rebased(&below, b""));
            // What is wrong with one of other files says nothing of the source.
            records.extend(found.filter(|it| root == top || !it.listed.is_empty()));
        }
        let path_of = |folder: &[u8]| top.join(names::to_path(folder));
        let mut histories =
            Vec::from_iter(records.iter().any(|it| it.is_history).then_some(&b""[..]));
        for path in tree.items.paths().filter(|path| !path.is_empty()) {
            if let Some(folder) = path.strip_suffix(b".manifest")
                && tree
                    .items
                    .find(folder)
                    .is_some_and(|it| tree.items.detail(it).kind == Kind::Directory)
            {
                records.extend(manifest_of(&path_of(folder)).map(|it| it.rebased(b"", folder)));
            }
            let name = names::file_name(path);
            let Some(folder) = names::folders_above(path).next() else { continue };
            // A history takes in those within it.
            let is_known = name == mhl::FOLDER.as_bytes()
                && histories.iter().any(|it| names::contains(it, folder));
            if PackageFormat::markers().any(|marker| marker.as_bytes() == name) && !is_known {
                let record = package_at(&path_of(folder)).map(|it| it.rebased(b"", folder));
                histories.extend(record.iter().filter(|it| it.is_history).map(|_| folder));
                records.extend(record);
            }
        }
        records
    }

    /// Keeps what lies beneath `from`, and moves it beneath `to`.
    fn rebased(self, from: &[u8], to: &[u8]) -> Self {
        if from == to {
            return self;
        }
        let mut listed = Inventory::default();
        for row in self.listed.beneath(from) {
            let rest = &self.listed.path(row)[from.len()..];
            let rest = rest.strip_prefix(b"/").unwrap_or(rest);
            let path = if to.is_empty() { rest.into() } else { [to, rest].join(&b'/') };
            listed.add(&path, self.listed.content(row), 0);
        }
        Self { listed, ..self }
    }

    /// Adds to `algorithms` until every record can be checked by one of them.
    pub fn require_algorithms(&self, algorithms: &mut Algorithms) {
        for row in 0..self.listed.len() {
            let Content::File { digests, .. } = self.listed.content(row) else { continue };
            let columns = || {
                let pairs = self.columns.iter().zip(unpack(digests));
                pairs.filter(|it| it.0.is_exact() && it.1.is_some()).map(|it| *it.0)
            };
            if !columns().any(|it| algorithms.contains(&it)) {
                algorithms.extend(columns().last());
            }
        }
    }

    /// The recorded paths that the source lacks, or has other content for.
    pub fn differences(&self, tree: &CopiedTree, follows_links: bool) -> Vec<(Status, Vec<u8>)> {
        let is_compared =
            |row| !(follows_links && matches!(self.listed.content(row), Content::Link(_)));
        let aliases = Aliases::new(&self.listed, |_| None);
        let rules = MatchRules { aliases: Some(&aliases), ..MatchRules::exact(true) };
        let (mut comparison, mut packed) =
            (Comparison::new(&self.listed, rules, is_compared), Digests::default());
        for (row, path) in tree.items.paths().enumerate() {
            let Some(place @ (RowMatch::Listed(old) | RowMatch::Aliased(old))) =
                comparison.locate(path)
            else {
                continue;
            };
            let seen = match tree.content(row, &self.columns, &mut packed) {
                _ if !is_compared(old) => continue,
                Some(content) => Seen::Now(content),
                None if tree.items.detail(row).kind == Kind::Directory => Seen::Special,
                None => Seen::Now(Content::File { size: None, digests: &[] }),
            };
            comparison.see(path, place, seen);
        }
        let verdicts = comparison.finish(None);
        let findings = verdicts.iter().map(|verdict| verdict.finding);
        findings
            .filter(|it| it.status.is_difference())
            .map(|it| (it.status, it.path.into()))
            .collect()
    }
}

/// `DEST.manifest`, also where DEST is given as `.` or with a slash after it.
pub fn manifest_beside(destination: &Path) -> PathBuf {
    let mut name = match destination.file_name() {
        Some(name) => destination.with_file_name(name).into_os_string(),
        None => {
            once_created(&std::path::absolute(destination).unwrap_or_default()).into_os_string()
        }
    };
    name.push(".manifest");
    name.into()
}

/// A file of that name which is no manifest is none of the copy's business.
fn manifest_of(root: &Path) -> Option<EarlierRecord> {
    let path = manifest_beside(root);
    let collection = Collection::at(&path);
    let loaded = match path.is_file().then(|| collection.open_manifest())? {
        Err(Error::Refused(_)) | Ok(None) => return None,
        _ => collection.load(),
    };
    Some(loaded.map_or_else(
        |error| EarlierRecord {
            damage: Some(error.to_string()),
            ..EarlierRecord::of_manifest(LoadedList::empty(&path), root)
        },
        |list| EarlierRecord::of_manifest(list, root),
    ))
}

fn package_at(root: &Path) -> Option<EarlierRecord> {
    let found = PackageFormat::is_marked(root).then(|| PackageFiles::at(root))?;
    let format = PackageFormat::of(&found)?;
    Some(EarlierRecord::of_package(format.name, root, Claims::by(format.read, &found)))
}
