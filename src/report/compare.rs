//! Pairs and groups as text, JSON or CSV.

use std::path::Path;
use std::sync::Arc;

use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithm;
use crate::core::text::{self, Output, Part, json};
use crate::digest::similarity;
use crate::report::Style;

/// What a file, or an entry of a list, is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// Its path as given, or its name as listed.
    pub name: Vec<u8>,
    /// The list that it came from.
    pub list: Option<Arc<Path>>,
}

pub struct Writer {
    output: Output,
    style: Style,
    /// Whether names alone would leave it unclear which list each came from.
    names_lists: bool,
    is_distance: bool,
    groups: u64,
}

impl Writer {
    pub fn new(output: Output, style: Style, names_lists: bool) -> Self {
        Self { output, style, names_lists, is_distance: false, groups: 0 }
    }

    pub fn begin(&mut self, algorithm: Algorithm, has_groups: bool) -> Result<()> {
        self.is_distance =
            matches!(algorithm, Algorithm::Similarity(kind) if similarity::is_distance(kind));
        let header = match (self.style, has_groups, self.names_lists) {
            (Style::Text | Style::Json, ..) => return Ok(()),
            (Style::Csv, false, false) => "a,b,score",
            (Style::Csv, false, true) => "a,b,score,a_list,b_list",
            (Style::Csv, true, false) => "group,path",
            (Style::Csv, true, true) => "group,path,list",
        };
        self.output.report(&[Part::Text(header)])
    }

    pub fn pair(&mut self, a: &Label, b: &Label, score: u32) -> Result<()> {
        match self.style {
            Style::Text => {
                let ([a0, a1, a2], [b0, b1, b2]) = (self.parts(a), self.parts(b));
                let opening = if self.is_distance { " (distance " } else { " (" };
                let mut digits = itoa::Buffer::new();
                let [verb, opening, score, closing] =
                    [" matches ", opening, digits.format(score), ")"].map(Part::Text);
                return self
                    .output
                    .report(&[a0, a1, a2, verb, b0, b1, b2, opening, score, closing]);
            }
            Style::Json => {
                let lists = [("a_list", self.list(a)), ("b_list", self.list(b))];
                let mut object = json::Object::new(self.output.line());
                object.name("a", &a.name).name("b", &b.name).number("score", score.into());
                for (key, list) in lists {
                    list.map(|list| object.name(key, list));
                }
            }
            Style::Csv => {
                for label in [a, b] {
                    self.output.csv_name(&label.name);
                    self.output.line().push(b',');
                }
                text::number(self.output.line(), score.into());
                self.list_cell(a);
                self.list_cell(b);
            }
        }
        self.output.end_line()
    }

    pub fn group(&mut self, labels: &[&Label]) -> Result<()> {
        self.groups += 1;
        match self.style {
            Style::Text => {
                if self.groups > 1 {
                    self.output.end_line()?;
                }
                labels.iter().try_for_each(|label| self.output.report(&self.parts(label)))
            }
            Style::Json => {
                let paths: Vec<_> = labels.iter().map(|label| &label.name[..]).collect();
                let lists: Vec<_> =
                    labels.iter().map(|l| self.list(l).unwrap_or_default()).collect();
                let mut object = json::Object::new(self.output.line());
                object.number("group", self.groups).names("paths", &paths);
                if self.names_lists {
                    object.names("lists", &lists);
                }
                drop(object);
                self.output.end_line()
            }
            Style::Csv => labels.iter().try_for_each(|label| {
                text::number(self.output.line(), self.groups);
                self.output.line().push(b',');
                self.output.csv_name(&label.name);
                self.list_cell(label);
                self.output.end_line()
            }),
        }
    }

    pub fn finish(self) -> Result<()> {
        self.output.finish()
    }

    fn list<'a>(&self, label: &'a Label) -> Option<&'a [u8]> {
        label.list.as_deref().filter(|_| self.names_lists).map(names::bytes)
    }

    /// `NAME`, or `LIST:NAME`.
    fn parts<'a>(&self, label: &'a Label) -> [Part<'a>; 3] {
        match self.list(label) {
            Some(list) => [Part::Name(list), Part::Text(":"), Part::Name(&label.name)],
            None => [Part::Text(""), Part::Text(""), Part::Name(&label.name)],
        }
    }

    fn list_cell(&mut self, label: &Label) {
        if self.names_lists {
            self.output.line().push(b',');
            self.output.csv_name(self.list(label).unwrap_or_default());
        }
    }
}
