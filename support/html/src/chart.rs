//! Bar charts and curves.

use maud::html;

use crate::numbers::count;
use crate::page::Page;

// The edges of a curve's plot, in a picture of 320 by 176.
const LEFT: f64 = 48.0;
const RIGHT: f64 = 310.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 150.0;

fn coordinate(value: f64) -> String {
    format!("{value:.1}")
}

impl Page {
    /// Adds a bar for each labelled count, if there are any.
    pub fn bars(&mut self, title: &str, counts: &[(String, u64)]) {
        let Some(largest) = counts.iter().map(|(_, number)| *number).max() else {
            return;
        };
        let table = html! {
            table {
                @for (label, number) in counts {
                    @let width = 100.0 * *number as f64 / largest.max(1) as f64;
                    tr {
                        td { (label) }
                        td { div style=(format!("width:{width:.1}%")) {} }
                        td { (count(*number)) }
                    }
                }
            }
        };
        self.add_section(title, table);
    }

    /// Adds a line through the points, if there are any. The x axis starts at 0.
    pub fn curve(&mut self, title: &str, x_name: &str, points: &[(f64, f64)]) {
        let Some(&(last_x, _)) = points.last() else {
            return;
        };
        let low = points.iter().map(|&(_, y)| y).fold(f64::MAX, f64::min);
        let high = points.iter().map(|&(_, y)| y).fold(f64::MIN, f64::max);
        let across = |x: f64| coordinate(LEFT + (RIGHT - LEFT) * x / last_x.max(1.0));
        let down = |y: f64| {
            if high > low {
                coordinate(BOTTOM - (BOTTOM - TOP) * (y - low) / (high - low))
            } else {
                coordinate(f64::midpoint(TOP, BOTTOM))
            }
        };
        let picture = html! {
            svg viewBox="0 0 320 176" role="img" {
                @for level in [low, f64::midpoint(low, high), high] {
                    @let y = down(level);
                    line x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                    text x="44" y=(y) dy="4" text-anchor="end" { (format!("{level:.3}")) }
                }
                @for &(x, y) in points {
                    circle cx=(across(x)) cy=(down(y)) r="2.5" {}
                }
                polyline points={ @for &(x, y) in points { (across(x)) "," (down(y)) " " } } {}
                text x=(LEFT) y="170" { "0" }
                text x=(RIGHT) y="170" text-anchor="end" { (x_name) " " (count(last_x as u64)) }
            }
        };
        self.add_section(title, picture);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve_of(points: &[(f64, f64)]) -> String {
        let mut page = Page::new("");
        page.curve("", "", points);
        page.finish()
    }

    #[test]
    fn a_curve_fills_its_plot_and_a_flat_one_is_in_the_middle() {
        assert!(curve_of(&[(0.0, 3.0), (10.0, 1.0)]).contains("points=\"48.0,10.0 310.0,150.0 \""));
        assert!(curve_of(&[(10.0, 1.0)]).contains("points=\"310.0,80.0 \""));
        assert!(!curve_of(&[]).contains("<svg"));
    }
}
