//! Loss scaling, which keeps fp16 gradients from rounding to zero. When off, the scale stays 1.

use chessmarro_network::training::state_names;
use tch::{Device, Kind, Tensor};

use crate::error::Result;

const FIRST_SCALE: f64 = 4_096.0;
/// The scale doubles after this many steps without an overflow, and halves at each overflow.
const GROWTH_INTERVAL: f64 = 1_000.0;

pub(super) struct Scaler {
    enabled: bool,
    scale: Tensor,
    clean_steps: Tensor,
}

impl Scaler {
    pub fn new(enabled: bool, device: Device) -> Result<Self> {
        let scalar = |value| Tensor::f_full([0i64; 0], value, (Kind::Float, device));
        Ok(Scaler {
            enabled,
            scale: scalar(if enabled { FIRST_SCALE } else { 1.0 })?,
            clean_steps: scalar(0.0)?,
        })
    }

    pub fn scale(&self) -> &Tensor {
        &self.scale
    }

    /// `overflowed` is a flag on the device.
    pub fn update(&mut self, overflowed: &Tensor) -> Result<()> {
        if self.enabled {
            let _ = self
                .clean_steps
                .f_add_scalar_(1.0)?
                .f_masked_fill_(overflowed, 0.0)?;
            let grows = self.clean_steps.f_ge(GROWTH_INTERVAL)?;
            let factor = self
                .scale
                .f_ones_like()?
                .f_masked_fill_(&grows, 2.0)?
                .f_masked_fill_(overflowed, 0.5)?;
            let _ = self.scale.f_mul_(&factor)?.f_clamp_(1.0, 2f64.powi(24))?;
            let _ = self.clean_steps.f_masked_fill_(&grows, 0.0)?;
        }
        Ok(())
    }

    pub fn state(&self) -> [(String, Tensor); 2] {
        [
            (state_names::LOSS_SCALE.to_owned(), self.scale.shallow_clone()),
            (
                state_names::CLEAN_STEPS.to_owned(),
                self.clean_steps.shallow_clone(),
            ),
        ]
    }

    /// A run may move between a device that needs scaling and one that does not, whose scale is 1.
    pub fn after_restore(&mut self) -> Result<()> {
        if !self.enabled {
            let _ = self.scale.f_fill_(1.0)?;
        } else if self.scale.f_double_value(&[])? == 1.0 {
            let _ = self.scale.f_fill_(FIRST_SCALE)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_halves_on_overflow_and_doubles_with_patience() {
        let mut scaler = Scaler::new(true, Device::Cpu).unwrap();
        scaler.update(&Tensor::from(true)).unwrap();
        for _ in 0..GROWTH_INTERVAL as usize {
            assert_eq!(scaler.scale().double_value(&[]), FIRST_SCALE / 2.0);
            scaler.update(&Tensor::from(false)).unwrap();
        }
        assert_eq!(scaler.scale().double_value(&[]), FIRST_SCALE);
    }
}
