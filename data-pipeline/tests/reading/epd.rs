use chessmarro_chess::Reason;

use super::read;

const BOARD: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -";

#[test]
fn operations_become_columns() {
    let got = read(format!(
        "My suite\n# a comment\n{BOARD} bm e4 Nf3!; am f3; id \"a; b\"; ce -35; fmvn 7;\n"
    ));
    let row = &got.rows[0];
    let details = got.rows[0].details();
    assert_eq!(
        (got.moves().as_str(), row.right_moves().len(), got.centipawns()),
        ("e2e4", 2, vec![-35])
    );
    assert_eq!(
        (&details.avoid, details.themes.as_deref()),
        (&vec!["f2f3".parse().unwrap()], Some("a; b"))
    );
    assert!(row.fen.as_str().ends_with(" 0 7"));
}

#[test]
fn mates_are_read_in_both_spellings() {
    let got = read(format!(
        "{BOARD} dm 2;\n{BOARD} 0 1 BM #-3; ep; 00:00;\n{BOARD} bm #1; PV: e2e4 e7e5;"
    ));
    assert_eq!(got.moves(), "- - e2e4");
    assert_eq!(
        Vec::from_iter(got.rows.iter().map(|row| row.plies_to_mate.unwrap())),
        [3, 6, 1]
    );
    assert_eq!(got.centipawns(), [9_999, -9_999, 9_999]);
}

#[test]
fn one_wrong_answer_rejects_the_line() {
    let got = read(format!("{BOARD} bm d4\n{BOARD} bm e4 e5;"));
    assert!(got.rejection(Reason::IllegalMove).contains("line 2") && got.kept_moves() == "d2d4");
}

#[test]
fn operations_are_read_as_people_type_them() {
    for typed in [
        "bm Rd8 dm 1",
        "bm Rd8 + ; dm 1",
        "bm Rd8 #; dm 1;\0",
        "dm 1 bm Rd8",
        "BM Rd8; DM 1; hmvc soon; unheard_of \"a;b\" 7; c0 \"open",
        "bm Rd8 id \"a\" dm 1",
    ] {
        let got = read(format!("6k1/5ppp/8/8/8/8/8/3RK3 w - - {typed}\n"));
        assert_eq!(
            (got.moves().as_str(), got.rows[0].plies_to_mate),
            ("d1d8", Some(1)),
            "{typed}"
        );
    }
}

#[test]
fn the_positions_show_when_scores_are_whites() {
    for score in ["900", "-900", "9.05"] {
        let got = read(format!("4k3/8/8/8/8/8/8/Q3K3 b - - ce {score};\n").repeat(8));
        assert!((-905..=-900).contains(&got.centipawns()[0]), "{score}");
    }
}
