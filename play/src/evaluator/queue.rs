//! Gathers the searches' requests into batches, and hands each its own answers.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::Duration;

use chessmarro_chess::Observation;
use chessmarro_infer::Runner;
use chessmarro_network::{Evaluate, Evaluation};
use parking_lot::{Condvar, Mutex};

/// Dropping one unanswered tells its caller that the network is shut down.
pub(super) struct Request {
    pub observations: Vec<Observation>,
    pub reply: mpsc::Sender<chessmarro_infer::Result<Vec<Evaluation>>>,
}

pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    max_wait: Duration,
}

#[derive(Default)]
struct State {
    requests: VecDeque<Request>,
    positions: usize,
    clients: usize,
    is_closed: bool,
}

/// Closes the queue however its server ends, so that not even a panic leaves anyone waiting.
struct CloseOnDrop<'a>(&'a Queue);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Queue {
    pub fn new(max_wait: Duration) -> Self {
        Queue {
            state: Mutex::default(),
            changed: Condvar::new(),
            max_wait,
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_one();
    }

    pub fn change_clients(&self, by: isize) {
        self.change(|state| state.clients = state.clients.saturating_add_signed(by));
    }

    pub fn push(&self, request: Request) {
        self.change(|state| {
            if !state.is_closed {
                state.positions += request.observations.len();
                state.requests.push_back(request);
            }
        });
    }

    pub fn close(&self) {
        self.change(|state| {
            *state = State {
                is_closed: true,
                ..State::default()
            }
        });
    }

    /// Answers requests until the queue is closed.
    pub fn serve(&self, runner: &Runner, max_batch: usize) {
        let _closing = CloseOnDrop(self);
        while let Some(requests) = self.next_batch(max_batch) {
            answer(runner, &requests);
        }
    }

    /// A batch goes when it is full, when every search is in it, or when it has waited long enough.
    fn next_batch(&self, max_batch: usize) -> Option<Vec<Request>> {
        let mut state = self.state.lock();
        self.changed
            .wait_while(&mut state, |state| state.requests.is_empty() && !state.is_closed);
        let could_grow =
            |state: &mut State| state.positions < max_batch && state.requests.len() < state.clients;
        self.changed.wait_while_for(&mut state, could_grow, self.max_wait);
        let mut batch = Vec::new();
        let mut size = 0;
        while let Some(request) = state.requests.pop_front_if(|_| size < max_batch) {
            size += request.observations.len();
            batch.push(request);
        }
        state.positions -= size;
        (!state.is_closed).then_some(batch)
    }
}

fn answer(runner: &Runner, requests: &[Request]) {
    let observations: Vec<_> = requests
        .iter()
        .flat_map(|request| request.observations.iter().cloned())
        .collect();
    match (runner.evaluations(&observations), requests) {
        (Ok(evaluations), _) => {
            let mut evaluations = evaluations.into_iter();
            for request in requests {
                let answers = evaluations.by_ref().take(request.observations.len());
                let _ = request.reply.send(Ok(answers.collect()));
            }
        }
        (Err(error), [request]) => drop(request.reply.send(Err(error))),
        // One search's failure is not the others'.
        (Err(_), _) => {
            for alone in requests.chunks(1) {
                answer(runner, alone);
            }
        }
    }
}
