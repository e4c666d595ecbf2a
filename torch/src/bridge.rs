//! Safe calls into `bridge.cpp`, which has what tch lacks.

use std::ffi::{CStr, c_char, c_long};

use tch::Tensor;
use torch_sys::C_tensor;

use crate::error::{Error, Result};

pub type Handle = *const C_tensor;
pub type Failure = *const c_char;

unsafe extern "C" {
    fn chessmarro_cuda_runtime(version: *mut c_long) -> Failure;
    safe fn chessmarro_tune_process() -> Failure;
    fn chessmarro_autocast(like: Handle, enabled: bool) -> Failure;
    fn chessmarro_backward(
        loss: Handle,
        scale: Handle,
        tensors: *const Handle,
        count: usize,
        adds: bool,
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
    fn chessmarro_share(group: *const c_char, tensor: Handle, sums: bool, seconds: f64) -> Failure;
}

pub fn check(failure: Failure) -> Result<()> {
    if failure.is_null() {
        return Ok(());
    }
    // SAFETY: the bridge returns a C string that lives until this thread's next failure.
    Err(Error::Torch(
        unsafe { CStr::from_ptr(failure) }.to_string_lossy().into_owned(),
    ))
}

/// The tensor that a function of the bridge makes.
///
/// # Safety
/// Unless it fails, `call` must store a new handle that nothing else owns.
pub unsafe fn made_by(call: impl FnOnce(&mut *mut C_tensor) -> Failure) -> Result<Tensor> {
    let mut handle = std::ptr::null_mut();
    check(call(&mut handle))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { Tensor::from_ptr(handle) })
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
pub fn cuda_runtime() -> Result<Option<i32>> {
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

/// Runs `work` in mixed precision, with the device and the reduced type of `like`.
pub fn autocast<T>(like: &Tensor, work: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: `like` is borrowed for the call.
    let set = |enabled| check(unsafe { chessmarro_autocast(like.as_ptr(), enabled) });
    set(true)?;
    let result = work();
    set(false).and(result)
}

/// Stores the gradients of `loss`, times the scalar `scale`, in `places`, or adds them to what is there.
pub fn backward(
    loss: &Tensor,
    scale: &Tensor,
    weights: &[Tensor],
    places: &[Tensor],
    adds: bool,
) -> Result<()> {
    let (tensors, count) = handles(&[weights, places]);
    // SAFETY: there are twice `count` handles, and all is borrowed for the call.
    check(unsafe { chessmarro_backward(loss.as_ptr(), scale.as_ptr(), tensors.as_ptr(), count, adds) })
}

/// Copies each tensor. From [`pinned`] ones to a GPU, it returns before the copy is done.
pub fn start_copy(to: &[Tensor], from: &[Tensor]) -> Result<()> {
    let (tensors, count) = handles(&[to, from]);
    // SAFETY: there are twice `count` handles, and their tensors are borrowed for the call.
    check(unsafe { chessmarro_start_copy(tensors.as_ptr(), count) })
}

/// A copy in memory from which a GPU can read without the host waiting.
pub fn pinned(tensor: &Tensor) -> Result<Tensor> {
    // SAFETY: `tensor` is borrowed for the call, which makes a new handle.
    unsafe { made_by(|pinned| chessmarro_pinned(tensor.as_ptr(), pinned)) }
}

/// One fused AdamW step over `[weights, gradients, first moments, second moments, step counts]`.
/// Gradients are divided by the scalar `divisor`, and nothing changes if the scalar `skip` is 1.
pub fn adamw(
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

/// Shares a contiguous tensor, in place, over the c10d process group of this name. `timeout` takes the place of
/// the group's own.
pub fn share(
    group: &CStr,
    tensor: &Tensor,
    sharing: Sharing,
    timeout: Option<std::time::Duration>,
) -> Result<()> {
    let seconds = timeout.unwrap_or_default().as_secs_f64();
    // SAFETY: the tensor and the name are borrowed for the call.
    check(unsafe { chessmarro_share(group.as_ptr(), tensor.as_ptr(), sharing == Sharing::Sum, seconds) })
}
