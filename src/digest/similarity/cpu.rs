//! Compiles a loop twice: for every CPU of the target, and for those with wider vectors.

/// Which of the two compilations to run.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    /// Only [`Cpu::detect`] sets this.
    has_avx2: bool,
}

impl Cpu {
    pub const BASELINE: Self = Self { has_avx2: false };

    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            return Self { has_avx2: true };
        }
        Self::BASELINE
    }

    pub fn has_avx2(self) -> bool {
        self.has_avx2
    }

    /// Runs `kernel`. Only what is inlined into it gains, so mark it and its loops
    /// `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            #[target_feature(enable = "avx2,popcnt")]
            fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            // SAFETY: `detect` found both features on this CPU.
            return unsafe { with_avx2(kernel) };
        }
        kernel()
    }
}
