//! A list in memory, held by path.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;

use super::attributes::{AttributeTable, Attributes};
use super::manifest::{Directive, Fingerprint, ManifestSettings, Remark};
use super::verdict::{Aliases, ColumnSet, Content, Inventory, MatchRules};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ALGORITHM, either, hint};
use crate::core::record::{Algorithm, Algorithms, Digests, unpack};
use crate::list::{About, DigestColumn, Item, List, ListEntry, ListFormat, NameUse, PathOrigin};
use crate::tree::MAX_DEPTH;

/// Longer than any path that a walk can find.
const MAX_PATH_BYTES: usize = 1 << 20;

/// Whether `update` wrote a list.
pub fn is_manifest(list: &List) -> bool {
    let About { format, comments, .. } = list.about();
    *format == ListFormat::Hashdeep && comments.iter().any(|one| Directive::is_version(one))
}

/// Whether a list is a manifest that records links or attributes.
pub fn has_more_than_files(list: &List) -> bool {
    let mut directives = list.about().comments.iter().map(|one| Directive::parse(one, false));
    is_manifest(list)
        && directives.any(|it| matches!(it, Ok(Some(Directive::Link { .. } | Directive::Track(_)))))
}

/// Whether two files may well have the same digests in these columns by chance, as with CRC-32.
pub fn are_short<'a>(columns: impl IntoIterator<Item = &'a DigestColumn>) -> bool {
    columns.into_iter().filter_map(|column| column.likeliest().length()).sum::<usize>() < 8
}

/// A list's entries, and what it says about itself.
pub struct LoadedList {
    pub path: PathBuf,
    pub about: About,
    /// Whether `update` wrote it. If so, its paths are exact and it names links too.
    pub is_manifest: bool,
    pub settings: ManifestSettings,
    pub columns: Vec<DigestColumn>,
    pub entries: Inventory,
    /// What a manifest stores for `--track`.
    pub attributes: AttributeTable,
    /// The other comments of a manifest.
    pub remarks: Vec<Remark>,
    aliases: OnceLock<Aliases>,
}

impl LoadedList {
    /// The manifest of a tree that has none yet.
    pub fn empty(path: &Path) -> Self {
        Self {
            path: path.into(),
            about: About::new(ListFormat::Hashdeep, NameUse::Paths),
            is_manifest: true,
            settings: ManifestSettings::default(),
            columns: Vec::new(),
            entries: Inventory::default(),
            attributes: AttributeTable::default(),
            remarks: Vec::new(),
            aliases: OnceLock::new(),
        }
    }

    /// Unless the list is a manifest, its paths have yet to be mapped.
    pub fn read(list: List) -> Result<Self> {
        Self::header_of(&list)?.with_entries(list)
    }

    /// What a list says before its first file, such as a manifest's exclusions.
    pub fn header_of(list: &List) -> Result<Self> {
        let about = list.about().clone();
        if about.naming == NameUse::Labels {
            let problem = "it has no usable paths; use `deepsum triage` to look files up in it";
            return Err(Error::damaged(list.path(), None, problem));
        }
        let mut loaded = Self { about, is_manifest: is_manifest(list), ..Self::empty(list.path()) };
        if loaded.is_manifest {
            std::mem::take(&mut loaded.about.comments).iter().try_for_each(|it| loaded.obey(it))?;
        }
        Ok(loaded)
    }

    /// Adds the rest of the list that this is the [header](Self::header_of) of.
    pub fn with_entries(mut self, mut list: List) -> Result<Self> {
        let settings = self.settings.clone();
        let mut are_all_pieces = !self.is_manifest;
        while let Some(item) = list.next_item()? {
            match item {
                Item::Entry(entry) => {
                    are_all_pieces = are_all_pieces && entry.piece().is_some();
                    self.add(entry)?;
                }
                Item::Comment(comment) if self.is_manifest => self.obey(comment)?,
                Item::Comment(_) => {}
                Item::Damaged(error) => return Err(error),
            }
        }
        self.columns = list.columns().into();
        self.attributes.sort();
        let problem = if self.settings != settings {
            "`## exclude` lines and other settings must stand before the records"
        } else if are_all_pieces && !self.entries.is_empty() {
            &format!(
                "it lists pieces of files{}",
                hint("; audit it with `deepsum -a -p SIZE -k LIST`")
            )
        } else if self.columns.len() > ColumnSet::BITS as usize {
            "it has too many kinds of digest"
        } else {
            return Ok(self);
        };
        Err(self.refuse(None, problem))
    }

