//! The choice of instruction set, made at run time so that one wheel serves every processor.
//!
//! A kernel implements [`pulp::WithSimd`], with every function under it `#[inline(always)]`, and
//! runs through `InstructionSet::run`.

use pulp::{Arch, WithSimd};

use crate::{Error, Result};

mod buffer;
mod prefetch;

pub use buffer::{Buffer, on_huge_pages, prefer_huge_pages};
pub use prefetch::{Prefetcher, prefetch};

/// The environment variable that overrides the choice.
pub const OVERRIDE: &str = "PCFGRS_SIMD";

/// An instruction set that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    arch: Arch,
}

impl InstructionSet {
    /// All that this processor can run, from scalar to the widest.
    pub fn available() -> Vec<Self> {
        let candidates = [
            ("scalar", Some(Arch::Scalar)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", pulp::x86::V3::try_new().map(Arch::V3)),
            #[cfg(target_arch = "x86_64")]
            ("avx512", pulp::x86::V4::try_new().map(Arch::V4)),
            #[cfg(target_arch = "aarch64")]
            ("neon", pulp::aarch64::Neon::try_new().map(Arch::Neon)),
        ];
        candidates.into_iter().filter_map(|(name, arch)| Some(Self { name, arch: arch? })).collect()
    }

    /// The one that `PCFGRS_SIMD` names, or else the widest.
    pub fn chosen() -> Result<Self> {
        let available = Self::available();
        let wanted = std::env::var(OVERRIDE).unwrap_or_default().to_lowercase();
        let found = available.iter().rfind(|set| wanted.is_empty() || set.name == wanted);
        found.copied().ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|set| set.name).collect();
            Error::Input(format!("{OVERRIDE}={wanted}: this processor runs {}", names.join(", ")))
        })
    }

    /// `scalar`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Runs a kernel compiled for this instruction set.
    #[inline(always)]
    pub fn run<K: WithSimd>(self, kernel: K) -> K::Output {
        self.arch.dispatch(kernel)
    }

    /// Like [`InstructionSet::run`], for a kernel that has no use for more than 256 bits.
    #[inline(always)]
    pub fn run_narrow<K: WithSimd>(self, kernel: K) -> K::Output {
        #[cfg(target_arch = "x86_64")]
        if !matches!(self.arch, Arch::Scalar)
            && let Some(avx2) = pulp::x86::V3::try_new()
        {
            return pulp::Simd::vectorize(avx2, kernel);
        }
        kernel.with_simd(pulp::Scalar::new())
    }
}

/// Code that is compiled once for each instruction set. The closure needs `#[inline(always)]`.
pub struct Kernel<F>(pub F);

// The bound is `FnMut` because an `FnOnce` is called through a shim, which would be compiled only
// for the default instruction set.
impl<R, F: FnMut() -> R> WithSimd for Kernel<F> {
    type Output = R;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) -> R {
        (self.0)()
    }
}
