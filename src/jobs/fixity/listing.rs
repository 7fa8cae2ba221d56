//! Loads a list into memory.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::invocation::Invocation;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::fixity::manifest::Directive;
use crate::fixity::verdict::{Aliases, ColumnSet, Content, Inventory, pack};
use crate::list::{About, Entry, Format, Item, Kind, List, Naming};
use crate::tree::MAX_DEPTH;

/// Longer than any path that a walk can find.
const MAX_PATH_BYTES: usize = 1 << 20;

/// A list's entries, and what it says about itself.
pub struct Listing {
    pub path: PathBuf,
    pub about: About,
    pub invocation: Option<Invocation>,
    /// Whether `update` wrote it. If so, its paths are exact and it names links too.
    pub is_manifest: bool,
    pub exclude: Vec<String>,
    /// One for each column of the entries' digests.
    pub kinds: Vec<Kind>,
    pub entries: Inventory,
}

/// A list whose header has been read.
pub struct Loader {
    list: List,
    pub listing: Listing,
}

impl Loader {
    /// Whether `update` wrote a list.
    pub fn is_manifest(list: &List) -> bool {
        let About { format, comments, .. } = list.about();
        *format == Format::Hashdeep && comments.iter().any(|one| Directive::is_version(one))
    }

    pub fn new(list: List) -> Result<Self> {
        let (path, mut about) = (list.path(), list.about().clone());
        if about.naming == Naming::Labels {
            let advice = "use `deepsum triage` to look files up in it";
            return Err(Error::damaged(path, None, format!("it has no usable paths; {advice}")));
        }
        let comments = std::mem::take(&mut about.comments);
        let mut listing = Listing::new(path, about, Self::is_manifest(&list));
        listing.invocation = Invocation::from_comments(&comments);
        for comment in &comments {
            listing.obey(comment)?;
        }
        Ok(Self { list, listing })
    }

    pub fn open(path: &Path, hint: &[Algorithm]) -> Result<Self> {
        Self::new(List::open(path, hint)?)
    }

    /// Reads the entries. Unless the list is a manifest, their paths have yet to be mapped.
    pub fn load(self) -> Result<Listing> {
        let Self { mut list, mut listing } = self;
        let exclusions = listing.exclude.len();
        let (mut packed, mut are_all_pieces) = (Vec::new(), !listing.is_manifest);
        while let Some(item) = list.next_item()? {
            match item {
                Item::Entry(entry) => {
                    are_all_pieces = are_all_pieces && entry.piece().is_some();
                    listing.add(entry, &mut packed)?;
                }
                Item::Comment(comment) => listing.obey(comment)?,
                Item::Damaged(error) => return Err(error),
            }
        }
        if listing.exclude.len() > exclusions {
            return Err(listing.refuse(None, "`## exclude` lines must stand before the records"));
        }
        if are_all_pieces && !listing.entries.is_empty() {
            let advice = "audit it with `deepsum -a -p SIZE -k LIST`";
            return Err(listing.refuse(None, &format!("it lists pieces of files; {advice}")));
        }
        listing.kinds = list.kinds().into();
        if listing.kinds.len() > ColumnSet::BITS as usize {
            return Err(listing.refuse(None, "it has too many kinds of digest"));
        }
        Ok(listing)
    }
}

impl Listing {
    /// The manifest of a tree that has none yet.
    pub fn empty(path: &Path) -> Self {
        Self::new(path, About::new(Format::Hashdeep, Naming::Paths), true)
    }

    fn new(path: &Path, about: About, is_manifest: bool) -> Self {
        let (invocation, exclude, kinds, entries) = Default::default();
        Self { path: path.into(), about, invocation, is_manifest, exclude, kinds, entries }
    }

    fn obey(&mut self, comment: &[u8]) -> Result<()> {
        if self.is_manifest {
            match Directive::parse(comment).map_err(|problem| self.refuse(None, &problem))? {
                Some(Directive::Exclude(glob)) => self.exclude.push(glob),
                Some(Directive::Link { path, target }) => {
                    self.check_path(&path, None)?;
                    self.entries.add(&path, Content::Link(&target), 0);
                }
                Some(Directive::Version) | None => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry, packed: &mut Vec<u8>) -> Result<()> {
        let is_exact = |kind: &Kind| kind.likeliest().is_exact();
        if !entry.digests().any(|digest| is_exact(digest.column)) {
            let problem = "a similarity digest cannot show that a file is unchanged; \
                use `deepsum triage` or `deepsum compare --against` with this list";
            return Err(self.refuse(Some(entry.line), problem));
        }
        if self.entries.len() == Inventory::MAX_ROWS {
            return Err(self.refuse(Some(entry.line), "it has too many entries; split it"));
        }
        let kept = entry.digests().filter(|digest| self.is_manifest || is_exact(digest.column));
        let columns = kept.clone().map(|digest| digest.column.index + 1).max().unwrap_or(0);
        let in_column = |column| kept.clone().find(|digest| digest.column.index == column);
        pack(packed, (0..columns).map(|column| Some(in_column(column)?.bytes)));
        let mut path = entry.path()?;
        if self.is_manifest {
            path = path.strip_prefix(b"./").unwrap_or(path);
        }
        self.check_path(path, Some(entry.line))?;
        self.entries.add(path, Content::File { size: entry.size, digests: packed }, entry.line);
        Ok(())
    }

    /// Each of a path's folders is looked up, which takes time quadratic in its length.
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

    /// The other spellings that a list made elsewhere may have meant.
    pub fn aliases(&self) -> Aliases {
        Aliases::new(&self.entries, |path| self.about.respelt(path))
    }

    /// Refuses a `-c` that settles nothing, since its user expects something that will not happen.
    pub fn require_one_of(&self, hint: &[Algorithm]) -> Result<()> {
        let is_hinted = |kind: &Kind| kind.candidates.iter().any(|one| hint.contains(one));
        if hint.is_empty() || self.kinds.iter().any(is_hinted) {
            return Ok(());
        }
        Err(self.refuse(None, &format!("it has {} and nothing that -c names", self.digest_names())))
    }

    /// Such as `md5, sha256 or blake3`.
    pub fn digest_names(&self) -> String {
        let name = |kind: &Kind| Vec::from_iter(kind.candidates.iter().map(Algorithm::to_string));
        Vec::from_iter(self.kinds.iter().map(|kind| name(kind).join(" or "))).join(", ")
    }

    pub fn name(&self) -> Cow<'_, str> {
        names::shown(&self.path)
    }

    pub fn refuse(&self, line: Option<u64>, problem: &str) -> Error {
        Error::damaged(&self.path, line, problem)
    }
}
