//! A process group of PyTorch's c10d, over Gloo or NCCL.

use std::time::Duration;

use chessmarro_network::training::{Collective, LostRank};

use crate::abi::{Exchange, Functions, Group, Message, Reply, SliceMut};
use crate::error::{Error, Result};
use crate::library::functions;

/// This process's place among those that train one network together.
#[derive(Clone, Debug)]
pub struct ProcessGroup {
    pub(crate) group: Group,
    ranks: usize,
}

type Share<T> = extern "C" fn(Message<Exchange>, SliceMut<T>, Reply<()>);

impl ProcessGroup {
    /// `name` is that of a group that is registered in this process. It must take tensors on the CPU as
    /// well as on the job's device.
    pub fn new(name: String, rank: usize, ranks: usize) -> Result<Self> {
        functions()?;
        Ok(ProcessGroup {
            group: Group { name, rank },
            ranks,
        })
    }

    /// Whether this is rank 0.
    pub fn leads(&self) -> bool {
        self.group.rank == 0
    }

    fn share<T>(
        &self,
        function: fn(&Functions) -> Share<T>,
        values: &mut [T],
        timeout: Option<Duration>,
    ) -> Result<(), LostRank> {
        let exchange = Exchange {
            group: self.group.clone(),
            timeout,
        };
        let shared = functions().map(function).and_then(|share| {
            Message::send(&exchange, |exchange| {
                Reply::receive(|reply| share(exchange, SliceMut::of(values), reply))
            })
        });
        shared.map_err(|error| match error {
            Error::LostRank(lost) => lost,
            other => LostRank {
                rank: self.group.rank,
                cause: other.to_string(),
            },
        })
    }
}

impl Collective for ProcessGroup {
    fn rank(&self) -> usize {
        self.group.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn sum(&self, values: &mut [f64]) -> Result<(), LostRank> {
        self.share(|functions| functions.sum_doubles, values, None)
    }

    fn sum_floats(&self, values: &mut [f32]) -> Result<(), LostRank> {
        self.share(|functions| functions.sum_floats, values, None)
    }

    fn broadcast(&self, bytes: &mut [u8]) -> Result<(), LostRank> {
        self.share(|functions| functions.broadcast, bytes, None)
    }

    fn barrier(&self, timeout: Duration) -> Result<(), LostRank> {
        self.share(|functions| functions.sum_floats, &mut [0.0], Some(timeout))
    }
}
