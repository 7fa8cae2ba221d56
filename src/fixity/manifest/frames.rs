//! The format of state files and checkpoints: a first line, then frames that each have a CRC.
//!
//! Frames are only ever appended, so a crash can tear the last one and no other.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;

use crate::core::record::Algorithms;
use crate::fixity::verdict::{Baseline, PackedDigests, Stamp, Trust};

pub const STATE_MAGIC: &[u8] = b"deepsum state 3\n";
/// It has no [`COMMENT`] or [`FrameKind::Unrecorded`] frames.
const SECOND_STATE_MAGIC: &[u8] = b"deepsum state 2\n";
/// Nor has it [`MOUNT`] or [`END`] frames.
const FIRST_STATE_MAGIC: &[u8] = b"deepsum state 1\n";
pub const CHECKPOINT_MAGIC: &[u8] = b"deepsum checkpoint 1\n";

const BINDING: u8 = b'B';
const ALGORITHMS: u8 = b'A';
/// A `##` line of the manifest, so that all of it can be rebuilt.
const COMMENT: u8 = b'C';
const MOUNT: u8 = b'M';
/// Follows all that a finished update wrote, so that a state which is cut short is noticed.
const END: u8 = b'E';
/// Longer than any real frame, so that a damaged length cannot exhaust memory.
const MAX_FRAME: u32 = 16 << 20;
/// A first line is still ours with this many wrong bytes, besides zeros.
const MAX_WRONG_BYTES: usize = 2;

/// Which run an observation comes from. The numbers are its frame's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum FrameKind {
    /// One that finished, and gave the file this record.
    Finished = b'S',
    /// One that was interrupted, or is still going.
    Journal = b'J',
    /// One that was interrupted. A later one kept it, since it shows the file to be damaged.
    Unrecorded = b'U',
}

/// The digests that a file had, and its stamp at the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation<'a> {
    pub path: &'a [u8],
    pub baseline: Baseline,
    pub digests: PackedDigests<'a>,
}

/// Turns observations into frames.
#[derive(Default)]
pub struct FrameEncoder {
    bytes: Vec<u8>,
    declared: Algorithms,
}

impl FrameEncoder {
    /// `binding` says what the observations are about, in any way that the caller can compare.
    pub fn begin(magic: &[u8], binding: &[u8]) -> Self {
        let mut encoder = Self { bytes: magic.into(), ..Self::default() };
        encoder.frame(&[&[BINDING], binding]);
        encoder
    }

    pub fn observe(&mut self, kind: FrameKind, observation: &Observation) {
        let Observation { path, baseline: Baseline { stamp, trust }, digests } = *observation;
        if self.declared != *digests.algorithms {
            self.declared = digests.algorithms.clone();
            self.frame(&[&[ALGORITHMS], digests.algorithms.to_string().as_bytes()]);
        }
        let stamp = [stamp.size, stamp.modified, stamp.changed, stamp.inode].map(u64::to_le_bytes);
        let (head, length) = ([kind as u8, trust as u8], (path.len() as u32).to_le_bytes());
        self.frame(&[&head, stamp.as_flattened(), &length, path, digests.packed]);
    }

    pub fn comment(&mut self, text: &[u8]) {
        self.frame(&[&[COMMENT], text]);
    }

    /// Ends what a finished update writes, with the folders on which a file system was mounted.
    pub fn end(&mut self, mounts: &[Vec<u8>]) {
        mounts.iter().for_each(|folder| self.frame(&[&[MOUNT], folder]));
        self.frame(&[&[END]]);
    }

    /// Writes the frames made so far, and forgets them.
    pub fn write_to(&mut self, mut out: impl Write) -> io::Result<()> {
        out.write_all(&self.bytes).map(|()| self.bytes.clear())
    }

    fn frame(&mut self, parts: &[&[u8]]) {
        let start = self.bytes.len();
        self.bytes.extend([0; 8]);
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let (head, payload) = self.bytes[start..].split_at_mut(8);
        let fields = [payload.len() as u32, crc32fast::hash(payload)];
        head.copy_from_slice(fields.map(u32::to_le_bytes).as_flattened());
    }
}

