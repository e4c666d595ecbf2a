//! Finds the instruction sets that this machine has, and runs a task on one of them.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

use crate::lanes::{Block, Task};
#[cfg(target_arch = "aarch64")]
use crate::neon;
#[cfg(target_arch = "x86_64")]
use crate::x86;

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(InstructionSet);

/// The slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
enum InstructionSet {
    Portable,
    Simd128,
    Neon,
    Avx2,
    #[strum(to_string = "avx-vnni")]
    AvxVnni,
    Avx512,
    #[strum(to_string = "avx512-vnni")]
    Avx512Vnni,
    #[strum(to_string = "avx512-bf16")]
    Avx512Bf16,
}

impl InstructionSet {
    #[cfg(target_arch = "x86_64")]
    fn is_detected(self) -> bool {
        match self {
            InstructionSet::Portable => true,
            InstructionSet::Simd128 | InstructionSet::Neon => false,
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
            InstructionSet::Avx512Bf16 => {
                InstructionSet::Avx512Vnni.is_detected() && is_x86_feature_detected!("avx512bf16")
            }
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_detected(self) -> bool {
        match self {
            InstructionSet::Simd128 => cfg!(target_feature = "simd128"),
            InstructionSet::Neon => cfg!(target_arch = "aarch64"),
            _ => self == InstructionSet::Portable,
        }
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
        if self.0 >= InstructionSet::Avx512 { 3 } else { 1 }
    }

    /// Whether it multiplies pairs of bf16 in one instruction.
    pub fn has_bf16(self) -> bool {
        self.0 == InstructionSet::Avx512Bf16
    }

    /// Whether bf16 training multiplies in bf16 too. The instruction doubles the rate of
    /// AMD's processors, which alone have SSE4a, and halves that of Intel's. The portable kernel does it in
    /// software, so that any machine can test it.
    pub fn multiplies_bf16(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self.has_bf16() {
            return is_x86_feature_detected!("sse4a");
        }
        self.is_portable()
    }

    /// Whether it multiplies int16 faster than floats. Of the processors without VNNI, those with VAES do, such as
    /// Zen 3; most older ones have half as many multipliers for integers.
    pub fn gains_from_int16(self) -> bool {
        match self.0 {
            InstructionSet::AvxVnni | InstructionSet::Avx512Vnni | InstructionSet::Avx512Bf16 => true,
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => is_x86_feature_detected!("vaes"),
            _ => false,
        }
    }

    pub fn is_portable(self) -> bool {
        self.0 == InstructionSet::Portable
    }

    pub fn run<T: Task>(self, task: T) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a `Kernel` is only ever made of a set that was detected on this machine.
        unsafe {
            if T::USES_DOT_PRODUCTS {
                match self.0 {
                    InstructionSet::AvxVnni => return x86::avx_vnni(task),
                    InstructionSet::Avx512Vnni => return x86::avx512_vnni(task),
                    InstructionSet::Avx512Bf16 => return x86::avx512_bf16(task),
                    _ => {}
                }
            }
            if self.0 >= InstructionSet::Avx512 {
                return x86::avx512(task);
            }
            if self.0 >= InstructionSet::Avx2 {
                return x86::avx2(task);
            }
        }
        #[cfg(target_arch = "aarch64")]
        if self.0 == InstructionSet::Neon {
            return neon::neon(task);
        }
        #[cfg(target_feature = "simd128")]
        if self.0 == InstructionSet::Simd128 {
            return crate::wasm::simd128(task);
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
