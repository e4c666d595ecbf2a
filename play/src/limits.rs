//! When a search must end.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use shakmaty::Move;

/// What another thread can tell a running search.
#[derive(Debug, Default)]
pub struct Signals {
    pub(crate) stopped: AtomicBool,
    pondering: AtomicBool,
}

impl Signals {
    /// Makes it answer with what it has.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether it was stopped.
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// While it ponders, its time does not run.
    pub fn set_pondering(&self, is_pondering: bool) {
        self.pondering.store(is_pondering, Ordering::Relaxed);
    }

    /// Whether it ponders.
    pub fn is_pondering(&self) -> bool {
        self.pondering.load(Ordering::Relaxed)
    }
}

/// A search ends at the first of these that it reaches. With none, it runs until it is stopped.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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

    pub(crate) fn allows(&self, played: Move) -> bool {
        self.moves.is_empty() || self.moves.contains(&played)
    }
}

/// A running search's time.
pub(crate) struct Stopwatch<'a> {
    limits: &'a Limits,
    began: Instant,
    counted_from: Cell<Instant>,
}

impl<'a> Stopwatch<'a> {
    pub fn start(limits: &'a Limits) -> Self {
        let began = Instant::now();
        Stopwatch {
            limits,
            began,
            counted_from: Cell::new(began),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// `None` while there is no end in sight.
    pub fn left(&self) -> Option<Duration> {
        if self.limits.signals.is_stopped() {
            return Some(Duration::ZERO);
        }
        if self.limits.signals.is_pondering() {
            self.counted_from.set(Instant::now());
            return None;
        }
        self.limits
            .time
            .map(|time| time.saturating_sub(self.counted_from.get().elapsed()))
    }

    pub fn is_up(&self) -> bool {
        self.left() == Some(Duration::ZERO)
    }
}
