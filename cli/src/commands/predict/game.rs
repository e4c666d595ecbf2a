//! The arguments that say what led to a position, and who is playing.

use anyhow::{Context, Result, anyhow};
use chessmarro_chess::{Situation, TimeControl, parse_move};
use chessmarro_network::features::{InputSet, InputSets};
use chessmarro_play::Game;
use clap::Args;
use shakmaty::{Chess, Position};

use crate::console::Console;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "The game")]
pub struct GameSoFar {
    /// Moves to play from the FEN first, in SAN or UCI, as in "1. e4 e5 2. Nf3"
    #[arg(long)]
    moves: Option<String>,
    /// The opponent's rating
    #[arg(long, value_name = "N")]
    opponent_elo: Option<u16>,
    /// The seconds that the side to move has left
    #[arg(long, value_name = "SECONDS")]
    clock: Option<f32>,
    /// The time control: seconds for the game plus the increment per move, as in 600+5
    #[arg(long, value_name = "BASE+INC")]
    game_time: Option<TimeControl>,
}

impl GameSoFar {
    pub fn game(&self, start: Chess) -> Result<Game> {
        let mut game = Game::new(start);
        let text = self.moves.as_deref().unwrap_or_default();
        let words = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '.'));
        let is_move = |word: &&str| !word.bytes().all(|byte| byte.is_ascii_digit());
        for (word, number) in words.filter(is_move).zip(1..) {
            let uci = parse_move(word, game.position(), None)
                .with_context(|| format!("word {number} of --moves"))?;
            let played = game.legal(&uci.to_string())?;
            game.play(played);
        }
        let situation = Situation {
            opponent_rating: self.opponent_elo,
            clock: self.clock,
            time_control: self.game_time,
            ..Situation::default()
        };
        game.players = situation
            .players(game.position().turn())
            .map_err(|advice| anyhow!(advice))?;
        Ok(game)
    }

    /// Warns of each flag that makes no difference to a network which reads these sets.
    pub fn warn_unread(&self, sets: InputSets, is_playing: bool, console: &Console) {
        if is_playing && self.opponent_elo.is_some() && sets.contains(InputSet::Opponent) {
            console.say("warning: --opponent-elo is ignored with a search, a level or a temperature");
        }
        for (flag, is_given, set) in [
            ("--opponent-elo", self.opponent_elo.is_some(), InputSet::Opponent),
            ("--clock", self.clock.is_some(), InputSet::Clock),
            ("--game-time", self.game_time.is_some(), InputSet::TimeControl),
        ] {
            if is_given && !sets.contains(set) {
                console.say(format_args!(
                    "warning: {flag} changes nothing, since this model does not read the input set {set}"
                ));
            }
        }
    }
}
