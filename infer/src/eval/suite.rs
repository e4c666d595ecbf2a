//! The positions to score on.

use std::ops::ControlFlow;

use chessmarro_data::loader::Split;
use chessmarro_data::{Dataset, Input, Row, prepare};
use chessmarro_io::Progress;
use rayon::prelude::*;

use super::contestant::Contestant;
use super::question::{Question, Rules};
use super::report::EvalReport;
use super::scoreboard::Scoreboard;
use crate::error::{Error, Result};

const BATCH_SIZE: usize = 1_024;
/// The longest mate that is proved, unless the caller says.
pub const USUAL_MATE_DEPTH: u8 = 3;
/// The winner's moves that are taken from each of the classics, unless the user says.
const LAST_MOVES: u16 = 3;

/// A suite that ships with the toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltIn {
    /// Proved mates in 1, 2 and 3 from generated games.
    PreMate,
    /// The last moves of well-known games.
    Classics,
}

impl BuiltIn {
    pub const ALL: [BuiltIn; 2] = [BuiltIn::PreMate, BuiltIn::Classics];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            BuiltIn::PreMate => "pre-mate",
            BuiltIn::Classics => "classics",
        }
    }

    /// The suite of this name, in any case and with or without its hyphen.
    pub fn named(name: &str) -> Option<Self> {
        let bare = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        BuiltIn::ALL
            .into_iter()
            .find(|suite| bare(suite.name()) == bare(name))
    }

    fn rows(self, options: &prepare::PrepareOptions) -> Result<Vec<Row>> {
        let mut own = prepare::PrepareOptions::default();
        own.selection = options.selection.clone();
        own.strict = true;
        let text: &[u8] = match self {
            BuiltIn::PreMate => include_bytes!("../../suites/pre-mate.epd"),
            BuiltIn::Classics => {
                own.selection.pre_mate.get_or_insert(LAST_MOVES);
                include_bytes!("../../suites/classics.pgn")
            }
        };
        Ok(prepare::read(&[Input::Bytes(text.to_vec())], &own)?.0)
    }
}

#[derive(Clone, Debug)]
enum Rows {
    Stored(Dataset),
    Held(Vec<Row>),
}

#[derive(Clone, Debug)]
struct Part {
    name: String,
    rows: Rows,
    /// Whether every row is a winner's move before a mate, as `prepare`'s pre-mate selection keeps them.
    is_pre_mate: bool,
}

/// Positions to score on, from one source or several.
#[derive(Clone, Debug)]
pub struct Suite {
    parts: Vec<Part>,
    only_fold: Option<u8>,
    tells_ratings: bool,
    mate_depth: u8,
}

impl Default for Suite {
    fn default() -> Self {
        Suite {
            parts: Vec::new(),
            only_fold: None,
            tells_ratings: true,
            mate_depth: USUAL_MATE_DEPTH,
        }
    }
}

fn is_before_mate(row: &Row) -> bool {
    row.plies_to_mate.is_some_and(|plies| plies % 2 == 1)
}

impl Suite {
    /// A suite with no positions yet.
    pub fn new() -> Self {
        Suite::default()
    }

    /// Adds every row of a dataset.
    pub fn with_dataset(mut self, name: &str, dataset: Dataset) -> Result<Self> {
        let mut first = dataset.rows().next().transpose()?.unwrap_or_default();
        if first.iter().all(is_before_mate) {
            first = dataset.sample(2_000)?;
        }
        let is_pre_mate = first.iter().all(is_before_mate);
        self.parts.push(Part {
            name: name.to_owned(),
            rows: Rows::Stored(dataset),
            is_pre_mate,
        });
        Ok(self)
    }

    /// Adds what the options' selection keeps of a built-in suite.
    pub fn with_built_in(mut self, suite: BuiltIn, options: &prepare::PrepareOptions) -> Result<Self> {
        self.parts.push(Part {
            name: suite.name().to_owned(),
            rows: Rows::Held(suite.rows(options)?),
            is_pre_mate: true,
        });
        Ok(self)
    }

