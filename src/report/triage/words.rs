//! Matches and totals in words.

use super::finding::{Class, Finding, Match, Relation, Tally};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::digest::similarity;

/// Appends each match, and any note, in square brackets and followed by a space.
/// Names are appended as they are: the caller must spell the result as it would a name.
pub fn explain(text: &mut Vec<u8>, finding: &Finding<'_>) {
    for known in finding.matches {
        text.push(b'[');
        relation(text, finding.class, known);
        entry(text, known);
        text.extend_from_slice(b"] ");
    }
    if let Some(note) = finding.note {
        text.extend_from_slice(format!("[{note}] ").as_bytes());
    }
}

fn relation(text: &mut Vec<u8>, class: Class, known: &Match<'_>) {
    let role = known.role.class().word();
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
pub fn differences(differs: &Algorithms, size_differs: bool) -> Vec<String> {
    differs.iter().map(ToString::to_string).chain(size_differs.then(|| "size".into())).collect()
}

/// `LIST (SOURCE): NAME, PACKAGE`, with whatever is known of those.
fn entry(text: &mut Vec<u8>, known: &Match<'_>) {
    text.extend_from_slice(names::bytes(known.list));
    if let Some(source) = known.source {
        for part in [b" (", names::bytes(source), b")"] {
            text.extend_from_slice(part);
        }
    }
    for (label, lead) in [known.name, known.package].into_iter().flatten().zip([b": ", b", "]) {
        text.extend_from_slice(lead);
        text.extend_from_slice(label);
    }
}

/// Such as `9 files: 6 good, 1 bad, 2 unknown`.
pub fn summary(tally: &Tally) -> String {
    let classes = Class::ALL.into_iter().filter(|&class| tally.of(class) > 0);
    let counts: Vec<_> = classes.map(|it| format!("{} {}", tally.of(it), it.word())).collect();
    match tally.total() {
        0 => "0 files".into(),
        1 => format!("1 file: {}", counts.join(", ")),
        total => format!("{total} files: {}", counts.join(", ")),
    }
}
