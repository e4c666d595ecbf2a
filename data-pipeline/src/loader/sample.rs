//! Rows reduced to what a network learns from.

use std::sync::Arc;

use chessmarro_chess::encoding::{Bitboards, Planes, flipped_index, policy_index};
use chessmarro_chess::{Context, FenFields, FenText, Observation};
use shakmaty::Square;
use shakmaty::uci::UciMove;

use super::part::Part;
use super::variation::Variation;
use crate::dataset::Damage;
use crate::dataset::columns::{Columns, text_at};
use crate::error::Error;
use crate::record::move_lists::{parse_moves, parse_numbered_moves, policy_target};
use crate::record::{Row, Teaching};

/// A row held small, for the shuffle window. Its planes are made when its batch is.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    board: Bitboards,
    target: Target,
    value: Option<f32>,
    weight: f32,
    rating: Option<u16>,
    result: Option<i8>,
    reply: Option<[Square; 2]>,
    /// Boxed, since most networks read none of it.
    context: Option<Box<(FenFields, Context)>>,
}

#[derive(Clone, Debug)]
enum Target {
    None,
    One(u16),
    Shares(Arc<[(u16, f32)]>),
    WithValues(Arc<Lists>),
}

impl Target {
    fn shares(&self) -> impl Iterator<Item = (u16, f32)> {
        let (one, several) = match self {
            Target::None => (None, &[][..]),
            Target::One(index) => (Some((*index, 1.0)), &[][..]),
            Target::Shares(shares) => (None, &shares[..]),
            Target::WithValues(lists) => (None, &lists.shares[..]),
        };
        one.into_iter().chain(several.iter().copied())
    }

    fn move_values(&self) -> &[(u16, f32)] {
        match self {
            Target::WithValues(lists) => &lists.values,
            _ => &[],
        }
    }

    fn of(shares: impl Iterator<Item = (UciMove, f32)>, values: &[(UciMove, f32)]) -> Result<Self, Damage> {
        let indexed = |(uci, number)| Ok((index_of(uci)?, number));
        Ok(Target::new(
            shares.map(indexed).collect::<Result<_, Damage>>()?,
            values
                .iter()
                .copied()
                .map(indexed)
                .collect::<Result<_, Damage>>()?,
        ))
    }

    fn new(shares: Vec<(u16, f32)>, values: Vec<(u16, f32)>) -> Self {
        match shares[..] {
            [] => Target::None,
            _ if !values.is_empty() => Target::WithValues(Lists { shares, values }.into()),
            [(index, _)] => Target::One(index),
            _ => Target::Shares(shares.into()),
        }
    }
}

/// What is read of each row, beyond its position and its labels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wanted {
    pub context: bool,
    pub replies: bool,
    /// A stored teacher's share of a target that the row has too. `None` leaves its answers unread.
    pub teacher_share: Option<f32>,
}

impl Wanted {
    /// The columns that [`Sample::read`] then looks at.
    pub fn columns(self) -> Vec<&'static str> {
        let mut names = vec!["fen", "move", "value", "fold", "result", "rating", "weight"];
        names.extend(["policy", "move_values", "best", "themes"]);
        if self.context {
            names.extend(["history", "opponent_rating", "clock", "time_control", "best_play"]);
        }
        names.extend(self.replies.then_some("game"));
        if self.teacher_share.is_some() {
            names.extend(["teacher_policy", "teacher_value"]);
        }
        names
    }
}

#[derive(Debug)]
struct Lists {
    shares: Vec<(u16, f32)>,
    values: Vec<(u16, f32)>,
}

/// A list of moves, with a number each, for every position.
#[derive(Clone, Debug, Default, PartialEq)]
struct Ragged {
    entries: Vec<(u16, f32)>,
    ends: Vec<usize>,
}

impl Ragged {
    fn push(&mut self, list: impl Iterator<Item = (u16, f32)>, flip: bool) {
        self.entries
            .extend(list.map(|(index, number)| (if flip { flipped_index(index) } else { index }, number)));
        self.ends.push(self.entries.len());
    }

    fn get(&self, i: usize) -> &[(u16, f32)] {
        &self.entries[i.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[i]]
    }
}

fn index_of(uci: UciMove) -> Result<u16, Damage> {
    policy_index(uci).ok_or(Damage::ImpossibleMove(uci))
}

fn board_of(fen: &str) -> Result<Bitboards, Damage> {
    Bitboards::from_stored_fen(fen.as_bytes()).ok_or_else(|| Damage::BrokenFen(fen.to_owned()))
}

fn context_of(fen: &str, board: &Bitboards, context: Context) -> Box<(FenFields, Context)> {
    let fields = FenFields {
        castling: board.castling,
        halfmoves: FenText::halfmoves_of(fen),
    };
    Box::new((fields, context))
}