    /// Only the rows that training on its datasets holds out.
    ///
    /// # Errors
    /// When they are too small to hold any out.
    pub fn held_out(self) -> Result<Self> {
        let datasets = self.parts.iter().map(|part| match &part.rows {
            Rows::Stored(dataset) => Ok(dataset.clone()),
            Rows::Held(_) => Err(Error::HeldOutOfBuiltIn),
        });
        let fold = Split::of(&Dataset::join(datasets.collect::<Result<Vec<_>>>()?))?.held_out_fold();
        let fold = fold.ok_or(Error::NothingToScore(
            "the data is too small to hold any of it out",
        ))?;
        Ok(Suite {
            only_fold: Some(fold),
            ..self
        })
    }

    /// The same rows, with the players' ratings kept from a rating-aware network.
    pub fn without_ratings(self) -> Self {
        Suite {
            tells_ratings: false,
            ..self
        }
    }

    /// Proves mates of up to so many moves, instead of three. At 0 only the data's own answers count.
    pub fn with_mate_depth(self, mate_depth: u8) -> Self {
        Suite {
            mate_depth: mate_depth.min(chessmarro_engine::mate::LONGEST),
            ..self
        }
    }

    fn positions(&self) -> u64 {
        let positions = self.parts.iter().map(|part| match &part.rows {
            Rows::Stored(dataset) => dataset.positions(),
            Rows::Held(rows) => rows.len() as u64,
        });
        positions.sum()
    }

    /// Hands `visit` each batch of wanted rows, its part's number, and the rows gone by before it.
    pub(super) fn scan(&self, mut visit: impl FnMut(&[Row], usize, u64) -> Result<()>) -> Result<()> {
        let mut passed = 0;
        for (number, part) in self.parts.iter().enumerate() {
            let groups: Box<dyn Iterator<Item = _>> = match &part.rows {
                Rows::Stored(dataset) => Box::new(dataset.rows()),
                Rows::Held(rows) => Box::new(std::iter::once(Ok(rows.clone()))),
            };
            for rows in groups {
                let mut rows = rows?;
                passed += rows
                    .extract_if(.., |row| self.only_fold.is_some_and(|fold| row.fold != fold))
                    .count() as u64;
                for rows in rows.chunks(BATCH_SIZE) {
                    visit(rows, number, passed)?;
                    passed += rows.len() as u64;
                }
            }
        }
        Ok(())
    }

    /// Puts every position to every contestant. Memory does not grow with the suite.
    ///
    /// # Errors
    /// When no row has a move or a value, when an engine keeps failing, or when `progress` breaks.
    pub fn score(
        &self,
        contestants: &[Contestant],
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<EvalReport> {
        let mut scoreboard = Scoreboard::new(contestants.len());
        let total = self.positions();
        let mut scored = 0;
        self.scan(|rows, part, passed| {
            let rules = Rules {
                is_pre_mate: self.parts[part].is_pre_mate,
                mate_depth: self.mate_depth,
                part,
            };
            let questions = rows
                .par_iter()
                .filter_map(|row| Question::of(row, rules).transpose());
            let questions = questions.collect::<Result<Vec<_>>>()?;
            let mut replies = Vec::new();
            for (number, contestant) in contestants.iter().enumerate() {
                replies.push(
                    contestant.answer(&questions, self.tells_ratings, &mut |answered| {
                        let share = ((number * questions.len() + answered) / contestants.len()) as u64;
                        progress(Progress::new(scored + share, passed + share, total))
                    })?,
                );
            }
            scoreboard.add(&questions, &replies);
            scored += questions.len() as u64;
            Ok(())
        })?;
        if scored == 0 {
            return Err(Error::NothingToScore(
                "no position has a move or a value to score against; `chessmarro label` adds them",
            ));
        }
        let names: Vec<_> = self.parts.iter().map(|part| part.name.clone()).collect();
        Ok(scoreboard.finish(contestants, names, self.mate_depth))
    }
}
