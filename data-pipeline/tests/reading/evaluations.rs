use chessmarro_chess::Reason;
use chessmarro_data::prepare::{EvalUnit, Viewpoint};

use super::{AFTER_E4, START, assert_refused, read, read_with};

/// White is a queen up, and Black is to move.
const WHITE_AHEAD: &str = "4k3/8/8/8/8/8/8/Q3K3 b - - 0 1";

fn column(header: &str, fen: &str, cells: &[&str]) -> String {
    cells.iter().fold(format!("fen;{header}\n"), |table, cell| {
        format!("{table}{fen};{cell}\n")
    })
}

#[test]
fn units_are_detected() {
    for (header, cells, centipawns) in [
        ("Evaluation", ["+23", "-150", "#-3"], [23, -150, -9_999]),
        ("Evaluation", ["+5", "\u{feff}+23", "−1 200"], [5, 23, -1_200]),
        ("eval", ["0,23", "-1,5", "M2"], [23, -150, 9_999]),
        ("eval", ["+0.23", "-0.5", "0"], [23, -50, 0]),
        ("cp", ["3", "-2.0", "0"], [3, -2, 0]),
        ("value", ["0.23", "152.65", "-9998"], [23, 9_999, -9_999]),
        ("value", ["0.18205", "1", "-1"], [100, 9_999, -9_999]),
        ("win_prob", ["0.5", "1", "0"], [0, 9_999, -9_999]),
        (
            "EVAL",
            ["[%eval 0.23]", "[%eval #-1]", "[%eval 2.0]"],
            [23, -9_999, 200],
        ),
    ] {
        assert_eq!(
            read(column(header, START, &cells)).centipawns(),
            centipawns,
            "{cells:?}"
        );
    }
}

#[test]
fn a_unit_that_cannot_be_told_is_asked_for() {
    for cells in [["3", "-1"], ["1,234", "2,500"]] {
        assert_refused(column("eval", START, &cells), "Choose(EvalUnit(Centipawns))");
    }
    let stated = read_with(column("eval", START, &["3", "-1"]), |options| {
        options.eval_unit = Some(EvalUnit::Pawns)
    });
    assert_eq!(stated.centipawns(), [300, -100]);
}

#[test]
fn the_positions_show_whose_side_it_is() {
    for header in ["value", "Evaluation"] {
        for (cell, finding) in [("+900", "from White's side"), ("-900", "for the side to move")] {
            let got = read(column(header, WHITE_AHEAD, &[cell; 3]));
            assert_eq!(got.centipawns(), [-900; 3]);
            assert!(got.notes().contains(finding), "{}", got.notes());
        }
    }
}

#[test]
fn a_side_that_cannot_be_told_is_asked_for() {
    let table = column("eval", AFTER_E4, &["+30"]);
    assert_refused(&table, "Choose(EvalSide(Mover))");
    assert_eq!(
        read_with(&table, |options| options.eval_side = Some(Viewpoint::Mover)).centipawns(),
        [30]
    );
}

#[test]
fn an_unreadable_evaluation_is_never_zero() {
    for cell in ["good", "inf", "1.2.3"] {
        let got = read(column("eval", START, &["+23", cell, "NaN"]));
        got.rejection(Reason::BadValue);
        assert_eq!((got.centipawns(), got.report.unlabelled), (vec![23], 1));
    }
}

#[test]
fn evaluations_may_start_late_in_the_file() {
    let mut cells = vec![""; 10_000];
    cells.push("+45");
    assert_eq!(read(column("eval", START, &cells)).centipawns(), [45]);
}

#[test]
fn mates_may_have_a_column_of_their_own() {
    let got = read(format!(
        "fen,line,knodes,cp,mate\n{AFTER_E4},e7e5 g1f3,9,30,\n{WHITE_AHEAD},e8e7 a1a6,9,,4.0\n"
    ));
    assert_eq!(
        (got.moves().as_str(), got.centipawns()),
        ("e7e5 e8e7", vec![-30, -9_999])
    );
    assert_eq!(got.rows[1].plies_to_mate, Some(8));
}
