//! Follows a crate's `mod` lines on every platform at once, and finds the file that defines each name in use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::tokens::{Token, product_tokens};

/// The text of each file, by its path below `src/`.
pub type Sources = BTreeMap<String, String>;

/// The segments of a path such as `crate::list::Entry`. A module is known by its whole path.
type Segments<'a> = Vec<&'a str>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "src/{}:{}", self.file, self.line)
    }
}

/// A name, used in one file and defined in another.
pub struct Dependency<'a> {
    pub from: Place<'a>,
    pub name: &'a str,
    pub defined_in: &'a str,
    /// It stands in a `pub use` line.
    pub reexport: bool,
}

#[derive(Default)]
struct Module<'a> {
    /// Each name with its file, or files where platforms differ.
    items: Vec<(&'a str, &'a str)>,
    /// What `use` lines bring in, by its name here. A glob's name is `*`.
    imports: Vec<(&'a str, Segments<'a>)>,
}

struct Mention<'a> {
    place: Place<'a>,
    module: Segments<'a>,
    path: Segments<'a>,
    reexport: bool,
}

#[derive(Default)]
pub struct Crate<'a> {
    modules: BTreeMap<Segments<'a>, Module<'a>>,
    mentions: Vec<Mention<'a>>,
    pub unsafe_code: Vec<Place<'a>>,
}

impl<'a> Crate<'a> {
    pub fn read(sources: &'a Sources) -> Self {
        let mut this = Self::default();
        this.read_file(sources, "lib.rs", vec!["crate"]);
        this
    }