/// Reads frames up to the first that is torn or damaged.
pub struct FrameDecoder<R> {
    input: BufReader<R>,
    payload: Vec<u8>,
    /// The length of the frames understood so far, with the first line.
    pub sound_length: u64,
    /// `None` unless they are wanted.
    comments: Option<Vec<Vec<u8>>>,
}

/// Whose observations a state file or checkpoint held when it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PriorState {
    /// This root's.
    Same,
    /// Another root's.
    Other,
    /// This root's, in a checkpoint that was left too long ago.
    Stale,
    /// It does not exist, is empty, or was cut off before its first frame was whole.
    #[default]
    Missing,
    /// Its first line is nearly ours: zeroed by a crash, slightly damaged, or of another version.
    Damaged,
    Foreign,
}

/// What a state file held besides its observations.
#[derive(Debug, Default)]
pub struct StateOpened {
    pub prior: PriorState,
    /// Some of what the last finished update wrote is lost.
    pub is_damaged: bool,
    /// Some of what an interrupted update wrote is lost, as it is after a power cut.
    pub is_torn: bool,
    /// The folders beneath the root on which a file system was mounted.
    pub mounts: Vec<Vec<u8>>,
    /// The identity of the root that the last finished update saw, unless the state is damaged.
    pub root: Option<Vec<u8>>,
    /// The manifest's comments, if they were asked for.
    pub comments: Vec<Vec<u8>>,
}

/// Whether a file that begins with `start` is one of ours, though perhaps a damaged one.
pub(super) fn resembles(start: &[u8], magic: &[u8]) -> bool {
    let is_odd = |&(found, expected): &(&u8, &u8)| found != expected && *found != 0;
    let tolerated = if start.len() == magic.len() { MAX_WRONG_BYTES } else { 0 };
    start.iter().zip(magic).filter(is_odd).count() <= tolerated
}

impl<R: Read> FrameDecoder<R> {
    pub fn new(input: R) -> Self {
        let input = BufReader::with_capacity(256 << 10, input);
        Self { input, payload: Vec::new(), sound_length: 0, comments: None }
    }

    pub fn open(&mut self, magic: &[u8], root: &[u8]) -> io::Result<PriorState> {
        let mut start = Vec::new();
        self.input.by_ref().take(magic.len() as u64).read_to_end(&mut start)?;
        if !magic.starts_with(&start) {
            let is_ours = resembles(&start, magic);
            return Ok(if is_ours { PriorState::Damaged } else { PriorState::Foreign });
        }
        if !self.next_frame()? || self.payload[0] != BINDING {
            return Ok(PriorState::Missing);
        }
        self.sound_length = (magic.len() + 8 + self.payload.len()) as u64;
        // A checkpoint may have a digest of its list after the root.
        Ok(if self.payload[1..].starts_with(root) { PriorState::Same } else { PriorState::Other })
    }

    /// Reads a whole state file, of any version, that is `length` bytes long.
    pub fn read_state(
        &mut self,
        root: &[u8],
        length: u64,
        mut each: impl FnMut(FrameKind, &Observation),
    ) -> io::Result<StateOpened> {
        let start = self.input.fill_buf()?;
        let older =
            [FIRST_STATE_MAGIC, SECOND_STATE_MAGIC].into_iter().find(|it| start.starts_with(it));
        let is_first_version = older == Some(FIRST_STATE_MAGIC);
        let prior = self.open(older.unwrap_or(STATE_MAGIC), root)?;
        let mut state = StateOpened { prior, is_damaged: true, ..StateOpened::default() };
        if let PriorState::Same | PriorState::Other = prior {
            let (root, mut has_journal, mut has_finished) =
                (self.payload[1..].to_vec(), false, false);
            let has_end = self.replay(&mut state.mounts, |kind, observation| {
                has_journal |= kind == FrameKind::Journal;
                has_finished |= kind == FrameKind::Finished;
                each(kind, observation);
            })?;
            state.comments = self.comments.take().unwrap_or_default();
            let is_whole = self.sound_length >= length;
            state.is_damaged = if is_first_version { !is_whole && !has_journal } else { !has_end };
            state.is_torn = !is_whole && !state.is_damaged;
            state.root = Some(root).filter(|_| has_finished && !state.is_damaged);
        }
        Ok(state)
    }

