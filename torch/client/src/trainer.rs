//! Training with libtorch, on any device and in any number of processes.

use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_network::graph::Graph;
use chessmarro_network::training::{Stager, Trainer, TrainerError, TrainerSettings};
use chessmarro_network::{Arrays, Evaluate, Evaluation};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::abi::{Batch, Functions, Handle, Message, NewTrainer, Pace, Reply};
use crate::device::{Device, DeviceChoice};
use crate::error::Result;
use crate::group::ProcessGroup;
use crate::inference::Encoder;
use crate::library::Owned;

pub struct LibtorchTrainer {
    trainer: Owned,
    encoder: Encoder,
    device: DeviceChoice,
    value_weight: f64,
    /// As of the last step.
    pace: Pace,
}

type Query<T> = unsafe extern "C" fn(Handle, Reply<T>);

impl LibtorchTrainer {
    /// With a `group`, each step adds up the gradients of all its ranks.
    pub fn new(
        graph: &Graph,
        weights: &Arrays,
        settings: &TrainerSettings,
        device: &Device,
        group: Option<&ProcessGroup>,
    ) -> Result<Self> {
        let new = NewTrainer {
            graph: graph.clone(),
            weights: weights.clone(),
            settings: settings.clone(),
            device: device.choice,
            group: group.map(|process| process.group.clone()),
        };
        Ok(LibtorchTrainer {
            trainer: Owned::open(|functions, reply| {
                Message::send(&new, |new| (functions.open_trainer)(new, reply))
            })?,
            encoder: Encoder::of(graph),
            device: device.choice,
            value_weight: settings.value_weight,
            pace: Pace {
                micro_batch: settings.micro_batch,
                slowdown: None,
            },
        })
    }

    fn ask<T: Serialize + DeserializeOwned>(
        &self,
        function: fn(&Functions) -> Query<T>,
    ) -> Result<T, TrainerError> {
        let Owned {
            functions, handle, ..
        } = self.trainer;
        // SAFETY: the handle is ours.
        Ok(Reply::receive(|reply| unsafe {
            function(functions)(handle, reply)
        })?)
    }
}

impl Evaluate for LibtorchTrainer {
    type Error = TrainerError;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), TrainerError> {
        Ok(self.encoder.evaluate(&self.trainer, observations, out)?)
    }
}

impl Trainer for LibtorchTrainer {
    type Batch = Owned;

    fn stager(&self) -> Stager<Owned> {
        let LibtorchTrainer {
            device, value_weight, ..
        } = *self;
        Arc::new(move |batch| {
            let batch = Batch::of(&batch, value_weight);
            Ok(Owned::open(|functions, reply| {
                Message::send(&device, |device| (functions.stage)(batch, device, reply))
            })?)
        })
    }

    fn step(&mut self, batch: &Owned, learning_rate: f64, steps_done: u64) -> Result<(), TrainerError> {
        let Owned {
            functions, handle, ..
        } = self.trainer;
        // SAFETY: both handles are ours.
        self.pace = Reply::receive(|reply| unsafe {
            (functions.step)(handle, batch.handle, learning_rate, steps_done, reply)
        })?;
        Ok(())
    }

    fn take_loss(&mut self) -> Result<f64, TrainerError> {
        self.ask(|functions| functions.take_loss)
    }

    fn micro_batch(&self) -> usize {
        self.pace.micro_batch
    }

    fn slowdown(&self) -> Option<String> {
        self.pace.slowdown.clone()
    }

    fn weights(&self) -> Result<Arrays, TrainerError> {
        self.ask(|functions| functions.weights)
    }

    fn state(&self) -> Result<Arrays, TrainerError> {
        self.ask(|functions| functions.state)
    }

    fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        let Owned {
            functions, handle, ..
        } = self.trainer;
        Ok(Message::send(state, |state| {
            // SAFETY: the handle is ours.
            Reply::receive(|reply| unsafe { (functions.restore)(handle, state, reply) })
        })?)
    }

    fn synchronize(&mut self) -> Result<f64, TrainerError> {
        self.ask(|functions| functions.synchronize)
    }
}
