//! Chess clocks, and how much of one to spend on a move.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// What is kept back for the way from an engine to whoever holds the clock.
pub const USUAL_OVERHEAD: Duration = Duration::from_millis(30);
/// The moves that the time left is spread over.
const HORIZON: u32 = 20;
const MAX_SECONDS: f64 = 86_400.0;

/// One player's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub left: Duration,
    /// What each move adds.
    pub increment: Duration,
    /// The moves until more time is given, if it ever is.
    pub moves_to_go: Option<u32>,
}

impl Clock {
    /// The time control of a game that begins with this clock.
    pub fn as_time_control(self) -> Option<chessmarro_chess::TimeControl> {
        chessmarro_chess::TimeControl::of_seconds(self.left.as_secs_f32(), self.increment.as_secs_f32())
    }

    /// The longest that this move may take. Most take less, since a search hurries when its move is clear.
    pub fn allowance(self, overhead: Duration) -> Duration {
        let moves = self
            .moves_to_go
            .filter(|&moves| moves > 0)
            .unwrap_or(HORIZON)
            .min(HORIZON);
        // Later moves have their overhead too, as far as the increment does not cover it.
        let reserve = overhead * 2 + overhead.saturating_sub(self.increment) * moves / 2;
        let usable = self.left.saturating_sub(reserve);
        (usable / moves + self.increment.saturating_sub(overhead) * 3 / 4).min(usable / 2)
    }
}

/// Seconds for the game and for each move, written `60+0.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeControl {
    base: Duration,
    increment: Duration,
}

impl TimeControl {
    /// A clock before the first move.
    pub fn clock(self) -> Clock {
        Clock {
            left: self.base,
            increment: self.increment,
            moves_to_go: None,
        }
    }
}

impl FromStr for TimeControl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seconds = |text: &str| {
            let number: f64 = text.trim().trim_end_matches('s').replace(',', ".").parse().ok()?;
            (0.0..=MAX_SECONDS)
                .contains(&number)
                .then(|| Duration::from_millis((1e3 * number).round() as u64))
        };
        let (base, increment) = text.split_once('+').unwrap_or((text, "0"));
        let control = seconds(base)
            .zip(seconds(increment))
            .filter(|(base, _)| !base.is_zero());
        let (base, increment) =
            control.ok_or("give seconds for the game and for each move, such as 60+0.6")?;
        Ok(TimeControl { base, increment })
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [base, increment] = [self.base, self.increment].map(|time| time.as_millis() as f64 / 1e3);
        write!(f, "{base}+{increment}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_game_with_some_lag_never_runs_out() {
        for control in ["1", "1+0.01", "0.2+0.05", "60+1", "0.5+10"] {
            let mut clock = control.parse::<TimeControl>().unwrap().clock();
            for _ in 0..150 {
                let spent = clock.allowance(USUAL_OVERHEAD) + Duration::from_millis(2);
                clock.left = clock.left.checked_sub(spent).expect(control) + clock.increment;
            }
        }
    }

    #[test]
    fn a_time_control_reads_as_it_is_written() {
        assert_eq!("10 + 0,1".parse::<TimeControl>().unwrap().to_string(), "10+0.1");
        assert!(
            ["", "0+1", "-1", "nan", "1e99", "5m"]
                .iter()
                .all(|text| text.parse::<TimeControl>().is_err())
        );
    }
}
