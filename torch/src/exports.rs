//! The library's C interface.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chessmarro_network::graph::Graph;
use chessmarro_network::{Array, Arrays, Precision};
use chessmarro_torch_client::abi::{
    Batch, BatchShape, Callback, Exchange, Functions, HASH, Handle, Hardware, Message, NewTrainer, Pace,
    Reply, SliceMut,
};
use chessmarro_torch_client::{Device, DeviceChoice};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tch::kind::Element;

use crate::bridge::Sharing;
use crate::convert::device_of;
use crate::error::{Error, Result};
use crate::evaluate::{Inference, Request, evaluate_once};
use crate::trainer::{Tensors, Trainer};
use crate::{c10d, hardware};

#[unsafe(no_mangle)]
pub static CHESSMARRO_TORCH: Functions = Functions {
    hash: HASH,
    set_threads,
    hardware,
    open_device,
    free,
    open_network,
    evaluate,
    run_planes,
    open_trainer,
    stage,
    step,
    take_loss,
    weights,
    state,
    restore,
    synchronize,
    sum_doubles: sum,
    sum_floats: sum,
    broadcast,
};

/// A panic may not cross the interface, so it becomes an error.
fn answer<T: Serialize + DeserializeOwned>(reply: Reply<T>, work: impl FnOnce() -> Result<T>) {
    let result = catch_unwind(AssertUnwindSafe(work));
    let result = result.unwrap_or_else(|_| Err(Error::Torch("its back end panicked".to_owned())));
    reply.give(result.map_err(Into::into));
}

fn hold(object: impl Any) -> Handle {
    let object: Box<dyn Any> = Box::new(object);
    Handle(Box::into_raw(Box::new(object)).expose_provenance())
}

fn pointer_of(handle: Handle) -> *mut Box<dyn Any> {
    std::ptr::with_exposed_provenance_mut(handle.0)
}

/// # Safety
/// The handle must be live, and in use nowhere else.
unsafe fn held<'a, T: Any>(handle: Handle) -> Option<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { &mut *pointer_of(handle) }.downcast_mut()
}

/// # Safety
/// As [`held`].
unsafe fn answer_with<O: Any, T: Serialize + DeserializeOwned>(
    handle: Handle,
    reply: Reply<T>,
    work: impl FnOnce(&mut O) -> Result<T>,
) {
    answer(reply, || {
        // SAFETY: the caller's promise.
        work(unsafe { held(handle) }.expect("a handle of this kind"))
    });
}

extern "C" fn set_threads(threads: usize) {
    tch::set_num_threads(threads.try_into().unwrap_or(i32::MAX));
}

extern "C" fn hardware(reply: Reply<Hardware>) {
    answer(reply, || Ok(hardware::survey()));
}

extern "C" fn open_device(choice: Message<DeviceChoice>, reply: Reply<Device>) {
    answer(reply, || hardware::open(choice.read()));
}

unsafe extern "C" fn free(handle: Handle) {
    // SAFETY: `hold` made it, and the caller gives it up.
    drop(unsafe { Box::from_raw(pointer_of(handle)) });
}

extern "C" fn open_network(new: Message<(Graph, DeviceChoice, Precision)>, reply: Reply<Handle>) {
    answer(reply, || {
        let (graph, device, precision) = new.read();
        Inference::new(graph, device_of(device), precision).map(hold)
    });
}

unsafe extern "C" fn evaluate(
    handle: Handle,
    shape: BatchShape,
    fill: Callback<u8>,
    read: Callback<f32>,
    reply: Reply<()>,
) {
    let request = Request { shape, fill, read };
    // SAFETY: the caller's promise.
    unsafe {
        match held::<Trainer>(handle) {
            Some(trainer) => answer(reply, || evaluate_once(trainer.saved(), request)),
            None => answer_with(handle, reply, |network: &mut Inference| network.evaluate(request)),
        }
    }
}

unsafe extern "C" fn run_planes(handle: Handle, planes: Message<Array>, reply: Reply<[Array; 2]>) {
    // SAFETY: the caller's promise.
    unsafe {
        answer_with(handle, reply, |network: &mut Inference| {
            network.run_planes(&planes.read())
        })
    }
}

extern "C" fn open_trainer(new: Message<NewTrainer>, reply: Reply<Handle>) {
    answer(reply, || Trainer::new(new.read()).map(hold));
}

extern "C" fn stage(batch: Batch, device: Message<DeviceChoice>, reply: Reply<Handle>) {
    answer(reply, || Tensors::of(&batch, device_of(device.read())).map(hold));
}

unsafe extern "C" fn step(handle: Handle, batch: Handle, rate: f64, steps_done: u64, reply: Reply<Pace>) {
    // SAFETY: the caller's promise.
    unsafe {
        answer_with(handle, reply, |trainer: &mut Trainer| {
            trainer.step(held(batch).expect("a staged batch"), rate, steps_done)
        });
    }
}

unsafe extern "C" fn take_loss(handle: Handle, reply: Reply<f64>) {
    // SAFETY: the caller's promise.
    unsafe { answer_with(handle, reply, Trainer::take_loss) }
}

unsafe extern "C" fn weights(handle: Handle, reply: Reply<Arrays>) {
    // SAFETY: the caller's promise.
    unsafe { answer_with(handle, reply, |trainer: &mut Trainer| trainer.saved().arrays()) }
}

unsafe extern "C" fn state(handle: Handle, reply: Reply<Arrays>) {
    // SAFETY: the caller's promise.
    unsafe { answer_with(handle, reply, |trainer: &mut Trainer| trainer.state()) }
}

unsafe extern "C" fn restore(handle: Handle, state: Message<Arrays>, reply: Reply<()>) {
    // SAFETY: the caller's promise.
    unsafe {
        answer_with(handle, reply, |trainer: &mut Trainer| {
            trainer.restore(&state.read())
        })
    }
}

unsafe extern "C" fn synchronize(handle: Handle, reply: Reply<f64>) {
    // SAFETY: the caller's promise.
    unsafe { answer_with(handle, reply, Trainer::synchronize) }
}

extern "C" fn sum<T: Element + Copy>(exchange: Message<Exchange>, values: SliceMut<T>, reply: Reply<()>) {
    answer(reply, || {
        c10d::share_slice(&exchange.read(), values.get(), Sharing::Sum)
    });
}

extern "C" fn broadcast(exchange: Message<Exchange>, bytes: SliceMut<u8>, reply: Reply<()>) {
    answer(reply, || {
        c10d::share_slice(&exchange.read(), bytes.get(), Sharing::First)
    });
}
