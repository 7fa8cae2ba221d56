//! The families of kernels, one for each instruction set.

use strum::{IntoStaticStr, VariantArray};

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
use super::arm;
#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{Function, Kernel, scalar};

/// Ordered so that each falls back only on earlier ones when streams are few.
///
/// Any of them may be a default, so add one only once it has passed the property tests, and say in
/// docs/install.md where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Backend {
    /// The scalar crates, which define the answer. BLAKE2b has our own portable code here.
    Scalar,
    /// Our own code for one stream, in ordinary registers.
    Single,
    ShaNi,
    Avx2,
    Avx512,
    ArmSha,
    Neon,
}

impl Backend {
    /// Those that this CPU can run.
    pub fn available() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied().filter(|backend| !backend.all_kernels().is_empty())
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The speed of its best kernel for `function`, or 0 if it has none on this CPU.
    pub fn top_speed(self, function: Function) -> usize {
        self.kernels(function).map(|kernel| kernel.speed).max().unwrap_or(0)
    }

    pub fn kernels(self, function: Function) -> impl Iterator<Item = &'static Kernel> {
        self.all_kernels().iter().filter(move |kernel| kernel.function == function)
    }

    fn all_kernels(self) -> &'static [Kernel] {
        match self {
            Self::Scalar => scalar::CRATES,
            Self::Single => scalar::SINGLE,
            #[cfg(target_arch = "x86_64")]
            Self::ShaNi => x86::sha_ni::kernels(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => x86::avx2::kernels(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => x86::avx512::kernels(),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::ArmSha => arm::sha::kernels(),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon => arm::neon::kernels(),
            _ => &[],
        }
    }
}
