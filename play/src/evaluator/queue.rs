//! Gathers the searches' requests into batches, and hands each its own answers.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError, mpsc};
use std::time::Duration;

use chessmarro_data::encoding::Planes;
use chessmarro_infer::{Evaluation, Runner};

use super::lock;

/// Dropping one unanswered tells its caller that the network is shut down.
pub(super) struct Request {
    pub positions: Vec<Planes>,
    pub rating: Option<u16>,
    pub reply: mpsc::Sender<chessmarro_infer::Result<Vec<Evaluation>>>,
}

pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    patience: Duration,
}

#[derive(Default)]
struct State {
    requests: VecDeque<Request>,
    positions: usize,
    seats: usize,
    is_closed: bool,
}

/// Closes the queue however its server ends, so that not even a panic leaves anyone waiting.
struct Closing<'a>(&'a Queue);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Queue {
    pub fn new(patience: Duration) -> Self {
        Queue {
            state: Mutex::default(),
            changed: Condvar::new(),
            patience,
        }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_one();
    }

    pub fn change_seats(&self, by: isize) {
        self.change(|state| state.seats = state.seats.saturating_add_signed(by));
    }

    pub fn push(&self, request: Request) {
        self.change(|state| {
            if !state.is_closed {
                state.positions += request.positions.len();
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
    pub fn serve(&self, runner: &Runner, largest_batch: usize) {
        let _closing = Closing(self);
        while let Some(requests) = self.next_batch(largest_batch) {
            answer(runner, &requests);
        }
    }

    /// A batch goes when it is full, when every search is in it, or when its patience ends.
    fn next_batch(&self, largest: usize) -> Option<Vec<Request>> {
        let state = self.changed.wait_while(lock(&self.state), |state| {
            state.requests.is_empty() && !state.is_closed
        });
        let could_grow = |state: &mut State| state.positions < largest && state.requests.len() < state.seats;
        let state = state.unwrap_or_else(PoisonError::into_inner);
        let (mut state, _) = self
            .changed
            .wait_timeout_while(state, self.patience, could_grow)
            .unwrap_or_else(PoisonError::into_inner);
        let mut batch = Vec::new();
        let mut size = 0;
        while let Some(request) = state.requests.pop_front_if(|_| size < largest) {
            size += request.positions.len();
            batch.push(request);
        }
        state.positions -= size;
        (!state.is_closed).then_some(batch)
    }
}

fn answer(runner: &Runner, requests: &[Request]) {
    let rated = requests
        .iter()
        .flat_map(|request| request.positions.iter().map(|&planes| (planes, request.rating)));
    let (positions, ratings): (Vec<_>, Vec<_>) = rated.unzip();
    match (runner.evaluate_rated(&positions, &ratings), requests) {
        (Ok(evaluations), _) => {
            let mut evaluations = evaluations.into_iter();
            for request in requests {
                let _ = request
                    .reply
                    .send(Ok(evaluations.by_ref().take(request.positions.len()).collect()));
            }
        }
        (Err(error), [request]) => drop(request.reply.send(Err(error))),
        // One search's failure is not the others'.
        (Err(_), _) => requests.chunks(1).for_each(|alone| answer(runner, alone)),
    }
}