impl Sample {
    pub fn read(columns: &Columns, i: usize, wanted: Wanted) -> Result<Self, Damage> {
        let mut sample = Sample::untaught(columns, i, wanted.context)?;
        if wanted.replies {
            sample.reply = columns.reply(i)?;
        }
        if let Some(share) = wanted.teacher_share {
            sample.teach_moves(columns.teacher_bytes(i), share)?;
            if let Some(taught) = columns.teacher_value(i)? {
                sample.value = Some(
                    sample
                        .value
                        .map_or(taught, |value| value + share * (taught - value)),
                );
            }
        }
        Ok(sample)
    }

    /// Where the row has no move, the teacher's policy is the whole target.
    fn teach_moves(&mut self, policy: &[u8], share: f32) -> Result<(), Damage> {
        if policy.is_empty() {
            return Ok(());
        }
        let mut shares = Vec::with_capacity(policy.len() / 4 + 1);
        for entry in Teaching::moves_in(policy) {
            let (uci, probability) = entry.ok_or(Damage::MoveList)?;
            shares.push((index_of(uci)?, probability));
        }
        let share = if matches!(self.target, Target::None) {
            1.0
        } else {
            share
        };
        let scale = share / shares.iter().map(|(_, probability)| probability).sum::<f32>();
        shares
            .iter_mut()
            .for_each(|(_, probability)| *probability *= scale);
        shares.extend(
            self.target
                .shares()
                .map(|(index, labelled)| (index, (1.0 - share) * labelled)),
        );
        self.target = Target::new(shares, self.target.move_values().to_vec());
        Ok(())
    }

    fn untaught(columns: &Columns, i: usize, reads_context: bool) -> Result<Self, Damage> {
        let played = columns.played(i)?;
        let target = match columns.move_lists(i) {
            ["", "", ""] => played
                .map(index_of)
                .transpose()?
                .map_or(Target::None, Target::One),
            [policy, values, best] => {
                let numbered = |text| parse_numbered_moves(text).ok_or(Damage::MoveList);
                let best = parse_moves(best).ok_or(Damage::MoveList)?;
                let right = if best.is_empty() { played.as_slice() } else { &best };
                Target::of(policy_target(&numbered(policy)?, right), &numbered(values)?)?
            }
        };
        let (value, weight) = columns.value_and_weight(i)?;
        let fen = text_at(&columns.fen, i).unwrap_or_default();
        let board = board_of(fen)?;
        let context = reads_context.then(|| columns.context(i)).transpose()?;
        Ok(Sample {
            context: context.map(|context| context_of(fen, &board, context)),
            board,
            target,
            value,
            weight: weight.unwrap_or(1.0),
            // A puzzle's rating is no player's.
            rating: columns.rating(i).filter(|_| !columns.has_themes(i)),
            result: columns.result(i),
            reply: None,
        })
    }

    fn of(row: &Row) -> Result<Self, Damage> {
        let board = board_of(row.fen.as_str())?;
        Ok(Sample {
            context: Some(context_of(row.fen.as_str(), &board, row.context)),
            board,
            target: Target::of(row.policy_target(), &row.details().move_values)?,
            value: row.value,
            weight: row.details().weight.unwrap_or(1.0),
            rating: row.player_rating(),
            result: row.result,
            reply: None,
        })
    }
}

/// Encoded positions with their targets. The vectors run in step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The packed input planes.
    pub planes: Vec<Planes>,
    /// The value to learn, where one is known.
    pub values: Vec<Option<f32>>,
    /// How much each position counts.
    pub weights: Vec<f32>,
    /// The mover's rating, where it is known.
    pub ratings: Vec<Option<u16>>,
    /// The game's result for the mover, likewise.
    pub results: Vec<Option<i8>>,
    /// The squares that the opponent's reply leaves and reaches, where they are known and were read.
    pub replies: Vec<Option<[Square; 2]>>,
    /// Empty if the context was not read.
    contexts: Vec<(Option<FenFields>, Context)>,
    targets: Ragged,
    move_values: Ragged,
    weight_sums: WeightSums,
}

/// The weights of a whole batch's positions, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WeightSums {
    pub all: f64,
    pub with_moves: f64,
    pub with_value: f64,
    /// With a value, with its moves' values, or with a result.
    pub with_any_value: f64,
}

impl WeightSums {
    fn of(samples: &[Sample], times: f64) -> Self {
        let mut sums = WeightSums::default();
        for sample in samples {
            let weight = times * f64::from(sample.weight);
            let shares: f32 = sample.target.shares().map(|(_, share)| share).sum();
            let has_move_values = !sample.target.move_values().is_empty();
            let has_any_value = sample.value.is_some() || has_move_values || sample.result.is_some();
            sums.all += weight;
            sums.with_moves += weight * f64::from(shares);
            sums.with_value += weight * f64::from(sample.value.is_some());
            sums.with_any_value += weight * f64::from(has_any_value);
        }
        sums
    }
}

impl Batch {
    /// Encodes rows in the order given.
    ///
    /// # Errors
    /// When a row's FEN is broken or its move is illegal, as in a dataset edited by hand.
    pub fn of_rows(rows: &[Row]) -> Result<Self, Error> {
        let samples = rows.iter().map(Sample::of).collect::<Result<Vec<_>, _>>();
        Batch::of(&samples.map_err(edited)?, |_| Variation::default())
    }

