//! Reads an XML document as a tree of elements, and writes elements.

use quick_xml::events::Event;

use crate::core::text::xml;
use crate::list::resolve_entity;

const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Element {
    /// Without any prefix.
    pub name: String,
    attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// The document's root, which must be called `name`.
    pub fn parse(document: &[u8], name: &str) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(document);
        let mut reader = quick_xml::Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        let (mut outer, mut current) = (Vec::new(), Self::default());
        loop {
            match reader.read_event().map_err(|error| format!("malformed XML: {error}"))? {
                Event::Start(_) if outer.len() == DEEPEST => {
                    return Err("its elements nest too deeply".into());
                }
                Event::Start(tag) => {
                    let attributes = tag.attributes().flatten();
                    let attributes =
                        attributes.map(|it| (it.key.local_name().as_ref().into(), it.value.into()));
                    let (name, attributes) =
                        (tag.local_name().as_ref().into(), attributes.collect());
                    outer.push(std::mem::replace(
                        &mut current,
                        Self { name, attributes, ..Self::default() },
                    ));
                }
                Event::End(_) => {
                    let inner = std::mem::replace(&mut current, outer.pop().unwrap_or_default());
                    current.children.push(inner);
                }
                Event::Text(text) => current.text += &text.xml10_content(),
                Event::CData(text) => current.text += &text.xml10_content(),
                Event::GeneralRef(reference) => {
                    let character = resolve_entity(&reference);
                    current.text.push(character.ok_or("it uses an entity that is not defined")?);
                }
                Event::Eof if !outer.is_empty() => return Err("it is cut short".into()),
                Event::Eof => {
                    let root = current.children.pop().filter(|root| root.name == name);
                    return root.ok_or_else(|| format!("it is no <{name}> document"));
                }
                _ => {}
            }
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == name).map(|it| &*it.1)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The text of the first child of this name.
    pub fn text_of<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next().map(|child| &*child.text)
    }
}

/// Whether XML can hold this text.
pub fn can_hold(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| text.chars().all(xml::is_allowed))
}

/// An element of text, on a line of its own. `tag` may have attributes after its name.
pub fn leaf(tag: &str, text: impl AsRef<[u8]>) -> String {
    let mut escaped = Vec::new();
    xml::text(&mut escaped, text.as_ref());
    format!("<{tag}>{}</{}>\n", String::from_utf8_lossy(&escaped), name_in(tag))
}

/// An element of elements, or nothing if there are none, since the schema allows no empty one.
pub fn branch(tag: &str, children: impl IntoIterator<Item = String>) -> String {
    let inner = String::from_iter(children);
    if inner.is_empty() { inner } else { format!("<{tag}>\n{inner}</{}>\n", name_in(tag)) }
}

pub fn document(root: &str, children: impl IntoIterator<Item = String>) -> String {
    format!("{}\n{}", xml::DECLARATION, branch(root, children))
}

fn name_in(tag: &str) -> &str {
    tag.split(' ').next().unwrap_or(tag)
}
