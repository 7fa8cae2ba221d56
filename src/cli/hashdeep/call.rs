//! Carries out a command line that has been read.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ArgMatches;

use super::flags::Common;
use super::messages::{FAILURE, Messages, Stop, refuse_if};
use super::request::{Request, Task};
use super::writers::Presentation;
use super::{lists, select};
use crate::core::error::{Error, Result as JobResult};
use crate::core::names;
use crate::core::own_file::is_one_file;
use crate::core::text::Output;
use crate::jobs::hash::{
    Audit, Job, List, Mode, Notice, Selection, Sink, Source, Summary, holds_hashes,
};
use crate::list::write::Invocation;
use crate::sys;

pub struct Call {
    pub flags: Common,
    pub matches: ArgMatches,
    pub invocation: Invocation,
    pub messages: Messages,
}

impl Call {
    pub fn hash(&self, request: &Request) -> Result<u8, Stop> {
        let Self { flags, matches, messages, .. } = self;
        let piece_size = select::piece_size(flags, messages)?;
        let selection = select::selection(flags, matches, messages)?;
        let presentation = Presentation::new(request, flags, messages.style)?;
        let (known, columns) = lists::load(request, &selection, presentation.chosen(), messages)?;
        let columns = presentation.columns(columns)?;
        self.check(request, &selection)?;

        let program = messages.personality.name();
        let mode = match request.task {
            Task::List => Mode::List,
            Task::Match(wanted) => Mode::Match(&known, wanted),
            Task::Audit { verbosity } => {
                Mode::Audit(&known, Audit { program: &program, verbosity })
            }
        };
        let invocation = self.invocation.clone();
        let share_settings = || select::share_settings(flags, &selection, piece_size);
        let mut writer = presentation.writer(&columns, invocation, messages.silent, share_settings);
        let job = Job { selection: &selection, columns, piece_size, mode };

        let mut out = Output::to(flags.output.as_deref())?;
        let summary = flags.tuning.with_engine(|engine| {
            let notices = &mut |notice: Notice| messages.notice(notice);
            job.run(engine, Sink { writer: &mut *writer, out: &mut out, notices })
        })?;
        known.doubts().filter(|_| summary.done > 0).for_each(|doubt| messages.warn(doubt));
        let is_delivered = self.deliver(out, request, summary)?;
        let is_sound = is_delivered && !summary.failed && summary.unread == 0 && known.is_complete;
        Ok(if is_sound { 0 } else { FAILURE })
    }

    fn check(&self, request: &Request, selection: &Selection) -> Result<(), Stop> {
        if matches!(request.task, Task::Audit { verbosity: 4.. }) {
            self.messages.warn("-vvv is as verbose as an audit gets");
        }
        if let Some(target) = &self.flags.output {
            let is_target = |path: &Path| is_one_file(path, target);
            let is_replaced = |it: &List| matches!(&it.source, Source::File(it) if is_target(it));
            refuse_if(
                request.task != Task::List && request.lists.iter().any(is_replaced),
                "-W would replace the known hashes with the report; name another file",
            )?;
            refuse_if(
                matches!(&selection.paths[..], [only] if is_target(only)),
                "-W would replace the very file that is to be hashed; name another",
            )?;
        }
        if selection.is_stdin() {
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
    /// False if the old file was kept.
    fn deliver(&self, out: Output, request: &Request, summary: Summary) -> JobResult<bool> {
        let has_nothing = request.task == Task::List && summary.done == 0;
        let has_content = |stat: sys::Stat| stat.kind == sys::Kind::File && stat.size > 0;
        let at_risk = (self.flags.output.as_deref())
            .filter(|path| has_nothing && sys::stat(path, true).is_ok_and(has_content));
        let (path, why) = match at_risk {
            Some(path) if summary.unread > 0 => (path, "nothing could be read"),
            // No file need fall to a share.
            Some(path) if self.flags.shard.is_none() && holds_hashes(path) => {
                (path, "found no files to hash (is the drive mounted?)")
            }
            _ => return out.finish().map(|()| true),
        };
        self.messages.warn(format_args!("{why}, so {} is left as it was", names::shown(path)));
        Ok(false)
    }
}
