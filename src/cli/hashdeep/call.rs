//! Carries out a command line that has been read.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ArgMatches;

use super::flags::SharedFlags;
use super::messages::{EarlyExit, Messages, refuse_if};
use super::request::{HashRequest, HashTask};
use super::writers::Presentation;
use super::{Personality, lists, select};
use crate::cli::destination::lies_in;
use crate::core::error::{Error, Result as JobResult};
use crate::core::names;
use crate::core::own_file::is_one_file;
use crate::core::text::Output;
use crate::jobs::event::{Event, Notice};
use crate::jobs::hash::{
    AuditStyle, HashJob, HashMode, HashTotals, ListArgument, ListSource, PathArguments,
};
use crate::jobs::tally::Exit;
use crate::list::holds_hashes;
use crate::list::write::{CommandLine, LineStyle, RowContent, ShareWriter, WriterSettings};
use crate::report::Printer;
use crate::sys;
use crate::tree::FileTimes;

pub struct Call {
    pub flags: SharedFlags,
    matches: ArgMatches,
    command_line: CommandLine,
    pub messages: Messages,
    /// It is `deepsum hash`, which must find a file. Its list marks a gap, and then does not replace
    /// an earlier one.
    pub is_verb: bool,
}

impl Call {
    /// `words` are for a list's header to echo.
    pub fn new(
        personality: Personality,
        mut flags: SharedFlags,
        matches: ArgMatches,
        words: Vec<OsString>,
        is_silent: bool,
    ) -> Self {
        flags.tuning.map_files = flags.map_files == Some(true);
        let style = LineStyle { nul: flags.nul, ascii: flags.ascii };
        let messages = Messages::new(personality, is_silent || !flags.silent.is_empty(), style);
        Self { flags, matches, command_line: CommandLine { words }, messages, is_verb: false }
    }

    pub fn hash(&self, request: &HashRequest) -> Result<Exit, EarlyExit> {
        let Self { flags, matches, messages, .. } = self;
        let piece_size = select::piece_size(flags, messages)?;
        let arguments = &select::arguments(flags)?;
        let selection = select::selection(flags, matches, messages)?;
        let presentation = Presentation::new(request, flags)?;
        let (known, columns) = lists::load(request, arguments, presentation.chosen(), messages)?;
        let columns = presentation.columns(columns)?;
        self.check(request, arguments, selection.recursive)?;

        let program = messages.personality.name();
        let mode = match request.task {
            HashTask::List if !flags.expect.is_empty() => HashMode::Expect(&flags.expect),
            HashTask::List => HashMode::List,
            HashTask::Match(wanted) => HashMode::Match(&known, wanted),
            HashTask::Audit { verbosity } => {
                HashMode::Audit(&known, AuditStyle { program: &program, verbosity })
            }
        };
        let settings = WriterSettings {
            columns: columns.clone(),
            style: messages.style,
            command_line: self.command_line.clone(),
            has_pieces: piece_size.is_some(),
            times: if flags.times { FileTimes::columns(selection.inside.is_some()) } else { &[] },
            which: flags.which,
            is_silent: messages.silent,
            marks_binary: false,
            rows: match request {
                HashRequest { md5deep: Some(_), .. } => RowContent::MarkedDigests,
                HashRequest { task: HashTask::Match(_), matches_have_digests: false, .. } => {
                    RowContent::MatchLine
                }
                _ => RowContent::Digests,
            },
        };
        let writer = match flags.shard {
            Some(shard) => {
                let words = select::share_settings(flags, arguments.style, &selection, piece_size);
                Box::new(ShareWriter::new(settings, shard, selection.log.clone(), words))
            }
            None if self.is_verb => presentation.writer_for_verb(settings),
            None => presentation.writer(settings),
        };
        let mut job =
            HashJob { arguments, selection, columns, needs: writer.needs(), piece_size, mode };

        let notices = &|notice: Notice| messages.notice(notice);
        let mut out = Output::to(flags.output.path.as_deref())?;
        if messages.personality == Personality::Deepsum {
            out = flags.colour.applied_to(out);
        }
        let printer = Printer::listing(out, writer, notices);
        job.selection.skip = printer.own_files();
        Ok(printer.run(|printer| {
            let summary =
                flags.tuning.with_engine(|engine| job.run(engine, &mut |it| printer.print(it)))?;
            let mut doubts = known.set.doubts().filter(|_| summary.done > 0);
            doubts.try_for_each(|doubt| printer.print(Event::remark(&doubt)))?;
            self.keep_old_output(request, summary)?;
            // No file need fall to a share.
            if self.is_verb && flags.shard.is_none() && summary.done + summary.unread == 0 {
                let advice = "is the drive mounted, and do --only and --exclude leave any?";
                return Err(Error::Refused(format!("found no files to hash; {advice}")));
            }
            Ok(())
        })?)
    }

