//! How far each running review has come, by the ticket that its sender chose.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use chessmarro_io::Progress;
use chessmarro_play::review::Stage;
use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[schema(as = Underway)]
pub struct ReviewProgress {
    /// `judging` or `rollouts`.
    #[schema(value_type = String)]
    stage: Stage,
    done: u64,
    total: u64,
}

/// The review owns this. However it ends, even by a panic, its ticket then finds nothing.
pub struct ReviewReporter(Arc<Mutex<ReviewProgress>>);

impl ReviewReporter {
    pub fn update(&self, stage: Stage, progress: Progress) {
        *self.0.lock() = ReviewProgress {
            stage,
            done: progress.done,
            total: progress.total,
        };
    }
}

#[derive(Default)]
pub struct RunningReviews(Mutex<HashMap<u32, Weak<Mutex<ReviewProgress>>>>);

impl RunningReviews {
    pub fn begin(&self, ticket: Option<u32>) -> ReviewReporter {
        let progress = Arc::new(Mutex::new(ReviewProgress {
            stage: Stage::Judging,
            done: 0,
            total: 0,
        }));
        if let Some(ticket) = ticket {
            let mut running = self.0.lock();
            running.retain(|_, review| review.strong_count() > 0);
            running.insert(ticket, Arc::downgrade(&progress));
        }
        ReviewReporter(progress)
    }

    pub fn get(&self, ticket: u32) -> Option<ReviewProgress> {
        let review = self.0.lock().get(&ticket)?.upgrade()?;
        let progress = *review.lock();
        Some(progress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_review_that_panics_is_no_longer_running() {
        let running = RunningReviews::default();
        let reporter = running.begin(Some(7));
        reporter.update(Stage::Judging, Progress::new(0, 1, 2));
        assert_eq!(running.get(7).map(|progress| progress.done), Some(1));
        let review = std::thread::spawn(move || {
            let _reporter = reporter;
            panic!("on purpose");
        });
        assert!(review.join().is_err());
        assert!(running.get(7).is_none());
    }
}
