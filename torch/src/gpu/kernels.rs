//! Our own CUDA kernels, each of which does in one pass over memory what libtorch does in several.

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use chessmarro_network::graph::{NORM_EPSILON, NORM_MOMENTUM};
use parking_lot::Mutex;
use tch::{Device, Kind, Tensor};
use torch_sys::C_tensor;

use super::driver::{Driver, TURING};
use super::nvrtc;
use crate::bridge::{Failure, Handle, check, made_by};
use crate::error::{Error, Result};

/// A block of 256 threads must hold a row, at eight channels each.
const MAX_CHANNELS: i64 = 2_048;
/// A wider head's matrices do not fit in a block's 48 KB of shared memory.
const MAX_HEAD_LEN: usize = 48;

unsafe extern "C" {
    fn chessmarro_load_kernels(
        compiled: *const u8,
        gpu: c_int,
        processors: c_int,
        loaded: &mut *const c_void,
    ) -> Failure;
    fn chessmarro_unpack(kernels: *const c_void, bytes: Handle, out: Handle) -> Failure;
    fn chessmarro_norm(
        kernels: *const c_void,
        x: Handle,
        weights: &[Handle; 4],
        momentum: f64,
        epsilon: f64,
        skip: Handle,
        has_relu: bool,
        out: &mut *mut C_tensor,
    ) -> Failure;
    fn chessmarro_bias(
        kernels: *const c_void,
        x: Handle,
        bias: Handle,
        skip: Handle,
        has_relu: bool,
        is_added: bool,
        out: &mut *mut C_tensor,
    ) -> Failure;
    fn chessmarro_attention(
        kernels: *const c_void,
        x: Handle,
        biases: Handle,
        scale: f64,
        out: &mut *mut C_tensor,
    ) -> Failure;
}

/// What follows a norm or a bias: the sum with a residual block's input, and a ReLU. A `skip` has the shape and
/// the type of what it is added to.
pub struct Tail {
    pub skip: Option<Tensor>,
    pub has_relu: bool,
}

impl Tail {
    pub const NONE: Tail = Tail {
        skip: None,
        has_relu: false,
    };

    fn skip_handle(&self) -> Handle {
        self.skip.as_ref().map_or(null(), Tensor::as_ptr)
    }
}

/// The kernels for one type of number, on one GPU.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    loaded: &'static c_void,
    kind: Kind,
    /// 0 if there is no kernel for attention.
    head_len: usize,
}

fn compile(kind: Kind, head_len: usize, capability: (i32, i32)) -> Result<Vec<u8>> {
    let name = match kind {
        Kind::Half => "FP16",
        Kind::BFloat16 => "BF16",
        _ => "FP32",
    };
    let options = [
        format!("--gpu-architecture=sm_{}{}", capability.0, capability.1),
        format!("-D{name}"),
        format!("-DHEAD={head_len}"),
        "--std=c++17".to_owned(),
    ];
    nvrtc::compile(include_str!("kernels.cu"), &options)
}

/// Compiles them for a T4, which takes no GPU.
pub fn try_compiling() -> Result<()> {
    compile(Kind::Half, 0, TURING).map(drop)
}

impl Kernels {
    /// Compiles them, once in a process. `head_len` is that of the network's attention, or 0. `None` for a
    /// device that is not an NVIDIA GPU, or that lacks the type.
    pub fn load(device: Device, kind: Kind, head_len: usize) -> Result<Option<Self>> {
        type Loaded = HashMap<(usize, Kind, usize), Kernels>;
        static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);

