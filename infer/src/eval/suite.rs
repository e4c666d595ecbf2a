//! The positions to score on.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::num::NonZeroU16;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_data::loader::HeldOut;
use chessmarro_data::loader::repeats::{Positions, is_opening, position_hash, with_their_games};
use chessmarro_data::prepare::{PlayerNames, PrepareOptions};
use chessmarro_data::{Dataset, Input, Row, prepare};
use chessmarro_html::move_name;
use chessmarro_io::{AtPath, Progress};
use rayon::prelude::*;

use super::contestant::Contestant;
use super::positions;
use super::protocol::{MAIA_IN_WORDS, MaiaProtocol};
use super::question::{Key, Question, Rules};
use super::report::EvalReport;
use super::scoreboard::Scoreboard;
use crate::error::{Error, Result};

const BATCH_SIZE: usize = 1_024;
/// The longest mate that is proved, unless the caller says.
pub const USUAL_MATE_DEPTH: u8 = 3;
/// The width of the groups by rating, likewise.
pub const USUAL_RATING_BAND: NonZeroU16 = NonZeroU16::new(400).expect("it is above 0");
/// The winner's moves that are taken from each of the classics, unless the user says.
const LAST_MOVES: u16 = 3;

/// A suite that ships with the toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// Its file, as EPD or PGN.
    pub fn text(self) -> &'static [u8] {
        match self {
            BuiltIn::PreMate => include_bytes!("../../suites/pre-mate.epd"),
            BuiltIn::Classics => include_bytes!("../../suites/classics.pgn"),
        }
    }

    /// Adds what is selected of its file, unless the user has said.
    pub fn select(self, selection: &mut prepare::Selection) {
        if self == BuiltIn::Classics && selection.critical.is_none() {
            selection.pre_mate.get_or_insert(LAST_MOVES);
        }
    }

    /// Its file, and the options that read what `options` select of it.
    pub fn reading(self, options: &PrepareOptions) -> (Input, PrepareOptions) {
        let mut reading = PrepareOptions {
            selection: options.selection.clone(),
            dedupe: options.dedupe,
            wording: options.wording,
            strict: true,
            keeps_names: true,
            ..PrepareOptions::default()
        };
        self.select(&mut reading.selection);
        (Input::Bytes(self.text().to_vec()), reading)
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
    /// Whether its answers are the solver's own, which need not be proved again.
    is_solved: bool,
    players: PlayerNames,
}

/// Positions to score on, from one source or several.
#[derive(Clone, Debug)]
pub struct Suite {
    parts: Vec<Part>,
    filters: BTreeSet<String>,
    /// Only rows that all of these hold out are scored.
    held_out: Vec<HeldOut>,
    /// These are left out, and so are the games that they are of.
    pub(super) trained_on: Positions,
    mate_depth: u8,
    pub rating_band: NonZeroU16,
    pub groups_by_player: bool,
    follows_maia: bool,
}

