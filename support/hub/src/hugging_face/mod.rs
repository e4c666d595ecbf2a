//! The Hugging Face Hub.

pub(crate) mod access;
pub(crate) mod datasets;
pub(crate) mod name;
pub(crate) mod upload;
