//! sdhash (Roussev 2010), as version 4.0 computes and scores it.
//!
//! Features are the 64-byte windows least likely to occur by chance, and each sets five bits in a
//! chain of Bloom filters. The hasher writes stream digests (`sdhash -b 0`):
//!
//! `sdbf:03:NAME LENGTH:NAME:SIZE:sha1:256:5:7ff:FULL:FILTERS:FEATURES IN THE LAST:BASE64`
//!
//! Block digests, which have a filter for each block of the input, are read as well:
//!
//! `sdbf-dd:03:NAME LENGTH:NAME:SIZE:sha1:256:5:7ff:FULL:FILTERS:BLOCK(:FEATURES IN HEX:BASE64)*`

mod features;
mod hasher;
mod tables;

use data_encoding::BASE64;
pub use hasher::SdhashHasher;

use super::bloom::{self, BloomFilter};
use super::cpu::Cpu;
use super::parse::{FULL_SCORE, Malformed, decimal};
use crate::core::text::split_once;

const STREAM: &str = "sdbf:03:";
const BLOCKS: &str = "sdbf-dd:03:";

/// The feature hash, then a filter's bytes, bits for each feature, and the mask that finds them.
const PARAMETERS: &str = "sha1:256:5:7ff:";

/// A filter with fewer features takes no part in a score.
const SPARSEST_FILTER: u32 = 16;

/// No filter of either kind holds more features.
const FULLEST_FILTER: u32 = 192;

pub fn has_row_shape(row: &[u8]) -> bool {
    row.starts_with(b"sdbf:0") || row.starts_with(b"sdbf-dd:0")
}

/// A digest's text, cut around the name in its middle.
struct SdhashFields<'a> {
    kind: &'static str,
    name: &'a [u8],
    body: &'a [u8],
}

impl<'a> SdhashFields<'a> {
    fn of(text: &'a [u8]) -> Result<Self, Malformed> {
        let fields = [STREAM, BLOCKS].into_iter().find_map(|kind| {
            let (length, rest) = split_once(text.strip_prefix(kind.as_bytes())?, b':')?;
            let (name, rest) = rest.split_at_checked(decimal(length)?)?;
            Some(Self { kind, name, body: rest.strip_prefix(b":")? })
        });
        fields
            .ok_or(Malformed("an sdhash digest begins sdbf:03: or sdbf-dd:03:, then LENGTH:NAME:"))
    }
}

pub fn name(row: &[u8]) -> Result<&[u8], Malformed> {
    SdhashFields::of(row).map(|fields| fields.name)
}

/// The same digest under another name.
pub fn with_name(digest: &[u8], name: &[u8]) -> Result<Vec<u8>, Malformed> {
    let SdhashFields { kind, body, .. } = SdhashFields::of(digest)?;
    Ok([format!("{kind}{}:", name.len()).as_bytes(), name, b":", body].concat())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SdhashDigest(Vec<BloomFilter>);

impl SdhashDigest {
    pub fn parse(text: &[u8]) -> Result<Self, Malformed> {
        let SdhashFields { kind, body, .. } = SdhashFields::of(text)?;
        let ([full, count, last], encoded) = numbers(body).ok_or(Malformed(
            "the name in an sdhash digest is followed by SIZE:sha1:256:5:7ff: and three numbers",
        ))?;
        let filters = match kind {
            STREAM => stream_filters(encoded, full, last),
            _ => block_filters(encoded),
        };
        let is_possible = |filter: &BloomFilter| filter.features <= full.min(FULLEST_FILTER);
        filters
            .filter(|filters| count > 0 && filters.len() == count as usize)
            .filter(|filters| filters.iter().all(is_possible))
            .map(Self)
            .ok_or(Malformed("the filters of this sdhash digest are cut short or damaged"))
    }

    /// From 0 to 100: how much of the shorter digest is found in the longer.
    pub fn score(&self, other: &Self) -> u32 {
        let size = |digest: &Self| (digest.0.len(), digest.0.last().map(|last| last.features));
        let (part, whole) = if size(self) > size(other) { (other, self) } else { (self, other) };
        let (mut sum, mut count) = (0.0, 0.0);
        for filter in part.comparable() {
            sum += Cpu::detect().run(
                #[inline(always)]
                || best_overlap(filter, whole),
            );
            count += 1.0;
        }
        if count == 0.0 { 0 } else { (f64::from(FULL_SCORE) * sum / count).round() as u32 }
    }

    pub fn is_too_sparse(&self) -> bool {
        self.comparable().next().is_none()
    }

    #[inline(always)]
    fn comparable(&self) -> impl Iterator<Item = &BloomFilter> {
        self.0.iter().filter(|filter| filter.features >= SPARSEST_FILTER)
    }
}

/// The three numbers after the fixed parameters, and what follows them.
fn numbers(body: &[u8]) -> Option<([u32; 3], &[u8])> {
    let (size, rest) = split_once(body, b':')?;
    decimal::<u64>(size)?;
    let mut fields = rest.strip_prefix(PARAMETERS.as_bytes())?.splitn(4, |&byte| byte == b':');
    let mut number = || decimal(fields.next()?);
    Some(([number()?, number()?, number()?], fields.next()?))
}

fn stream_filters(encoded: &[u8], full: u32, last: u32) -> Option<Vec<BloomFilter>> {
    let bytes = BASE64.decode(encoded).ok()?;
    bytes.len().is_multiple_of(bloom::BYTES).then(|| BloomFilter::chain(&bytes, full, last))
}

fn block_filters(encoded: &[u8]) -> Option<Vec<BloomFilter>> {
    let (mut fields, mut filters) = (encoded.split(|&byte| byte == b':'), Vec::new());
    while let Some(features) = fields.next() {
        let features = u32::from_str_radix(str::from_utf8(features).ok()?, 16).ok()?;
        let bytes = BASE64.decode(fields.next()?).ok()?;
        filters.push(BloomFilter::new(bytes.as_array()?, features));
    }
    Some(filters)
}

#[inline(always)]
fn best_overlap(filter: &BloomFilter, whole: &SdhashDigest) -> f64 {
    let mut best = 0.0;
    for other in whole.comparable() {
        best = overlap(filter, other).unwrap_or(0.0).max(best);
        if best == 1.0 {
            break;
        }
    }
    best
}

/// Where the filters' common bits lie between what chance explains (0) and all there could be (1).
#[inline(always)]
fn overlap(a: &BloomFilter, b: &BloomFilter) -> Option<f64> {
    /// sdhash gives up on a pair whose first eighth, quarter or half promises too little.
    const SLACK: u32 = 48;
    let cutoff = tables::cutoff(a.features + b.features);
    let mut common = 0;
    for bytes in [0..32, 32..64, 64..128] {
        let scale = (bloom::BYTES / bytes.end) as u32;
        common += a.common(b, bytes);
        if scale * common + SLACK < cutoff {
            return None;
        }
    }
    common += a.common(b, 128..bloom::BYTES);
    (common > cutoff).then(|| f64::from(common - cutoff) / f64::from(a.ones.min(b.ones) - cutoff))
}
