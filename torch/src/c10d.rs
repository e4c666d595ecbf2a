//! Sharing tensors over a process group of PyTorch's c10d.

use std::ffi::CString;
use std::time::Duration;

use chessmarro_network::training::LostRank;
use chessmarro_torch_client::abi::{Exchange, Group};
use tch::Tensor;
use tch::kind::Element;

use crate::bridge::{self, Sharing};
use crate::error::{Error, Result};

/// Shares a contiguous tensor in place, without taking it off its device.
pub fn share(group: &Group, tensor: &Tensor, sharing: Sharing, timeout: Option<Duration>) -> Result<()> {
    let name = CString::new(group.name.as_str()).unwrap_or_default();
    bridge::share(&name, tensor, sharing, timeout).map_err(|cause| lost(group, &cause))
}

pub fn share_slice<T: Element + Copy>(exchange: &Exchange, values: &mut [T], sharing: Sharing) -> Result<()> {
    let tensor = Tensor::f_from_slice(values)?;
    share(&exchange.group, &tensor, sharing, exchange.timeout)?;
    Ok(tensor.f_copy_data(values, values.len())?)
}

/// Gloo's messages begin with a place in its source, and end with a page of advice.
fn lost(group: &Group, cause: &Error) -> Error {
    let whole = cause.to_string();
    let message = whole
        .split_once("] ")
        .map_or(whole.as_str(), |(_, message)| message);
    let first_sentence = message.lines().next().and_then(|line| line.split(". ").next());
    let lost = LostRank {
        rank: group.rank,
        cause: first_sentence.unwrap_or_default().to_owned(),
    };
    Error::Client(lost.into())
}
