//! Means over seeds, and Student's tests of their differences.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// One number for each seed.
#[derive(Default)]
pub(crate) struct Sample(pub Vec<f64>);

pub(crate) struct Difference {
    pub size: f64,
    pub interval: [f64; 2],
    pub p_value: f64,
}

/// `None` with no degrees of freedom.
fn student(freedom: usize) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom as f64).ok()
}

/// How far the 95% interval reaches each way, for a mean with this standard error.
pub(crate) fn margin(error: f64, freedom: usize) -> Option<f64> {
    Some(error * student(freedom)?.inverse_cdf(0.975))
}

fn around(mean: f64, error: f64, freedom: usize) -> Option<[f64; 2]> {
    margin(error, freedom).map(|margin| [mean - margin, mean + margin])
}

impl Sample {
    fn len(&self) -> f64 {
        self.0.len() as f64
    }

    pub fn mean(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.iter().sum::<f64>() / self.len())
    }

    fn squared_deviations(&self) -> f64 {
        let mean = self.mean().unwrap_or_default();
        self.0.iter().map(|value| (value - mean).powi(2)).sum()
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        let error = (self.squared_deviations() / (self.len() - 1.0) / self.len()).sqrt();
        around(self.mean()?, error, self.0.len() - 1)
    }
}

/// How far each other sample's mean is above the first's. None may be empty.
///
/// Two seeds say little of their own spread, so all the samples' spreads are pooled, as in an analysis of variance.
/// `None` unless the first has two seeds, and the seeds differ at all.
pub(crate) fn leads_of_first(samples: &[&Sample]) -> Option<Vec<Difference>> {
    let (first, others) = samples.split_first().filter(|(first, _)| first.0.len() > 1)?;
    let freedom = samples.iter().map(|sample| sample.0.len() - 1).sum();
    let variance = samples
        .iter()
        .map(|sample| sample.squared_deviations())
        .sum::<f64>()
        / freedom as f64;
    let student = student(freedom).filter(|_| variance > 0.0)?;
    let difference = |other: &&Sample| {
        let size = other.mean()? - first.mean()?;
        let error = (variance * (first.len().recip() + other.len().recip())).sqrt();
        Some(Difference {
            size,
            interval: around(size, error, freedom)?,
            p_value: 2.0 * student.sf(size.abs() / error),
        })
    };
    others.iter().map(difference).collect()
}