        let Device::Cuda(gpu) = device else {
            return Ok(None);
        };
        let driver = Driver::query().map_err(|cause| Error::Torch(cause.to_string()))?;
        let card = &driver.cards[gpu];
        if kind == Kind::BFloat16 && !card.has_bf16() {
            return Ok(None);
        }
        let fits = head_len.is_multiple_of(2) && head_len <= MAX_HEAD_LEN;
        let can_attend = fits && kind != Kind::Float && card.capability >= TURING;
        let head_len = if can_attend { head_len } else { 0 };
        let mut all = LOADED.lock();
        if let Some(&kernels) = all.get(&(gpu, kind, head_len)) {
            return Ok(Some(kernels));
        }
        let compiled = compile(kind, head_len, card.capability)?;
        let mut loaded = null();
        // SAFETY: `compiled` is a whole module. What the bridge then makes is never changed or freed.
        let loaded = unsafe {
            check(chessmarro_load_kernels(
                compiled.as_ptr(),
                gpu as c_int,
                card.processors,
                &mut loaded,
            ))?;
            &*loaded
        };
        let kernels = Kernels {
            loaded,
            kind,
            head_len,
        };
        all.insert((gpu, kind, head_len), kernels);
        Ok(Some(kernels))
    }

    /// A row of eight numbers for each byte.
    pub fn unpack(self, bytes: &Tensor) -> Result<Tensor> {
        assert_eq!(bytes.kind(), Kind::Uint8);
        let out = Tensor::f_empty([bytes.numel() as i64, 8], (self.kind, bytes.device()))?;
        // SAFETY: both tensors are borrowed for the call, and `out` has the kernel's type and size.
        check(unsafe { chessmarro_unpack(self.loaded, bytes.as_ptr(), out.as_ptr()) })?;
        Ok(out)
    }

    /// Whether [`norm`](Self::norm) and [`bias`](Self::bias) take boards of so many channels.
    pub fn takes_channels(self, channels: i64) -> bool {
        channels % 8 == 0 && channels <= MAX_CHANNELS
    }

    /// Whether [`attention`](Self::attention) takes heads of so many channels.
    pub fn takes_heads_of(self, head_len: usize) -> bool {
        head_len == self.head_len
    }

    /// The kernels would read past the end of anything else.
    fn check_boards(self, x: &Tensor, tail: &Tail) {
        let size = x.size();
        let is_alike = |other: &Tensor| other.size() == size && other.kind() == self.kind;
        assert!(
            size.len() == 4
                && self.takes_channels(size[1])
                && is_alike(x)
                && tail.skip.as_ref().is_none_or(is_alike)
        );
    }

    /// Batch norm by the batch's own statistics. `weights` are in 32 bits: the scale, the shift, and the running
    /// mean and variance, which it updates.
    pub fn norm(self, x: &Tensor, weights: &[Tensor; 4], tail: &Tail) -> Result<Tensor> {
        self.check_boards(x, tail);
        assert!(weights.iter().all(|weight| weight.kind() == Kind::Float));
        let weights = weights.each_ref().map(Tensor::as_ptr);
        let (skip, epsilon) = (tail.skip_handle(), NORM_EPSILON.into());
        // SAFETY: the tensors are borrowed for the call, and have the types and sizes that the kernel reads.
        unsafe {
            made_by(|out| {
                chessmarro_norm(
                    self.loaded,
                    x.as_ptr(),
                    &weights,
                    NORM_MOMENTUM,
                    epsilon,
                    skip,
                    tail.has_relu,
                    out,
                )
            })
        }
    }

    /// Adds a bias to each channel.
    pub fn bias(self, x: &Tensor, bias: &Tensor, tail: &Tail) -> Result<Tensor> {
        self.biased(x, bias, tail, false)
    }

    /// `x` as it is, with a gradient for a bias that was added to it without one.
    pub fn with_bias_gradient(self, x: &Tensor, bias: &Tensor) -> Result<Tensor> {
        self.biased(x, bias, &Tail::NONE, true)
    }

    fn biased(self, x: &Tensor, bias: &Tensor, tail: &Tail, is_added: bool) -> Result<Tensor> {
        self.check_boards(x, tail);
        assert_eq!(bias.kind(), self.kind);
        let skip = tail.skip_handle();
        // SAFETY: as in `norm`.
        unsafe {
            made_by(|out| {
                chessmarro_bias(
                    self.loaded,
                    x.as_ptr(),
                    bias.as_ptr(),
                    skip,
                    tail.has_relu,
                    is_added,
                    out,
                )
            })
        }
    }

    /// The channels of `x` are the queries, then the keys, and then the values.
    pub fn attention(self, x: &Tensor, biases: &Tensor, scale: f64) -> Result<Tensor> {
        let heads = biases.numel() / (64 * 64);
        assert!(x.kind() == self.kind && x.size()[1] as usize == 3 * heads * self.head_len);
        // SAFETY: as in `norm`.
        unsafe { made_by(|out| chessmarro_attention(self.loaded, x.as_ptr(), biases.as_ptr(), scale, out)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bridge;

    #[test]
    fn they_compile_for_a_t4_an_h100_and_an_rtx_50() {
        let Some(version) = bridge::cuda_runtime().unwrap() else {
            assert!(try_compiling().is_err());
            return;
        };
        let newest = if version >= 12_080 { (12, 0) } else { (8, 9) };
        for (kind, head_len, capability) in [
            (Kind::Half, 12, TURING),
            (Kind::Float, 0, TURING),
            (Kind::BFloat16, MAX_HEAD_LEN, (9, 0)),
            (Kind::BFloat16, 16, newest),
        ] {
            assert!(
                compile(kind, head_len, capability)
                    .unwrap()
                    .starts_with(b"\x7fELF")
            );
        }
    }
}
