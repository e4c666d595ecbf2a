//! Finds out whether a network was trained on Black's positions mirrored as White's. Its file does not say.

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::policy_index;
use chessmarro_chess::game::Game;
use chessmarro_network::Evaluation;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, FromSetup, Position};

/// Two of the sample's games.
const GAMES: [&str; 2] = [
    "e2e4 e7e5 g1f3 b8c6 d2d4 e5d4 f3d4 c6d4 d1d4 b7b6 b1c3 c8b7 f1b5 c7c6 b5c4 c6c5 d4e3 g8f6 e1g1 f6g4 e3f4 d8e7 \
     h2h3 g4e5 c4d5 e8c8 d5b7 c8b7 c3d5 e7d6 f1d1 g7g6 f4f6 d6d5 d1d5 e5c6 f6h8 c6a5 h8h7 b7c6 c1g5 d8e8 h7f7 f8d6",
    "d2d4 d7d5 c2c4 c7c6 b1c3 e7e6 g1f3 g8f6 c1g5 f8e7 e2e3 e8g8 f1e2 b7b6 e1g1 c8b7 f3e5 b8d7 h2h3 d7e5 d4e5 f6e4 \
     g5e7 d8e7 c3e4 d5e4 b2b4 a8d8 d1a4 a7a6 a4c2 c6c5 b4b5 a6b5 c4b5 d8d5 f2f4 e4f3 e2f3 d5e5 f3b7 e7b7 f1f3 b7e4",
];
/// Random weights reach a third of this skill by chance, and a minute's training passes it.
const MIN_SKILL: f32 = 0.22;

/// The same position with the colours swapped.
pub(crate) fn mirrored(position: &Chess) -> Chess {
    let setup = position.to_setup(EnPassantMode::Legal).into_mirrored();
    Chess::from_setup(setup, CastlingMode::Standard).expect("a mirrored position is legal")
}

/// Every other position of the games, turned so that `mover` has the move, and the move's place among the legal ones.
fn questions(mover: Color) -> (Vec<Observation>, Vec<usize>) {
    let mut questions = (Vec::new(), Vec::new());
    for moves in GAMES {
        let mut game = Game::default();
        for (ply, text) in moves.split(' ').enumerate() {
            let played = game.legal(text).expect("the game is legal");
            let uci = UciMove::from_standard(played);
            if ply % 2 == 1 {
                let (position, uci) = match mover {
                    Color::Black => (game.position().clone(), uci),
                    Color::White => (mirrored(game.position()), uci.to_mirrored()),
                };
                let observation = Observation::of(&position);
                let index = policy_index(uci).expect("the move is legal");
                questions.1.push(observation.planes.legal_moves_before(index));
                questions.0.push(observation);
            }
            game.play(played);
        }
    }
    questions
}

/// `evaluate` shows the network both colours as they are. `None` if it finds the moves of neither.
///
/// # Errors
/// Those of `evaluate`.
pub fn is_trained_mirrored<E>(
    evaluate: impl Fn(&[Observation]) -> Result<Vec<Evaluation>, E>,
) -> Result<Option<bool>, E> {
    // The share of the legal moves that it puts below the one played, less the half that guessing would.
    let skill = |mover| {
        let (observations, answers) = questions(mover);
        let leads = evaluate(&observations)?
            .into_iter()
            .zip(&answers)
            .map(|(evaluation, &answer)| {
                let logits = evaluation.logits;
                let signs = logits.iter().map(|logit| logits[answer].total_cmp(logit) as i32);
                signs.sum::<i32>() as f32 / (2 * logits.len()) as f32
            });
        Ok(leads.sum::<f32>() / answers.len() as f32)
    };
    let for_black = skill(Color::Black)?;
    if for_black >= MIN_SKILL {
        return Ok(Some(false));
    }
    let for_white = skill(Color::White)?;
    Ok((for_white >= MIN_SKILL).then_some(for_black < for_white / 2.0))
}
