//! Bullet, blitz and the slower classes of game.

use chessmarro_chess::TimeControl;

/// A class of time control, as Lichess draws the lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Speed {
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
}

impl std::str::FromStr for Speed {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "bullet" | "ultrabullet" => Ok(Speed::Bullet),
            "blitz" => Ok(Speed::Blitz),
            "rapid" => Ok(Speed::Rapid),
            "classical" => Ok(Speed::Classical),
            "correspondence" | "daily" => Ok(Speed::Correspondence),
            _ => Err("use bullet, blitz, rapid, classical or correspondence"),
        }
    }
}

impl Speed {
    /// Classes a `TimeControl` by the seconds that a player has for 40 moves.
    pub(crate) fn of(control: &str) -> Option<Speed> {
        if control == "-" {
            return Some(Speed::Correspondence);
        }
        let seconds = || {
            let period = control.split(':').next()?;
            let (base, increment) = period.split_once('+').unwrap_or((period, "0"));
            let (moves, base) = base.split_once('/').unwrap_or(("40", base));
            Some(
                40.0 * (base.parse::<f32>().ok()? / moves.parse::<f32>().ok()?.min(40.0)
                    + increment.parse::<f32>().ok()?),
            )
        };
        control.parse().ok().or_else(|| seconds().map(Speed::of_seconds))
    }

    pub(crate) fn of_control(control: TimeControl) -> Speed {
        Speed::of_seconds(control.seconds_for_forty_moves() as f32)
    }

    /// What a row's `speed` is to hold, for a `TimeControl` that was read as `control`.
    pub(crate) fn beyond(text: &str, control: Option<TimeControl>) -> Option<Speed> {
        Speed::of(text).filter(|&speed| control.map(Speed::of_control) != Some(speed))
    }

    fn of_seconds(seconds: f32) -> Speed {
        match seconds.round() {
            ..180.0 => Speed::Bullet,
            ..480.0 => Speed::Blitz,
            ..1_500.0 => Speed::Rapid,
            ..86_400.0 => Speed::Classical,
            _ => Speed::Correspondence,
        }
    }
}
