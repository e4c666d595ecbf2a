//! How far two sets of outputs are apart.

use chessmarro_network::Evaluation;

/// How far some outputs are from the model's own. One that is not finite is infinitely far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    /// Among the values and the legal moves' logits.
    pub largest: f32,

    /// The size of the model's own outputs.
    pub scale: f32,
    pub same_best_move: f64,
}

pub(crate) fn largest_gap<'a>(
    expected: impl IntoIterator<Item = &'a f32>,
    found: impl IntoIterator<Item = &'a f32>,
) -> f32 {
    let gaps = expected
        .into_iter()
        .zip(found)
        .map(|(expected, found)| (expected - found).abs());
    gaps.fold(0.0, |largest, gap| {
        if gap.is_finite() {
            gap.max(largest)
        } else {
            f32::INFINITY
        }
    })
}

impl Difference {
    pub fn between(expected: &[Evaluation], found: &[Evaluation]) -> Self {
        fn numbers(evaluations: &[Evaluation]) -> impl Iterator<Item = &f32> {
            evaluations
                .iter()
                .flat_map(|evaluation| evaluation.logits.iter().chain([&evaluation.value]))
        }
        let largest = largest_gap(numbers(expected), numbers(found));
        let same = expected
            .iter()
            .zip(found)
            .filter(|(expected, found)| expected.best() == found.best());
        Difference {
            largest,

            scale: numbers(expected).fold(1.0, |scale, number| number.abs().max(scale)),
            same_best_move: same.count() as f64 / expected.len() as f64,
        }
    }
}
