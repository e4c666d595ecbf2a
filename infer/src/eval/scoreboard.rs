//! Every contestant's marks, by group, by puzzle and against each other.

use std::collections::BTreeMap;

use super::contestant::{Contestant, Reply};
use super::examples::Examples;
use super::marks::{Mark, ScoreTotals};
use super::question::{Key, Question};
use super::report::{Comparison, EvalReport, Group, ModelScores};
use super::statistics::{paired, significant};

/// An EPD's themes are its positions' names, each a group of one. Past this many, those are dropped.
const MAX_GROUPS: usize = 4_096;

/// Vectors in here have an entry for each contestant.
pub(super) struct Scoreboard {
    all: Vec<ScoreTotals>,
    groups: BTreeMap<Key, Vec<ScoreTotals>>,
    pairs: Vec<Pair>,
    game: Option<Game>,
    examples: Examples,
    too_deep: u64,
    has_ratings: bool,
}

/// The game or puzzle whose positions are going by. A lone position is a game of its own.
struct Game {
    id: Option<(usize, i64)>,
    /// For a puzzle: its rating, and the groups of its first position.
    puzzle: Option<(Option<u16>, Vec<Key>)>,
    hits: Vec<u64>,
    keeps_line: Vec<bool>,
}

#[derive(Default)]
struct Pair {
    contestants: [usize; 2],
    /// The positions that one of them alone got right.
    only: [u64; 2],
    game_squares: u64,
}

impl Scoreboard {
    pub fn new(contestants: usize) -> Self {
        let pairs =
            (0..contestants).flat_map(|first| (first + 1..contestants).map(move |second| [first, second]));
        Scoreboard {
            all: vec![ScoreTotals::default(); contestants],
            groups: BTreeMap::new(),
            pairs: pairs
                .map(|contestants| Pair {
                    contestants,
                    ..Pair::default()
                })
                .collect(),
            game: None,
            examples: Examples::new(contestants),
            too_deep: 0,
            has_ratings: false,
        }
    }

    /// `replies` has each contestant's, in the order of the questions.
    pub fn add(&mut self, questions: &[Question], contestants: &[Contestant], replies: &[Vec<Reply>]) {
        for (number, question) in questions.iter().enumerate() {
            let mark = |(replies, contestant): (&Vec<Reply>, _)| replies[number].mark(question, contestant);
            let marks: Vec<_> = replies.iter().zip(contestants).map(mark).collect();
            self.add_one(question, &marks);
            self.examples.offer(question, &marks, &|contestant| {
                replies[contestant][number].policy(question)
            });
        }
        if self.groups.len() > MAX_GROUPS {
            self.drop_names();
        }
    }

    fn add_one(&mut self, question: &Question, marks: &[Mark]) {
        let add_to = |totals: &mut Vec<ScoreTotals>| {
            for (total, mark) in totals.iter_mut().zip(marks) {
                total.add(question, mark);
            }
        };
        add_to(&mut self.all);
        for key in &question.groups {
            add_to(
                self.groups
                    .entry(key.clone())
                    .or_insert_with(|| vec![ScoreTotals::default(); marks.len()]),
            );
        }
        self.too_deep += u64::from(question.is_too_deep);
        self.has_ratings |= question.observation.rating.is_some();
        for pair in &mut self.pairs {
            let hits = pair.contestants.map(|contestant| marks[contestant].is_hit());
            for side in 0..2 {
                pair.only[side] += u64::from(hits[side] && !hits[1 - side]);
            }
        }
        if question.game.is_none() || self.game.as_ref().is_some_and(|game| game.id != question.game) {
            self.close_game();
        }
        let begin = || Game {
            id: question.game,
            puzzle: question
                .puzzle
                .as_ref()
                .map(|puzzle| (puzzle.rating, question.groups.clone())),
            hits: vec![0; marks.len()],
            keeps_line: vec![true; marks.len()],
        };
        let game = self.game.get_or_insert_with(begin);
        for (contestant, mark) in marks.iter().enumerate() {
            game.hits[contestant] += u64::from(mark.is_hit());
            game.keeps_line[contestant] &= mark.keeps_line;
        }
    }

