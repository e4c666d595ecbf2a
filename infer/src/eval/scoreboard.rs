//! Every contestant's marks, by group, by puzzle and against each other.

use std::collections::BTreeMap;

use super::contestant::{Contestant, Reply};
use super::examples::Examples;
use super::marks::{Mark, ScoreTotals};
use super::pairs::{PairedTest, Pairs};
use super::question::{Key, Question};
use super::report::{BandTest, Comparison, EvalReport, Group, ModelScores};
use super::statistics::significant;

/// An EPD's themes are its positions' names, each a group of one. Past this many, those are dropped.
const MAX_GROUPS: usize = 4_096;

/// Vectors in here have an entry for each contestant.
pub(super) struct Scoreboard {
    all: Vec<ScoreTotals>,
    groups: BTreeMap<Key, Vec<ScoreTotals>>,
    pairs: Pairs,
    pairs_by_rating: BTreeMap<Key, Pairs>,
    puzzle: Option<Attempt>,
    examples: Examples,
    too_deep: u64,
    has_ratings: bool,
}

/// The puzzle whose positions are going by.
struct Attempt {
    id: Option<(usize, i64)>,
    rating: Option<u16>,
    /// Those of its first position.
    groups: Vec<Key>,
    keeps_line: Vec<bool>,
}

impl Scoreboard {
    pub fn new(contestants: usize) -> Self {
        Scoreboard {
            all: vec![ScoreTotals::default(); contestants],
            groups: BTreeMap::new(),
            pairs: Pairs::new(contestants),
            pairs_by_rating: BTreeMap::new(),
            puzzle: None,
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
        if !question.right.named.is_empty() {
            self.pairs.add(question.game, marks);
            for band in question.groups.iter().filter(|key| matches!(key, Key::Rating(_))) {
                let pairs = self.pairs_by_rating.entry(band.clone());
                pairs
                    .or_insert_with(|| Pairs::new(marks.len()))
                    .add(question.game, marks);
            }
        }
        if self
            .puzzle
            .as_ref()
            .is_some_and(|attempt| attempt.id != question.game)
        {
            self.close_puzzle();
        }
        let Some(puzzle) = &question.puzzle else { return };
        let attempt = self.puzzle.get_or_insert_with(|| Attempt {
            id: question.game,
            rating: puzzle.rating,
            groups: question.groups.clone(),
            keeps_line: vec![true; marks.len()],
        });
        for (keeps_line, mark) in attempt.keeps_line.iter_mut().zip(marks) {
            *keeps_line &= mark.keeps_line;
        }
    }

    /// A puzzle counts in the groups of its first position.
    fn close_puzzle(&mut self) {
        let Some(Attempt {
            rating,
            groups,
            keeps_line,
            ..
        }) = self.puzzle.take()
        else {
            return;
        };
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
        self.close_puzzle();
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
        let comparisons = comparisons(self.pairs, self.pairs_by_rating, &results);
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

fn comparisons(all: Pairs, by_rating: BTreeMap<Key, Pairs>, results: &[ModelScores]) -> Vec<Comparison> {
    let comparison = |(contestants, test): ([usize; 2], _)| Comparison {
        contestants,
        models: contestants.map(|number| results[number].model.clone()),
        test,
        by_rating: Vec::new(),
    };
    let mut comparisons: Vec<_> = all.tests().into_iter().map(comparison).collect();
    for (band, pairs) in by_rating {
        for (comparison, (_, test)) in comparisons.iter_mut().zip(pairs.tests()) {
            let (_, name) = band.describe(&[]);
            comparison.by_rating.push(BandTest { name, test });
        }
    }
    mark_significant(
        comparisons
            .iter_mut()
            .map(|comparison| &mut comparison.test)
            .collect(),
    );
    let bands = comparisons
        .iter_mut()
        .flat_map(|comparison| &mut comparison.by_rating);
    mark_significant(bands.map(|band| &mut band.test).collect());
    comparisons
}

fn mark_significant(tests: Vec<&mut PairedTest>) {
    let p_values: Vec<_> = tests.iter().map(|test| test.p_value).collect();
    for (test, verdict) in tests.into_iter().zip(significant(&p_values)) {
        test.significant = verdict;
    }
}
