//! The arithmetic, written once over sixteen-lane vectors and compiled for each instruction set.
//! All of the back end's `unsafe` is in here.
//!
//! A [`Task`] is inlined whole into a function that has its instruction set turned on. A closure or
//! an iterator adaptor that is not inlined would lose that set, so tasks use plain loops.

#![allow(
    clippy::needless_range_loop,
    reason = "indices that run over several arrays of registers"
)]

mod finish;
mod functions;
mod lanes;
mod product;
mod reduce;
mod sparse;
mod transpose;
mod winograd;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;
use std::str::FromStr;

pub(super) use finish::{Activation, Finish, Finishing, View};
use lanes::Lanes;
pub(super) use lanes::{Block, LANES, blocks_for, floats, floats_mut};
pub(super) use product::{Product, Right, ToBytes, panels};
pub(super) use reduce::{BoardMean, Dots, PeakRate, Softmax};
use serde::{Serialize, Serializer};
pub(super) use sparse::SetBits;
pub(super) use transpose::transpose;
pub(super) use winograd::{Collect, Spread, Tile};

/// Work that any instruction set can do.
pub(super) trait Task {
    /// Must be `#[inline(always)]`.
    fn run<V: Lanes>(self);
}

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Set {
    Portable,
    Avx2,
    AvxVnni,
    Avx512,
    Avx512Vnni,
}

/// The slowest first.
const SETS: [(Set, &str); 5] = [
    (Set::Portable, "portable"),
    (Set::Avx2, "avx2"),
    (Set::AvxVnni, "avx-vnni"),
    (Set::Avx512, "avx512"),
    (Set::Avx512Vnni, "avx512-vnni"),
];

impl Set {
    #[cfg(target_arch = "x86_64")]
    fn is_here(self) -> bool {
        match self {
            Set::Portable => true,
            Set::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            Set::AvxVnni => Set::Avx2.is_here() && is_x86_feature_detected!("avxvnni"),
            Set::Avx512 => is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw"),
            Set::Avx512Vnni => Set::Avx512.is_here() && is_x86_feature_detected!("avx512vnni"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_here(self) -> bool {
        self == Set::Portable
    }
}

impl Kernel {
    /// Those that this machine can run, the slowest first.
    pub fn available() -> Vec<Kernel> {
        SETS.into_iter()
            .filter(|(set, _)| set.is_here())
            .map(|(set, _)| Kernel(set))
            .collect()
    }

    /// The fastest that this machine can run.
    pub fn best() -> Kernel {
        Kernel::available().pop().unwrap_or(Kernel(Set::Portable))
    }

    /// The most blocks of a matrix's row that a product keeps in registers.
    pub(super) fn panel(self) -> usize {
        if matches!(self.0, Set::Avx512 | Set::Avx512Vnni) {
            3
        } else {
            1
        }
    }

    pub(super) fn run(self, task: impl Task) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a `Kernel` is only ever made of a set that was detected on this machine.
        unsafe {
            match self.0 {
                Set::Portable => {}
                Set::Avx2 => return x86::avx2(task),
                Set::AvxVnni => return x86::avx_vnni(task),
                Set::Avx512 => return x86::avx512(task),
                Set::Avx512Vnni => return x86::avx512_vnni(task),
            }
        }
        portable(task)
    }
}

#[inline(never)]
fn portable(task: impl Task) {
    task.run::<Block>()
}

impl FromStr for Kernel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names: Vec<_> = Kernel::available().iter().map(Kernel::to_string).collect();
        let found = Kernel::available()
            .into_iter()
            .find(|kernel| kernel.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("this machine can run {}", names.join(", ")))
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(SETS[self.0 as usize].1)
    }
}

impl Serialize for Kernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
