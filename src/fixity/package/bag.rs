//! BagIt: RFC 8493, which is version 1.0, and the drafts from 0.93 on.

use std::collections::BTreeSet;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use itertools::Itertools;

use super::claims::{Claims, stays_within};
use super::files::PackageFiles;
use super::record::{CopiedFile, CopiedTree};
use crate::core::names;
use crate::core::options;
use crate::core::record::{Algorithm, Exact};
use crate::digest::digest_of;

pub const NAME: &str = "BagIt bag";
pub const DECLARATION: &str = "bagit.txt";
pub const INFO: &str = "bag-info.txt";
pub const PAYLOAD: &str = "data";
/// Those that every validator knows.
pub const WRITTEN_DIGESTS: &[Exact] = &[Exact::Sha512, Exact::Sha256, Exact::Sha1, Exact::Md5];

/// A bag that has lost its declaration is still known, so that it can be called invalid.
pub fn is_in(files: &PackageFiles) -> bool {
    let has_manifest = || files.top_names().any(|name| algorithm_in(name, "manifest-").is_some());
    files.has(DECLARATION) || (files.folders.contains(PAYLOAD.as_bytes()) && has_manifest())
}

pub fn read(claims: &mut Claims) {
    let files = claims.found;
    let mut bag = BagReader { files, claims, encoding: UTF_8, is_final: true };
    bag.declaration();
    if !files.folders.contains(PAYLOAD.as_bytes()) {
        bag.claims.problem(PAYLOAD, "the payload folder is missing");
    }
    let named = |prefix| files.top_names().filter(move |name| algorithm_in(name, prefix).is_some());
    let manifests: Vec<_> =
        named("manifest-").map(|name| (name, bag.manifest(name, true))).collect();
    if manifests.is_empty() {
        bag.claims.problem(DECLARATION, "the bag has no payload manifest");
    }
    bag.claims.require_listed(is_payload);
    bag.fetch_list();
    // Since 1.0, each manifest must be complete by itself.
    for (name, listed) in manifests.iter().filter(|_| bag.is_final) {
        let lacking = bag.claims.files.keys().find(|path| !listed.contains(*path)).cloned();
        if let Some(path) = lacking {
            bag.claims.problem(name, format!("it lacks {}", String::from_utf8_lossy(&path)));
        }
    }
    for name in named("tagmanifest-") {
        let listed = bag.manifest(name, false);
        let lacking = manifests.iter().find(|(manifest, _)| !listed.contains(manifest.as_bytes()));
        if let Some((manifest, _)) = lacking.filter(|_| bag.is_final) {
            bag.claims.problem(name, format!("it lacks {manifest}"));
        }
    }
    bag.payload_oxum();
}

fn algorithm_in<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.strip_prefix(prefix)?.strip_suffix(".txt")
}

fn is_payload(path: &[u8]) -> bool {
    path.starts_with(b"data/")
}

struct BagReader<'a, 'c> {
    files: &'a PackageFiles,
    claims: &'c mut Claims<'a>,
    encoding: &'static Encoding,
    /// Version 1.0 or later, which is stricter than the drafts.
    is_final: bool,
}

impl BagReader<'_, '_> {
    fn declaration(&mut self) {
        let Some(bytes) = self.claims.read(DECLARATION) else { return };
        let text = String::from_utf8_lossy(&bytes);
        let declared = || {
            let [version, encoding] = Vec::from_iter(lines(&text))[..] else { return None };
            let (major, minor) = version.strip_prefix("BagIt-Version:")?.trim().split_once('.')?;
            let version: (u32, u32) = (major.parse().ok()?, minor.parse().ok()?);
            Some((version, encoding.strip_prefix("Tag-File-Character-Encoding:")?.trim()))
        };
        let Some((version, encoding)) = declared() else {
            let problem = "it must be the two lines BagIt-Version and Tag-File-Character-Encoding, \
                           with no byte order mark";
            return self.claims.problem(DECLARATION, problem);
        };
        self.is_final = version.0 > 0;
        if version > (1, 0) {
            self.claims
                .gap(DECLARATION, "its version is later than 1.0, the last that deepsum knows");
        }
        match Encoding::for_label(encoding.as_bytes()) {
            // Without a byte order mark, which still decides where there is one.
            _ if encoding.eq_ignore_ascii_case("UTF-16") => self.encoding = UTF_16BE,
            Some(encoding) => self.encoding = encoding,
            None => self.claims.gap(DECLARATION, format!("the encoding {encoding} is unknown")),
        }
    }

