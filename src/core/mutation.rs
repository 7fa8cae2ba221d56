//! For mutation tests, which test nothing if every input is refused at its header.

/// Runs `trial` `count` times. Each run mutates an input, reads it, and says whether the reader got
/// past the header. At least `least_percent` of them must.
#[track_caller]
pub fn assert_past_header(least_percent: usize, count: usize, mut trial: impl FnMut() -> bool) {
    let percent = (0..count).filter(|_| trial()).count() * 100 / count;
    println!("{percent}% of {count} inputs got past the header");
    assert!(percent >= least_percent, "only {percent}% of the inputs got past the header");
}