    fn check(
        &self,
        request: &HashRequest,
        arguments: &PathArguments,
        is_recursive: bool,
    ) -> Result<(), EarlyExit> {
        if matches!(request.task, HashTask::Audit { verbosity: 4.. }) {
            self.messages.warn("-vvv is as verbose as an audit gets");
        }
        refuse_if(
            !self.flags.expect.is_empty()
                && (request.task != HashTask::List || arguments.paths.len() > 1),
            "--expect takes one PATH, and no known hashes",
        )?;
        if let Some(target) = &self.flags.output.path {
            let is_target = |path: &Path| is_one_file(path, target);
            let is_replaced =
                |it: &ListArgument| matches!(&it.source, ListSource::File(it) if is_target(it));
            refuse_if(
                request.task != HashTask::List && request.lists.iter().any(is_replaced),
                "-W would replace the known hashes with the report; name another file",
            )?;
            refuse_if(
                matches!(&arguments.paths[..], [only] if is_target(only)),
                "-W would replace the very file that is to be hashed; name another",
            )?;
            // `deepsum * -W SUMS` names the earlier list among its files.
            let has_content = target.metadata().is_ok_and(|it| it.len() > 0);
            let names = arguments.names_from.as_ref().map(|list| &list.path);
            // The report of an audit or of matching cannot be told from a user's file.
            let is_listing = request.task == HashTask::List && is_recursive;
            let is_input = |path: &Path| is_target(path) || (is_listing && lies_in(target, path));
            refuse_if(
                self.messages.personality == Personality::Deepsum
                    && has_content
                    && arguments.paths.iter().chain(names).any(|path| is_input(path))
                    && !holds_hashes(target),
                "-W would replace one of the files to be hashed; name another",
            )?;
        }
        if arguments.is_stdin() {
            if request.md5deep.is_some_and(|(_, layout)| layout.triage) {
                return Err(
                    Error::Refused("-Z cannot read standard input; name a file".into()).into()
                );
            }
            if io::stdin().is_terminal() {
                self.messages
                    .warn("no file was named, so the keyboard is being hashed; -h shows help");
            }
        }
        Ok(())
    }

    /// A mistyped path or an unmounted drive must not leave an empty file in place of a manifest.
    fn keep_old_output(&self, request: &HashRequest, summary: HashTotals) -> JobResult<()> {
        let is_short = summary.done == 0 || (self.is_verb && summary.unread > 0);
        let has_content = |stat: sys::Stat| stat.kind == sys::Kind::File && stat.size > 0;
        let at_risk = (self.flags.output.path.as_deref()).filter(|path| {
            request.task == HashTask::List
                && is_short
                && sys::stat(path, true).is_ok_and(has_content)
        });
        let (path, why) = match at_risk {
            Some(path) if summary.done > 0 => (path, "not everything could be read"),
            Some(path) if summary.unread > 0 => (path, "nothing could be read"),
            // No file need fall to a share.
            Some(path) if self.flags.shard.is_none() && holds_hashes(path) => {
                (path, "found no files to hash (is the drive mounted?)")
            }
            _ => return Ok(()),
        };
        Err(Error::Refused(format!("{why}, so {} is left as it was", names::shown(path))))
    }
}
