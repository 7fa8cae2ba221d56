//! Turns the SIGBUS of a mapped file that shrank, or has a bad sector, into a flag.

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// One guarded mapping. The signal handler may take no lock, so these are atomics in a fixed table.
struct GuardSlot {
    taken: AtomicBool,
    start: AtomicUsize,
    length: AtomicUsize,
    faulted: AtomicBool,
}

static SLOTS: [GuardSlot; 1024] = [const {
    GuardSlot {
        taken: AtomicBool::new(false),
        start: AtomicUsize::new(0),
        length: AtomicUsize::new(0),
        faulted: AtomicBool::new(false),
    }
}; 1024];

static PREVIOUS_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);

/// While it lives, an unreadable page of its mapping reads as zeros. Drop it before the mapping.
pub struct MapGuard(&'static GuardSlot);

impl MapGuard {
    pub fn new(mapping: &[u8]) -> io::Result<Self> {
        PREVIOUS_HANDLER.get_or_init(install_handler);
        let slot = (SLOTS.iter().find(|slot| !slot.taken.swap(true, SeqCst)))
            .ok_or_else(|| io::Error::other("too many files are mapped at once"))?;
        slot.faulted.store(false, SeqCst);
        slot.start.store(mapping.as_ptr() as usize, SeqCst);
        slot.length.store(mapping.len(), SeqCst);
        Ok(Self(slot))
    }

    pub fn has_faulted(&self) -> bool {
        self.0.faulted.load(SeqCst)
    }
}

impl Drop for MapGuard {
    fn drop(&mut self) {
        self.0.length.store(0, SeqCst);
        self.0.taken.store(false, SeqCst);
    }
}

fn install_handler() -> libc::sigaction {
    PAGE_SIZE.store(rustix::param::page_size(), SeqCst);
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let (mut ours, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, whose address field is set for SIGBUS.
    let address = unsafe { (*info).si_addr() } as usize;
    let holds = |slot: &&GuardSlot| {
        // Reading `start` twice tells a slot that changed owner meanwhile, and so is not the one.
        let (start, length) = (slot.start.load(SeqCst), slot.length.load(SeqCst));
        address.wrapping_sub(start) < length && slot.start.load(SeqCst) == start
    };
    if let Some(slot) = SLOTS.iter().find(holds) {
        slot.faulted.store(true, SeqCst);
        // The whole mapping is void now, and replacing all of it spares a fault for every page.
        let page = PAGE_SIZE.load(SeqCst);
        let (start, length) = (slot.start.load(SeqCst), slot.length.load(SeqCst));
        let first_page = (start - start % page) as *mut c_void;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        // SAFETY: the range is a live read-only mapping that the faulting thread has borrowed, and it stays one.
        let zeros =
            unsafe { libc::mmap(first_page, length + start % page, libc::PROT_READ, flags, -1, 0) };
        if zeros != libc::MAP_FAILED {
            return;
        }
    }
    // Not ours: the access repeats on return, and meets whatever handled it before.
    if let Some(previous) = PREVIOUS_HANDLER.get() {
        // SAFETY: `previous` is what the kernel gave us, and `sigaction` may be called in a handler.
        unsafe { libc::sigaction(libc::SIGBUS, previous, std::ptr::null_mut()) };
    }
}
