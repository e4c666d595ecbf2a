//! Counts games. Joined files number their games anew, so a game is a run of rows, not a number.

#[derive(Default)]
pub(super) struct GameCounter {
    pub games: u64,
    /// Games with rows on both sides of the split.
    pub leaked_games: u64,
    current: Option<Run>,
}

struct Run {
    game: i64,
    starts_held_out: bool,
    has_leaked: bool,
}

impl GameCounter {
    pub fn add(&mut self, game: i64, is_held_out: bool) {
        match &mut self.current {
            Some(run) if run.game == game => {
                if run.starts_held_out != is_held_out && !run.has_leaked {
                    run.has_leaked = true;
                    self.leaked_games += 1;
                }
            }
            _ => {
                self.games += 1;
                self.current = Some(Run {
                    game,
                    starts_held_out: is_held_out,
                    has_leaked: false,
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_returns_is_a_new_game_and_a_game_leaks_once() {
        let mut counter = GameCounter::default();
        for (game, is_held_out) in [(1, false), (2, false), (2, true), (2, true), (1, true)] {
            counter.add(game, is_held_out);
        }
        assert_eq!((counter.games, counter.leaked_games), (3, 1));
    }
}