    fn text(&mut self, name: &str) -> String {
        let bytes = self.claims.read(name).unwrap_or_default();
        let (text, _, is_malformed) = self.encoding.decode(&bytes);
        if is_malformed {
            self.claims.problem(name, format!("it is not in {}", self.encoding.name()));
        }
        text.into()
    }

    /// Adds a manifest's claims, and returns the paths that it lists.
    fn manifest(&mut self, name: &str, is_of_payload: bool) -> BTreeSet<Vec<u8>> {
        let word = algorithm_in(name, if is_of_payload { "manifest-" } else { "tagmanifest-" });
        let algorithm = word.and_then(|word| Exact::named(&word.replace('_', "-")));
        if algorithm.is_none() {
            self.claims.gap(name, "deepsum does not compute its algorithm");
        }
        let (mut listed, mut written) = (BTreeSet::new(), BTreeSet::new());
        let text = self.text(name);
        for line in lines(&text) {
            let Some((hex, path)) = line.split_once([' ', '\t']) else {
                self.claims.problem(name, format!("the line {line} has no path"));
                continue;
            };
            if !written.insert(path.trim_start()) && self.is_final {
                self.claims.problem(name, format!("it lists {} twice", path.trim_start()));
            }
            let path = self.path(path);
            if is_payload(path.as_bytes()) != is_of_payload && (is_of_payload || self.is_final) {
                let place = if is_of_payload { "outside" } else { "within" };
                self.claims
                    .problem(name, format!("it lists {path}, which lies {place} the payload"));
                continue;
            }
            match algorithm {
                Some(exact) => self.claims.expect(name, &path, exact, const_hex::decode(hex).ok()),
                None => _ = self.claims.of(name, path.as_bytes()),
            }
            listed.insert(self.files.spelling(path.as_bytes()));
        }
        listed
    }

    /// The path that stands last on a line. Tools differ on whether they encode `%`, so a file that
    /// has the name as it is written is taken if none has the decoded one.
    fn path(&self, written: &str) -> String {
        let written = written.trim_start_matches([' ', '\t']);
        let written = written.strip_prefix('*').unwrap_or(written).trim_start_matches("./");
        let breaks = [("%0A", "\n"), ("%0a", "\n"), ("%0D", "\r"), ("%0d", "\r")];
        let with_breaks =
            breaks.iter().fold(written.to_owned(), |path, (code, text)| path.replace(code, text));
        let decoded = with_breaks.replace("%25", "%");
        let readings = if self.is_final {
            [&decoded, &with_breaks, written]
        } else {
            [&with_breaks, written, &decoded]
        };
        let exists =
            |path: &&&str| self.files.entries.contains_key(&self.files.spelling(path.as_bytes()));
        readings.iter().find(exists).unwrap_or(&readings[0]).to_string()
    }

    /// Nothing is fetched, so a file that it names and that is not there is missing.
    fn fetch_list(&mut self) {
        const NAME: &str = "fetch.txt";
        let text = if self.files.has(NAME) { self.text(NAME) } else { return };
        for line in lines(&text) {
            let after_word = |text| str::trim_start(text).split_once([' ', '\t']).map(|it| it.1);
            let path = self.path(after_word(line).and_then(after_word).unwrap_or_default());
            if !is_payload(path.as_bytes()) || !stays_within(path.as_bytes()) {
                self.claims.problem(NAME, format!("the line {line} names no file of the payload"));
            } else if !self.claims.files.contains_key(&self.files.spelling(path.as_bytes())) {
                self.claims.problem(NAME, format!("no manifest lists the file of the line {line}"));
            }
        }
    }

    fn payload_oxum(&mut self) {
        let payload = self.files.entries.iter().filter(|(path, _)| is_payload(path));
        let sizes = payload.map(|(_, entry)| entry.size().unwrap_or(0));
        let (count, bytes) = (sizes.clone().count() as u64, sizes.fold(0, u64::saturating_add));
        for name in [INFO, "package-info.txt"].into_iter().filter(|name| self.files.has(name)) {
            for stated in oxums(&self.text(name)) {
                let numbers =
                    stated.split_once('.').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
                if numbers != Some((bytes, count)) {
                    let problem =
                        format!("Payload-Oxum is {stated}, but the payload is {bytes}.{count}");
                    self.claims.problem(name, problem);
                }
            }
        }
    }
}

/// Lines end in LF, CR or both.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).filter(|line| !line.trim().is_empty())
}

/// The values of Payload-Oxum in a bag's information. An indented line continues another value.
fn oxums(info: &str) -> impl Iterator<Item = &str> {
    let pairs = lines(info).filter_map(|line| line.split_once(':'));
    pairs
        .filter(|(label, _)| label.trim_end().eq_ignore_ascii_case("Payload-Oxum"))
        .map(|it| it.1.trim())
}

