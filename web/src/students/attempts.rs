//! A student's tries at exercises, and where each exercise stands.

use std::time::SystemTime;

use chessmarro_play::exercise::{Exercise, Mark};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64;

/// An exercise that was missed comes back after so long: tomorrow's lesson, even if that is a little earlier.
const COMES_BACK_SECONDS: u64 = 20 * 60 * 60;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attempt {
    /// In milliseconds since 1970.
    pub time: u64,
    pub exercise: String,
    pub outcome: Outcome,
    /// The student's own, in UCI.
    pub moves: Vec<String>,
    /// What it was marked by. The second release did not record that.
    #[serde(default)]
    pub solution: Option<SolutionHash>,
    /// Whether it says nothing, now that the solution is another: it stops short, or gave up on a wrong one.
    #[serde(default)]
    pub is_void: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SolutionHash {
    line: u32,
    also_right: u32,
}

impl SolutionHash {
    fn of(exercise: &Exercise) -> Self {
        let hash = |moves: &[String]| xxh3_64(moves.join(" ").as_bytes()) as u32;
        let mut also_right = exercise.also_right.clone();
        also_right.sort();
        SolutionHash {
            line: hash(&exercise.line),
            also_right: hash(&also_right),
        }
    }
}

impl Attempt {
    pub fn new(exercise: &Exercise, outcome: Outcome, moves: Vec<String>) -> Self {
        Attempt {
            time: now(),
            exercise: exercise.id.clone(),
            outcome,
            moves,
            solution: Some(SolutionHash::of(exercise)),
            is_void: false,
        }
    }

    /// Marks it again if the solution has changed. The moves are kept, so changing it back restores the mark.
    pub fn follow(&mut self, exercise: &Exercise) {
        let present = SolutionHash::of(exercise);
        let marked_by = self.solution.get_or_insert(present);
        if self.outcome == Outcome::GaveUp {
            self.is_void = marked_by.line != present.line;
        } else if std::mem::replace(marked_by, present) != present {
            let outcome = exercise
                .mark(&self.moves)
                .ok()
                .flatten()
                .as_ref()
                .and_then(Outcome::of);
            self.is_void = outcome.is_none();
            self.outcome = outcome.unwrap_or(self.outcome);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Wrong,
    Solved,
    /// The student asked for the answer.
    GaveUp,
}

impl Outcome {
    /// `None` while the student has more moves to find.
    pub fn of(mark: &Mark) -> Option<Self> {
        match mark {
            Mark::Solved => Some(Outcome::Solved),
            Mark::Wrong { .. } => Some(Outcome::Wrong),
            Mark::Right { .. } => None,
        }
    }
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| time.as_millis() as u64)
}

/// A round of tries ends when the exercise is solved or given up. The mark is the first round's.
#[derive(Clone, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = ExerciseStanding)]
pub struct Standing {
    /// In the first round.
    pub tries: usize,
    /// Which of those solved it.
    pub solved_at: Option<usize>,
    pub gave_up: bool,
    /// Whether it was given up in the first round, and solved in another.
    pub solved_later: bool,
    /// Whether a round is waiting or under way. While it is, the solution is kept back.
    pub is_open: bool,
    /// Whether that round is there because the last one was missed.
    pub is_back: bool,
    /// Whether it will come back.
    pub comes_back: bool,
    /// In the present round.
    pub wrong_tries: usize,
}

fn end_of(round: &[&Attempt]) -> Outcome {
    round[round.len() - 1].outcome
}

/// When a round that has ended is followed by another; `None` if it was solved at once.
fn comes_back_at(round: &[&Attempt]) -> Option<u64> {
    (round[0].outcome != Outcome::Solved).then(|| round[round.len() - 1].time + 1_000 * COMES_BACK_SECONDS)
}

impl Standing {
    pub fn of(attempts: &[Attempt], exercise: &str, now: u64) -> Self {
        let mut rounds: Vec<Vec<&Attempt>> = Vec::new();
        for attempt in attempts
            .iter()
            .filter(|attempt| attempt.exercise == exercise && !attempt.is_void)
        {
            match rounds.last_mut() {
                Some(round) if end_of(round) == Outcome::Wrong => round.push(attempt),
                // After a correction or a merge, a try may have come when the exercise was closed.
                Some(round) if comes_back_at(round).is_none_or(|time| attempt.time < time) => {}
                _ => rounds.push(vec![attempt]),
            }
        }
        let (Some(first), Some(last)) = (rounds.first(), rounds.last()) else {
            return Standing {
                is_open: true,
                ..Standing::default()
            };
        };
        let is_under_way = end_of(last) == Outcome::Wrong;
        let next_round = comes_back_at(last).filter(|_| !is_under_way);
        let is_due = next_round.is_some_and(|time| now >= time);
        let gave_up = end_of(first) == Outcome::GaveUp;
        Standing {
            tries: first.len() - usize::from(gave_up),
            solved_at: (end_of(first) == Outcome::Solved).then_some(first.len()),
            gave_up,
            solved_later: gave_up && rounds.iter().any(|round| end_of(round) == Outcome::Solved),
            is_open: is_under_way || is_due,
            is_back: is_due || is_under_way && rounds.len() > 1,
            comes_back: next_round.is_some() && !is_due,
            wrong_tries: if is_under_way { last.len() } else { 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400_000;

    /// The first two are on one day, and the third on the next.
    fn after(outcomes: &[Outcome], now: u64) -> Standing {
        let attempt = |(&outcome, number): (&Outcome, u64)| Attempt {
            time: number / 2 * DAY,
            solution: None,
            is_void: false,
            exercise: "a".to_owned(),
            outcome,
            moves: Vec::new(),
        };
        Standing::of(
            &outcomes.iter().zip(0..).map(attempt).collect::<Vec<_>>(),
            "a",
            now,
        )
    }

    #[test]
    fn a_missed_exercise_comes_back_until_it_is_solved_at_once_and_keeps_its_first_mark() {
        use Outcome::*;
        assert!(!after(&[Solved], DAY).is_open);
        assert!(after(&[Wrong], 0).is_open && !after(&[Wrong], 0).is_back);
        assert!(after(&[Wrong, Solved], 0).comes_back && !after(&[Wrong, Solved], 0).is_open);
        assert!(after(&[Wrong, GaveUp], DAY).is_back);
        assert!(after(&[Wrong, GaveUp, Solved], DAY).solved_later);
        assert!(!after(&[Solved, Wrong], 0).is_open);
        let mended = after(&[Wrong, Solved, Solved], 9 * DAY);
        assert_eq!(
            (mended.solved_at, mended.is_open, mended.comes_back),
            (Some(2), false, false)
        );
    }
}
