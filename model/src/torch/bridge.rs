//! Safe calls into `bridge.cpp`, which has what tch lacks.

use std::ffi::{CStr, CString, c_char, c_long, c_void};

use tch::Tensor;
use torch_sys::C_tensor;

#[doc(hidden)]
pub use super::released::{decay_and_add, fused_adamw, gradients, joint_norm};
#[doc(hidden)]
pub use crate::compat::release_code;
use crate::error::{Error, Result};

type Handle = *const C_tensor;
type Failure = *const c_char;
type Receive = unsafe extern "C" fn(*mut c_void, *const u8, usize);

unsafe extern "C" {
    fn chessmarro_cuda_runtime(version: *mut c_long) -> Failure;
    safe fn chessmarro_tune_process() -> Failure;

    safe fn chessmarro_allow_tf32(allow: bool) -> Failure;
    fn chessmarro_autocast(like: Handle, enabled: bool) -> Failure;
    fn chessmarro_backward(
        loss: Handle,
        scale: Handle,
        tensors: *const Handle,
        count: usize,
        adds: bool,
        buckets: *const Handle,
        sizes: *const usize,
        group: *const c_char,
        is_lost: &mut bool,
    ) -> Failure;
    fn chessmarro_start_copy(tensors: *const Handle, count: usize) -> Failure;
    fn chessmarro_pinned(tensor: Handle, pinned: *mut *mut C_tensor) -> Failure;
    fn chessmarro_adamw(
        tensors: *const Handle,
        count: usize,
        rate: Handle,
        beta1: f64,
        beta2: f64,
        decay: f64,
        divisor: Handle,
        skip: Handle,
    ) -> Failure;
    fn chessmarro_share(
        group: *const c_char,
        tensors: *const Handle,
        count: usize,
        sums: bool,
        bucket_bytes: usize,
        seconds: f64,
    ) -> Failure;
    safe fn chessmarro_start_counting(callback: &mut u64) -> Failure;
    safe fn chessmarro_stop_counting(callback: u64, outermost: &mut u64, all: &mut u64) -> Failure;
    fn chessmarro_script(
        source: *const c_char,
        buffers: *const Handle,
        count: usize,
        receiver: *mut c_void,
        receive: Receive,
    ) -> Failure;
}

fn check(failure: Failure) -> Result<()> {
    if failure.is_null() {
        return Ok(());
    }
    // SAFETY: the bridge returns a C string that lives until this thread's next failure.
    Err(Error::Torch(
        unsafe { CStr::from_ptr(failure) }.to_string_lossy().into_owned(),
    ))
}

/// The handles of several lists of one length, end to end, and that length.
fn handles(lists: &[&[Tensor]]) -> (Vec<Handle>, usize) {
    let count = lists[0].len();
    assert!(
        lists.iter().all(|list| list.len() == count),
        "the lists run in step"
    );
    (
        lists
            .iter()
            .flat_map(|list| list.iter().map(Tensor::as_ptr))
            .collect(),
        count,
    )
}

/// The CUDA runtime in the linked libtorch, such as 13000 for 13.0; `None` in a CPU build.
pub(super) fn cuda_runtime() -> Result<Option<i32>> {
    let mut version = 0;
    // SAFETY: `version` outlives the call.
    check(unsafe { chessmarro_cuda_runtime(&raw mut version) })?;
    Ok(i32::try_from(version).ok().filter(|&version| version > 0))
}

/// Sets up the allocator and the floating-point unit for a long run of equal steps. Call it before
/// the first operation, so that libtorch's threads inherit the settings.
pub fn set_up_process() -> Result<()> {
    check(chessmarro_tune_process())
}

/// Likewise, for a caller that can do without.
pub fn tune_process() {
    let _ = set_up_process();
}

/// Whether a GPU may round 32-bit floats to 10 bits of mantissa, which is fine only for training.
pub fn allow_tf32(allow: bool) -> Result<()> {
    check(chessmarro_allow_tf32(allow))
}

/// Runs `work` in mixed precision, with the device and the reduced type of `like`.
pub fn autocast<T>(like: &Tensor, work: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: `like` is borrowed for the call.
    let set = |enabled| check(unsafe { chessmarro_autocast(like.as_ptr(), enabled) });
    set(true)?;
    let result = work();
    set(false).and(result)
}

/// The gradients of some weights in a row, which are stored and sent together.
pub(super) struct Bucket {
    /// How many.
    pub weights: usize,
    /// What is sent.
    pub cells: Tensor,
}

/// Where a backward pass leaves its gradients.
pub(super) struct Backward<'a> {
    pub weights: &'a [Tensor],
    pub places: &'a [Tensor],
    pub buckets: &'a [Bucket],
    /// Whether they are added to what is there.
    pub adds: bool,
    /// The process group that each bucket is summed over, while the pass goes on.
    pub group: Option<&'a CStr>,
}

