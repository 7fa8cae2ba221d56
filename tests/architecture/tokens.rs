//! Splits Rust source into words and marks, without comments, literals or test-only items.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }
}

/// The tokens of the code that is built into the product. A string stays one token, with its quotes.
pub fn product_tokens(source: &str) -> Vec<Token<'_>> {
    let tokens = split(source);
    let (mut kept, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        if is_test_attribute(&tokens[at..]) {
            at += item_length(&tokens[at..]);
        } else {
            kept.push(tokens[at]);
            at += 1;
        }
    }
    kept
}

fn split(mut rest: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while !rest.is_empty() {
        let (text, after) = rest.split_at(token_length(rest));
        if !text.trim().is_empty() && !text.starts_with("//") && !text.starts_with("/*") {
            tokens.push(Token { text, line });
        }
        line += text.matches('\n').count();
        rest = after;
    }
    tokens
}

fn token_length(text: &str) -> usize {
    let through = |from: usize, end: &str| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let hashes = text[word..].bytes().take_while(|&byte| byte == b'#').count();
    let mut characters = text.char_indices();
    match text.as_bytes() {
        [b'/', b'/', ..] => through(2, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b':', b':', ..] => 2,
        [b'\'', b'\\', ..] => through(3, "'"),
        // Otherwise the quote begins a lifetime.
        [b'\'', ..] if text.chars().nth(2) == Some('\'') => through(1, "'"),
        [b'"', ..] => {
            let mut escaped = true;
            let end = characters.find(|&(_, c)| {
                let closes = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            });
            end.map_or(text.len(), |(at, _)| at + 1)
        }
        _ if matches!(&text[..word], "r" | "br" | "cr")
            && text[word + hashes..].starts_with('"') =>
        {
            through(word + hashes + 1, &format!("\"{}", "#".repeat(hashes)))
        }
        _ if word > 0 => word,
        _ => characters.nth(1).map_or(text.len(), |(at, _)| at),
    }
}

fn is_test_attribute(tokens: &[Token]) -> bool {
    if tokens[0].text != "#" {
        return false;
    }
    let attribute: String =
        tokens.iter().map(|token| token.text).take_while(|&text| text != "]").collect();
    ["#[cfg(test)", "#[cfg(fuzzing)", "#[cfg(all(test,", "#[cfg(any(test,fuzzing))"]
        .iter()
        .any(|start| attribute.starts_with(start))
}

/// The length of the item, field or statement that `tokens` begin with.
fn item_length(tokens: &[Token]) -> usize {
    let (mut depth, mut is_item) = (0, false);
    for (at, token) in tokens.iter().enumerate() {
        match (token.text, depth) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", 0) => return at,
            ("}", 1) | (";", 0) => return at + 1,
            (")" | "]" | "}", _) => depth -= 1,
            ("fn" | "impl" | "struct" | "enum" | "trait" | "type", 0) => is_item = true,
            (",", 0) if !is_item => return at + 1,
            _ => {}
        }
    }
    tokens.len()
}
