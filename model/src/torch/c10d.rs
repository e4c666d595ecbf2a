//! A process group of PyTorch's c10d, over Gloo or NCCL.

use std::ffi::CString;
use std::time::Duration;

use chessmarro_network::training::{Collective, LostRank};
use tch::Tensor;
use tch::kind::Element;

use super::bridge::{self, Sharing};
use crate::error::{Error, Result};

/// This process's place in a group.
#[derive(Clone, Debug)]
pub struct C10dGroup {
    name: CString,
    rank: usize,
    ranks: usize,
}

impl C10dGroup {
    /// `name` is that of a group that is registered in this process. It must take tensors on the CPU as
    /// well as on the job's device. `None` unless `rank` is below `ranks`.
    pub fn new(name: &str, rank: usize, ranks: usize) -> Option<Self> {
        let name = CString::new(name).ok()?;
        (rank < ranks).then_some(C10dGroup { name, rank, ranks })
    }

    /// Shares a contiguous tensor in place, without taking it off its device.
    pub(super) fn share(&self, tensor: &Tensor, sharing: Sharing) -> Result<(), LostRank> {
        bridge::share(&self.name, tensor, sharing, None).map_err(|cause| self.lost(&cause))
    }

    fn share_slice<T: Element + Copy>(
        &self,
        values: &mut [T],
        sharing: Sharing,
        timeout: Option<Duration>,
    ) -> Result<(), LostRank> {
        let mut share = || -> Result<()> {
            let tensor = Tensor::f_from_slice(values)?;
            bridge::share(&self.name, &tensor, sharing, timeout)?;
            Ok(tensor.f_copy_data(values, values.len())?)
        };
        share().map_err(|cause| self.lost(&cause))
    }

    /// Gloo's messages begin with a place in its source, and end with a page of advice.
    fn lost(&self, cause: &Error) -> LostRank {
        let message = cause.to_string();
        let own = message.split_once("] ").map_or(message.as_str(), |(_, own)| own);
        let first_sentence = own.lines().next().and_then(|line| line.split(". ").next());
        LostRank {
            rank: self.rank,
            cause: first_sentence.unwrap_or_default().to_owned(),
        }
    }
}

impl Collective for C10dGroup {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn sum(&self, values: &mut [f64]) -> Result<(), LostRank> {
        self.share_slice(values, Sharing::Sum, None)
    }

    fn sum_floats(&self, values: &mut [f32]) -> Result<(), LostRank> {
        self.share_slice(values, Sharing::Sum, None)
    }

    fn broadcast(&self, bytes: &mut [u8]) -> Result<(), LostRank> {
        self.share_slice(bytes, Sharing::First, None)
    }

    fn barrier(&self, timeout: Duration) -> Result<(), LostRank> {
        self.share_slice(&mut [0f32], Sharing::Sum, Some(timeout))
    }
}