/// Finds the gradients of `loss`, times the scalar `scale`. An error says whether it is that of the exchange.
pub(super) fn backward(loss: &Tensor, scale: &Tensor, pass: &Backward) -> Result<(), (Error, bool)> {
    let (tensors, count) = handles(&[pass.weights, pass.places]);
    let parts = pass
        .buckets
        .iter()
        .map(|bucket| (bucket.cells.as_ptr(), bucket.weights));
    let (buckets, sizes): (Vec<_>, Vec<_>) = parts.unzip();
    assert_eq!(sizes.iter().sum::<usize>(), count, "each weight is in one bucket");
    let mut is_lost = false;
    // SAFETY: there are twice `count` handles, the buckets cover `count`, and all is borrowed for the call.
    let failure = unsafe {
        chessmarro_backward(
            loss.as_ptr(),
            scale.as_ptr(),
            tensors.as_ptr(),
            count,
            pass.adds,
            buckets.as_ptr(),
            sizes.as_ptr(),
            pass.group.map_or(std::ptr::null(), CStr::as_ptr),
            &mut is_lost,
        )
    };
    check(failure).map_err(|cause| (cause, is_lost))
}

/// Copies each tensor. From [`pinned`] ones to a GPU, it returns before the copy is done.
pub(super) fn start_copy(to: &[Tensor], from: &[Tensor]) -> Result<()> {
    let (tensors, count) = handles(&[to, from]);
    // SAFETY: there are twice `count` handles, and their tensors are borrowed for the call.
    check(unsafe { chessmarro_start_copy(tensors.as_ptr(), count) })
}

/// A copy in memory from which a GPU can read without the host waiting.
pub fn pinned(tensor: &Tensor) -> Result<Tensor> {
    let mut handle = std::ptr::null_mut();
    // SAFETY: `tensor` is borrowed for the call, and `handle` outlives it.
    check(unsafe { chessmarro_pinned(tensor.as_ptr(), &raw mut handle) })?;
    // SAFETY: on success it is a new handle that nothing else owns.
    Ok(unsafe { Tensor::from_ptr(handle) })
}

/// One fused AdamW step over `[weights, gradients, first moments, second moments, step counts]`.
/// Gradients are divided by the scalar `divisor`, and nothing changes if the scalar `skip` is 1.
pub(super) fn adamw(
    lists: [&[Tensor]; 5],
    rate: &Tensor,
    betas: (f64, f64),
    decay: f64,
    divisor: &Tensor,
    skip: &Tensor,
) -> Result<()> {
    let (tensors, count) = handles(&lists);
    // SAFETY: there are five times `count` handles, and their tensors are borrowed for the call.
    check(unsafe {
        chessmarro_adamw(
            tensors.as_ptr(),
            count,
            rate.as_ptr(),
            betas.0,
            betas.1,
            decay,
            divisor.as_ptr(),
            skip.as_ptr(),
        )
    })
}

/// What the ranks of a process group end up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// The sum of all of theirs.
    Sum,
    /// Rank 0's.
    First,
}

/// Shares tensors of one type and device, in place, over the c10d process group of this name. They travel
/// in buckets of about `bucket_bytes`. `timeout` takes the place of the group's own timeout.
pub fn share(
    group: &CStr,
    tensors: &[Tensor],
    sharing: Sharing,
    bucket_bytes: usize,
    timeout: Option<std::time::Duration>,
) -> Result<()> {
    let (tensors, count) = handles(&[tensors]);
    let seconds = timeout.unwrap_or_default().as_secs_f64();
    let sums = sharing == Sharing::Sum;
    let bucket_bytes = bucket_bytes.max(1);
    // SAFETY: there are `count` handles, and they and the name are borrowed for the call.
    check(unsafe {
        chessmarro_share(
            group.as_ptr(),
            tensors.as_ptr(),
            count,
            sums,
            bucket_bytes,
            seconds,
        )
    })
}

/// The operations that some work dispatched, views included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperationCount {
    /// Those that the work or its backward pass called.
    pub outermost: u64,
    /// With those that operations call in their turn.
    pub all: u64,
}

/// Only one thread may count at a time.
pub fn count_operations<T>(work: impl FnOnce() -> T) -> Result<(T, OperationCount)> {
    let mut callback = 0;
    check(chessmarro_start_counting(&mut callback))?;
    let outcome = work();
    let mut count = OperationCount::default();
    check(chessmarro_stop_counting(
        callback,
        &mut count.outermost,
        &mut count.all,
    ))?;
    Ok((outcome, count))
}

/// Compiles TorchScript methods that see `buffers` as `self.c0`, `self.c1`, … into a module's file.
pub fn script_module(source: &str, buffers: &[Tensor]) -> Result<Vec<u8>> {
    unsafe extern "C" fn receive(file: *mut c_void, bytes: *const u8, len: usize) {
        // SAFETY: `file` is the vector below, and the bridge passes `len` bytes that it owns.
        unsafe { (*file.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(bytes, len)) }
    }
    let source = CString::new(source).map_err(|error| Error::Torch(error.to_string()))?;
    let (buffers, count) = handles(&[buffers]);
    let mut file = Vec::new();
    // SAFETY: there are `count` handles, and everything pointed to outlives the call.
    check(unsafe {
        chessmarro_script(
            source.as_ptr(),
            buffers.as_ptr(),
            count,
            (&raw mut file).cast(),
            receive,
        )
    })?;
    Ok(file)
}
