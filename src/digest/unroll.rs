//! Loops that are always unrolled.

/// Repeats a block with a constant that counts from 0, so that whatever it indexes or rotates by is
/// settled when compiling. Nested loops multiply.
macro_rules! unroll {
    ($name:ident in 0..4 $body:block) => { unroll!($name in [0 1 2 3] $body) };
    ($name:ident in 0..5 $body:block) => { unroll!($name in [0 1 2 3 4] $body) };
    ($name:ident in 0..8 $body:block) => { unroll!($name in [0 1 2 3 4 5 6 7] $body) };
    ($name:ident in 0..12 $body:block) => { unroll!($name in [0 1 2 3 4 5 6 7 8 9 10 11] $body) };
    ($name:ident in 0..16 $body:block) => {
        unroll!($name in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] $body)
    };
    ($name:ident in [$($value:literal)*] $body:block) => {
        $({
            const $name: usize = $value;
            $body
        })*
    };
}