    /// Gives each observation after the opening, and returns whether an [`END`] was among them.
    pub fn replay(
        &mut self,
        mounts: &mut Vec<Vec<u8>>,
        mut each: impl FnMut(FrameKind, &Observation),
    ) -> io::Result<bool> {
        let (mut algorithms, mut has_end) = (Algorithms::default(), false);
        while self.next_frame()? {
            match &self.payload[..] {
                [ALGORITHMS, names @ ..] => {
                    let Ok(declared) = String::from_utf8_lossy(names).parse() else { break };
                    algorithms = declared;
                }
                [MOUNT, folder @ ..] => mounts.push(folder.into()),
                [COMMENT, text @ ..] => {
                    self.comments.iter_mut().for_each(|it| it.push(text.into()))
                }
                [END] => has_end = true,
                payload => {
                    let Some((kind, found)) = observation(payload, &algorithms) else { break };
                    each(kind, &found);
                }
            }
            self.sound_length += 8 + self.payload.len() as u64;
        }
        Ok(has_end)
    }

    /// Whether a whole frame was read. Its payload is never empty.
    fn next_frame(&mut self) -> io::Result<bool> {
        let mut head = [[0; 4]; 2];
        let read = self.input.read_exact(head.as_flattened_mut()).and_then(|()| {
            let [length, crc] = head.map(u32::from_le_bytes);
            if !(1..=MAX_FRAME).contains(&length) {
                return Ok(false);
            }
            self.payload.resize(length as usize, 0);
            self.input.read_exact(&mut self.payload)?;
            Ok(crc32fast::hash(&self.payload) == crc)
        });
        match read {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
            read => read,
        }
    }
}

fn observation<'a>(
    payload: &'a [u8],
    algorithms: &'a Algorithms,
) -> Option<(FrameKind, Observation<'a>)> {
    let (&[kind, trust], rest) = payload.split_first_chunk()?;
    let (kind, trust) = (FrameKind::from_repr(kind)?, Trust::from_repr(trust)?);
    let (stamp, rest) = rest.split_first_chunk::<32>()?;
    let [size, modified, changed, inode] =
        std::array::from_fn(|field| u64::from_le_bytes(stamp.as_chunks().0[field]));
    let (length, rest) = rest.split_first_chunk()?;
    let (path, packed) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let baseline = Baseline { stamp: Stamp { size, modified, changed, inode }, trust };
    Some((kind, Observation { path, baseline, digests: PackedDigests { algorithms, packed } }))
}

/// Gives each observation in a state file, without writing to it.
pub fn read_state(
    path: &Path,
    root: &[u8],
    with_comments: bool,
    each: impl FnMut(FrameKind, &Observation),
) -> io::Result<StateOpened> {
    if !path.is_file() {
        return Ok(StateOpened::default());
    }
    let file = File::open(path)?;
    let mut decoder =
        FrameDecoder { comments: with_comments.then(Vec::new), ..FrameDecoder::new(&file) };
    let state = decoder.read_state(root, file.metadata()?.len(), each)?;
    Ok(if state.prior == PriorState::Foreign { StateOpened::default() } else { state })
}

/// Reads `bytes` as a state file. Cutting off the unsound part must lose no observation.
/// Returns whether every frame was accepted.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let (observations, sound_length) = describe(bytes);
    assert_eq!(describe(&bytes[..sound_length]), (observations, sound_length));
    sound_length == bytes.len()
}

