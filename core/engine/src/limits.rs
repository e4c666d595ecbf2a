//! When a search must end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use shakmaty::{Chess, Move, Position};

/// What another thread can tell a running search.
#[derive(Debug, Default)]
pub struct Signals {
    stopped: AtomicBool,
    pondering: AtomicBool,
}

impl Signals {
    /// Makes it answer with what it has.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// The flag that [`Self::stop`] sets, for code that watches a bare flag.
    pub fn stop_flag(&self) -> &AtomicBool {
        &self.stopped
    }

    /// While it ponders, its time does not run.
    pub fn set_pondering(&self, is_pondering: bool) {
        self.pondering.store(is_pondering, Ordering::Relaxed);
    }

    pub fn is_pondering(&self) -> bool {
        self.pondering.load(Ordering::Relaxed)
    }
}

/// A search ends at the first of these that it reaches. With none, it runs until it is stopped.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// For a network, 1 is its bare policy.
    pub nodes: Option<u64>,
    /// In plies. A tree has no one depth, so a network takes 16 times its square as nodes.
    pub depth: Option<u8>,
    /// The longest that it may take.
    pub time: Option<Duration>,
    /// Whether only the move matters, so that it may end as soon as that is unlikely to change.
    pub may_hurry: bool,
    /// The only moves to consider, unless this is empty.
    pub moves: Vec<Move>,
    /// How many of the best moves need a true score; at least one gets it.
    pub lines: usize,
    /// Stops it from outside.
    pub signals: Arc<Signals>,
}

impl Limits {
    /// So many nodes, and no other limit.
    pub fn nodes(nodes: u64) -> Self {
        Limits {
            nodes: Some(nodes),
            ..Limits::default()
        }
    }

    /// The legal moves that may be considered.
    pub(crate) fn allowed_moves(&self, position: &Chess) -> Vec<Move> {
        let mut moves = position.legal_moves().to_vec();
        moves.retain(|played| self.moves.is_empty() || self.moves.contains(played));
        moves
    }
}

/// Works out a search's time left from the times that its caller reads.
#[derive(Default)]
pub(crate) struct Deadline {
    /// The last time at which the search was seen pondering. Its time runs from there.
    counted_from: Duration,
}

impl Deadline {
    /// `elapsed` is since the search began. `None` while there is no end in sight.
    pub fn left(&mut self, limits: &Limits, elapsed: Duration) -> Option<Duration> {
        if limits.signals.is_stopped() {
            return Some(Duration::ZERO);
        }
        if limits.signals.is_pondering() {
            self.counted_from = elapsed;
            return None;
        }
        let spent = elapsed.saturating_sub(self.counted_from);
        limits.time.map(|time| time.saturating_sub(spent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_runs_only_after_pondering_and_a_stop_ends_it() {
        let seconds = Duration::from_secs;
        let limits = Limits {
            time: Some(seconds(5)),
            ..Limits::default()
        };
        let mut deadline = Deadline::default();
        limits.signals.set_pondering(true);
        assert_eq!(deadline.left(&limits, seconds(60)), None);
        limits.signals.set_pondering(false);
        assert_eq!(deadline.left(&limits, seconds(62)), Some(seconds(3)));
        limits.signals.stop();
        assert_eq!(deadline.left(&limits, seconds(62)), Some(Duration::ZERO));
    }
}
