//! EnCase's binary hash set: a header, then MD5 digests in records of 18 bytes.

use super::{Reader, Step};
use crate::core::record::Exact;
use crate::list::entry::EntryBuffer;
use crate::list::input::{Input, Stop};
use crate::list::{About, ListFormat, NameUse};

pub const MAGIC: &[u8] = b"HASH\r\n\xff\0";
const COUNT_AT: usize = 16;
const SET_NAME: std::ops::Range<usize> = 1032..1112;
const HEADER_BYTES: usize = 1152;
const RECORD_BYTES: usize = 18;
const ALL_ZEROS: &str = "the digest is all zeros, so part of the set has been lost";

pub fn open(mut input: Input) -> Result<(About, Reader), Stop> {
    let cut_short = || Stop::whole("the EnCase hash set ends within its header");
    let header = input.rest().get(..HEADER_BYTES).ok_or_else(cut_short)?;
    let promised = u32::from_le_bytes(*header[COUNT_AT..].first_chunk().ok_or_else(cut_short)?);
    let units = header[SET_NAME].as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
    let set_name =
        String::from_utf16_lossy(&units.take_while(|&unit| unit != 0).collect::<Vec<_>>());
    input.consume(HEADER_BYTES);
    let mut read = 0;
    let next = move |row: &mut EntryBuffer| {
        while input.rest().len() < RECORD_BYTES && input.read_more()? {}
        let Some(record) = input.rest().get(..RECORD_BYTES) else {
            return Err(Stop::whole(match input.rest().len() {
                0 if read == u64::from(promised) => return Ok(Step::End),
                0 => format!("the header promises {promised} digests, but {read} follow"),
                _ => format!("the hash set ends within digest {}", read + 1),
            }));
        };
        read += 1;
        row.begin(read);
        row.label.extend_from_slice(set_name.as_bytes());
        let column = row.columns.stated(Exact::Md5.into());
        row.push_digest(column, &record[..Exact::Md5.length()]);
        let is_zeroed = record.iter().all(|&byte| byte == 0);
        input.consume(RECORD_BYTES);
        Ok(if is_zeroed { Step::Damaged(ALL_ZEROS.into()) } else { Step::Entry })
    };
    Ok((About::new(ListFormat::Encase, NameUse::Labels), Box::new(next)))
}
