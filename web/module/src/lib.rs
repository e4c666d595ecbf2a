//! The engine, the coach and reviews as a WebAssembly module, made of the `core` crates alone.
//!
//! A page asks it what it would ask the server, by the route's name and in the same JSON. The server uses this crate
//! to pack a [`NetworkFile`].

#[cfg(target_arch = "wasm32")]
mod exports;
mod network;
mod review;
mod routes;
mod text;

pub use network::NetworkFile;
pub use routes::Module;

type Result<T> = std::result::Result<T, chessmarro_engine::requests::Refusal>;
