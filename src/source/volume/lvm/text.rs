//! The text in which LVM describes a volume group: settings, lists and named sections.

use std::io;
use std::iter::Peekable;

use crate::source::kit::damaged;

const DEEPEST: usize = 8;

pub enum Node<'a> {
    /// A number, or a string without its quotes.
    Word(&'a str),
    List(Vec<&'a str>),
    Section(Section<'a>),
}

pub struct Section<'a>(Vec<(&'a str, Node<'a>)>);

pub fn malformed() -> io::Error {
    damaged("the description of its volume group is malformed")
}

impl<'a> Section<'a> {
    pub fn parse(text: &'a str) -> io::Result<Self> {
        Self::read(&mut tokens(text).peekable(), 0).ok_or_else(malformed)
    }

    fn read(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, depth: usize) -> Option<Self> {
        let mut nodes = Vec::new();
        let unquoted = |token: &'a str| token.trim_matches('"');
        while let Some(name) = tokens.next_if(|&token| token != "}") {
            let node = match tokens.next()? {
                "{" if depth < DEEPEST => {
                    let section = Self::read(tokens, depth + 1)?;
                    tokens.next().map(|_| Node::Section(section))?
                }
                "=" if tokens.next_if_eq(&"[").is_some() => {
                    Node::List(tokens.take_while(|&token| token != "]").map(unquoted).collect())
                }
                "=" => Node::Word(unquoted(tokens.next()?)),
                _ => return None,
            };
            nodes.push((name, node));
        }
        Some(Self(nodes))
    }

    fn get(&self, name: &str) -> Option<&Node<'a>> {
        self.0.iter().find(|node| node.0 == name).map(|node| &node.1)
    }

    pub fn word(&self, name: &str) -> io::Result<&'a str> {
        if let Some(Node::Word(word)) = self.get(name) { Ok(word) } else { Err(malformed()) }
    }

    pub fn number(&self, name: &str) -> io::Result<u64> {
        self.word(name)?.parse().map_err(|_| malformed())
    }

    pub fn list(&self, name: &str) -> &[&'a str] {
        if let Some(Node::List(words)) = self.get(name) { words } else { &[] }
    }

    pub fn sections(&self) -> impl Iterator<Item = (&'a str, &Self)> {
        self.0.iter().filter_map(|(name, node)| match node {
            Node::Section(section) => Some((*name, section)),
            _ => None,
        })
    }

    /// The sections within the one of this name.
    pub fn sections_of(&self, name: &str) -> impl Iterator<Item = (&'a str, &Self)> {
        self.sections().filter(move |section| section.0 == name).flat_map(|it| it.1.sections())
    }
}

/// Marks, words and quoted strings. Commas and comments are left out.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let is_space = |it: char| it.is_ascii_whitespace() || it == ',' || it == '\0';
    std::iter::from_fn(move || {
        text = text.trim_start_matches(is_space);
        while text.starts_with('#') {
            text = text.split_once('\n')?.1.trim_start_matches(is_space);
        }
        let length = match text.bytes().next()? {
            b'{' | b'}' | b'[' | b']' | b'=' => 1,
            b'"' => {
                let mut is_escaped = false;
                let is_end = |byte| {
                    let is_end = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_end
                };
                text.bytes().skip(1).position(is_end)? + 2
            }
            _ => text.find(|it| is_space(it) || "{}[]=#\"".contains(it)).unwrap_or(text.len()),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}
