//! Work that is done again and again on the same tensors. A small network's kernels take less time to run than
//! to launch, so on a GPU they are captured as a CUDA graph, which is one launch.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use parking_lot::ReentrantMutex;
use tch::{Device, Kind, Tensor};

use crate::bridge::{Failure, check};
use crate::convert::{copy_back, joined};
use crate::error::{Error, Result};

/// The runs before the capture. They settle the micro-batch and cuDNN's choices, and spare a short job the cost.
const PLAIN_RUNS: u32 = 2;
/// How far a replay may be from a plain run, as a share of what that changes. cuDNN's sums have no fixed order.
const TOLERANCE: f64 = 0.05;

/// Held for what may not overlap a capture in another thread: a capture, the end of a graph, and cuDNN's timings,
/// which wait for the whole device.
static ALONE: ReentrantMutex<()> = ReentrantMutex::new(());

type Work<'a> = &'a mut dyn FnMut() -> Result<()>;

unsafe extern "C" {
    fn chessmarro_on_side_stream(
        gpu: c_int,
        work: unsafe extern "C" fn(*mut c_void),
        context: *mut c_void,
        captured: Option<&mut *mut c_void>,
    ) -> Failure;
    fn chessmarro_replay(graph: *mut c_void) -> Failure;
    fn chessmarro_drop_graph(graph: *mut c_void);
}

struct CudaGraph(*mut c_void);

// SAFETY: it is tied to no thread, and is used only through `&mut`.
unsafe impl Send for CudaGraph {}

impl CudaGraph {
    fn capture(gpu: usize, work: Work) -> Result<Self> {
        let mut graph = CudaGraph(null_mut());
        on_side_stream(gpu, work, Some(&mut graph.0))?;
        Ok(graph)
    }

    fn replay(&mut self) -> Result<()> {
        // SAFETY: it came from a capture that succeeded.
        check(unsafe { chessmarro_replay(self.0) })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        let _alone = ALONE.lock();
        // SAFETY: it is null, or a graph that nothing else owns.
        unsafe { chessmarro_drop_graph(self.0) }
    }
}

fn on_side_stream(gpu: usize, work: Work, captured: Option<&mut *mut c_void>) -> Result<()> {
    unsafe extern "C" fn call(context: *mut c_void) {
        // SAFETY: it is the pair below, which outlives the call.
        let (work, outcome) = unsafe { &mut *context.cast::<(Work, Result<()>)>() };
        *outcome = work();
    }
    let mut context: (Work, Result<()>) = (work, Ok(()));
    // SAFETY: `call` takes this context.
    let failure =
        unsafe { chessmarro_on_side_stream(gpu as c_int, call, (&raw mut context).cast(), captured) };
    context.1.and(check(failure))
}

/// Has cuDNN time its kernels for each convolution in `work`, and keep to the fastest for that shape. It pays only
/// for a shape that comes thousands of times.
pub fn timing_convolutions<T>(work: impl FnOnce() -> T) -> T {
    let _alone = ALONE.lock();
    tch::Cuda::cudnn_set_benchmark(true);
    let outcome = work();
    tch::Cuda::cudnn_set_benchmark(false);
    outcome
}

enum Stage {
    /// So many plain runs are left before the capture.
    Warming(u32),
    Captured(CudaGraph),
    /// It stays plain for this reason.
    Failed(Error),
}

/// Runs a piece of work, plainly at first and then as a graph.
///
/// The work must launch the same kernels on the same tensors every time, and never wait for the device. Once it
/// is captured it is no longer called, so it may change nothing on the host.
pub struct Repeated {
    /// What the work changes, and what it writes without reading. All are in 32 bits.
    state: Vec<Tensor>,
    outputs: Vec<Tensor>,
    stage: Stage,
}

impl Repeated {
    pub fn new(state: Vec<Tensor>, outputs: Vec<Tensor>) -> Self {
        Repeated {
            state,
            outputs,
            stage: Stage::Warming(PLAIN_RUNS),
        }
    }

    pub fn run(&mut self, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        let device = self.written().next().map(Tensor::device);
        match (&mut self.stage, device) {
            (Stage::Captured(graph), _) => graph.replay()?,
            (Stage::Warming(0), Some(Device::Cuda(gpu))) => {
                self.stage = self.run_and_capture(gpu, &mut work)?
            }
            (Stage::Warming(left), _) => {
                work()?;
                *left = left.saturating_sub(1);
            }
            (Stage::Failed(_), _) => work()?,
        }
        Ok(())
    }

    /// Why it could not be captured.
    pub fn failure(&self) -> Option<&Error> {
        match &self.stage {
            Stage::Failed(cause) => Some(cause),
            Stage::Warming(_) | Stage::Captured(_) => None,
        }
    }

    /// Does the work plainly, and keeps a graph only if that does the same from the same start.
    fn run_and_capture(&self, gpu: usize, work: Work) -> Result<Stage> {
        let _alone = ALONE.lock();
        for output in &self.outputs {
            let _ = output.f_data()?.f_zero_()?;
        }
        let before = joined(self.written())?;
        on_side_stream(gpu, work, None)?;
        let expected = joined(self.written())?;
        let mut checked = || {
            copy_back(&before, self.written())?;
            let mut graph = CudaGraph::capture(gpu, work)?;
            graph.replay()?;
            if distance(&joined(self.written())?, &expected)? > TOLERANCE * distance(&before, &expected)? {
                return Err(Error::ReplayDiffers);
            }
            Ok(graph)
        };
        let stage = checked().map_or_else(Stage::Failed, Stage::Captured);
        copy_back(&expected, self.written())?;
        Ok(stage)
    }

    fn written(&self) -> impl Iterator<Item = &Tensor> {
        self.state.iter().chain(&self.outputs)
    }
}

/// A step in fp16 may overflow, so cells that are not finite count as zero.
fn distance(first: &Tensor, second: &Tensor) -> Result<f64> {
    let finite = |tensor: &Tensor| tensor.f_to_kind(Kind::Double)?.f_nan_to_num(0.0, 0.0, 0.0);
    Ok(finite(first)?
        .f_sub(&finite(second)?)?
        .f_norm()?
        .f_double_value(&[])?)
}
