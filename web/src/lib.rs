//! The HTTP API and the classroom pages, in one server that needs no internet; and static sites.

mod access;
mod api;
mod app;
mod assets;
mod classroom;
mod competition;
mod course;
mod error;
mod exercises;
mod extract;
mod headers;
mod invitation;
mod job;
mod keys;
mod limits;
mod models;
mod network_file;
mod nicknames;
mod options;
mod problem;
mod ranking;
mod reviews;
mod scenario_export;
mod scenario_import;
mod scenarios;
mod server;
mod site;
mod slots;
mod stored;
mod students;
mod training;

pub use classroom::Classroom;
pub use error::Error;
pub use options::ServerOptions;
pub use server::Server;
pub use site::{SiteOptions, site};
