//! A player during one game: asks it for a move, and turns its failures into forfeits.

use std::time::Duration;

use chessmarro_chess::game::Game;
use chessmarro_engine::{Clock, Limits, USUAL_OVERHEAD};
use shakmaty::{ByColor, Move, Position};

use super::record::Reason;
use crate::label::{Failure, Session};
use crate::player::Player;

/// What a clock may run over by, since a busy machine is late through no fault of the player's.
pub(super) const GRACE: Duration = Duration::from_millis(50);

/// Why a player loses other than on the board.
pub(super) struct Forfeit(pub Reason, pub String);

pub(super) enum ActivePlayer {
    Own(Box<Player>),
    Outside(Session),
}

impl ActivePlayer {
    /// With no clocks, an outside engine that takes longer than `move_timeout` has hung.
    pub fn play(
        &mut self,
        game: &Game,
        limits: &Limits,
        clocks: Option<ByColor<Clock>>,
        move_timeout: Duration,
    ) -> Result<Move, Forfeit> {
        let movers_clock = clocks.map(|clocks| *clocks.get(game.position().turn()));
        match self {
            ActivePlayer::Own(player) => {
                let mut limits = limits.clone();
                limits.time = movers_clock.map(|clock| clock.allowance(USUAL_OVERHEAD));
                limits.may_hurry = true;
                let analysis = player
                    .choose(game, &limits, &mut |_| {})
                    .map_err(|error| Forfeit(Reason::Crash, error.to_string()))?;
                Ok(analysis.best().expect("the game is not over"))
            }
            ActivePlayer::Outside(session) => {
                let commands = go_commands(game, clocks, limits.nodes);
                let timeout = movers_clock.map_or(move_timeout, |clock| clock.left + GRACE);
                let answer = session
                    .best_move(&commands, timeout, limits.signals.stop_flag())
                    .map_err(|failure| match failure {
                        Failure::Late if movers_clock.is_some() => Forfeit(Reason::Time, String::new()),
                        failure => Forfeit(Reason::Crash, failure.to_string()),
                    })?;
                game.legal(&answer)
                    .map_err(|_| Forfeit(Reason::IllegalMove, format!("it played {answer:.12}")))
            }
        }
    }
}

/// The `position` and `go` lines for an outside engine.
fn go_commands(game: &Game, clocks: Option<ByColor<Clock>>, nodes: Option<u64>) -> String {
    let mut commands = match game.unusual_start() {
        Some(fen) => format!("position fen {fen}"),
        None => "position startpos".to_owned(),
    };
    if !game.moves().is_empty() {
        commands += &format!(" moves {}", game.uci());
    }
    commands += "\ngo";
    for (side, clock) in clocks.into_iter().flat_map(ByColor::zip_color) {
        let side = side.char();
        let left = clock.left.as_millis().max(1);
        let increment = clock.increment.as_millis();
        commands += &format!(" {side}time {left} {side}inc {increment}");
    }
    if let Some(nodes) = nodes {
        commands += &format!(" nodes {}", nodes.max(1));
    }
    commands
}
