//! Compares the checksums of structures. Mutation tests and the fuzzer can waive them, as whoever
//! forges an image can mend them. No other build has that switch.

use crc_fast::{CrcAlgorithm, Digest};

#[cfg(any(test, fuzzing))]
thread_local! {
    pub static IS_WAIVED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub fn agrees<T: Eq>(computed: T, stored: T) -> bool {
    #[cfg(any(test, fuzzing))]
    if IS_WAIVED.get() {
        return true;
    }
    computed == stored
}

/// Continues a CRC-32C from `state`, without the final inversion.
pub fn crc32c(state: u32, parts: &[&[u8]]) -> u32 {
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc32Iscsi, state.into());
    parts.iter().for_each(|part| digest.update(part));
    digest.get_state() as u32
}
