//! JSON: one object a line as deepsum writes it, an array of objects, or Project VIC.

mod record;
mod tokens;

use foldhash::{HashMap, HashMapExt};

use super::{HAS_GAPS, Opener, Reader, Step};
use crate::list::encoding::force_utf8;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{Input, Lines, Stop};
use crate::list::{About, ListFormat, NameUse, fields};
use record::{Key, Record};
use tokens::Tokens;

const DEPTH_LIMIT: usize = 32;
/// How many keys have their meaning remembered, and how long they may be.
const KEY_LIMIT: usize = 256;

const UNREAD_RECORDS: &str =
    "an array of digests would be passed over; put all the records under a key called \"files\"";
const RECORDS_IN_RECORD: &str =
    "the object has both a digest and an array of records; remove its own digest";

pub fn detect(head: &Head) -> Option<Opener> {
    let (bracket, rest) = head.text.trim_ascii_start().split_first()?;
    let opening = (bracket, rest.trim_ascii_start());
    let is_json = matches!(opening, (b'{', [b'"', ..]) | (b'[', [b'{' | b']', ..]));
    is_json.then(|| Box::new(open) as Opener)
}

fn open(lines: Lines) -> Result<(About, Reader), Stop> {
    let input = Input::new(force_utf8(lines.input.into_bytes()))?;
    let has_key = |key: &[u8]| {
        let start = input.rest();
        memchr::memmem::find_iter(start, key).any(|at| {
            !start[..at].ends_with(b"\\")
                && start[at + key.len()..].trim_ascii_start().starts_with(b":")
        })
    };
    let vic_keys = [r#""@odata.context""#, r#""odata.metadata""#, r#""MediaID""#];
    let is_vic = vic_keys.map(str::as_bytes).into_iter().any(has_key);
    let about = About::new(ListFormat::Json, if is_vic { NameUse::Labels } else { NameUse::Paths });
    let (tokens, record) = (Tokens { input, lent: 0 }, Record::default());
    let mut parser = Parser { tokens, is_vic, open: Vec::new(), record, keys: HashMap::new() };
    Ok((about, Box::new(move |row| parser.next(row))))
}

fn holds_objects(value: &[u8]) -> bool {
    value.strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"))
}

/// An array or object that has been stepped into.
struct OpenLevel {
    kind: Level,
    is_empty: bool,
    /// The line of an array of objects with digests, under a key that means nothing here.
    unread: Option<u64>,
    /// The line on which it tells of gaps.
    gaps: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Records,
    Record,
    /// An object that turned out to hold records, rather than be one.
    Wrapper,
    Digests,
}

struct Parser {
    tokens: Tokens,
    is_vic: bool,
    open: Vec<OpenLevel>,
    record: Record,
    keys: HashMap<Vec<u8>, Key>,
}

impl Parser {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<Step, Stop> {
        loop {
            let step = match self.open.last() {
                None if self.tokens.peek()?.is_none() => Some(Step::End),
                None => self.element(row)?,
                Some(open) => self.within(open.kind, row)?,
            };
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    /// Reads the next element or member of a container, or its end.
    fn within(&mut self, kind: Level, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
        if self.tokens.take(if kind == Level::Records { b']' } else { b'}' })? {
            return Ok(self.close(row));
        }
        if self.open.last_mut().is_some_and(|open| !std::mem::take(&mut open.is_empty)) {
            self.tokens.expect(b',')?;
        }
        match kind {
            Level::Records => self.element(row),
            _ => self.member(kind, row).map(|()| None),
        }
    }

    fn close(&mut self, row: &mut EntryBuffer) -> Option<Step> {
        let OpenLevel { kind, unread, gaps, .. } = self.open.pop()?;
        let step = match kind {
            Level::Record => std::mem::take(&mut self.record).finish(self.is_vic, row),
            _ => None,
        };
        if let Some(line) = gaps {
            row.begin(line);
            return Some(Step::Damaged(HAS_GAPS.into()));
        }
        match unread {
            // Within a file's own record, such digests are those of its pieces.
            Some(line) if kind == Level::Wrapper || !row.has_digests() => {
                row.begin(line);
                Some(Step::Damaged(UNREAD_RECORDS.into()))
            }
            _ => step,
        }
    }

    fn element(&mut self, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
        self.tokens.peek()?;
        row.begin(self.tokens.input.line);
        self.record = Record::default();
        if self.enter(b'{', Level::Record)? || self.enter(b'[', Level::Records)? {
            return Ok(None);
        }
        let value = fields::excerpt(self.tokens.value()?);
        Ok(Some(Step::Damaged(format!("found {value} in place of a record"))))
    }

    fn member(&mut self, kind: Level, row: &mut EntryBuffer) -> Result<(), Stop> {
        let key = self.key()?;
        self.tokens.expect(b':')?;
        let own = self.open.len() - 1;
        let may_wrap = kind == Level::Wrapper || !row.has_digests();
        if key == Key::Records && may_wrap && self.enter(b'[', Level::Records)? {
            self.open[own].kind = Level::Wrapper;
        } else if key != Key::Digests || !self.enter(b'{', Level::Digests)? {
            let line = self.tokens.input.line;
            let value = self.tokens.value()?;
            if key == Key::Gaps && holds_objects(value) {
                self.open[own].gaps = Some(line);
            }
            // Project VIC nests further digests of the same file.
            if !self.is_vic && holds_objects(value) && fields::holds_a_digest(value) {
                self.open[own].unread.get_or_insert(line);
                if key == Key::Records {
                    self.record.refuse(RECORDS_IN_RECORD);
                }
            }
            if kind != Level::Wrapper {
                self.record.member(key, value, row);
            }
        }
        Ok(())
    }

    fn key(&mut self) -> Result<Key, Stop> {
        if self.tokens.peek()? != Some(b'"') {
            return Err(self.tokens.unexpected());
        }
        let spelt = self.tokens.value()?;
        if let Some(&key) = self.keys.get(spelt) {
            return Ok(key);
        }
        let key = Key::of(&tokens::text(spelt).unwrap_or_default());
        if self.keys.len() < KEY_LIMIT && spelt.len() < KEY_LIMIT {
            self.keys.insert(spelt.into(), key);
        }
        Ok(key)
    }

    /// Steps into a container, if its bracket comes next.
    fn enter(&mut self, bracket: u8, kind: Level) -> Result<bool, Stop> {
        if !self.tokens.take(bracket)? {
            return Ok(false);
        }
        if self.open.len() == DEPTH_LIMIT {
            return Err(Stop::on(self.tokens.input.line, "the JSON nests too deeply"));
        }
        self.open.push(OpenLevel { kind, is_empty: true, unread: None, gaps: None });
        Ok(true)
    }
}
