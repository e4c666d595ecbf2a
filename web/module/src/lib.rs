//! The engine, the coach and reviews as a WebAssembly module, made of the `core` crates alone.
//!
//! A page asks it what it would ask the server, by the route's name and in the same JSON. The server uses this crate
//! for those [`answers`], and to pack a [`NetworkFile`].

pub mod answers;
#[cfg(target_arch = "wasm32")]
mod exports;
mod network;
mod player;
mod refusal;
mod review;
mod routes;
mod text;

pub use network::NetworkFile;
pub use refusal::Refusal;
pub use routes::Module;
