//! Checks the files that a list names, as `sha256sum -c` does.

use std::collections::BTreeMap;
use std::io;
use std::iter::once;
use std::path::Path;

use itertools::Itertools;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::either;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::engine::Engine;
use crate::fixity::paths::quoted;
use crate::fixity::verdict::Status;
use crate::jobs::event::check::{CheckBasis, CheckVerdict, CheckedFile};
use crate::jobs::event::{Event, Listener, NoticeKind, Standing};
use crate::jobs::named::{self, STDIN};
use crate::list::{self, CheckLine, ClaimedDigest, DigestColumn, ListedFile};

#[derive(Clone, Copy, Debug)]
pub struct CheckOptions {
    pub ignore_missing: bool,
    /// The rules are those of the verb `check`: an absent file is a finding, as in an audit, and not
    /// only unreadable.
    pub is_verb: bool,
    /// A malformed line fails the list, and is named.
    pub strict: bool,
    pub names_malformed_lines: bool,
    pub warns_at_the_end: bool,
}

impl CheckOptions {
    /// Those of the verb `check`, unless it is told otherwise.
    pub const VERB: Self = Self {
        ignore_missing: false,
        is_verb: true,
        strict: true,
        names_malformed_lines: false,
        warns_at_the_end: true,
    };
}

/// `path` names the list.
pub fn run(
    engine: &Engine,
    path: &Path,
    lines: impl Iterator<Item = Result<CheckLine>>,
    options: CheckOptions,
    listener: &mut Listener,
) -> Result<()> {
    let mut lines = lines.map_ok(|line| refuse_second_stdin(path, line)).peekable();
    let mut checker = Checker { options, listener, counts: CheckCounts::default() };
    let mut settled = Unlabelled::default();
    while let Some(line) = lines.next() {
        let file = match line? {
            CheckLine::File(file) => file,
            CheckLine::Malformed(error) => {
                checker.malformed(&error)?;
                continue;
            }
        };
        let Some(algorithms) = settled.of(&file) else {
            let (algorithms, read) = settled.try_candidates(engine, &file)?;
            checker.file(&file, &algorithms, read, &settled)?;
            continue;
        };
        // One run of the engine takes all the lines that follow and need no other algorithm.
        let fits = |line: &Result<CheckLine>| match line {
            Ok(CheckLine::File(file)) => {
                let is_computed = |own: Algorithms| own.iter().all(|it| algorithms.contains(it));
                file.name != STDIN && settled.of(file).is_some_and(is_computed)
            }
            other => other.is_ok(),
        };
        let run = once(CheckLine::File(file)).chain(lines.peeking_take_while(fits).flatten());
        named::hash(engine, &algorithms, run, name_of, |line, read| match line {
            CheckLine::Malformed(error) => checker.malformed(&error),
            CheckLine::File(file) => checker.file(&file, &algorithms, read, &settled),
        })?;
    }
    checker.conclude(path, &settled)
}

fn name_of(line: &CheckLine) -> Option<&[u8]> {
    if let CheckLine::File(file) = line { Some(&file.name) } else { None }
}

fn refuse_second_stdin(list: &Path, line: CheckLine) -> CheckLine {
    if name_of(&line) == Some(STDIN) && list::is_stdin(list) {
        let problem = "standard input is the list, so it cannot be checked too";
        return CheckLine::Malformed(Error::damaged(list, None, problem));
    }
    line
}

/// The columns whose algorithm the list does not state, as far as its files have settled them.
#[derive(Default)]
struct Unlabelled(BTreeMap<usize, DigestColumn>);

impl Unlabelled {
    fn candidates<'a>(&'a self, digest: &'a ClaimedDigest) -> impl Iterator<Item = Algorithm> {
        self.0.get(&digest.column.index).unwrap_or(&digest.column).possible()
    }

    /// `None` while one of the file's digests is in doubt.
    fn of(&self, file: &ListedFile) -> Option<Algorithms> {
        file.digests.iter().map(|it| self.candidates(it).exactly_one().ok()).collect()
    }

    /// If the record matches the file, the algorithm of each of its digests.
    fn match_of(
        &self,
        file: &ListedFile,
        computed: &Algorithms,
        record: &Record,
    ) -> Option<Vec<Algorithm>> {
        let digest = |algorithm| record.digest(computed, algorithm);
        let algorithm = |claimed: &ClaimedDigest| {
            self.candidates(claimed).find(|&it| digest(it) == Some(&claimed.bytes))
        };
        file.size.is_none_or(|size| size == record.size).then_some(())?;
        file.digests.iter().map(algorithm).collect()
    }

    /// Reads a file for the likeliest algorithms, and again for the others only if those fail.
    /// What may not be read twice, such as a pipe, is read once for all.
    fn try_candidates(
        &mut self,
        engine: &Engine,
        file: &ListedFile,
    ) -> Result<(Algorithms, io::Result<Record>)> {
        for ClaimedDigest { column, .. } in &file.digests {
            self.0.entry(column.index).or_insert_with(|| column.clone());
        }
        let can_be_reread = file.name != STDIN && names::to_path(&file.name).is_file();
        let mut most = if can_be_reread { 1 } else { usize::MAX };
        loop {
            let tried = file.digests.iter().flat_map(|it| self.candidates(it).take(most));
            let algorithms = tried.collect();
            let read = named::hash_one(engine, &algorithms, &file.name)?;
            let matched = read.as_ref().ok().and_then(|it| self.match_of(file, &algorithms, it));
            for (digest, &algorithm) in file.digests.iter().zip(matched.iter().flatten()) {
                self.0.entry(digest.column.index).and_modify(|it| it.settle(algorithm));
            }
            if read.is_err() || matched.is_some() || most == usize::MAX {
                return Ok((algorithms, read));
            }
            most = usize::MAX;
        }
    }
}

