//! Kaggle's datasets and models.

pub(crate) mod access;
pub(crate) mod datasets;
pub(crate) mod upload;
