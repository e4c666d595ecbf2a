//! A network's opinion of positions, in moves.

use chessmarro_chess::game::Game;
use chessmarro_chess::{Observation, parse_fen};
use chessmarro_data::{Dataset, Row};
use chessmarro_network::{Evaluate, Evaluation};
use rayon::prelude::*;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position};

use crate::backend::Runner;
use crate::error::{Error, Result};

const BATCH_SIZE: usize = 1_024;
/// Leaving out less likely moves keeps the rows short.
const MIN_SHARE: f32 = 0.001;

/// A network's opinion of a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The legal moves and their probabilities, likeliest first. A pawn promotes to a queen.
    pub policy: Vec<(UciMove, f32)>,
    /// In −1…1, for the side to move. After mate or stalemate it is the result. Before that, a network with no
    /// trained value head has none.
    pub value: Option<f32>,
}

impl Prediction {
    /// A dataset's rows in order, a batch at a time, with their positions.
    pub fn batches(dataset: &Dataset) -> impl Iterator<Item = Result<(Vec<Row>, Vec<Chess>)>> + use<> {
        let batches = dataset.rows().flat_map(|rows| match rows {
            Ok(rows) => rows.chunks(BATCH_SIZE).map(|batch| Ok(batch.to_vec())).collect(),
            Err(error) => vec![Err(error)],
        });
        batches.map(|rows| {
            let parse =
                |row: &Row| parse_fen(row.fen.as_str()).map_err(|_| Error::EditedRow(row.fen.to_string()));
            let rows = rows?;
            let positions = rows.par_iter().map(parse).collect::<Result<_>>()?;
            Ok((rows, positions))
        })
    }

    /// Replaces what a row says of its moves and value. Past the first, moves under one in a thousand are left out.
    pub fn write_to(self, row: &mut Row) {
        let kept = self
            .policy
            .into_iter()
            .enumerate()
            .filter(|&(place, (_, share))| place == 0 || share >= MIN_SHARE);
        row.set_policy(
            kept.map(|(_, (uci, share))| (uci, share.max(f32::MIN_POSITIVE)))
                .collect(),
        );
        row.value = self.value;
        row.plies_to_mate = None;
        row.context.is_best_play = false;
        let details = row.details_mut();
        (details.best, details.avoid, details.move_values, details.author) = Default::default();
    }

    /// Names the moves of a position's evaluation.
    pub fn of(position: &Chess, evaluation: &Evaluation, has_value: bool) -> Self {
        let policy = evaluation.policy(position);
        let result = policy
            .is_empty()
            .then_some(if position.is_check() { -1.0 } else { 0.0 });
        Prediction {
            policy,
            value: result.or(has_value.then_some(evaluation.value)),
        }
    }
}

impl Runner {
    /// Asks the network about a position.
    pub fn predict(&self, position: &Chess) -> Result<Prediction> {
        self.predict_game(&Game::new(position.clone()))
    }

    /// Likewise about a game's present position, telling it all that the game knows.
    pub fn predict_game(&self, game: &Game) -> Result<Prediction> {
        let evaluations = self.evaluations(&[game.observation()])?;
        Ok(Prediction::of(
            game.position(),
            &evaluations[0],
            self.heads().value,
        ))
    }

    /// A dataset's positions in order, a batch at a time, each with the network's move and value and
    /// its policy of moves that reach one in a thousand.
    pub fn predict_rows(&self, dataset: &Dataset) -> impl Iterator<Item = Result<Vec<Row>>> {
        let tells_ratings = self.setting().players_ratings;
        Prediction::batches(dataset).map(move |batch| {
            let (mut rows, positions) = batch?;
            let observe =
                |(row, position): (&Row, &Chess)| row.question(position).telling_ratings(tells_ratings);
            let observations: Vec<Observation> = rows.par_iter().zip(&positions).map(observe).collect();
            let evaluations = self.evaluations(&observations)?;
            let has_value = self.heads().value;
            let answers = positions.par_iter().zip(&evaluations);
            answers.zip(&mut rows).for_each(|((position, evaluation), row)| {
                Prediction::of(position, evaluation, has_value).write_to(row)
            });
            Ok(rows)
        })
    }
}
