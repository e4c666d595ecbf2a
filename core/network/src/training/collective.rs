//! How the processes of one training job exchange numbers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Another process ended, or stayed silent for too long.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("rank {rank} lost another rank ({cause})")]
pub struct LostRank {
    /// The rank that noticed.
    pub rank: usize,
    pub cause: String,
}

/// A group of processes. Each must make the same calls in the same order, with slices of one length.
pub trait Collective {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn ranks(&self) -> usize;

    /// Replaces each value by its sum over the ranks.
    fn sum(&self, values: &mut [f64]) -> Result<(), LostRank>;

    /// The same in 32 bits, for gradients.
    fn sum_floats(&self, values: &mut [f32]) -> Result<(), LostRank>;

    /// Gives every rank the bytes of rank 0.
    fn broadcast(&self, bytes: &mut [u8]) -> Result<(), LostRank>;

    /// Returns when every rank has come here. `timeout` takes the place of the group's own.
    fn barrier(&self, timeout: Duration) -> Result<(), LostRank>;
}

/// A job that has this process alone.
#[derive(Clone, Copy, Debug)]
pub struct SingleProcess;

impl Collective for SingleProcess {
    fn rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [f64]) -> Result<(), LostRank> {
        Ok(())
    }

    fn sum_floats(&self, _: &mut [f32]) -> Result<(), LostRank> {
        Ok(())
    }

    fn broadcast(&self, _: &mut [u8]) -> Result<(), LostRank> {
        Ok(())
    }

    fn barrier(&self, _: Duration) -> Result<(), LostRank> {
        Ok(())
    }
}
