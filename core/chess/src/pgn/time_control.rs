//! Time controls as people write them. The standard counts seconds, but broadcasts and clubs count minutes.

use std::borrow::Cow;

use super::comments::{clock_after, score_before};
use super::replay::PgnGame;
use super::tags::Tag;

/// No game has more minutes than this.
const MAX_MINUTES: f32 = 180.0;

/// What the time for the game is in. The time for each move is always in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Seconds,
    Minutes,
}

/// The first period of a time control.
struct Period<'a> {
    /// As in `40/`, or empty.
    moves: &'a str,
    base: f32,
    /// An increment, or a delay, which is the nearest thing to one.
    bonus: Option<f32>,
    /// Where the text names it.
    unit: Option<TimeUnit>,
    /// The mark between the two numbers.
    mark: &'a str,
}

/// A number at the start of a text, the word or marks after it, and the rest.
fn split_number(text: &str) -> Option<(f32, &str, &str)> {
    let (number, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let (after, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((number.parse().ok()?, after.trim(), rest))
}

impl<'a> Period<'a> {
    /// Reads `600+5`, `40/7200:3600`, `15|10`, `2700d5`, `G/45;d5`, `90min + 30sec` and `90'+30''`.
    fn parse(text: &'a str) -> Option<Self> {
        let first = text.split(':').next().filter(|first| !first.is_empty())?;
        let (moves, times) = first.split_at(first.find('/').map_or(0, |slash| slash + 1));
        let is_whole_game = moves.eq_ignore_ascii_case("g/");
        let (base, after_base, rest) = split_number(times.trim())?;
        let (unit, mark) = after_base.split_at(
            after_base
                .find(['+', '|', ';', ',', 'd', 'D'])
                .unwrap_or(after_base.len()),
        );
        let unit = match unit.trim().to_ascii_lowercase().as_str() {
            "" => is_whole_game.then_some(TimeUnit::Minutes),
            "m" | "min" | "mins" | "minutes" | "'" => Some(TimeUnit::Minutes),
            "s" | "sec" | "secs" => Some(TimeUnit::Seconds),
            _ => return None,
        };
        let bonus = match split_number(rest) {
            Some((seconds, "" | "s" | "sec" | "secs" | "seconds" | "''" | "\"" | "d", ""))
                if !mark.is_empty() =>
            {
                Some(seconds)
            }
            None if rest.is_empty() && mark.is_empty() => None,
            _ => return None,
        };
        let moves = if is_whole_game { "" } else { moves };
        Some(Period {
            moves,
            base,
            bonus,
            unit,
            mark,
        })
    }

    /// Whether it is one that people play in minutes, and that hardly anyone plays in seconds.
    fn looks_like_minutes(&self) -> bool {
        let is_whole = |bonus: f32| bonus.fract() == 0.0;
        match self.base {
            _ if self.mark == "|" => self.base < MAX_MINUTES,
            60.0 | 120.0 => false,
            15.0 | 30.0 | 45.0 | 90.0 => self.bonus >= Some(10.0) || self.mark.contains(['d', 'D']),
            base => (1.0..MAX_MINUTES).contains(&base) && self.bonus.is_some_and(is_whole),
        }
    }

    fn in_seconds(&self, text: &'a str, usual: TimeUnit) -> Cow<'a, str> {
        match self.unit.unwrap_or(usual) {
            TimeUnit::Seconds if self.unit.is_none() && matches!(self.mark, "" | "+") => text.into(),
            TimeUnit::Seconds => format!("{}{}+{}", self.moves, self.base, self.bonus.unwrap_or(0.0)).into(),
            TimeUnit::Minutes => {
                format!("{}{}+{}", self.moves, 60.0 * self.base, self.bonus.unwrap_or(0.0)).into()
            }
        }
    }
}

impl TimeUnit {
    /// That of a table's column of time controls.
    pub fn of_column<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let vote = |period: Period| i32::from(period.looks_like_minutes()) - i32::from(period.base >= 120.0);
        let votes: i32 = cells.filter_map(Period::parse).map(vote).sum();
        if votes > 0 {
            TimeUnit::Minutes
        } else {
            TimeUnit::Seconds
        }
    }

    /// A time control in this unit, as the standard writes it. Any other text stays as it is.
    pub fn in_seconds(self, text: &str) -> Cow<'_, str> {
        Period::parse(text).map_or(text.into(), |period| period.in_seconds(text, self))
    }
}

impl<'a> PgnGame<'a> {
    /// Its time control as the standard writes it. The clocks show the unit; without them it is `usual`.
    pub fn time_control_in_seconds(&self, usual: Option<TimeUnit>) -> Cow<'a, str> {
        let text = self.tag(Tag::TimeControl);
        let Some(period) = Period::parse(text) else {
            return text.into();
        };
        let first_clocks = (0..self.plies().min(4)).filter_map(|ply| clock_after(self.comment(ply)).ok()?);
        let clock = (period.base <= MAX_MINUTES).then(|| first_clocks.reduce(f32::max));
        let unit = match (clock, usual) {
            (None, _) => TimeUnit::Seconds,
            (Some(Some(seconds)), _)
                if seconds > 6.0 * period.base + 3.0 * period.bonus.unwrap_or(0.0) && period.base > 0.0 =>
            {
                TimeUnit::Minutes
            }
            (Some(Some(_)), _) => TimeUnit::Seconds,
            (_, Some(usual)) => usual,
            _ if period.looks_like_minutes() && (period.mark == "|" || !self.is_by_a_program()) => {
                TimeUnit::Minutes
            }
            _ => TimeUnit::Seconds,
        };
        period.in_seconds(text, unit)
    }

    /// Whether a server or an engine match wrote it. Those keep to the standard.
    fn is_by_a_program(&self) -> bool {
        let is_server = |site: &str| {
            let is_lichess_game = site.contains("lichess.org/") && site.matches('/').count() <= 3;
            is_lichess_game || ["Chess.com", super::WrittenGame::OUR_SITE].contains(&site)
        };
        self.all_tags()
            .iter()
            .any(|(name, value)| name == "Site" && is_server(value))
            || (0..self.plies()).any(|ply| matches!(score_before(self.comment(ply)), Ok(Some(_))))
    }
}