#[derive(Default)]
struct CheckCounts {
    well_formed: u64,
    malformed: u64,
    matched: u64,
    differing: u64,
    unread: u64,
    missing: u64,
}

struct Checker<'a, 'l> {
    options: CheckOptions,
    listener: &'a mut Listener<'l>,
    counts: CheckCounts,
}

impl Checker<'_, '_> {
    fn malformed(&mut self, error: &Error) -> Result<()> {
        self.counts.malformed += 1;
        let CheckOptions { names_malformed_lines, strict, warns_at_the_end, .. } = self.options;
        let text = error.to_string();
        (self.listener)(match (strict, names_malformed_lines || (strict && warns_at_the_end)) {
            (true, true) => Event::incomplete(&text),
            (true, false) => Event::Conclusion(Standing::Gap),
            (false, true) => Event::remark(&text),
            (false, false) => Event::LeftOut(1),
        })
    }

    /// `read` has the digests by `algorithms`.
    fn file(
        &mut self,
        file: &ListedFile,
        algorithms: &Algorithms,
        read: io::Result<Record>,
        settled: &Unlabelled,
    ) -> Result<()> {
        self.counts.well_formed += 1;
        let matches = read.as_ref().map(|it| settled.match_of(file, algorithms, it).is_some());
        let (count, verdict) = match matches {
            Ok(true) => (&mut self.counts.matched, CheckVerdict::Matches),
            Ok(false) => (&mut self.counts.differing, CheckVerdict::Differs),
            Err(error)
                if self.options.ignore_missing && error.kind() == io::ErrorKind::NotFound =>
            {
                return Ok(());
            }
            Err(error) if self.options.is_verb && error.kind() == io::ErrorKind::NotFound => {
                (&mut self.counts.missing, CheckVerdict::Failed(Status::Missing, Standing::Fault))
            }
            Err(error) => {
                (self.listener)(Event::about(&file.name, NoticeKind::Unread(error)))?;
                (&mut self.counts.unread, CheckVerdict::Unread)
            }
        };
        *count += 1;
        let basis = CheckBasis::Read(Some(file), read.as_ref().ok().map(|it| (algorithms, it)));
        (self.listener)(Event::Checked(&CheckedFile {
            name: &file.name,
            verdict,
            note: None,
            basis,
        }))
    }

    /// The warnings are worded as in coreutils, since scripts look for them.
    fn conclude(self, list: &Path, unlabelled: &Unlabelled) -> Result<()> {
        let CheckCounts { well_formed, malformed, matched, differing, unread, missing } =
            self.counts;
        let about_list = |text| Event::about(names::bytes(list), NoticeKind::Incomplete(text));
        if well_formed == 0 {
            (self.listener)(about_list("no properly formatted checksum lines found"))?;
        } else if self.options.warns_at_the_end {
            let warnings = [
                (malformed, ["line is", "lines are"], "improperly formatted"),
                (unread, ["listed file", "listed files"], "could not be read"),
                (missing, ["listed file is", "listed files are"], "missing"),
                (differing, ["computed checksum", "computed checksums"], "did NOT match"),
            ];
            for (count, nouns, what) in warnings.into_iter().filter(|warning| warning.0 > 0) {
                let noun = nouns[usize::from(count > 1)];
                (self.listener)(Event::message(None, &format!("WARNING: {count} {noun} {what}")))?;
            }
            let doubt = unlabelled.0.values().find_map(|it| it.doubt(it.possible(), false));
            if let Some(doubt) = doubt.as_deref().filter(|_| matched == 0 && differing > 0) {
                (self.listener)(Event::about(names::bytes(list), NoticeKind::Remark(doubt)))?;
            }
            let folder = list.parent().filter(|it| !it.as_os_str().is_empty());
            if let Some(folder) = folder.filter(|_| missing == well_formed) {
                let [list, folder] = [list, folder].map(|it| quoted(&names::shown(it)));
                let audit = either(
                    format!("\n  deepsum audit --listed {list} {folder}"),
                    " `audit`".into(),
                );
                let text = "names are taken from the current folder; for the files beside the list";
                (self.listener)(Event::message(None, &format!("{text}, use{audit}")))?;
            }
            if self.options.ignore_missing && matched == 0 {
                (self.listener)(about_list("no file was verified"))?;
            }
        }
        // Each list must prove something by itself.
        match matched + differing + missing {
            0 => (self.listener)(Event::Conclusion(Standing::Gap)),
            _ => Ok(()),
        }
    }
}
