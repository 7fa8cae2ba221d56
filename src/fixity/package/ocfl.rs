//! The fixity of an OCFL object, versions 1.0 and 1.1: its inventories, their sidecars and its content.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::claims::{Claims, stays_within};
use super::files::PackageFiles;
use crate::core::record::Exact;

pub const NAME: &str = "OCFL object";
pub const MARKERS: &[&str] = &["0=ocfl_object_1.0", "0=ocfl_object_1.1"];
const INVENTORY: &str = "inventory.json";
const DECLARATION: &str = "0=ocfl_object_";

/// Paths by digest.
type PathsByDigest = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OcflInventory {
    id: String,
    /// The address of the specification, which holds its version.
    #[serde(rename = "type")]
    specification: String,
    digest_algorithm: String,
    head: String,
    content_directory: Option<String>,
    manifest: PathsByDigest,
    versions: BTreeMap<String, OcflVersion>,
    #[serde(default)]
    fixity: BTreeMap<String, PathsByDigest>,
}

#[derive(Deserialize)]
struct OcflVersion {
    created: String,
    state: PathsByDigest,
}

pub fn is_in(files: &PackageFiles) -> bool {
    let has_sidecar = |name: &str| name.starts_with("inventory.json.sha");
    files.top_names().any(|name| name.starts_with(DECLARATION) || has_sidecar(name))
}

pub fn read(claims: &mut Claims) {
    // The declaration, the inventories and their sidecars.
    let mut own = declarations(claims);
    let Some((bytes, root)) = inventory(claims, "", &mut own) else { return };
    let files = claims.found;
    let versions = root.version_names();
    if versions.last() != Some(&&*root.head)
        || !versions.iter().map(|it| number(it)).eq((1..=versions.len()).map(Some))
    {
        claims.problem(INVENTORY, "its versions must run from v1 to its head");
    }
    let mut specification = String::new();
    for version in &versions {
        let (folder, name) = (format!("{version}/"), format!("{version}/{INVENTORY}"));
        if !files.folders.contains(version.as_bytes()) {
            claims.problem(version, "the folder of this version is missing");
        } else if !files.has(&name) {
            claims.remark(name, "it is absent, which is allowed");
        } else if let Some((earlier_bytes, earlier)) = inventory(claims, &folder, &mut own) {
            if *version == root.head && earlier_bytes != bytes {
                claims.problem(name, "it differs from the inventory at the top");
            } else if let Some(difference) = root.difference_from(&earlier, version) {
                claims.problem(name, difference);
            } else if earlier.specification < specification {
                claims.problem(name, "it follows an older OCFL than the version before it");
            }
            specification = earlier.specification;
        }
    }
    let listed: BTreeSet<_> =
        root.manifest.values().flatten().map(|path| files.spelling(path.as_bytes())).collect();
    let must_be_listed =
        |path: &[u8]| match String::from_utf8_lossy(path).splitn(3, '/').collect::<Vec<_>>()[..] {
            ["logs", _, ..] | ["extensions", _, _] => false,
            // Other folders of a version are to be ignored.
            [version, folder, _] if versions.contains(&version) => folder == root.content(),
            _ => !own.contains(path),
        };
    let unlisted = files.paths().filter(|path| !listed.contains(*path) && must_be_listed(path));
    claims.unlisted = unlisted.collect();
}

fn declarations(claims: &mut Claims) -> BTreeSet<Vec<u8>> {
    let names = Vec::from_iter(claims.found.top_names().filter(|it| it.starts_with(DECLARATION)));
    match names[..] {
        [name]
            if claims.read(name).is_some_and(|it| it != format!("{}\n", &name[2..]).as_bytes()) =>
        {
            claims.problem(name, "it does not hold its own name")
        }
        [name] if matches!(&name[DECLARATION.len()..], "1.0" | "1.1") => {}
        [name] => claims.gap(name, "deepsum knows the versions 1.0 and 1.1"),
        _ => claims.problem(DECLARATION, "an object has exactly one declaration"),
    }
    names.into_iter().map(Vec::from).collect()
}

/// Adds the claims of the inventory in `folder`, and that of its sidecar.
fn inventory(
    claims: &mut Claims,
    folder: &str,
    own: &mut BTreeSet<Vec<u8>>,
) -> Option<(Vec<u8>, OcflInventory)> {
    let name = format!("{folder}{INVENTORY}");
    let bytes = claims.read(&name)?;
    let inventory: OcflInventory =
        serde_json::from_slice(&bytes).map_err(|it| claims.problem(&name, it)).ok()?;
    let Some(exact @ (Exact::Sha256 | Exact::Sha512)) = algorithm(&inventory.digest_algorithm)
    else {
        claims.problem(&name, "its digestAlgorithm must be sha512 or sha256");
        return None;
    };
    let sidecar = format!("{name}.{}", inventory.digest_algorithm);
    if let Some(text) = claims.read(&sidecar) {
        match String::from_utf8_lossy(&text).split_whitespace().collect::<Vec<_>>()[..] {
            [hex, INVENTORY] => claims.expect(&sidecar, &name, exact, const_hex::decode(hex).ok()),
            _ => claims.problem(&sidecar, "it must hold a digest and the name inventory.json"),
        }
    }
    inventory.add_claims(claims, &name, exact);
    inventory.faults().into_iter().for_each(|fault| claims.problem(&name, fault));
    own.extend([name.into(), sidecar.into()]);
    Some((bytes, inventory))
}

