//! Opens, reads or closes many files with one system call, through io_uring. That saves the calls,
//! and lets the kernel join the reads of files that are neighbours on the disk.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};

use io_uring::squeue::Entry;
use io_uring::types::{Fd, OpenHow};
use io_uring::{IoUring, opcode};
use rustix::fs::{OFlags, ResolveFlags};

use super::platform::{Folder, flags_to_read, keep_access_time};

/// Belongs to the thread that made it.
pub struct FileRing(Option<IoUring>);

impl FileRing {
    /// The most files in one call.
    pub const CAPACITY: usize = 64;

    /// `None` before Linux 5.12, and where io_uring is forbidden, as it often is in containers.
    pub fn new() -> Option<Self> {
        let entries = Self::CAPACITY as u32;
        // From Linux 6.1, the thread can sleep until its last answer, and not wake for each.
        let quiet = IoUring::builder().setup_single_issuer().setup_defer_taskrun().build(entries);
        let ring = quiet.or_else(|_| IoUring::new(entries)).ok()?;
        ring.params().is_feature_native_workers().then_some(Self(Some(ring)))
    }

    /// Opens files of one folder. Gives `None` for a link, for a name that the system would have to
    /// look up on the disk, and for any other failure.
    pub fn open_cached(&mut self, folder: &Folder, names: &[&[u8]]) -> Vec<Option<File>> {
        let flags = flags_to_read(OFlags::NONBLOCK | OFlags::NOFOLLOW);
        let how = OpenHow::new().flags(flags.bits().into()).resolve(ResolveFlags::CACHED.bits());
        let mut text = names.join(&0);
        text.push(0);
        let starts =
            names.iter().scan(0, |at, name| Some(std::mem::replace(at, *at + name.len() + 1)));
        let opens = starts.map(|start| {
            opcode::OpenAt2::new(Fd(folder.as_raw_fd()), text[start..].as_ptr().cast(), &how)
                .build()
        });
        // SAFETY: `folder`, `how` and `text` outlive the call, and each name ends with a NUL.
        let answers = unsafe { self.run(opens) };
        // SAFETY: the kernel has just made this descriptor, and nothing else knows it.
        let own = |number| unsafe { File::from_raw_fd(number) };
        let files = answers.into_iter().map(|it| it.filter(|&number| number >= 0).map(own));
        files.inspect(|file| file.iter().for_each(|it| keep_access_time(it, flags))).collect()
    }

    /// Reads the start of each file into its buffer, once. Gives how many bytes each read found,
    /// or `None` if it failed or was not made. The fault may be a neighbour's, so read that again.
    ///
    /// Unless it `may_wait`, a read finds only what is in the page cache.
    pub fn read_starts<'a>(
        &mut self,
        reads: impl Iterator<Item = (&'a File, &'a mut [u8])>,
        may_wait: bool,
    ) -> Vec<Option<usize>> {
        let reads = reads.map(|(file, buffer)| {
            let length = u32::try_from(buffer.len()).unwrap_or(u32::MAX);
            let read = opcode::Read::new(Fd(file.as_raw_fd()), buffer.as_mut_ptr(), length);
            read.rw_flags(if may_wait { 0 } else { libc::RWF_NOWAIT }).build()
        });
        // SAFETY: the files and the buffers are borrowed until this function returns.
        let answers = unsafe { self.run(reads) };
        answers.into_iter().map(|answer| usize::try_from(answer?).ok()).collect()
    }

    pub fn close(&mut self, files: Vec<File>) {
        let closes = files.iter().map(|file| opcode::Close::new(Fd(file.as_raw_fd())).build());
        // SAFETY: the files are ours, and those that the kernel was asked to close are forgotten.
        let answers = unsafe { self.run(closes) };
        // As with `close`, the descriptor is gone even if the answer is an error.
        let closed = files.into_iter().zip(answers).filter(|(_, answer)| answer.is_some());
        closed.for_each(|(file, _)| _ = file.into_raw_fd());
    }

    /// The kernel's answer to each request, or `None` for one that it never saw.
    ///
    /// # Safety
    /// What the requests refer to must stay valid until this returns. By then each has been
    /// answered, or will never be submitted.
    unsafe fn run(&mut self, requests: impl Iterator<Item = Entry>) -> Vec<Option<i32>> {
        let Some(ring) = &mut self.0 else { return requests.map(|_| None).collect() };
        let (mut answers, mut unanswered) = (Vec::with_capacity(Self::CAPACITY), 0);
        let mut queue = ring.submission();
        for request in requests {
            // SAFETY: the caller vouches for what it refers to.
            let pushed = unsafe { queue.push(&request.user_data(answers.len() as u64)) };
            unanswered += usize::from(pushed.is_ok());
            answers.push(None);
        }
        drop(queue);
        while unanswered > 0 {
            let entered = ring.submit_and_wait(unanswered);
            for answer in ring.completion() {
                answers[answer.user_data() as usize] = Some(answer.result());
                unanswered -= 1;
            }
            if entered.is_err_and(|error| error.kind() != ErrorKind::Interrupted) {
                if ring.submission().len() == unanswered {
                    self.0 = None;
                    break;
                }
                // The kernel still has some of the requests, so they must be waited for.
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        answers
    }
}