    /// What is tracked of a recorded file. It is not executable unless a line says so.
    pub fn attributes_of_file(&self, path: &[u8]) -> Attributes {
        let mut stated = self
            .attributes
            .find(path)
            .map_or_else(Attributes::default, |at| *self.attributes.detail(at));
        stated.is_executable.get_or_insert(false);
        stated.only(&self.settings.tracked)
    }

    /// Acts on a comment of a manifest.
    pub(super) fn obey(&mut self, comment: &[u8]) -> Result<()> {
        match Directive::parse(comment, !self.settings.tracked.is_empty())
            .map_err(|problem| self.refuse(None, &problem))?
        {
            Some(Directive::Exclude(glob)) => self.settings.exclude.push(glob),
            Some(Directive::Walk(option)) => _ = self.settings.walk.insert(option),
            Some(Directive::Track(tracked)) => self.settings.tracked.extend(tracked),
            Some(Directive::Has { path, attributes }) => {
                self.check_path(&path, None)?;
                self.attributes.push(&path, &[], attributes);
            }
            Some(Directive::Link { path, target }) => {
                self.check_path(&path, None)?;
                self.entries.add(&path, Content::Link(&target), 0);
            }
            None if Directive::is_version(comment) => {}
            None => {
                let mut rows = (0..self.entries.len()).rev().take(1);
                let last = rows.find(|&row| self.entries.content(row).size().is_some());
                let after = last.map_or(Vec::new(), |row| self.entries.path(row).into());
                self.remarks.push(Remark { after, text: comment.into() });
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: ListEntry) -> Result<()> {
        let is_exact = |column: &DigestColumn| column.likeliest().is_exact();
        if !entry.digests().any(|digest| is_exact(digest.column)) {
            let problem = &format!(
                "a similarity digest cannot show that a file is unchanged; use {} with this list",
                either("`deepsum triage` or `deepsum compare --against`", "`triage`")
            );
            return Err(self.refuse(Some(entry.line), problem));
        }
        if self.entries.len() == Inventory::MAX_ROWS {
            return Err(self.refuse(Some(entry.line), "it has too many entries; split it"));
        }
        let kept = entry.digests().filter(|digest| self.is_manifest || is_exact(digest.column));
        let columns = kept.clone().map(|digest| digest.column.index + 1).max().unwrap_or(0);
        let in_column = |column| kept.clone().find(|digest| digest.column.index == column);
        let digests: Digests = (0..columns).map(|column| Some(in_column(column)?.bytes)).collect();
        let mut path = entry.path()?;
        if self.is_manifest {
            path = path.strip_prefix(b"./").unwrap_or(path);
        }
        self.check_path(path, Some(entry.line))?;
        let content = Content::File { size: entry.size, digests: digests.packed() };
        self.entries.add(path, content, entry.line);
        Ok(())
    }

    /// Refuses a path so long that looking up each of its folders would take quadratic time.
    fn check_path(&self, path: &[u8], line: Option<u64>) -> Result<()> {
        let separates = |&&byte: &&u8| byte == b'/' || (byte == b'\\' && !self.is_manifest);
        let is_too_deep = || path.iter().filter(separates).count() >= MAX_DEPTH;
        if path.len() > MAX_PATH_BYTES || (path.len() >= MAX_DEPTH && is_too_deep()) {
            let limit = format!("{} MiB and {MAX_DEPTH} components", MAX_PATH_BYTES >> 20);
            return Err(self.refuse(line, &format!("a path is beyond the limit of {limit}")));
        }
        Ok(())
    }

    /// Makes the entries ready for lookups, once their paths are final.
    pub fn consolidate(&mut self) -> Result<()> {
        self.entries.consolidate().map_err(|contradiction| {
            let path = names::printable(&contradiction.path);
            let [first, second] = contradiction.lines;
            // Links stand in comments, whose lines are not counted.
            let earlier = if first == 0 { "a link".into() } else { format!("line {first}") };
            let problem = format!("{path} is listed twice, and this contradicts {earlier}");
            self.refuse(Some(second).filter(|&line| line > 0), &problem)
        })
    }

    /// Drops the rows that `keeps` rejects.
    pub fn retain(&mut self, keeps: impl Fn(usize) -> bool) {
        self.entries.retain(|row, _| keeps(row));
        self.aliases.take();
    }

    /// The other spellings that a list made elsewhere may have meant. Its paths must be final.
    pub fn aliases(&self) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::new(&self.entries, |path| self.about.respelt(path)))
    }

