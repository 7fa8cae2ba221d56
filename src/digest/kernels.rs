//! Which code computes each digest on this CPU.

use itertools::Itertools;
use strum::VariantArray;

use super::lanes::{Backend, Function, Scheduler};
use super::similarity::Cpu;
use super::single;
use super::stream::NewHasher;
use crate::core::names;
use crate::core::record::{Algorithm, Blk, Exact, Similarity};

/// The chosen kernels. Detected once and passed around as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernels {
    /// For each [`Function`].
    backends: [Backend; Function::VARIANTS.len()],
    /// The most that the digests without lanes may use.
    ceiling: Backend,
}

impl Kernels {
    /// The best kernels for this CPU.
    pub fn detect() -> Self {
        Self::best_of(Backend::available())
    }

    /// The kernels that `DEEPSUM_SIMD` names, or why they cannot run here. A name is a ceiling:
    /// with `avx2`, SHA-256 still takes the SHA instructions where those are faster.
    pub fn named(name: &str) -> Result<Self, String> {
        let ceiling = choose_backend(name, Backend::available())?;
        Ok(Self::best_of(Backend::available().filter(|&backend| backend <= ceiling)))
    }

    /// Every name that [`named`](Self::named) takes on this CPU.
    pub fn names() -> Vec<&'static str> {
        Backend::available().map(Backend::name).collect()
    }

    fn best_of(allowed: impl Iterator<Item = Backend> + Clone) -> Self {
        let best = |function| allowed.clone().max_by_key(|backend| backend.top_speed(function));
        Self {
            backends: std::array::from_fn(|at| {
                best(Function::VARIANTS[at]).unwrap_or(Backend::Scalar)
            }),
            ceiling: allowed.max().unwrap_or(Backend::Scalar),
        }
    }

    /// The names of the backends that this CPU has for `exact`. Empty unless it has lanes.
    pub fn choices(exact: Exact) -> Vec<&'static str> {
        backends_for(exact).map(Backend::name).collect()
    }

    /// These kernels, but with one of the [`choices`](Self::choices) for `exact`.
    pub fn with(mut self, exact: Exact, name: &str) -> Result<Self, String> {
        let (function, _) = Function::of(exact).ok_or("this digest has no choice of kernels")?;
        self.backends[function as usize] = choose_backend(name, backends_for(exact))?;
        Ok(self)
    }

    /// Which of the [`choices`](Self::choices) `exact` uses.
    pub fn choice(self, exact: Exact) -> Option<&'static str> {
        self.scheduler(exact).map(|scheduler| scheduler.backend.name())
    }

    /// How many streams at once bring `algorithm` to its full speed.
    pub fn lanes(self, algorithm: Algorithm) -> usize {
        let scheduler = underlying(algorithm).and_then(|exact| self.scheduler(exact));
        scheduler.map_or(1, |scheduler| scheduler.kernel_for(usize::MAX).width)
    }

    /// The kernel's name, for `--stats`.
    pub fn describe(self, algorithm: Algorithm) -> String {
        let Some(exact) = underlying(algorithm) else {
            let is_vectorized = algorithm != Similarity::Tlsh.into() && self.cpu().has_avx2();
            return if is_vectorized { "avx2" } else { "scalar" }.into();
        };
        match (self.choice(exact), self.lanes(algorithm)) {
            (Some(name), 1) => name.into(),
            (Some(name), lanes) => format!("{name} x{lanes}"),
            (None, _) if exact == Exact::Blake3 => "blake3 crate".into(),
            (None, _) => {
                // The crates of the checksums choose vector instructions by themselves.
                let otherwise = if exact.is_cryptographic() { "scalar" } else { "crate" };
                self.single(exact).map_or(otherwise, |(_, name)| name).into()
            }
        }
    }

    /// Our own hasher for a digest without lanes, and its name, if one may be used.
    pub(super) fn single(self, exact: Exact) -> Option<(NewHasher, &'static str)> {
        single::find(exact).filter(|_| self.ceiling >= Backend::Avx2)
    }

    /// What the similarity digests may use.
    pub(super) fn cpu(self) -> Cpu {
        if self.ceiling < Backend::Avx2 { Cpu::BASELINE } else { Cpu::detect() }
    }

    /// `None` for a digest without lanes.
    pub(super) fn scheduler(self, exact: Exact) -> Option<Scheduler> {
        let (function, block_size) = Function::of(exact)?;
        Some(Scheduler { function, block_size, backend: self.backends[function as usize] })
    }
}

/// The exact digest that takes in the bytes of `algorithm`.
fn underlying(algorithm: Algorithm) -> Option<Exact> {
    match algorithm {
        Algorithm::Exact(exact) | Algorithm::Blk(Blk { inner: exact, .. }) => Some(exact),
        Algorithm::ShortBlake2b(_) => Some(Exact::Blake2b),
        Algorithm::Similarity(_) => None,
    }
}

fn backends_for(exact: Exact) -> impl Iterator<Item = Backend> + Clone {
    let function = Function::of(exact);
    Backend::available()
        .filter(move |backend| function.is_some_and(|(f, _)| backend.top_speed(f) > 0))
}

fn choose_backend(
    name: &str,
    choices: impl Iterator<Item = Backend> + Clone,
) -> Result<Backend, String> {
    choices.clone().find(|backend| backend.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        let (name, choices) = (names::shown(name), choices.map(Backend::name).join(", "));
        format!("there are no '{name}' kernels on this CPU; choose from {choices}")
    })
}
