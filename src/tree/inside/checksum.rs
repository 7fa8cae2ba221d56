//! Compares the checksums of structures. Mutation tests and the fuzzer can waive them, as whoever
//! forges an image can mend them. No other build has that switch.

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