    /// How a whole tree is compared with it. Only exact digests can prove content equal.
    pub fn rules(&self) -> MatchRules<'_> {
        let bit = |column: &DigestColumn| u64::from(column.likeliest().is_exact()) << column.index;
        MatchRules {
            comparable: self.columns.iter().map(bit).sum(),
            listed_only: false,
            lists_links: self.is_manifest,
            aliases: (!self.is_manifest).then(|| self.aliases()),
        }
    }

    /// Whether it is a BagIt payload manifest whose paths still begin at the root of the bag. The
    /// bag's other files are then none of its business.
    pub fn is_bag_payload(&self) -> bool {
        self.about.origin == PathOrigin::Bag
            && !self.entries.is_empty()
            && self.entries.paths().all(|path| path.starts_with(b"data/"))
    }

    /// Where a Python `RECORD` lies in the tree that it describes, wherever it was read from. It
    /// cannot hold its own digest.
    pub fn own_path(&self) -> Option<Vec<u8>> {
        let mut listed = (self.about.format == ListFormat::Python).then(|| self.entries.paths())?;
        let folders = listed.clone().filter_map(|path| path.strip_suffix(b"/METADATA"));
        let folders = folders.filter(|folder| folder.ends_with(b".dist-info"));
        // A deeper one is that of a package which this one carries.
        let folder = folders.min_by_key(|it| it.split(|&byte| byte == b'/').count())?;
        let own = [folder, b"/RECORD"].concat();
        listed.all(|path| path != own).then_some(own)
    }

    /// A row's record, with the algorithms that `columns` give it. A link's is empty.
    pub fn fingerprint(&self, row: usize, columns: &[DigestColumn]) -> Fingerprint {
        let Content::File { size, digests } = self.entries.content(row) else {
            return Fingerprint::default();
        };
        Fingerprint::new(size, columns.iter().map(DigestColumn::likeliest).zip(unpack(digests)))
    }

    /// Refuses a `-c` that names none of the list's algorithms, rather than ignore it.
    pub fn require_one_of(&self, hint: &[Algorithm]) -> Result<()> {
        let is_hinted =
            |column: &DigestColumn| column.likely().iter().any(|one| hint.contains(one));
        if hint.is_empty() || self.columns.iter().any(is_hinted) {
            return Ok(());
        }
        Err(self.refuse(
            None,
            &format!("it has {} and nothing that {ALGORITHM} names", self.digest_names()),
        ))
    }

    /// The likeliest algorithm of each column.
    pub fn algorithms(&self) -> Algorithms {
        self.columns.iter().map(DigestColumn::likeliest).collect()
    }

    /// Such as `md5, sha256 or blake3`.
    pub fn digest_names(&self) -> String {
        self.columns.iter().map(|column| column.likely().iter().join(" or ")).join(", ")
    }

    pub fn name(&self) -> Cow<'_, str> {
        names::shown(&self.path)
    }

    pub fn refuse(&self, line: Option<u64>, problem: &str) -> Error {
        Error::damaged(&self.path, line, problem)
    }
}
