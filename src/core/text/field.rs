//! Named values, which a result gives once for JSON, CSV and any other format.

use std::borrow::Cow;

use crate::core::record::Algorithm;

pub type Field<'a> = (Cow<'a, str>, FieldValue<'a>);

pub fn field<'a>(key: impl Into<Cow<'a, str>>, value: impl Into<FieldValue<'a>>) -> Field<'a> {
    (key.into(), value.into())
}

pub enum FieldValue<'a> {
    /// The field does not apply, and is left out.
    Absent,
    /// The field applies, but has no value.
    Null,
    Flag(bool),
    Number(u64),
    Text(Cow<'a, str>),
    /// A file name, or other bytes from outside that need not be UTF-8.
    Name(&'a [u8]),
    Hex(&'a [u8]),
    List(Vec<FieldValue<'a>>),
    Object(Vec<Field<'a>>),
}

impl<'a> FieldValue<'a> {
    /// An exact digest is hex, and a similarity digest is text already.
    pub fn digest(algorithm: Algorithm, digest: Option<&'a [u8]>) -> Self {
        match digest {
            None => Self::Null,
            Some(bytes) if algorithm.is_exact() => Self::Hex(bytes),
            Some(text) => Self::Text(String::from_utf8_lossy(text)),
        }
    }

    pub fn list(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! convert {
    ($($from:ty => $variant:ident),*) => {$(
        impl<'a> From<$from> for FieldValue<'a> {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

convert!(bool => Flag, u32 => Number, u64 => Number, &'a [u8] => Name, Vec<Field<'a>> => Object);
convert!(&'a str => Text, String => Text, Cow<'a, str> => Text);

impl<'a, T: Into<FieldValue<'a>>> From<Option<T>> for FieldValue<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}
