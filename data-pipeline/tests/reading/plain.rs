use chessmarro_chess::Reason;

use super::{AFTER_E4, START, read};

fn record(fen: &str, played: &str, score: i32, ply: u32, result: i8) -> String {
    format!("fen {fen}\nmove {played}\nscore {score}\nply {ply}\nresult {result}\ne\n")
}

#[test]
fn scores_and_results_are_the_movers() {
    let got = read(record(START, "e2e4", 104, 0, 1) + &record(AFTER_E4, "e7e5", -31_996, 1, -1));
    assert_eq!(
        (got.moves().as_str(), got.centipawns()),
        ("e2e4 e7e5", vec![50, -9_999])
    );
    assert_eq!(
        Vec::from_iter(got.rows.iter().map(|row| row.result)),
        [Some(1), Some(-1)]
    );
    assert!(got.rows[0].game.is_some() && got.rows[0].game == got.rows[1].game);
}

#[test]
fn a_record_that_is_cut_short_or_wrong_is_rejected_alone() {
    let sound = record(START, "d2d4", 0, 0, 0);
    let cut = read(format!("{sound}fen {START}\nmove e2e4\nscore 1"));
    assert!(cut.rejection(Reason::BrokenRow).contains("line 7") && cut.kept_moves() == "d2d4");
    let illegal = read(record(START, "e2e5", 0, 0, 0) + &sound);
    assert!(illegal.rejection(Reason::IllegalMove).contains("line 1") && illegal.kept_moves() == "d2d4");
}