    /// A puzzle counts in the groups of its first position.
    fn close_game(&mut self) {
        let Some(Game {
            puzzle,
            hits,
            keeps_line,
            ..
        }) = self.game.take()
        else {
            return;
        };
        for pair in &mut self.pairs {
            pair.game_squares += hits[pair.contestants[0]]
                .abs_diff(hits[pair.contestants[1]])
                .pow(2);
        }
        let Some((rating, groups)) = puzzle else { return };
        let add_to = |totals: &mut Vec<ScoreTotals>| {
            for (total, &is_solved) in totals.iter_mut().zip(&keeps_line) {
                total.add_puzzle(rating, is_solved);
            }
        };
        add_to(&mut self.all);
        for key in &groups {
            if let Some(totals) = self.groups.get_mut(key) {
                add_to(totals);
            }
        }
    }

    fn drop_names(&mut self) {
        let is_name = |key: &Key, marks: &ScoreTotals| {
            matches!(key, Key::Theme(_)) && marks.positions < 2 && marks.puzzles.count() == 0
        };
        self.groups
            .retain(|key, marks| !marks.first().is_some_and(|marks| is_name(key, marks)));
    }

    pub fn finish(
        mut self,
        contestants: &[Contestant],
        suites: Vec<String>,
        filters: Vec<String>,
        mate_depth: u8,
    ) -> EvalReport {
        self.close_game();
        self.drop_names();
        self.groups
            .retain(|key, _| suites.len() > 1 || !matches!(key, Key::Suite(_)));
        let standing = |(number, (contestant, marks)): (usize, (&Contestant, &ScoreTotals))| {
            let groups = self.groups.iter().map(|(key, marks)| {
                let (split, name) = key.describe(&suites);
                Group {
                    split,
                    name,
                    ratings: if let Key::Rating(ratings) = *key {
                        Some(ratings)
                    } else {
                        None
                    },
                    scores: marks[number].scores(),
                }
            });
            let (run, step) = contestant.snapshot.clone().unzip();
            let setting = contestant.setting.clone();
            ModelScores {
                model: contestant.name.clone(),
                setting: if self.has_ratings {
                    setting
                } else {
                    setting.unrated()
                },
                is_policy_trained: contestant.heads.policy,
                is_value_dead: contestant.heads.value && !contestant.knows_material,
                scores: marks.scores(),
                run,
                step,
                failures: marks.failures,
                overlap: None,
                policy_calibration: marks.policy_calibration.bins(),
                value_calibration: marks.value_calibration.bins(),
                groups: groups.collect(),
            }
        };
        let results: Vec<_> = contestants
            .iter()
            .zip(&self.all)
            .enumerate()
            .map(standing)
            .collect();
        let p_values: Vec<_> = self
            .pairs
            .iter()
            .map(|pair| paired(pair.only[0], pair.only[1], pair.game_squares))
            .collect();
        let comparison = |((pair, &p_value), significant): ((&Pair, &f64), bool)| {
            let [first, second] = pair.contestants.map(|number| &results[number]);
            Some(Comparison {
                contestants: pair.contestants,
                models: [first.model.clone(), second.model.clone()],
                difference: first.scores.top1? - second.scores.top1?,
                only_right: pair.only,
                p_value,
                significant,
            })
        };
        let comparisons = self
            .pairs
            .iter()
            .zip(&p_values)
            .zip(significant(&p_values))
            .filter_map(comparison)
            .collect();
        EvalReport {
            results,
            comparisons,
            suites,
            filters,
            mate_depth,
            too_deep: self.too_deep,
            games_without_clocks: None,
            examples: self.examples,
        }
    }
}