#[cfg(any(test, fuzzing))]
fn describe(bytes: &[u8]) -> (Vec<String>, usize) {
    let (mut decoder, mut found) = (FrameDecoder::new(bytes), Vec::new());
    let each = |kind, seen: &Observation| found.push(format!("{kind:?} {seen:?}"));
    decoder.read_state(b"", bytes.len() as u64, each).unwrap();
    (found, decoder.sound_length as usize)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// A state file, and what it should be read as.
    fn sample() -> (Vec<u8>, Vec<String>) {
        let (mut encoder, mut expected) = (FrameEncoder::begin(STATE_MAGIC, b"root"), Vec::new());
        for (kind, trust, names, path) in [
            (FrameKind::Finished, Trust::Sound, "md5", &b"a"[..]),
            (FrameKind::Finished, Trust::Rotten, "md5", b"d/\xff\n"),
            (FrameKind::Finished, Trust::Doubted, "md5", b"e"),
            (FrameKind::Journal, Trust::Racy, "md5,blk-sha256@1m", b"a"),
        ] {
            let stamp = Stamp { size: 1, modified: 2, changed: 3, inode: u64::MAX };
            let digests =
                PackedDigests { algorithms: &names.parse().unwrap(), packed: b"\x02ab\0" };
            let observation = Observation { path, baseline: Baseline { stamp, trust }, digests };
            encoder.observe(kind, &observation);
            expected.push(format!("{kind:?} {observation:?}"));
        }
        (encoder.bytes, expected)
    }

    #[test]
    fn damage_loses_what_follows_it_and_invents_nothing() {
        let (bytes, expected) = sample();
        assert_eq!(describe(&bytes), (expected.clone(), bytes.len()));
        for at in 0..bytes.len() {
            let (mut flipped, mut zeroed) = (bytes.clone(), bytes[..at].to_vec());
            // A lower bit would turn the version into another that is read.
            flipped[at] ^= 4;
            zeroed.resize(bytes.len() + 100, 0);
            let survivors = describe(&bytes[..at]).0;
            assert!(expected.starts_with(&survivors) && survivors.len() < expected.len());
            assert_eq!(describe(&flipped).0, survivors);
            assert!(expected.starts_with(&describe(&zeroed).0));
        }
    }

    #[test]
    fn what_the_first_release_wrote_opens_whole() {
        let summary = |kind, seen: &Observation| {
            format!("{kind:?} {:?} {}", seen.baseline.trust, String::from_utf8_lossy(seen.path))
        };
        let bytes = include_bytes!("../../../tests/fixity/fixtures/v1-interrupted.state");
        let (mut decoder, mut found) = (FrameDecoder::new(&bytes[..]), Vec::new());
        let each = |kind, seen: &Observation| found.push(summary(kind, seen));
        let state = decoder.read_state(b"", bytes.len() as u64, each).unwrap();
        assert!(!state.is_damaged && !state.is_torn);
        let finished = ["Rotten a", "Sound d/b", "Sound d/c", "Doubted e/f"];
        assert_eq!(found[..4], finished.map(|it| format!("Finished {it}")));
        assert_eq!(found[4..].iter().sorted().join(", "), "Journal Sound a, Journal Sound n");

        let bytes = include_bytes!("../../../tests/fixity/fixtures/v1-interrupted.checkpoint");
        let (mut decoder, mut found) = (FrameDecoder::new(&bytes[..]), Vec::new());
        let root = &bytes[CHECKPOINT_MAGIC.len() + 9..][..16];
        assert_eq!(decoder.open(CHECKPOINT_MAGIC, root).unwrap(), PriorState::Same);
        decoder.replay(&mut Vec::new(), |kind, seen| found.push(summary(kind, seen))).unwrap();
        found.sort();
        assert_eq!(found, ["a", "d/b", "d/c", "e/f"].map(|it| format!("Journal Sound {it}")));
        assert_eq!(decoder.sound_length, bytes.len() as u64);
    }

    #[test]
    fn mutated_frames_with_good_checksums_never_panic() {
        let mut rng = fastrand::Rng::with_seed(1);
        // Only inputs whose random frame is accepted whole are counted.
        crate::core::mutation::assert_past_header(2, 3_000, || {
            let mut encoder = FrameEncoder { bytes: sample().0, ..FrameEncoder::default() };
            let noise: Vec<u8> = (0..rng.usize(..50)).map(|_| rng.u8(..3) / 2).collect();
            encoder.frame(&[&[*rng.choice(b"ABCEJMSUx").unwrap()], &noise]);
            exercise(&encoder.bytes)
        });
    }
}
