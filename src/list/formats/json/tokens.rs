//! Steps through JSON of any size. serde_json checks each value that is not stepped into.
//!
//! serde_json alone cannot read a list of gigabytes: it gives no line for a record that parses,
//! gathers a string of any length, and cannot pause between the records of one array.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use crate::list::fields::{BOM, excerpt};
use crate::list::input::{Input, Stop};

pub struct Tokens {
    pub input: Input,
    /// The length of the value last returned, which is still in the input.
    pub lent: usize,
}

impl Tokens {
    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>, Stop> {
        self.input.consume_text(std::mem::take(&mut self.lent));
        loop {
            let rest = self.input.rest();
            match rest.first() {
                Some(b'\n') => self.input.consume_text(1),
                Some(b' ' | b'\t' | b'\r') => self.input.consume(1),
                Some(_) if rest.starts_with(BOM) => self.input.consume(BOM.len()),
                Some(&byte) => return Ok(Some(byte)),
                None if self.input.exhausted => return Ok(None),
                None => _ = self.input.read_more()?,
            }
        }
    }

    /// Consumes a bracket, comma or colon if it comes next.
    pub fn take(&mut self, mark: u8) -> Result<bool, Stop> {
        let is_next = self.peek()? == Some(mark);
        self.input.consume(is_next.into());
        Ok(is_next)
    }

    pub fn expect(&mut self, mark: u8) -> Result<(), Stop> {
        if self.take(mark)? { Ok(()) } else { Err(self.unexpected()) }
    }

    /// The next whole value, as it is written.
    pub fn value(&mut self) -> Result<&[u8], Stop> {
        self.peek()?;
        loop {
            let rest = self.input.rest();
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            let (value, length) = (values.next(), values.byte_offset());
            match value {
                // A number at the end of the buffer may have more digits.
                Some(Ok(_)) if length < rest.len() || self.input.exhausted => {
                    self.lent = length;
                    return Ok(&self.input.rest()[..length]);
                }
                Some(Err(error)) if !error.is_eof() => return Err(self.unexpected()),
                _ if self.input.exhausted => return Err(self.cut_short()),
                _ => _ = self.input.read_more()?,
            }
        }
    }

    pub fn unexpected(&self) -> Stop {
        match self.input.rest().split(|&byte| byte == b'\n').next() {
            None | Some([]) => self.cut_short(),
            Some(text) => Stop::on(self.input.line, format!("malformed JSON at {}", excerpt(text))),
        }
    }

    fn cut_short(&self) -> Stop {
        Stop::on(self.input.line, "the JSON is cut short")
    }
}

/// A string's text, a number's digits, and nothing for `null`.
pub fn text(value: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    match value {
        b"null" => Ok(Cow::default()),
        [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => Ok(plain.into()),
        [b'"', ..] => serde_json::from_slice(value)
            .map(|text: String| text.into_bytes().into())
            .map_err(|_| format!("{} is not valid text", excerpt(value))),
        _ => Ok(value.into()),
    }
}
