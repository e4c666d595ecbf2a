//! The HTTP API and the classroom pages, in one server that needs no internet; and static sites.

mod access;
mod api;
mod app;
mod assets;
mod compat;
mod competition;
mod error;
mod extract;
mod headers;
mod job;
mod keys;
mod limits;
mod models;
mod network_file;
mod options;
mod problem;
mod reviews;
mod scenario_files;
mod scenarios;
mod server;
mod site;
mod slots;
mod training;

pub use compat::*;
pub use error::{Error, KeysProblem};
pub use options::ServerOptions;
pub use server::Server;
pub use site::{SiteOptions, site};
