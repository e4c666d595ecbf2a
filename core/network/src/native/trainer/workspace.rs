//! The memory that a thread works in, whichever job it takes. So it stays in that thread's cache.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::buffer::Buffer;
use super::memory::Plan;
use super::slice::Scratch;
use crate::threads::Threads;

pub(super) struct Workspace {
    pub buffers: Vec<Buffer>,
    /// One for each instruction of a phase.
    pub accumulators: Vec<Buffer>,
    pub scratch: Scratch,
}

/// Threads, each with its workspace.
pub(super) struct Pool {
    pub threads: Arc<dyn Threads>,
    workspaces: Vec<Mutex<Workspace>>,
}

impl Pool {
    pub fn new(threads: Arc<dyn Threads>, plan: &Plan) -> Self {
        let last_buffer = plan.phases.iter().flat_map(|phase| &phase.buffer_of).max();
        let instructions = plan.phases.iter().map(|phase| phase.instructions.len()).max();
        let empty = |count: usize| (0..count).map(|_| Buffer::default()).collect();
        let workspace = |_| {
            Mutex::new(Workspace {
                buffers: empty(last_buffer.map_or(0, |last| last + 1)),
                accumulators: empty(instructions.unwrap_or(0)),
                scratch: Scratch::default(),
            })
        };
        Pool {
            workspaces: (0..threads.count()).map(workspace).collect(),
            threads,
        }
    }

    /// That of the calling thread.
    pub fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.workspaces[self.threads.current()].lock()
    }
}