    pub(super) fn part_of(
        samples: &[Sample],
        part: Part,
        vary: impl Fn(usize) -> Variation,
    ) -> Result<Self, Error> {
        if part == Part::WHOLE {
            return Batch::of(samples, vary);
        }
        let of_part: Vec<_> = samples
            .iter()
            .skip(part.number)
            .step_by(part.of)
            .cloned()
            .collect();
        Ok(Batch {
            weight_sums: WeightSums::of(samples, 1.0),
            ..Batch::of(&of_part, |i| vary(part.number + i * part.of))?
        })
    }

    /// Some shards' positions of a batch. The others are not read, and are taken to weigh what these do.
    pub(super) fn among(
        batch_size: usize,
        samples: &[Sample],
        vary: impl Fn(usize) -> Variation,
    ) -> Result<Self, Error> {
        let times = batch_size as f64 / samples.len() as f64;
        Ok(Batch {
            weight_sums: WeightSums::of(samples, times),
            ..Batch::of(samples, vary)?
        })
    }

    /// If this is a [`Part`], they include the other parts.
    pub fn weight_sums(&self) -> WeightSums {
        self.weight_sums
    }

    fn of(samples: &[Sample], vary: impl Fn(usize) -> Variation) -> Result<Self, Error> {
        let mut batch = Batch {
            planes: vec![Planes::EMPTY; samples.len()],
            values: samples.iter().map(|sample| sample.value).collect(),
            weights: samples.iter().map(|sample| sample.weight).collect(),
            ratings: samples.iter().map(|sample| sample.rating).collect(),
            results: samples.iter().map(|sample| sample.result).collect(),
            weight_sums: WeightSums::of(samples, 1.0),
            ..Batch::default()
        };
        for (i, sample) in samples.iter().enumerate() {
            let variation = vary(i);
            let flipped = variation.flips.then(|| sample.board.flipped()).flatten();
            if let Some(&(fields, mut context)) = sample.context.as_deref() {
                if flipped.is_some() {
                    context.history = context.history.flipped();
                }
                batch.contexts.push(variation.drop_parts(fields, context));
            }
            let mirrored = |squares: [Square; 2]| {
                if flipped.is_some() {
                    squares.map(Square::flip_horizontal)
                } else {
                    squares
                }
            };
            batch.replies.push(sample.reply.map(mirrored));
            let planes = &mut batch.planes[i];
            planes.fill(flipped.as_ref().unwrap_or(&sample.board));
            batch.targets.push(sample.target.shares(), flipped.is_some());
            batch
                .move_values
                .push(sample.target.move_values().iter().copied(), flipped.is_some());
            if !batch
                .targets
                .get(i)
                .iter()
                .chain(batch.move_values.get(i))
                .all(|&(index, _)| planes.is_legal(index))
            {
                return Err(edited(Damage::IllegalMove));
            }
        }
        Ok(batch)
    }

    /// Takes the mark of best play off every second position, so that a network learns those moves whichever way
    /// it is asked.
    pub fn unmark_half_of_best_play(&mut self) {
        for (_, context) in self.contexts.iter_mut().step_by(2) {
            context.is_best_play = false;
        }
    }

    /// All that a network may be told of each position.
    pub fn observations(&self) -> Vec<Observation> {
        let rated = self.planes.iter().zip(&self.ratings);
        let mut observations: Vec<_> = rated
            .map(|(&planes, &rating)| Observation::from(planes).with_rating(rating))
            .collect();
        for (observation, &(fields, context)) in observations.iter_mut().zip(&self.contexts) {
            observation.fen_fields = fields;
            observation.context = context;
        }
        observations
    }

    /// The policy indices that position `i` should play, with their shares; empty if it has none. An index that
    /// comes twice has both shares.
    pub fn policy_target(&self, i: usize) -> &[(u16, f32)] {
        self.targets.get(i)
    }

    /// The policy indices of position `i` whose values an engine gave, the best first.
    pub fn move_values(&self, i: usize) -> &[(u16, f32)] {
        self.move_values.get(i)
    }

    /// The right moves of position `i`, which was made from `row`, and its policy target; each
    /// move as its place among the legal ones.
    pub fn answers(&self, i: usize, row: &Row) -> (Vec<usize>, Vec<(usize, f32)>) {
        let slot = |index| self.planes[i].legal_moves_before(index);
        let right = row
            .right_moves()
            .iter()
            .filter_map(|&uci| policy_index(uci))
            .map(slot);
        (
            right.collect(),
            self.policy_target(i)
                .iter()
                .map(|&(index, share)| (slot(index), share))
                .collect(),
        )
    }
}

fn edited(problem: Damage) -> Error {
    Error::input(
        "the dataset",
        format!("{problem}; if it was edited, pass it through `chessmarro prepare` again"),
    )
}
