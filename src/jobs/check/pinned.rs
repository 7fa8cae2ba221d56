//! Checks a file against digests that the user has typed.

use std::io::Cursor;
use std::path::Path;

use super::rows;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::EXPECT;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::verdict::Status;
use crate::jobs::event::check::{CheckBasis, CheckVerdict, CheckedFile};
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::expected::ExpectedDigest;
use crate::jobs::named;
use crate::list::List;

/// What one `--expect` may mean, likeliest first. There is at least one.
pub type Readings = Vec<ExpectedDigest>;

/// Reads `ALG:HEX`, or a bare digest, which goes by the rule for a list's unlabelled digests.
pub fn readings(text: &str, hint: &Algorithms) -> Result<Readings> {
    let refuse =
        |problem: &str| Error::Refused(format!("{EXPECT} {}: {problem}", names::shown(text)));
    if text.contains(':') {
        return Ok(vec![text.parse().map_err(|problem: String| refuse(&problem))?]);
    }
    let digest = const_hex::decode(text.trim()).unwrap_or_default();
    let list = List::read(Cursor::new(const_hex::encode(&digest)), Path::new(""), hint);
    let column = list.ok().and_then(|list| list.columns().first().cloned());
    let column = column.ok_or_else(|| refuse("give a whole digest, as HEX or ALG:HEX"))?;
    let reading = |&algorithm| ExpectedDigest { algorithm, digest: digest.clone() };
    Ok(column.likely().iter().map(reading).collect())
}

/// A file is read for the likeliest algorithms, and again for the others only if those fail.
pub fn run(engine: &Engine, path: &Path, pins: &[Readings], listener: &mut Listener) -> Result<()> {
    let name = names::bytes(path);
    if name != named::STDIN && path.try_exists().is_ok_and(|exists| !exists) {
        return rows::whole(path, CheckVerdict::Failed(Status::Missing, Standing::Fault), listener);
    }
    let rereads = path.is_file() && name != named::STDIN && pins.iter().any(|it| it.len() > 1);
    let (mut mismatch, mut found) = (None, None);
    for most in rereads.then_some(1).into_iter().chain([usize::MAX]) {
        let tried = pins.iter().flat_map(|readings| readings.iter().take(most));
        let algorithms: Algorithms = tried.map(|it| it.algorithm).collect();
        let record = named::hash_one(engine, &algorithms, name)?.map_err(Error::at(path))?;
        let differs = |it: &ExpectedDigest| {
            it.mismatch(record.digest(&algorithms, it.algorithm).unwrap_or_default())
        };
        let unmet = pins.iter().find(|pin| pin.iter().all(|it| differs(it).is_some()));
        mismatch = unmet.and_then(|readings| differs(&readings[0]));
        found = Some((algorithms, record));
        if mismatch.is_none() {
            break;
        }
    }
    let verdict = if mismatch.is_some() { CheckVerdict::Differs } else { CheckVerdict::Matches };
    let basis = CheckBasis::Read(None, found.as_ref().map(|(columns, record)| (columns, record)));
    listener(Event::Checked(&CheckedFile { name, verdict, note: mismatch.as_deref(), basis }))
}
