//! The property that a fuzz target checks of engines' output.

use chessmarro_data::Row;
use shakmaty::Chess;

use super::info::analysis_of;

/// Whatever an engine says, the targets that come of it can be trained on.
pub fn engine_output(bytes: &[u8]) {
    let lines: Vec<_> = String::from_utf8_lossy(bytes)
        .lines()
        .map(str::to_owned)
        .collect();
    if let Ok(analysis) = analysis_of(&lines, &Chess::new(), 3) {
        let mut row = Row::of(&Chess::new());
        analysis.apply(&mut row);
        assert!(row.value.is_none_or(|value| value.abs() <= 1.0));
        assert!(row.policy_target().all(|(_, share)| share.is_finite()));
    }
}

#[test]
fn odd_numbers_give_sound_targets() {
    let numbers = [
        "0",
        "-0",
        "1",
        "-32768",
        "32767",
        "99999999999999999999",
        "1e39",
        "nan",
        "inf",
        "",
    ];
    for kind in ["cp", "mate"] {
        for first in numbers {
            for second in numbers {
                let lines = format!(
                    "info multipv 1 score {kind} {first} pv e2e4\ninfo multipv 2 score cp {second} pv d2d4\nbestmove e2e4"
                );
                engine_output(lines.as_bytes());
            }
        }
    }
}
