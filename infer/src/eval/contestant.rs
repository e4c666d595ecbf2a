//! Who is scored, and how their replies are marked.

use std::ops::ControlFlow;

use chessmarro_chess::encoding::policy_index;
use chessmarro_chess::game::Game;
use chessmarro_model::Heads;
use chessmarro_model::score::{best_rank, log_loss};
use chessmarro_network::{Evaluate, Evaluation};
use shakmaty::uci::UciMove;

use super::marks::Mark;
use super::question::{Moves, Question};
use crate::backend::Runner;
use crate::error::Result;
use crate::setting::Setting;

/// A network or a UCI engine, with the name that reports give it.
pub struct Contestant {
    pub(super) name: String,
    source: Source,
    pub(super) setting: Setting,
    pub(super) heads: Heads,
    /// A value that says the same of every position has no calibration worth the name.
    pub(super) knows_material: bool,
    /// The run that it is a snapshot of, and its step.
    pub(super) snapshot: Option<(String, u64)>,
}

enum Source {
    Network(Box<Runner>),
    Ranker(Box<Rank>),
}

/// From games to a verdict on each one's position. The callback gets the number done.
type Rank = dyn Fn(&[Game], &mut dyn FnMut(usize) -> ControlFlow<()>) -> Result<Vec<Option<Verdict>>>;

/// What a search or an engine says of a position.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// Its best moves, its choice first; none if the game is over.
    pub moves: Vec<UciMove>,
    /// In −1…1 for the side to move, if it gave a score.
    pub value: Option<f32>,
}

pub(super) enum Reply {
    Policy(Evaluation),
    /// `None` if the engine failed, which counts as a miss.
    Ranking(Option<Verdict>),
}

impl Contestant {
    /// A network, which answers with no search.
    pub fn network(name: &str, runner: Runner) -> Result<Self> {
        Ok(Contestant {
            name: name.to_owned(),
            setting: runner.setting().clone(),
            heads: runner.heads(),
            knows_material: runner.knows_material()?,
            source: Source::Network(Box::new(runner)),
            snapshot: None,
        })
    }

    /// Whatever else ranks moves, such as a search or a UCI engine. It gets each position as a game that holds all that is known
    /// of it, and a callback for the number done. Its values count only if it `knows_material`.
    pub fn ranker(
        name: &str,
        setting: Setting,
        knows_material: bool,
        rank: impl Fn(&[Game], &mut dyn FnMut(usize) -> ControlFlow<()>) -> Result<Vec<Option<Verdict>>> + 'static,
    ) -> Self {
        Contestant {
            name: name.to_owned(),
            source: Source::Ranker(Box::new(rank)),
            setting,
            heads: Heads {
                policy: true,
                value: knows_material,
            },
            knows_material,
            snapshot: None,
        }
    }

    #[must_use]
    pub fn named(self, name: String) -> Self {
        Contestant { name, ..self }
    }

    /// Counts it as a run's model at one step, so that reports draw the run's trend.
    pub fn at_step(self, run: &str, step: u64) -> Self {
        Contestant {
            snapshot: Some((run.to_owned(), step)),
            ..self
        }
    }

    /// `progress` gets the number answered so far.
    pub(super) fn answer(
        &self,
        questions: &[Question],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Reply>> {
        const BATCH_SIZE: usize = 256;
        let tells_ratings = self.setting.players_ratings;
        let observe = |question: &Question| question.observation.clone().telling_ratings(tells_ratings);
        match &self.source {
            Source::Ranker(rank) => {
                let game =
                    |question: &Question| Game::observed(question.position.clone(), &observe(question));
                let verdicts = rank(&questions.iter().map(game).collect::<Vec<_>>(), progress)?;
                Ok(verdicts.into_iter().map(Reply::Ranking).collect())
            }
            Source::Network(runner) => {
                let mut replies = Vec::with_capacity(questions.len());
                for batch in questions.chunks(BATCH_SIZE) {
                    let observations: Vec<_> = batch.iter().map(observe).collect();
                    replies.extend(runner.evaluations(&observations)?.into_iter().map(Reply::Policy));
                    if progress(replies.len()).is_break() {
                        return Err(chessmarro_io::Error::Cancelled.into());
                    }
                }
                Ok(replies)
            }
        }
    }
}

impl Reply {
    pub fn mark(&self, question: &Question, contestant: &Contestant) -> Mark {
        let mark = self.mark_moves(question);
        Mark {
            value: mark.value.filter(|_| contestant.heads.value),
            is_value_alive: contestant.knows_material,
            ..mark
        }
    }

    fn mark_moves(&self, question: &Question) -> Mark {
        let line = question.puzzle.as_ref().map(|puzzle| &puzzle.line);
        match self {
            Reply::Policy(evaluation) => {
                let logits = &evaluation.logits;
                let shares = evaluation.probabilities();
                let rank = |moves: &Moves| best_rank(logits, &moves.slots);
                Mark {
                    choice: evaluation
                        .best()
                        .and_then(|slot| question.observation.planes.legal_indices().nth(slot)),
                    rank: rank(&question.right),
                    keeps_line: line.and_then(rank) == Some(0),
                    right_share: Some(question.right.slots.iter().map(|&slot| shares[slot]).sum()),
                    confidence: evaluation.best().map(|slot| shares[slot]),
                    log_loss: Some(log_loss(logits, &question.shares)),
                    value: Some(evaluation.value),
                    ..Mark::default()
                }
            }
            Reply::Ranking(verdict) => {
                let ranked = verdict.as_ref().map_or(&[][..], |verdict| &verdict.moves);
                let rank = |moves: &Moves| ranked.iter().position(|uci| moves.named.contains(uci));
                Mark {
                    choice: ranked.first().copied().and_then(policy_index),
                    rank: rank(&question.right),
                    keeps_line: line.and_then(rank) == Some(0),
                    value: verdict.as_ref().and_then(|verdict| verdict.value),
                    failed: verdict.is_none(),
                    ..Mark::default()
                }
            }
        }
    }

    /// Its moves and their shares, the likeliest first. An engine gives all to its choice.
    pub fn policy(&self, question: &Question) -> Vec<(UciMove, f32)> {
        match self {
            Reply::Policy(evaluation) => evaluation.policy(&question.position),
            Reply::Ranking(verdict) => verdict
                .iter()
                .filter_map(|verdict| Some((*verdict.moves.first()?, 1.0)))
                .collect(),
        }
    }
}
