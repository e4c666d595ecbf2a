//! A student's tries at exercises, and where each exercise stands.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Wrong,
    Solved,
    /// The student asked for the answer.
    GaveUp,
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
    /// Whether a round is waiting or under way. While it is, the solution is kept back.
    pub is_open: bool,
    /// Whether that round is there because the last one was missed.
    pub is_back: bool,
    /// Whether it will come back.
    pub comes_back: bool,
    /// In the present round.
    pub wrong_tries: usize,
}

impl Standing {
    pub fn of(attempts: &[Attempt], exercise: &str, now: u64) -> Self {
        let of_exercise: Vec<_> = attempts
            .iter()
            .filter(|attempt| attempt.exercise == exercise)
            .collect();
        let rounds: Vec<_> = of_exercise
            .split_inclusive(|attempt| attempt.outcome != Outcome::Wrong)
            .collect();
        let (Some(first), Some(last)) = (rounds.first(), rounds.last()) else {
            return Standing {
                is_open: true,
                ..Standing::default()
            };
        };
        let end_of = |round: &[&Attempt]| round[round.len() - 1].outcome;
        let is_under_way = end_of(last) == Outcome::Wrong;
        let was_missed = !is_under_way && last[0].outcome != Outcome::Solved;
        let is_due = was_missed && now >= last[last.len() - 1].time + 1_000 * COMES_BACK_SECONDS;
        let gave_up = end_of(first) == Outcome::GaveUp;
        Standing {
            tries: first.len() - usize::from(gave_up),
            solved_at: (end_of(first) == Outcome::Solved).then_some(first.len()),
            gave_up,
            is_open: is_under_way || is_due,
            is_back: is_due || is_under_way && rounds.len() > 1,
            comes_back: was_missed && !is_due,
            wrong_tries: if is_under_way { last.len() } else { 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400_000;

    fn after(outcomes: &[Outcome], now: u64) -> Standing {
        let attempt = |&outcome| Attempt {
            time: 0,
            exercise: "a".to_owned(),
            outcome,
            moves: Vec::new(),
        };
        Standing::of(&outcomes.iter().map(attempt).collect::<Vec<_>>(), "a", now)
    }

    #[test]
    fn a_missed_exercise_comes_back_until_it_is_solved_at_once_and_keeps_its_first_mark() {
        use Outcome::*;
        assert!(!after(&[Solved], DAY).is_open);
        assert!(after(&[Wrong], 0).is_open && !after(&[Wrong], 0).is_back);
        assert!(after(&[Wrong, Solved], 0).comes_back && !after(&[Wrong, Solved], 0).is_open);
        assert!(after(&[Wrong, GaveUp], DAY).is_back);
        let mended = after(&[Wrong, Solved, Solved], 9 * DAY);
        assert_eq!(
            (mended.solved_at, mended.is_open, mended.comes_back),
            (Some(2), false, false)
        );
    }
}
