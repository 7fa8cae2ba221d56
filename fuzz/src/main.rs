//! Gives libFuzzer's inputs to the parser that `$PARSER` names. Run it with `scripts/fuzz`.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<deepsum::internals::Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    deepsum::internals::parser(&name).expect("$PARSER names no parser")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PARSER(bytes);
});
