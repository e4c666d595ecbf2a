//! Safe calls into `bridge.cpp`, which has what tch lacks.

use std::ffi::{CStr, CString, c_char, c_long, c_void};

use tch::Tensor;
use torch_sys::C_tensor;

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
    fn chessmarro_gradients(
        loss: Handle,
        weights: *const Handle,
        count: usize,
        gradients: *mut *mut C_tensor,
    ) -> Failure;
    fn chessmarro_pinned(tensor: Handle, pinned: *mut *mut C_tensor) -> Failure;
    fn chessmarro_norm(tensors: *const Handle, count: usize, norm: Handle) -> Failure;
    fn chessmarro_adamw(
        tensors: *const Handle,
        count: usize,
        rate: f64,
        beta1: f64,
        beta2: f64,
        decay: f64,
        divisor: Handle,
        skip: Handle,
    ) -> Failure;
    fn chessmarro_decay_and_add(tensors: *const Handle, count: usize, keep: f64, factor: f64) -> Failure;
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

/// The gradient of `loss` for each weight, laid out in memory as that weight is.
pub fn gradients(loss: &Tensor, weights: &[Tensor]) -> Result<Vec<Tensor>> {
    let (weights, count) = handles(&[weights]);
    let mut gradients = vec![std::ptr::null_mut(); count];
    // SAFETY: both lists have `count` entries, and the tensors are borrowed for the call.
    check(unsafe { chessmarro_gradients(loss.as_ptr(), weights.as_ptr(), count, gradients.as_mut_ptr()) })?;
    // SAFETY: on success each entry is a new handle that nothing else owns.
    Ok(gradients
        .into_iter()
        .map(|handle| unsafe { Tensor::from_ptr(handle) })
        .collect())
}

/// A copy in memory from which a GPU can read without the host waiting.
pub fn pinned(tensor: &Tensor) -> Result<Tensor> {
    let mut handle = std::ptr::null_mut();
    // SAFETY: `tensor` is borrowed for the call, and `handle` outlives it.
    check(unsafe { chessmarro_pinned(tensor.as_ptr(), &raw mut handle) })?;
    // SAFETY: on success it is a new handle that nothing else owns.
    Ok(unsafe { Tensor::from_ptr(handle) })
}

/// Writes the joint L2 norm of the tensors to the scalar `norm`, without waiting for the device.
pub fn joint_norm(tensors: &[Tensor], norm: &mut Tensor) -> Result<()> {
    let (tensors, count) = handles(&[tensors]);
    // SAFETY: there are `count` handles, and their tensors are borrowed for the call.
    check(unsafe { chessmarro_norm(tensors.as_ptr(), count, norm.as_ptr()) })
}

/// One fused AdamW step over `[weights, gradients, first moments, second moments, step counts]`.
/// Gradients are divided by the scalar `divisor`, and nothing changes if the scalar `skip` is 1.
pub fn fused_adamw(
    lists: [&[Tensor]; 5],
    rate: f64,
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
            rate,
            betas.0,
            betas.1,
            decay,
            divisor.as_ptr(),
            skip.as_ptr(),
        )
    })
}

/// `weights = keep × weights + factor × updates`, in two launches for all the tensors.
pub fn decay_and_add(weights: &[Tensor], keep: f64, updates: &[Tensor], factor: f64) -> Result<()> {
    let (tensors, count) = handles(&[weights, updates]);
    // SAFETY: there are twice `count` handles, and their tensors are borrowed for the call.
    check(unsafe { chessmarro_decay_and_add(tensors.as_ptr(), count, keep, factor) })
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
