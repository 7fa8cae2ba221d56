//! The header of LUKS 2: JSON, in two copies that each have a checksum.

use std::io;

use argon2::Algorithm;
use data_encoding::BASE64;
use itertools::Itertools;
use serde_json::Value;

use super::derive::{Derivation, Hash, unsupported};
use super::header::{Header, LONGEST_KEY, MAGIC, Slot, text};
use crate::source::Medium;
use crate::source::kit::{Be, checksum, damaged, has, refused, require};
use crate::source::volume::cipher::LARGEST_SECTOR;

const SECOND_MAGIC: &[u8] = b"SKUL\xba\xbe";
const BINARY_PART: usize = 4096;
/// A copy's length is two to one of these powers, and the second copy follows the first.
const SIZE_BITS: std::ops::RangeInclusive<u32> = 14..=22;
const MOST_SLOTS: usize = 32;

/// Whether the header's second copy, which gives its own offset, lies within these first bytes.
pub fn has_second_header(head: &[u8]) -> bool {
    let mut places = SIZE_BITS.map(|bits| 1_usize << bits);
    places.any(|at| has(head, at, SECOND_MAGIC) && Be(head).u64(at + 256) == at as u64)
}

pub(super) fn read(medium: &Medium) -> io::Result<Header> {
    let places = SIZE_BITS.map(|bits| 1 << bits).chain([0]);
    let copy = places.filter_map(|at| intact_copy(medium, at)).max_by_key(|it| Be(it).u64(16));
    let copy =
        copy.ok_or_else(|| damaged("it is encrypted, and both copies of its header are damaged"))?;
    let json: Value = serde_json::from_str(&text(&copy[BINARY_PART..])).map_err(|_| malformed())?;
    let each = |key: &str| json[key].as_object().into_iter().flatten();

    let needs = json["config"]["requirements"]["mandatory"].as_array();
    let segment = each("segments").exactly_one().ok().filter(|(_, segment)| {
        needs.is_none_or(Vec::is_empty)
            && segment["type"] == "crypt"
            && segment["integrity"].is_null()
    });
    let (number, segment) = segment.ok_or_else(|| {
        refused(
            "it is being re-encrypted, or uses integrity tags or OPAL; unlock it with cryptsetup",
        )
    })?;
    let lists =
        |list: &Value, id: &str| list.as_array().is_some_and(|all| all.iter().any(|it| it == id));
    let (_, digest) =
        each("digests").find(|(_, it)| lists(&it["segments"], number)).ok_or_else(malformed)?;
    let slots = each("keyslots").filter(|(id, _)| lists(&digest["keyslots"], id));
    let (sector_size, stored) =
        (integer::<usize>(&segment["sector_size"])?, bytes(&digest["digest"])?);
    let is_sound = sector_size.is_power_of_two() && (512..=LARGEST_SECTOR).contains(&sector_size);
    require(is_sound && stored.len() <= LONGEST_KEY, "its header gives an absurd size")?;
    Ok(Header {
        slots: slots.take(MOST_SLOTS).map(|(_, it)| slot(it)).collect(),
        check: derivation(digest)?,
        digest: stored,
        cipher: string(&segment["encryption"])?.into(),
        offset: integer(&segment["offset"])?,
        size: (segment["size"] != "dynamic").then(|| integer(&segment["size"])).transpose()?,
        sector_size,
        first_sector: integer(&segment["iv_tweak"])?,
    })
}

fn intact_copy(medium: &Medium, at: u64) -> Option<Vec<u8>> {
    let start = medium.bytes(at, 512).ok()?;
    let size = Be(&start).u64(8);
    let is_header = has(&start, 0, if at == 0 { MAGIC } else { SECOND_MAGIC })
        && size.is_power_of_two()
        && SIZE_BITS.contains(&size.ilog2());
    let copy = is_header.then(|| medium.bytes(at, size).ok())??;
    let sum = Hash::named(&text(&copy[72..104])).ok()?.of(&[&copy[..448], &[0; 64], &copy[512..]]);
    checksum::agrees(&sum[..], &copy[448..][..sum.len()]).then_some(copy)
}

fn slot(slot: &Value) -> io::Result<Slot> {
    let (area, stripes) = (&slot["area"], &slot["af"]);
    Ok(Slot {
        derivation: derivation(&slot["kdf"])?,
        offset: integer(&area["offset"])?,
        cipher: string(&area["encryption"])?.into(),
        own_key_size: integer(&area["key_size"])?,
        key_size: integer(&slot["key_size"])?,
        stripes: integer(&stripes["stripes"])?,
        stripe_hash: Hash::named(string(&stripes["hash"])?)?,
    })
}

fn derivation(json: &Value) -> io::Result<Derivation> {
    let (salt, number) = (bytes(&json["salt"])?, |key: &str| integer(&json[key]));
    let algorithm = match string(&json["type"])? {
        "pbkdf2" => {
            let hash = Hash::named(string(&json["hash"])?)?;
            return Ok(Derivation::Pbkdf2 { hash, rounds: number("iterations")?, salt });
        }
        "argon2i" => Algorithm::Argon2i,
        "argon2id" => Algorithm::Argon2id,
        other => return Err(unsupported("key derivation", other)),
    };
    let (passes, memory, lanes) = (number("time")?, number("memory")?, number("cpus")?);
    Ok(Derivation::Argon2 { algorithm, passes, memory, lanes, salt })
}

fn malformed() -> io::Error {
    damaged("its header is malformed")
}

fn string(json: &Value) -> io::Result<&str> {
    json.as_str().ok_or_else(malformed)
}

/// Those that may not fit in a double are written as strings.
fn integer<T: TryFrom<u64>>(json: &Value) -> io::Result<T> {
    let number = json.as_u64().or_else(|| json.as_str()?.parse().ok()).ok_or_else(malformed)?;
    number.try_into().map_err(|_| damaged("its header has an absurd number"))
}

fn bytes(json: &Value) -> io::Result<Vec<u8>> {
    BASE64.decode(string(json)?.as_bytes()).map_err(|_| malformed())
}
