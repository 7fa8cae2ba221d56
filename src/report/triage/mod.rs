//! The report of `triage`.

mod finding;
mod words;

pub use finding::{Class, Content, Finding, Match, Relation, Role, Tally};
pub use words::summary;

use super::Style;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::{self, Output, Part, json};

pub struct Writer {
    output: Output,
    style: Style,
    /// The digests that a CSV row has cells for.
    columns: Algorithms,
    explanation: Vec<u8>,
}

impl Writer {
    /// `columns` holds every digest that a finding may have to show.
    pub fn begin(mut output: Output, style: Style, columns: &Algorithms) -> Result<Self> {
        if style == Style::Csv {
            let rest = "lists,known_name,package,score,conflict,details";
            output
                .line()
                .extend_from_slice(format!("status,path,size,{columns},{rest}").as_bytes());
            output.end_line()?;
        }
        Ok(Self { output, style, columns: columns.clone(), explanation: Vec::new() })
    }

    pub fn finding(&mut self, finding: &Finding<'_>) -> Result<()> {
        match self.style {
            Style::Text => return self.text(finding),
            Style::Json => json_finding(self.output.line(), finding),
            Style::Csv => self.csv(finding),
        }
        self.output.end_line()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    /// CSV has no place for the summary.
    pub fn finish(mut self, tally: &Tally) -> Result<()> {
        match self.style {
            Style::Text => self.output.report(&[Part::Text(&summary(tally))])?,
            Style::Json => {
                json_summary(self.output.line(), tally);
                self.output.end_line()?;
            }
            Style::Csv => {}
        }
        self.output.finish()
    }

    fn text(&mut self, finding: &Finding<'_>) -> Result<()> {
        self.explanation.clear();
        words::explain(&mut self.explanation, finding);
        self.output.report(&[
            Part::Text(finding.class.word()),
            Part::Text(" "),
            Part::Name(&self.explanation),
            Part::Name(names::bytes(finding.path)),
        ])
    }

    fn csv(&mut self, finding: &Finding<'_>) {
        let Self { output, columns, explanation, .. } = self;
        let name_cell = |output: &mut Output, name: &[u8]| {
            output.line().push(b',');
            output.csv_name(name);
        };
        let number_cell = |output: &mut Output, number: Option<u64>| {
            output.line().push(b',');
            number.inspect(|&number| text::number(output.line(), number));
        };
        output.line().extend_from_slice(finding.class.word().as_bytes());
        name_cell(output, names::bytes(finding.path));
        number_cell(output, finding.content.map(|content| content.record.size));
        for &column in columns.iter() {
            let found = finding.content.and_then(|it| it.digests().find(|it| it.0 == column)?.1);
            match found.unwrap_or_default() {
                text if !column.is_exact() => name_cell(output, text),
                bytes => {
                    output.line().push(b',');
                    text::hex(output.line(), bytes);
                }
            }
        }
        let mut lists: Vec<_> = finding.matches.iter().map(|it| names::bytes(it.list)).collect();
        lists.dedup();
        name_cell(output, &lists.join(&b"; "[..]));
        let first = finding.matches.first();
        name_cell(output, first.and_then(|it| it.name).unwrap_or_default());
        name_cell(output, first.and_then(|it| it.package).unwrap_or_default());
        number_cell(output, finding.score().map(u64::from));
        name_cell(output, if finding.is_conflict() { b"yes" } else { b"" });
        explanation.clear();
        words::explain(explanation, finding);
        name_cell(output, explanation.trim_ascii_end());
    }
}

fn json_finding(line: &mut Vec<u8>, finding: &Finding<'_>) {
    let mut object = json::Object::new(line);
    object.text("status", finding.class.word()).name("path", names::bytes(finding.path));
    if let Some(content) = finding.content {
        object.number("size", content.record.size);
        for (algorithm, digest) in content.digests() {
            object.digest(&algorithm.to_string(), algorithm, digest);
        }
    }
    if let Some(score) = finding.score() {
        object.number("score", score.into());
    }
    if finding.is_conflict() {
        object.key("conflict").extend_from_slice(b"true");
    }
    if let Some(note) = finding.note {
        object.text("note", note);
    }
    json::array(object.key("lists"), finding.matches, json_match);
}

fn json_match(line: &mut Vec<u8>, known: &Match<'_>) {
    let mut object = json::Object::new(line);
    object.name("list", names::bytes(known.list)).text("role", known.role.class().word());
    let source = known.source.map(names::bytes);
    for (key, label) in [("source", source), ("name", known.name), ("package", known.package)] {
        label.inspect(|label| _ = object.name(key, label));
    }
    match known.relation {
        Relation::Exact => _ = object.text("match", "exact"),
        Relation::Collision { agrees, differs, size_differs } => {
            object.text("match", "collision");
            let word = |line: &mut Vec<u8>, word: String| json::string(line, &word);
            json::array(object.key("agrees"), agrees.iter().map(ToString::to_string), word);
            json::array(object.key("differs"), words::differences(differs, size_differs), word);
        }
        Relation::Similar { algorithm, score } => {
            object.text("match", "similar").text("algorithm", algorithm.name());
            object.number("score", score.into());
        }
    }
}

fn json_summary(line: &mut Vec<u8>, tally: &Tally) {
    let mut outer = json::Object::new(line);
    let mut counts = outer.object("summary");
    for class in Class::ALL {
        counts.number(class.word(), tally.of(class));
    }
}