/// A path that shows that `there` is not, and cannot become, a bag of exactly these paths.
pub fn misfit<'a>(there: &PackageFiles, paths: impl Iterator<Item = &'a [u8]>) -> Option<Vec<u8>> {
    let payload = paths.map(|path| there.spelling(&[PAYLOAD.as_bytes(), path].join(&b'/')));
    let payload: BTreeSet<_> = payload.collect();
    let stray = there.paths().find(|path| is_payload(path) && !payload.contains(*path));
    stray.map(Vec::from).or_else(|| {
        let listed = there.has(DECLARATION).then(|| Claims::by(read, there))?.files.into_keys();
        listed
            .filter(|path| is_payload(path))
            .collect::<BTreeSet<_>>()
            .symmetric_difference(&payload)
            .next()
            .cloned()
    })
}

/// Why the bag's information cannot have a line with this label, if it cannot.
pub fn objection_to_label(label: &str) -> Option<String> {
    let problem = match label {
        _ if label.eq_ignore_ascii_case("Payload-Oxum") => "is computed from the files",
        _ if label.trim() != label || label.contains([':', '\r', '\n']) => {
            "is no label: it has a colon, a line break or a space at its end"
        }
        _ => return None,
    };
    Some(format!("{} {} {problem}", options::INFO, names::shown(label)))
}

/// Whether a bag can list a file by this path.
pub fn can_list(path: &[u8]) -> bool {
    str::from_utf8(path).is_ok()
}

/// The tag files of a bag of `tree`, in the order to write them in. `earlier` is what an earlier run
/// left as the bag's information, which is kept if it is of the same payload and has what is `given`.
pub fn tag_files(
    tree: &CopiedTree,
    earlier: Option<Vec<u8>>,
    given: &[(String, String)],
    date: &str,
) -> Vec<(String, Vec<u8>)> {
    let oxum =
        format!("{}.{}", tree.files().map(|file| file.size).sum::<u64>(), tree.files().count());
    // An indented line continues a value.
    let field = |label: &str, value: &str| format!("{label}: {}\n", lines(value).join("\n  "));
    let agent = concat!("deepsum ", env!("CARGO_PKG_VERSION"));
    let ours = [("Bag-Software-Agent", agent), ("Bagging-Date", date), ("Payload-Oxum", &oxum)];
    let ours =
        ours.into_iter().filter(|it| !given.iter().any(|other| other.0.eq_ignore_ascii_case(it.0)));
    let mut fields = String::from_iter(given.iter().map(|(label, value)| field(label, value)));
    let will_do = |text: &str| oxums(text).eq([&oxum]) && text.contains(&fields);
    let info = earlier.filter(|it| will_do(&String::from_utf8_lossy(it))).unwrap_or_else(|| {
        fields.extend(ours.map(|(label, value)| field(label, value)));
        fields.into()
    });
    let algorithms = &tree.records.written;
    let manifest = |&algorithm: &Algorithm| {
        let line = |file: CopiedFile| {
            let path = format!("{PAYLOAD}/{}", String::from_utf8_lossy(file.path));
            line(file.digests.get(algorithm).unwrap_or_default(), &path)
        };
        (format!("manifest-{algorithm}.txt"), tree.files().flat_map(line).collect())
    };
    let mut tags: Vec<(String, Vec<u8>)> = algorithms.iter().map(manifest).collect();
    let declaration = "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n";
    tags.extend([(INFO.into(), info), (DECLARATION.into(), declaration.into())]);
    let tag_manifest = |&algorithm: &Algorithm| {
        let lines = tags.iter().flat_map(|(name, bytes)| line(&digest_of(algorithm, bytes), name));
        (format!("tagmanifest-{algorithm}.txt"), lines.collect())
    };
    // The declaration comes last, so that an unfinished bag is no valid one.
    Vec::from_iter(algorithms.iter().map(tag_manifest)).into_iter().chain(tags).collect()
}

fn line(digest: &[u8], path: &str) -> Vec<u8> {
    format!("{}  {}\n", const_hex::encode(digest), encoded(path)).into()
}

/// RFC 8493 encodes every `%`, but bagit-python decodes none. Both read a `%` that begins no code
/// as itself, so only one that does is encoded.
fn encoded(path: &str) -> String {
    let codes = ["%25", "%0A", "%0a", "%0D", "%0d"];
    let path = codes
        .iter()
        .fold(path.to_owned(), |path, code| path.replace(code, &format!("\0{}", &code[1..])));
    path.replace('\0', "%25").replace('\n', "%0A").replace('\r', "%0D")
}
