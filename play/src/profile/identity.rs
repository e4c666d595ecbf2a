//! Which game is which. Two records are of one game if they have the same moves, and nothing that both of them say
//! tells them apart.

use std::collections::BTreeMap;

use chessmarro_chess::WrittenGame;
use chessmarro_chess::game::Game;
use chessmarro_chess::pgn::comments::clock_after;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// No two games with the same moves and day share one of these.
const UNIQUE: [&str; 7] = [
    "Link",
    "Site",
    "GameId",
    "UTCTime",
    "Time",
    "StartTime",
    "EndTime",
];
const DAYS: [&str; 2] = ["UTCDate", "Date"];
/// These count only where none of the unique ones can be compared, since a name may be spelt in two ways.
const OTHERS: [&str; 7] = ["Event", "Round", "Board", "White", "Black", "Result", CLOCKS];
const CLOCKS: &str = "clocks";

/// It holds only hashes, and so nobody's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GameIdentity {
    moves: u64,
    facts: BTreeMap<String, u32>,
}

impl GameIdentity {
    pub fn of(written: &WrittenGame) -> Self {
        let game = Game::of(written.start.clone(), &written.moves);
        let last_clock = written
            .comments
            .iter()
            .rev()
            .find_map(|comment| clock_after(comment).ok()?);
        let fact = |name: &str| {
            let value = match name {
                CLOCKS => (last_clock? as u32).to_string(),
                // Only a site's own address for the game says which it is.
                "Site" | "Link" if written.tag(name).trim_end_matches('/').matches('/').count() < 3 => {
                    return None;
                }
                _ => written.tag(name).trim().to_lowercase(),
            };
            let is_known = !value.contains('?') && !["", "-", "*"].contains(&value.as_str());
            is_known.then(|| (name.to_owned(), xxh3_64(value.as_bytes()) as u32))
        };
        GameIdentity {
            moves: xxh3_64(format!("{:?} {}", game.unusual_start(), game.uci()).as_bytes()),
            facts: [&UNIQUE[..], &DAYS, &OTHERS]
                .concat()
                .into_iter()
                .filter_map(fact)
                .collect(),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let compared = |names: &[&str]| -> Vec<bool> {
            let both = |name: &&str| Some(self.facts.get(*name)? == other.facts.get(*name)?);
            names.iter().filter_map(both).collect()
        };
        self.moves == other.moves && {
            let unique = compared(&UNIQUE);
            let deciding = if unique.is_empty() {
                compared(&OTHERS)
            } else {
                unique
            };
            deciding
                .into_iter()
                .chain(compared(&DAYS))
                .all(|is_equal| is_equal)
        }
    }

    pub fn has_clocks(&self) -> bool {
        self.facts.contains_key(CLOCKS)
    }

    /// Adds what another record of the game says.
    pub fn complete(&mut self, other: &Self) {
        for (name, value) in &other.facts {
            self.facts.entry(name.clone()).or_insert(*value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(tags: &str, comment: &str) -> GameIdentity {
        let tags = tags.split(',').filter_map(|tag| tag.split_once('='));
        let header: String = tags
            .map(|(name, value)| format!("[{name} \"{value}\"]\n"))
            .collect();
        let mut games = WrittenGame::all_in(&format!("{header}\n1. f3 e5 2. g4 {comment} Qh4# 0-1"));
        GameIdentity::of(&games.remove(0).unwrap())
    }

    #[test]
    fn only_what_both_records_say_tells_two_games_apart() {
        for (first, second, is_same) in [
            ("Date=2024.05.01", "Date=????.??.??,Round=-", true),
            ("Date=2024.05.01", "Date=2024.05.02", false),
            ("Black=hare", "Black=Hare", true),
            ("Black=hare", "Black=wren", false),
            (
                "Round=1,Site=https://lichess.org",
                "Round=2,Site=https://lichess.org",
                false,
            ),
            (
                "Site=https://lichess.org/a,Black=hare",
                "Site=https://lichess.org/a,Black=wren",
                true,
            ),
            ("Site=https://lichess.org/a", "Site=https://lichess.org/b", false),
            ("Time=10:00:00", "Time=10:05:00", false),
        ] {
            let with_clock = identity(second, "{[%clk 0:01:00]}");
            assert_eq!(
                identity(first, "").is_same(&with_clock),
                is_same,
                "{first} {second}"
            );
        }
    }
}
