//! The files of `triage`.

use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{Field, FieldValue, Part, field};
use crate::digest::similarity;
use crate::jobs::event::triage::{Class, ClassCounts, Classified, FileDigests, Match, Relation};
use crate::report::describe::{Describe, EachLine, EachRow, Headline, Totals};

pub fn columns(digests: &Algorithms, times: &[&str]) -> Vec<String> {
    let mut columns = Vec::from(["status", "path", "size"].map(String::from));
    columns.extend(digests.iter().map(ToString::to_string));
    columns.extend(times.iter().map(ToString::to_string));
    columns.extend(
        ["lists", "known_name", "package", "score", "conflict", "details"].map(String::from),
    );
    columns
}

impl Describe for Classified<'_> {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: self.class.into_str(), path: names::bytes(self.path) })
    }

    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let (status, path) =
            (Part::Text(self.class.into_str()), Part::Name(names::bytes(self.path)));
        line(&[status, Part::Text(" "), Part::Name(&explanation(self)), path])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let mut fields = shared_fields(self);
        fields.push(field("note", self.note));
        fields.push(field("lists", FieldValue::list(self.matches.iter().map(match_fields))));
        object(&fields)
    }

    /// A cell holds no list, so only the first match has its name and package in cells.
    fn rows(&self, row: &mut EachRow) -> Result<()> {
        let mut lists: Vec<_> = self.matches.iter().map(|it| names::bytes(it.list)).collect();
        lists.dedup();
        let (lists, details) = (lists.join(&b"; "[..]), explanation(self));
        let mut fields = shared_fields(self);
        fields.extend([
            field("lists", &lists[..]),
            field("known_name", self.matches.first().and_then(|it| it.name)),
            field("package", self.matches.first().and_then(|it| it.package)),
            field("details", details.trim_ascii_end()),
        ]);
        row(&fields)
    }
}

/// What an object and a row have in common.
fn shared_fields<'a>(file: &'a Classified) -> Vec<Field<'a>> {
    let mut fields = Vec::with_capacity(12);
    fields.extend(file.headline().into_iter().flat_map(Headline::fields));
    if let Some(FileDigests { record, columns, relevant }) = file.content {
        fields.push(field("size", record.size));
        let digests = columns.iter().copied().zip(record.digests.iter());
        for (algorithm, digest) in digests.filter(|(it, _)| relevant.contains(it)) {
            fields.push(field(algorithm.to_string(), FieldValue::digest(algorithm, digest)));
        }
    }
    fields.extend(file.times.into_iter().flat_map(|times| times.fields()));
    fields.push(field("score", file.score()));
    fields.push(field("conflict", file.is_conflict().then_some(true)));
    fields
}

fn match_fields<'a>(known: &Match<'a>) -> Vec<Field<'a>> {
    let mut fields = Vec::with_capacity(8);
    fields.extend([
        field("list", names::bytes(known.list)),
        field("role", known.role.into_str()),
        field("source", known.source.map(names::bytes)),
        field("name", known.name),
        field("package", known.package),
    ]);
    match known.relation {
        Relation::Exact => fields.push(field("match", "exact")),
        Relation::Collision { agrees, differs, size_differs } => fields.extend([
            field("match", "collision"),
            field("agrees", FieldValue::list(agrees.iter().map(ToString::to_string))),
            field("differs", FieldValue::list(differences(differs, size_differs))),
        ]),
        Relation::Similar { algorithm, score } => fields.extend([
            field("match", "similar"),
            field("algorithm", algorithm.name()),
            field("score", score),
        ]),
    }
    fields
}

/// Each match, and any note, in square brackets and followed by a space. The names in it are not
/// escaped, so it must be written as a name.
fn explanation(file: &Classified) -> Vec<u8> {
    let mut text = Vec::with_capacity(128 * file.matches.len());
    for known in file.matches {
        text.push(b'[');
        relation(&mut text, file.class, known);
        entry(&mut text, known);
        text.extend_from_slice(b"] ");
    }
    if let Some(note) = file.note {
        text.extend_from_slice(format!("[{note}] ").as_bytes());
    }
    text
}

fn relation(text: &mut Vec<u8>, class: Class, known: &Match<'_>) {
    let role = known.role.into_str();
    let words = match known.relation {
        Relation::Exact if known.class() == class => return,
        Relation::Exact => format!("conflict: {role} in "),
        Relation::Collision { agrees, differs, size_differs } => {
            let differs = differences(differs, size_differs).join(",");
            format!("{agrees} agrees but not {differs}: {role} in ")
        }
        Relation::Similar { algorithm, score } => {
            let measure = if similarity::is_distance(algorithm) { "distance" } else { "score" };
            format!("{} {measure} {score} in ", algorithm.name())
        }
    };
    text.extend_from_slice(words.as_bytes());
}

/// The names of what differs in a collision.
fn differences(differs: &Algorithms, size_differs: bool) -> Vec<String> {
    differs.iter().map(ToString::to_string).chain(size_differs.then(|| "size".into())).collect()
}

/// `LIST (SOURCE): NAME, PACKAGE`, with whatever is known of those.
fn entry(text: &mut Vec<u8>, known: &Match<'_>) {
    text.extend_from_slice(names::bytes(known.list));
    if let Some(source) = known.source {
        text.extend([b" (", names::bytes(source), b")"].into_iter().flatten());
    }
    for (label, lead) in [known.name, known.package].into_iter().flatten().zip([b": ", b", "]) {
        text.extend_from_slice(lead);
        text.extend_from_slice(label);
    }
}

/// Such as `9 files: 6 good, 1 bad, 2 unknown`.
pub fn totals(classes: &ClassCounts) -> Totals {
    let counts = Vec::from(Class::ALL.map(|class| (class.into_str(), classes.of(class))));
    let sentence = match classes.total() {
        0 => "0 files".into(),
        1 => format!("1 file: {}", Totals::listed(&counts)),
        total => format!("{total} files: {}", Totals::listed(&counts)),
    };
    Totals { details: Vec::new(), counts, sentence }
}
