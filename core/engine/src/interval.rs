//! 95% intervals.

/// The normal quantile of a 95% interval.
pub const Z: f64 = 1.959_963_984_540_054;

/// The 95% Wilson interval of a rate over so many trials.
///
/// ```
/// let [low, high] = chessmarro_engine::interval::wilson(0.81, 100);
/// assert!((low - 0.7222).abs() < 1e-4 && (high - 0.8749).abs() < 1e-4);
/// ```
pub fn wilson(rate: f64, trials: u64) -> [f64; 2] {
    let pull = Z * Z / trials as f64;
    let reach = (pull * (rate * (1.0 - rate) + pull / 4.0)).sqrt();
    [-reach, reach].map(|reach| ((rate + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0))
}
