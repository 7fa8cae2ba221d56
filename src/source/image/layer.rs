//! What a format says of one image of a virtual disk: its extents, and the parent beneath it.

use std::io;

use super::handle::Handle;
use super::place::NamedFile;
use crate::source::kit::damaged;

/// Where some of a disk's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    /// In the backing file, or zeros if there is none.
    Parent,
    Zeros,
    /// As they are, from this offset in the file on.
    Stored(u64),
    /// For [`BlockMap::decode`] to make, from at most `length` bytes of the file.
    Encoded {
        at: u64,
        length: u64,
    },
}

/// A format's tables.
pub trait BlockMap: Send + Sync {
    /// Where the byte at `offset` is, and for how many bytes that holds. That is at least one, and
    /// may reach beyond the extent's end.
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)>;

    /// Fills `part` from the [encoded](Run::Encoded) run that was located for `offset`.
    fn decode(
        &self,
        _: &Handle,
        _run: (u64, u64),
        _offset: u64,
        _part: &mut [u8],
    ) -> io::Result<()> {
        unreachable!("this format encodes nothing")
    }
}

/// The map of an extent that is one run.
impl BlockMap for Run {
    fn locate(&self, _: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        Ok((self.after(offset), u64::MAX))
    }
}

impl Run {
    /// The same run, so many bytes further on.
    pub fn after(self, bytes: u64) -> Self {
        match self {
            Self::Stored(at) => Self::Stored(at.saturating_add(bytes)),
            other => other,
        }
    }

    /// What is left at `offset` of a block of `size` bytes that begins with this run.
    pub fn in_block(self, offset: u64, size: u64) -> (Self, u64) {
        (self.after(offset % size), size - offset % size)
    }

    /// As [`in_block`](Self::in_block), in a block whose sectors are each here or in the parent.
    /// The lowest of the `count` valid `bits` is set if the sector at `offset` is here.
    pub fn by_bitmap(
        self,
        offset: u64,
        [size, sector]: [u64; 2],
        bits: u64,
        count: u64,
    ) -> (Self, u64) {
        let (run, left) = self.in_block(offset, size);
        let (run, alike) = match bits & 1 {
            0 => (Self::Parent, bits.trailing_zeros()),
            _ => (run, bits.trailing_ones()),
        };
        (run, left.min(count.min(alike.into()) * sector - offset % sector))
    }
}

/// A stretch of a disk. Its files are given by their indices, or as `None` for the image's own.
pub struct Extent {
    pub length: u64,
    pub map: Box<dyn BlockMap>,
    pub tables: Option<usize>,
    /// Where its stored runs are, if not with the tables.
    pub data: Option<usize>,
}

impl Extent {
    pub fn new(length: u64, map: impl BlockMap + 'static) -> Self {
        Self { length, map: Box::new(map), tables: None, data: None }
    }
}

#[derive(Default)]
pub struct Layer {
    pub extents: Vec<Extent>,
    /// What its children know it by, and which changes if it is written to or replaced.
    pub id: Option<u128>,
    pub backing: Option<Backing>,
    /// How many earlier states of the disk it holds too.
    pub snapshots: u64,
}

impl From<Extent> for Layer {
    fn from(extent: Extent) -> Self {
        Self { extents: vec![extent], ..Self::default() }
    }
}

/// The backing file that an image names.
pub struct Backing {
    /// At least one. The first that opens is taken.
    pub names: Vec<Vec<u8>>,
    pub declared: Declared,
    /// It must have one of these, if there are any.
    pub ids: Vec<u128>,
}

impl Backing {
    /// A parent that is known by its id, and so may also be sought beside its child once the two
    /// have left the machine whose `paths` are recorded.
    pub fn identified(format: &'static str, ids: Vec<u128>, paths: &[Vec<u8>]) -> io::Result<Self> {
        let slashed = |path: &Vec<u8>| -> Vec<u8> {
            path.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
        };
        let mut names: Vec<_> = paths.iter().filter(|it| !it.is_empty()).map(slashed).collect();
        let last = |path: &Vec<u8>| path.rsplit(|&byte| byte == b'/').next().map(Vec::from);
        names.extend(names.iter().filter_map(last).collect::<Vec<_>>());
        if names.is_empty() {
            return Err(damaged("the image has a parent, but does not name it"));
        }
        Ok(Self { names, declared: Declared::Container(format), ids })
    }
}

/// The format that an image gives for its backing file.
#[derive(Clone, Copy)]
pub enum Declared {
    Nothing,
    /// A raw disk may begin with anything, so it must not be probed.
    Raw,
    /// By its name in the table of containers.
    Container(&'static str),
}

/// Opens a file that an image names, if that is allowed, and adds it to the disk's files.
/// It takes the file's role (such as "extent") and its name, and returns its index too.
pub type OpenNamed<'a> = dyn FnMut(&str, &[u8]) -> io::Result<(usize, NamedFile)> + 'a;