impl Default for Suite {
    fn default() -> Self {
        Suite {
            parts: Vec::new(),
            filters: BTreeSet::new(),
            held_out: Vec::new(),
            trained_on: Positions::default(),
            mate_depth: USUAL_MATE_DEPTH,
            rating_band: USUAL_RATING_BAND,
            groups_by_player: false,
            follows_maia: false,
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

    /// Adds every row of a dataset. `players` are those of its games, as far as they are known.
    pub fn with_dataset(mut self, name: &str, dataset: Dataset, players: PlayerNames) -> Result<Self> {
        let mut first = dataset.rows().next().transpose()?.unwrap_or_default();
        if first.iter().all(is_before_mate) {
            first = dataset.sample(2_000)?;
        }
        let is_pre_mate = first.iter().all(is_before_mate);
        self.filters.extend(dataset.filters().cloned());
        self.parts.push(Part {
            name: name.to_owned(),
            rows: Rows::Stored(dataset),
            is_pre_mate,
            is_solved: false,
            players,
        });
        Ok(self)
    }

    /// Adds what the options' selection keeps of a built-in suite.
    pub fn with_built_in(mut self, suite: BuiltIn, options: &PrepareOptions) -> Result<Self> {
        let (input, reading) = suite.reading(options);
        let (rows, report) = prepare::read(&[input], &reading)?;
        self.filters.extend(report.filters);
        self.parts.push(Part {
            name: suite.name().to_owned(),
            rows: Rows::Held(rows),
            is_pre_mate: reading.selection.critical.is_none(),
            is_solved: suite == BuiltIn::PreMate,
            players: report.players,
        });
        Ok(self)
    }

    /// Its datasets as one.
    ///
    /// # Errors
    /// When it has a built-in suite, of which nothing is ever held out.
    pub fn dataset(&self) -> Result<Dataset> {
        let datasets = self.parts.iter().map(|part| match &part.rows {
            Rows::Stored(dataset) => Ok(dataset.clone()),
            Rows::Held(_) => Err(Error::HeldOutOfBuiltIn),
        });
        Ok(Dataset::join(datasets.collect::<Result<Vec<_>>>()?))
    }

    /// Scores only the rows that this holds out too.
    pub fn keep_held_out(&mut self, held_out: HeldOut) {
        self.filters.insert("held-out games".to_owned());
        self.held_out.push(held_out);
    }

    /// Scores only the positions that the Maia papers do.
    pub fn follow_maias_protocol(&mut self) {
        self.filters.insert(MAIA_IN_WORDS.to_owned());
        self.follows_maia = true;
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

    /// Hands `visit` each batch of wanted rows, its part's number, and the rows gone by before it. Under Maia's
    /// protocol, it returns the number of games that have no clocks.
    pub(super) fn scan(
        &self,
        mut visit: impl FnMut(&[Row], usize, u64) -> Result<()>,
    ) -> Result<Option<u64>> {
        let mut protocol = self.follows_maia.then(MaiaProtocol::default);
        let mut passed = 0;
        for (number, part) in self.parts.iter().enumerate() {
            let groups: Box<dyn Iterator<Item = _>> = match &part.rows {
                Rows::Stored(dataset) => Box::new(dataset.rows()),
                Rows::Held(rows) => Box::new(std::iter::once(Ok(rows.clone()))),
            };
            for rows in groups {
                let mut rows = rows?;
                let all = rows.len();
                rows.retain(|row| self.held_out.iter().all(|held_out| held_out.holds_row(row)));
                self.remove_trained_on(&mut rows);
                if let Some(protocol) = &mut protocol {
                    rows.retain(|row| protocol.keeps(row, number));
                }
                passed += (all - rows.len()) as u64;
                for rows in rows.chunks(BATCH_SIZE) {
                    visit(rows, number, passed)?;
                    passed += rows.len() as u64;
                }
            }
        }
        Ok(protocol.map(|protocol| protocol.games_without_clocks()))
    }

    fn remove_trained_on(&self, rows: &mut Vec<Row>) {
        if self.trained_on.is_empty() {
            return;
        }
        let repeats =
            |row: &Row| self.trained_on.contains(&position_hash(row.fen.as_bytes())) && !is_opening(&row.fen);
        let marks: Vec<_> = rows.iter().map(|row| (row.game, repeats(row))).collect();
        let mut removed = with_their_games(&marks).into_iter().peekable();
        let mut places = 0..;
        rows.retain(|_| removed.next_if_eq(&places.next().unwrap_or_default()).is_none());
    }

    fn questions(&self, rows: &[Row], part: usize) -> Result<Vec<Question>> {
        let rules = Rules {
            players: &self.parts[part].players,
            groups_by_player: self.groups_by_player,
            is_pre_mate: self.parts[part].is_pre_mate,
            is_solved: self.parts[part].is_solved,
            mate_depth: self.mate_depth,
            rating_band: self.rating_band,
            part,
        };
        rows.par_iter()
            .filter_map(|row| Question::of(row, rules).transpose())
            .collect()
    }

    /// Each position with the moves that count as right, and the length of any mate that was proved.
    pub(crate) fn to_epd(&self) -> Result<String> {
        let mut text = String::new();
        self.scan(|rows, part, _| {
            for question in self.questions(rows, part)? {
                let names = question
                    .right
                    .named
                    .iter()
                    .map(|&uci| move_name(&question.position, uci));
                text += &format!(
                    "{} bm {};",
                    question.fen.position_key(),
                    names.collect::<Vec<_>>().join(" ")
                );
                text.extend(question.groups.iter().filter_map(|group| match group {
                    Key::MateIn(moves) => Some(format!(" dm {moves};")),
                    _ => None,
                }));
                text.push('\n');
            }
            Ok(())
        })?;
        Ok(text)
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
        self.score_listing(contestants, None, progress)
    }

    /// Likewise, and writes a row of CSV for each position and contestant to a file, which errors call by its path.
    pub fn score_listing(
        &self,
        contestants: &[Contestant],
        listing: Option<(&File, &Path)>,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<EvalReport> {
        let list = |rows: &dyn Fn() -> Vec<u8>| match listing {
            Some((mut file, path)) => file.write_all(&rows()).at(path),
            None => Ok(()),
        };
        list(&positions::header)?;
        let mut scoreboard = Scoreboard::new(contestants.len());
        let total = self.positions();
        let mut scored = 0;
        let games_without_clocks = self.scan(|rows, part, passed| {
            let questions = self.questions(rows, part)?;
            let mut replies = Vec::new();
            for (place, contestant) in contestants.iter().enumerate() {
                let answers = contestant.answer(&questions, &mut |answered| {
                    let share = ((place * questions.len() + answered) / contestants.len()) as u64;
                    progress(Progress::new(scored + share, passed + share, total))
                });
                replies.push(answers.map_err(|cause| match cause {
                    Error::File(_) | Error::Data(_) | Error::Engine(_) => cause,
                    _ => Error::Contestant {
                        place,
                        name: contestant.name.clone(),
                        cause: Box::new(cause),
                    },
                })?);
            }
            list(&|| positions::rows(&self.parts[part].name, &questions, contestants, &replies))?;
            scoreboard.add(&questions, contestants, &replies);
            scored += questions.len() as u64;
            Ok(())
        })?;
        if scored == 0 {
            return Err(Error::NothingToScore(if self.follows_maia {
                "the protocol keeps no position: it takes games from ply 10, while both players have 30 seconds"
            } else if self.held_out.is_empty() {
                "no position has a move or a value to score against; `chessmarro label` adds them"
            } else {
                "none of these games was held out by the training of every model; give more games, or fewer models"
            }));
        }
        let names: Vec<_> = self.parts.iter().map(|part| part.name.clone()).collect();
        let filters = self.filters.iter().cloned().collect();
        Ok(EvalReport {
            games_without_clocks,
            ..scoreboard.finish(contestants, names, filters, self.mate_depth)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_keys_of_pre_mate_are_the_solvers() {
        let suite = Suite::new().with_built_in(BuiltIn::PreMate, &PrepareOptions::default());
        let mut suite = suite.unwrap();
        let stored = suite.to_epd().unwrap();
        suite.parts[0].is_solved = false;
        assert_eq!(stored, suite.to_epd().unwrap());
        assert_eq!(stored.matches(" dm ").count(), 900);
    }
}
