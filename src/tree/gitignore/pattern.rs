//! Git's wildcards, as gitignore(5) describes them.
//!
//! globset would match other files: it expands braces, lacks `[:digit:]`, and takes a rule that is
//! not UTF-8 for an error.

/// A path pattern. In both sorts of sequence, `None` stands for any number of items: `**` among
/// components, and `*` among bytes.
pub struct Pattern(Vec<Option<Component>>);

type Component = Vec<Option<Token>>;

enum Token {
    Byte(u8),
    Any,
    Set(Box<[bool; 256]>),
}

impl Pattern {
    /// `None` if it is malformed, and so matches nothing. With `ignores_case`, the paths given to
    /// [`matches`](Self::matches) must be in lower case.
    pub fn parse(mut text: &[u8], ignores_case: bool) -> Option<Self> {
        let (mut components, mut tokens) = (Vec::new(), Vec::new());
        while let Some(&byte) = text.split_off_first() {
            let token = match byte {
                b'*' => None,
                b'?' => Some(Token::Any),
                b'[' => Some(Token::Set(set(&mut text, ignores_case)?)),
                b'\\' => Some(Token::Byte(*text.split_off_first()?)),
                _ if ignores_case => Some(Token::Byte(byte.to_ascii_lowercase())),
                _ => Some(Token::Byte(byte)),
            };
            match token {
                Some(Token::Byte(b'/')) => components.push(component(std::mem::take(&mut tokens))),
                token => tokens.push(token),
            }
        }
        components.push(component(tokens));
        // `a/**` matches what is in `a`, and not `a` itself.
        if let Some(None) = components.last() {
            components.push(Some(vec![None]));
        }
        Some(Self(components))
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        // Most rules end in a literal, which settles most paths.
        if let Some(Some([.., Some(Token::Byte(last))])) = self.0.last().map(Option::as_deref)
            && path.last() != Some(last)
        {
            return false;
        }
        matches_all(&self.0, path.split(|&byte| byte == b'/'), |tokens, name| {
            matches_all(tokens, name.iter(), |token, &byte| match token {
                Token::Byte(own) => *own == byte,
                Token::Any => true,
                Token::Set(members) => members[usize::from(byte)],
            })
        })
    }
}

fn component(tokens: Component) -> Option<Component> {
    (tokens.len() < 2 || tokens.iter().any(Option::is_some)).then_some(tokens)
}

/// After a mismatch only the latest star takes another item, so the time is never exponential.
fn matches_all<P, T>(
    pattern: &[Option<P>],
    mut items: impl Iterator<Item = T> + Clone,
    matches_one: impl Fn(&P, T) -> bool,
) -> bool {
    let (mut at, mut after_star) = (0, None);
    loop {
        let is_match = match pattern.get(at) {
            Some(None) => {
                after_star = Some((at + 1, items.clone()));
                true
            }
            Some(Some(one)) => items.next().is_some_and(|item| matches_one(one, item)),
            None if items.next().is_none() => return true,
            None => false,
        };
        at += 1;
        if !is_match {
            let Some((resume, rest)) = &mut after_star else { return false };
            if rest.next().is_none() {
                return false;
            }
            (at, items) = (*resume, rest.clone());
        }
    }
}

/// Reads what follows a `[`, through its `]`.
fn set(text: &mut &[u8], ignores_case: bool) -> Option<Box<[bool; 256]>> {
    let is_negated = matches!(text, [b'!' | b'^', ..]);
    *text = &text[usize::from(is_negated)..];
    let (mut members, mut previous) = (Box::new([is_negated; 256]), None);
    let mut add = |byte: u8| members[usize::from(byte)] = !is_negated;
    // Git folds the case of ranges and classes, but not that of single members.
    let cases = |byte: u8| [byte, if ignores_case { byte.to_ascii_lowercase() } else { byte }];
    // A `]` in first place is a member.
    loop {
        let (class, after_class) = class_name(text).unzip();
        previous = match (previous, *text) {
            (Some(low), [b'-', after @ ..]) if !after.starts_with(b"]") => {
                *text = after;
                (low..=escaped(text)?).flat_map(cases).for_each(&mut add);
                None
            }
            _ if class.is_some() => {
                *text = after_class?;
                (0..=u8::MAX).filter(class_test(class?)?).flat_map(cases).for_each(&mut add);
                None
            }
            _ => Some(escaped(text)?).inspect(|&byte| add(byte)),
        };
        if let Some(rest) = text.strip_prefix(b"]") {
            *text = rest;
            return Some(members);
        }
    }
}

fn escaped(text: &mut &[u8]) -> Option<u8> {
    match text.split_off_first()? {
        b'\\' => text.split_off_first().copied(),
        &byte => Some(byte),
    }
}

/// The name in a leading `[:name:]`, and what follows it.
fn class_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = text.strip_prefix(b"[:")?;
    let end = memchr::memchr(b']', rest)?;
    Some((rest[..end].strip_suffix(b":")?, &rest[end + 1..]))
}

fn class_test(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| (b' '..=b'~').contains(byte),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| b" \t\n\r".contains(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