impl OcflInventory {
    fn version_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.versions.keys().map(String::as_str).collect();
        names.sort_by_key(|name| number(name));
        names
    }

    fn add_claims(&self, claims: &mut Claims, name: &str, own: Exact) {
        let further = self.fixity.iter().map(|(word, block)| (&**word, algorithm(word), block));
        for (word, algorithm, block) in
            [("manifest", Some(own), &self.manifest)].into_iter().chain(further)
        {
            let (mut digests, mut paths) = (BTreeSet::new(), BTreeSet::new());
            if !block.keys().all(|hex| digests.insert(hex.to_ascii_lowercase()))
                || !block.values().flatten().all(|path| paths.insert(path))
            {
                claims.problem(name, format!("its {word} block has a digest or a path twice"));
            }
            let Some(algorithm) = algorithm else {
                claims.remark(name, format!("its further digests by {word} were not checked"));
                continue;
            };
            for (hex, paths) in block {
                for path in paths {
                    claims.expect(name, path, algorithm, const_hex::decode(hex).ok());
                }
            }
        }
    }

    fn content(&self) -> &str {
        self.content_directory.as_deref().unwrap_or("content")
    }

    /// How it contradicts itself.
    fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let is_content = |path: &&String| match path.splitn(3, '/').collect::<Vec<_>>()[..] {
            [version, folder, _] => self.versions.contains_key(version) && folder == self.content(),
            _ => false,
        };
        if let Some(path) = self.manifest.values().flatten().find(|path| !is_content(path)) {
            faults.push(format!("{path} does not lie in the content of a version"));
        }
        let mut unused: BTreeSet<_> = self.manifest.keys().collect();
        for (version, OcflVersion { created, state }) in &self.versions {
            if created.parse::<jiff::Timestamp>().is_err() || created.get(16..17) != Some(":") {
                faults.push(format!("{version} needs a time with seconds and a zone"));
            }
            let mut paths = BTreeSet::new();
            state.keys().for_each(|hex| _ = unused.remove(hex));
            let is_unique = state
                .values()
                .flatten()
                .all(|path| stays_within(path.as_bytes()) && paths.insert(&**path));
            let is_beneath_a_file =
                |path: &&str| path.match_indices('/').any(|(end, _)| paths.contains(&path[..end]));
            if let Some(hex) = state.keys().find(|hex| !self.manifest.contains_key(*hex)) {
                faults.push(format!(
                    "{version} needs the content {hex}, which is not in the manifest"
                ));
            } else if !is_unique || paths.iter().any(is_beneath_a_file) {
                faults.push(format!("the paths of {version} are not plain and distinct"));
            }
        }
        if let Some(hex) = unused.first() {
            faults.push(format!("no version uses the content {hex}"));
        }
        faults
    }

    /// For each path of a version, where its content is stored.
    fn stored_paths(&self, version: &str) -> BTreeMap<&String, &[String]> {
        let state = self.versions.get(version).into_iter().flat_map(|it| &it.state);
        let stored = |hex| self.manifest.get(hex).map_or(&[][..], Vec::as_slice);
        state.flat_map(|(hex, paths)| paths.iter().map(move |path| (path, stored(hex)))).collect()
    }

    /// How the inventory that was written with `version` contradicts this later one, if it does.
    fn difference_from(&self, earlier: &Self, version: &str) -> Option<String> {
        let is_changed = |version: &&String| {
            let (then, now) = (earlier.stored_paths(version), self.stored_paths(version));
            let has_same_content =
                |(then, now): (&&[String], &&[String])| then.iter().any(|path| now.contains(path));
            !then.keys().eq(now.keys()) || !then.values().zip(now.values()).all(has_same_content)
        };
        let listed: BTreeSet<_> = earlier.manifest.values().flatten().collect();
        let is_as_old = |path: &&String| path.split('/').next().and_then(number) <= number(version);
        if (&earlier.id, &*earlier.head, &earlier.content_directory)
            != (&self.id, version, &self.content_directory)
        {
            Some("its id, head or contentDirectory is not that of this object and version".into())
        } else if let Some(path) =
            self.manifest.values().flatten().filter(is_as_old).find(|it| !listed.contains(it))
        {
            Some(format!("it lacks {path}"))
        } else {
            earlier
                .versions
                .keys()
                .find(is_changed)
                .map(|it| format!("it gives {it} other files than the top inventory does"))
        }
    }
}

fn number(version: &str) -> Option<usize> {
    version.strip_prefix('v')?.parse().ok()
}

fn algorithm(word: &str) -> Option<Exact> {
    match word {
        "blake2b-512" => Some(Exact::Blake2b),
        "sha512/256" => Some(Exact::Sha512_256),
        "md5" | "sha1" | "sha256" | "sha512" => Exact::named(word),
        _ => None,
    }
}
