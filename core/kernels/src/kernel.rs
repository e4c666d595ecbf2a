//! Finds the instruction sets that this machine has, and runs a task on one of them.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

use crate::lanes::{Block, Task};
#[cfg(target_arch = "x86_64")]
use crate::x86;

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(InstructionSet);

/// The slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
enum InstructionSet {
    Portable,
    Avx2,
    #[strum(to_string = "avx-vnni")]
    AvxVnni,
    Avx512,
    #[strum(to_string = "avx512-vnni")]
    Avx512Vnni,
}

impl InstructionSet {
    #[cfg(target_arch = "x86_64")]
    fn is_detected(self) -> bool {
        match self {
            InstructionSet::Portable => true,
            InstructionSet::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            InstructionSet::AvxVnni => {
                InstructionSet::Avx2.is_detected() && is_x86_feature_detected!("avxvnni")
            }
            InstructionSet::Avx512 => {
                is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw")
            }
            InstructionSet::Avx512Vnni => {
                InstructionSet::Avx512.is_detected() && is_x86_feature_detected!("avx512vnni")
            }
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_detected(self) -> bool {
        self == InstructionSet::Portable
    }
}

impl Kernel {
    /// Those that this machine can run, the slowest first.
    pub fn available() -> Vec<Kernel> {
        InstructionSet::iter()
            .filter(|set| set.is_detected())
            .map(Kernel)
            .collect()
    }

    /// The fastest that this machine can run.
    pub fn best() -> Kernel {
        Kernel::available()
            .pop()
            .unwrap_or(Kernel(InstructionSet::Portable))
    }

    /// The most blocks of a matrix's row that a product keeps in registers.
    pub fn panel(self) -> usize {
        if matches!(self.0, InstructionSet::Avx512 | InstructionSet::Avx512Vnni) {
            3
        } else {
            1
        }
    }

    pub fn run(self, task: impl Task) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a `Kernel` is only ever made of a set that was detected on this machine.
        unsafe {
            match self.0 {
                InstructionSet::Portable => {}
                InstructionSet::Avx2 => return x86::avx2(task),
                InstructionSet::AvxVnni => return x86::avx_vnni(task),
                InstructionSet::Avx512 => return x86::avx512(task),
                InstructionSet::Avx512Vnni => return x86::avx512_vnni(task),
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
        fmt::Display::fmt(&self.0, f)
    }
}

impl Serialize for Kernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
