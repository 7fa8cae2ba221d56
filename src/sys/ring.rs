//! Reads many files with one system call, through io_uring. The kernel joins the reads of files
//! that are neighbours on the disk, which separate calls never let it do.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::AsRawFd;

use io_uring::{IoUring, opcode, types};

pub struct ReadRing(Option<IoUring>);

impl ReadRing {
    /// The most reads in one call.
    pub const CAPACITY: usize = 64;

    /// `None` where the kernel lacks io_uring or forbids it, as containers often do.
    pub fn new() -> Option<Self> {
        IoUring::new(Self::CAPACITY as u32).ok().map(|ring| Self(Some(ring)))
    }

    /// Reads the start of each file into its buffer, once. Gives how many bytes each read found,
    /// or `None` if it failed or was not made. The fault may be a neighbour's, so read that again.
    pub fn read_starts(&mut self, reads: &mut [(&File, &mut [u8])]) -> Vec<Option<usize>> {
        let mut lengths = vec![None; reads.len()];
        let Some(ring) = &mut self.0 else { return lengths };
        let mut unanswered = 0;
        for (index, (file, buffer)) in reads.iter_mut().enumerate() {
            let length = u32::try_from(buffer.len()).unwrap_or(u32::MAX);
            let read = opcode::Read::new(types::Fd(file.as_raw_fd()), buffer.as_mut_ptr(), length);
            // SAFETY: the file and the buffer are borrowed until this function returns. By then
            // the read has been answered, or was never submitted and its ring is gone.
            let pushed = unsafe { ring.submission().push(&read.build().user_data(index as u64)) };
            unanswered += usize::from(pushed.is_ok());
        }
        while unanswered > 0 {
            let entered = ring.submit_and_wait(unanswered);
            for answer in ring.completion() {
                lengths[answer.user_data() as usize] = usize::try_from(answer.result()).ok();
                unanswered -= 1;
            }
            if entered.is_err_and(|error| error.kind() != ErrorKind::Interrupted) {
                if ring.submission().len() == unanswered {
                    self.0 = None;
                    break;
                }
                // The kernel still has some of the buffers. Answers arrive without being asked for.
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        lengths
    }
}