    pub fn dependencies(&self) -> Vec<Dependency<'a>> {
        let mut found = Vec::new();
        for Mention { place, module, path, reexport } in &self.mentions {
            for (name, defined_in) in self.resolve(module, path, &mut BTreeSet::new()) {
                if defined_in != place.file {
                    found.push(Dependency { from: *place, name, defined_in, reexport: *reexport });
                }
            }
        }
        found
    }

    /// The items that `path` names, as seen from `module`, each with its file. None for another crate's.
    fn resolve(
        &self,
        module: &[&'a str],
        path: &[&'a str],
        tried: &mut BTreeSet<(Segments<'a>, Segments<'a>)>,
    ) -> Vec<(&'a str, &'a str)> {
        let (Some((&first, rest)), Some(scope)) = (path.split_first(), self.modules.get(module))
        else {
            return vec![];
        };
        // Globs may import each other, and `use name::name` imports what it begins with.
        if path.len() > 16 || !tried.insert((module.to_vec(), path.to_vec())) {
            return vec![];
        }
        let inner = match first {
            "crate" => vec![first],
            "self" => module.to_vec(),
            "super" => module[..module.len() - 1].to_vec(),
            _ => [module, &[first]].concat(),
        };
        if !rest.is_empty() && self.modules.contains_key(&inner) {
            return self.resolve(&inner, rest, tried);
        }
        let mut found: Vec<_> =
            scope.items.iter().filter(|(name, _)| *name == first).copied().collect();
        let imported = scope.imports.iter().any(|(name, _)| *name == first);
        let (wanted, tail) =
            if imported || !found.is_empty() { (first, rest) } else { ("*", path) };
        for (_, target) in scope.imports.iter().filter(|(name, _)| *name == wanted) {
            found.extend(self.resolve(module, &[target, tail].concat(), tried));
        }
        found
    }

    fn read_file(&mut self, sources: &'a Sources, path: &str, mut module: Segments<'a>) {
        let Some((file, source)) = sources.get_key_value(path) else { return };
        let tokens = product_tokens(source);
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        let before = |at: usize, count: usize| text(at.wrapping_sub(count));
        // For each open brace, whether it is that of a module.
        let mut braces = Vec::new();
        let mut path_attributes = Vec::new();
        let mut at = 0;
        self.modules.entry(module.clone()).or_default();
        while let Some(token) = tokens.get(at) {
            let (place, next) = (Place { file, line: token.line }, text(at + 1));
            let at_top = braces.last().is_none_or(|&of_module| of_module);
            let names_next = tokens.get(at + 1).is_some_and(Token::is_word);
            match token.text {
                "{" => braces.push(before(at, 2) == "mod"),
                "}" => module.truncate(module.len() - usize::from(braces.pop() == Some(true))),
                "unsafe" => self.unsafe_code.push(place),
                "path" if at_top && next == "=" => {
                    path_attributes.push(text(at + 2).trim_matches('"'))
                }
                "mod" if text(at + 2) == "{" => {
                    module.push(next);
                    self.modules.entry(module.clone()).or_default();
                }
                "mod" => {
                    for child in module_files(file, next, &std::mem::take(&mut path_attributes)) {
                        self.read_file(sources, &child, [&module[..], &[next]].concat());
                    }
                }
                "use" if next != "<" => {
                    let reexport = before(at, 1) == "pub" || before(at, 1) == ")";
                    let mut imports = Vec::new();
                    at = use_tree(&tokens, at + 1, Vec::new(), &mut imports);
                    for (_, path) in &imports {
                        self.mentions.push(Mention {
                            place,
                            module: module.clone(),
                            path: path.clone(),
                            reexport,
                        });
                    }
                    self.modules.entry(module.clone()).or_default().imports.extend(imports);
                }
                "struct" | "enum" | "trait" | "type" | "fn" | "const" | "static"
                    if names_next && next != "fn" =>
                {
                    if at_top {
                        self.modules.entry(module.clone()).or_default().items.push((next, file));
                    }
                    at += usize::from(text(at + 2) != "::");
                }
                first
                    if token.is_word()
                        && before(at, 1) != "::"
                        && (before(at, 1) != "." || before(at, 2) == ".") =>
                {
                    let mut path = vec![first];
                    while text(at + 1) == "::" && tokens[at + 2].is_word() {
                        at += 2;
                        path.push(text(at));
                    }
                    // A lone lower-case word is a variable or a field, unless it is called.
                    if next == "::" || next == "(" || first.starts_with(char::is_uppercase) {
                        self.mentions.push(Mention {
                            place,
                            module: module.clone(),
                            path,
                            reexport: false,
                        });
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }
}

/// The files in which `mod name;` in `parent` may find its module.
fn module_files(parent: &str, name: &str, path_attributes: &[&str]) -> Vec<String> {
    let beside = &parent[..parent.rfind('/').map_or(0, |slash| slash + 1)];
    let below = match &parent[beside.len()..] {
        "lib.rs" | "mod.rs" => beside.to_owned(),
        _ => parent.replace(".rs", "/"),
    };
    let stated = path_attributes.iter().map(|path| format!("{beside}{path}"));
    stated.chain([format!("{below}{name}.rs"), format!("{below}{name}/mod.rs")]).collect()
}

/// Reads a tree such as `a::{b, c as d, e::*}` into `imports`, and returns where the next token is.
fn use_tree<'a>(
    tokens: &[Token<'a>],
    mut at: usize,
    mut path: Segments<'a>,
    imports: &mut Vec<(&'a str, Segments<'a>)>,
) -> usize {
    let mut name = None;
    loop {
        match tokens[at].text {
            "{" => {
                while tokens[at].text != "}" {
                    at = use_tree(tokens, at + 1, path.clone(), imports);
                }
            }
            "," | "}" | ";" => {
                imports.extend(name.map(|name| (name, path)));
                return at;
            }
            "::" if tokens[at + 1].text == "{" => name = None,
            "::" => {}
            "*" => name = Some("*"),
            "as" => {
                at += 1;
                name = Some(tokens[at].text);
            }
            "self" if !path.is_empty() => name = path.last().copied(),
            segment => {
                path.push(segment);
                name = Some(segment);
            }
        }
        at += 1;
    }
}
