//! Curves, on axes with round numbers.

use maud::html;

use crate::numbers::count;
use crate::page::Page;

// The edges of the plot, in a picture of 320 by 190.
const LEFT: f64 = 44.0;
const RIGHT: f64 = 302.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 154.0;
/// About so many gaps between an axis's numbers.
const GAPS: f64 = 4.0;
/// With more points than this in all, they get no dots.
const MAX_DOTS: usize = 200;
const COLOURS: [&str; 10] = [
    "#2a7ab9", "#e07b00", "#2f9e44", "#d6336c", "#845ef7", "#0ca6a6", "#a1662f", "#b5a000", "#e599f7",
    "#868e96",
];

/// A line. Those of one name have one colour.
pub struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// It runs from its first tick to its last, which are whole multiples of `step`.
struct Axis {
    step: f64,
    first: i64,
    last: i64,
}

impl Axis {
    fn covering(values: impl Iterator<Item = f64> + Clone) -> Self {
        let low = values.clone().fold(f64::MAX, f64::min);
        let high = values.fold(f64::MIN, f64::max);
        let least_step = (high - low).max(0.01 * high.abs()).max(1e-6) / GAPS;
        let power = 10f64.powf(least_step.log10().floor());
        let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * power);
        let step = steps
            .into_iter()
            .find(|&step| step >= least_step)
            .unwrap_or(steps[3]);
        let first = (low / step).floor() as i64;
        Axis {
            step,
            first,
            last: ((high / step).ceil() as i64).max(first + 1),
        }
    }

    /// Where a value lies between two coordinates.
    fn place(&self, value: f64, [from, to]: [f64; 2]) -> String {
        let share = (value / self.step - self.first as f64) / (self.last - self.first) as f64;
        format!("{:.1}", from + (to - from) * share)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        (self.first..=self.last).map(move |tick| match tick as f64 * self.step {
            value if value >= 10_000.0 => (value, count(value as u64)),
            value => (value, format!("{value:.decimals$}")),
        })
    }
}

impl Page {
    /// Adds a line through the points, if there are any.
    pub fn curve(&mut self, title: &str, x_name: &str, points: &[(f64, f64)]) {
        let points = points.to_vec();
        self.curves(
            title,
            x_name,
            &[Curve {
                name: String::new(),
                points,
            }],
        );
    }

    /// Adds them to one chart, if any has a point. Their names stand under it.
    pub fn curves(&mut self, title: &str, x_name: &str, curves: &[Curve]) {
        let all = curves.iter().flat_map(|curve| &curve.points);
        let has_dots = match all.clone().count() {
            0 => return,
            points => points <= MAX_DOTS,
        };
        let across = Axis::covering(all.clone().map(|&(x, _)| x));
        let up = Axis::covering(all.map(|&(_, y)| y));
        let x_of = |x| across.place(x, [LEFT, RIGHT]);
        let y_of = |y| up.place(y, [BOTTOM, TOP]);
        let mut names: Vec<&str> = Vec::new();
        for curve in curves {
            names.extend((!names.contains(&curve.name.as_str())).then_some(curve.name.as_str()));
        }
        let ink = |name: &str| {
            let place = names.iter().position(|&known| known == name).unwrap_or(0);
            format!("--ink:{}", COLOURS[place % COLOURS.len()])
        };
        let picture = html! {
            svg viewBox="0 0 320 190" role="img" {
                @for (level, label) in up.ticks() {
                    line x1=(LEFT) x2=(RIGHT) y1=(y_of(level)) y2=(y_of(level)) {}
                    text x="40" y=(y_of(level)) dy="4" text-anchor="end" { (label) }
                }
                @for (x, label) in across.ticks() {
                    text x=(x_of(x)) y="170" text-anchor="middle" { (label) }
                }
                text x=(LEFT.midpoint(RIGHT)) y="186" text-anchor="middle" { (x_name) }
                @for curve in curves {
                    g style=(ink(&curve.name)) {
                        title { (curve.name) }
                        @for &(x, y) in curve.points.iter().filter(|_| has_dots || curve.points.len() == 1) {
                            circle cx=(x_of(x)) cy=(y_of(y)) r="2" {}
                        }
                        polyline points={ @for &(x, y) in &curve.points { (x_of(x)) "," (y_of(y)) " " } } {}
                    }
                }
            }
            @for name in names.iter().filter(|name| !name.is_empty()) {
                small class="key" style=(ink(name)) { (name) }
            }
        };
        self.add_section(title, picture);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_have_round_numbers_around_their_values() {
        let labels = |values: &[f64]| {
            Vec::from_iter(
                Axis::covering(values.iter().copied())
                    .ticks()
                    .map(|(_, label)| label),
            )
        };
        assert_eq!(labels(&[1.683, 2.41]), ["1.6", "1.8", "2.0", "2.2", "2.4", "2.6"]);
        assert_eq!(
            labels(&[0.0, 31_000.0]),
            ["0", "10,000", "20,000", "30,000", "40,000"]
        );
        assert_eq!(labels(&[300.0]), ["300", "301"]);
    }

    #[test]
    fn a_curve_fills_its_plot() {
        let drawn = |points| {
            let mut page = Page::new("");
            page.curve("", "", points);
            page.finish()
        };
        assert!(drawn(&[(0.0, 3.0), (10.0, 1.0)]).contains("points=\"44.0,10.0 302.0,154.0 \""));
        assert!(!drawn(&[]).contains("<svg"));
    }
}
