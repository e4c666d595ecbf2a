//! Several networks as one, whose logits are a weighted sum of theirs.

use chessmarro_chess::Observation;
use chessmarro_data::loader::Batch;
use chessmarro_data::{Dataset, Row};
use chessmarro_network::{Evaluate, Evaluation};

use crate::backend::Runner;
use crate::error::Result;

/// The weights are fitted on so many of a dataset's moves, and are equal if it has fewer than the least.
const FITTED_ON: std::ops::RangeInclusive<usize> = 500..=4_096;
/// Training holds out the lowest folds, so the weights are not fitted on them.
const FIRST_FOLD: u8 = 10;
const STEPS: usize = 300;
/// Small enough for networks that all say the same.
const RATE: f32 = 0.25;

pub struct Blend {
    members: Vec<Member>,
}

struct Member {
    runner: Runner,
    weight: f32,
    has_value: bool,
}

impl Member {
    fn evaluations(&self, observations: &[Observation]) -> Result<Vec<Evaluation>> {
        let tells_ratings = self.runner.setting().players_ratings;
        let told = observations
            .iter()
            .map(|observation| observation.clone().telling_ratings(tells_ratings));
        self.runner.evaluations(&told.collect::<Vec<_>>())
    }
}

impl Blend {
    /// With the weights under which the dataset's own moves are likeliest. A lone network stays as it is.
    pub fn fitted(runners: Vec<Runner>, dataset: &Dataset) -> Result<Self> {
        let with_policy = runners.iter().filter(|runner| runner.heads().policy).count();
        let member = |runner: Runner| {
            Ok(Member {
                weight: if runner.heads().policy {
                    (with_policy as f32).recip()
                } else {
                    0.0
                },
                has_value: runner.knows_material()?,
                runner,
            })
        };
        let mut blend = Blend {
            members: runners.into_iter().map(member).collect::<Result<_>>()?,
        };
        if with_policy > 1 {
            let mut rows = dataset.sample(*FITTED_ON.end())?;
            rows.retain(|row| row.played.is_some() && row.fold >= FIRST_FOLD);
            if FITTED_ON.contains(&rows.len()) {
                blend.fit(&rows)?;
            }
        }
        Ok(blend)
    }

    /// By gradient descent on the log-loss, which is convex in the weights.
    fn fit(&mut self, rows: &[Row]) -> Result<()> {
        let batch = Batch::of_rows(rows)?;
        let answers = self.answers(&batch.observations())?;
        let targets: Vec<_> = rows
            .iter()
            .enumerate()
            .map(|(i, row)| batch.answers(i, row).1)
            .collect();
        let rate = RATE / (self.members.len() * rows.len()) as f32;
        for _ in 0..STEPS {
            let mut slopes = vec![0.0; self.members.len()];
            for (position, target) in targets.iter().enumerate() {
                let mut errors = self.combine(&answers, position).probabilities();
                for &(slot, share) in target {
                    errors[slot] -= share;
                }
                for (slope, answers) in slopes.iter_mut().zip(&answers) {
                    let logits = &answers[position].logits;
                    *slope += errors
                        .iter()
                        .zip(logits)
                        .map(|(error, logit)| error * logit)
                        .sum::<f32>();
                }
            }
            for (member, slope) in self.members.iter_mut().zip(slopes) {
                if member.runner.heads().policy {
                    member.weight = (member.weight - rate * slope).max(0.0);
                }
            }
        }
        // Rounded, so that another machine's last digits give the same blend.
        self.members
            .iter_mut()
            .for_each(|member| member.weight = (100.0 * member.weight).round() / 100.0);
        Ok(())
    }

    /// By member, and then by position.
    fn answers(&self, observations: &[Observation]) -> Result<Vec<Vec<Evaluation>>> {
        self.members
            .iter()
            .map(|member| member.evaluations(observations))
            .collect()
    }

    fn combine(&self, answers: &[Vec<Evaluation>], position: usize) -> Evaluation {
        let mut sum = Evaluation::new(vec![0.0; answers[0][position].logits.len()], 0.0);
        let with_value = self.members.iter().filter(|member| member.has_value).count();
        for (member, answers) in self.members.iter().zip(answers) {
            let answer = &answers[position];
            for (sum, logit) in sum.logits.iter_mut().zip(&answer.logits) {
                *sum += member.weight * logit;
            }
            if member.has_value {
                sum.value += answer.value / with_value as f32;
            }
        }
        sum
    }

    /// The value is the mean of those that know anything of material.
    pub fn evaluations(&self, observations: &[Observation]) -> Result<Vec<Evaluation>> {
        let answers = self.answers(observations)?;
        Ok((0..observations.len())
            .map(|position| self.combine(&answers, position))
            .collect())
    }

    /// In the order of its networks.
    pub fn weights(&self) -> Vec<f32> {
        self.members.iter().map(|member| member.weight).collect()
    }

    pub fn has_policy(&self) -> bool {
        self.members.iter().any(|member| member.weight > 0.0)
    }

    pub fn has_value(&self) -> bool {
        self.members.iter().any(|member| member.has_value)
    }
}
