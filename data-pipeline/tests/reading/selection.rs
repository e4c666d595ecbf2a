use std::collections::HashMap;

use chessmarro_data::prepare::{Selection, Speed};

use super::{SAMPLE, read, read_with};

const GAMES: &str = r#"[White "Doe, A"] [Black "B"] [WhiteElo "1200"] [BlackElo "1300"] [TimeControl "60+0"]
1. f3 {[%clk 0:00:50]} e5 {[%clk 0:00:09]} 2. g4 Qh4# 0-1

[White "B"] [Black "C"] [BlackTitle "BOT"] [WhiteElo "2000"] [BlackElo "2100"] [TimeControl "600+5"]
1. d4 d5 1/2-1/2
"#;

#[test]
fn each_condition_keeps_what_it_says() {
    type Condition = fn(&mut Selection);
    let cases: [(Condition, &str); 12] = [
        (|keep| keep.min_rating = Some(1250), "d2d4 d7d5"),
        (|keep| keep.max_rating = Some(2050), "f2f3 e7e5 g2g4 d8h4"),
        (|keep| keep.speeds = vec![Speed::Rapid], "d2d4 d7d5"),
        (|keep| keep.min_clock = Some(30.0), "f2f3 e7e5 g2g4 d2d4 d7d5"),
        (|keep| keep.no_bots = true, "f2f3 e7e5 g2g4 d8h4"),
        (|keep| keep.players = vec!["b".into()], "e7e5 d8h4 d2d4"),
        (|keep| keep.players = vec!["Doe".into()], "f2f3 g2g4"),
        (|keep| keep.results = vec![0], "d2d4 d7d5"),
        (
            |keep| (keep.min_ply, keep.max_ply) = (Some(1), Some(2)),
            "e7e5 g2g4 d7d5",
        ),
        (|keep| keep.pre_mate = Some(1), "d8h4"),
        (|keep| keep.pre_mate = Some(5), "e7e5 d8h4"),
        (|keep| keep.limit = Some(3), "f2f3 e7e5 g2g4"),
    ];
    for (condition, moves) in cases {
        assert_eq!(
            read_with(GAMES, |options| condition(&mut options.selection)).moves(),
            moves
        );
    }
}

#[test]
fn a_sample_is_of_whole_games_and_follows_its_seed() {
    let sample = |seed| {
        read_with(SAMPLE, |options| {
            (options.selection.sample, options.selection.seed) = (Some(0.3), seed)
        })
    };
    let first = sample(1);
    assert!((35..85).contains(&first.report.games));
    assert_eq!(
        first.rows.iter().filter(|row| row.fen.ply() == 0).count() as u64,
        first.report.games
    );
    assert!(first.rows == sample(1).rows && first.rows != sample(2).rows);
}

#[test]
fn a_game_has_one_fold_whatever_file_it_comes_in() {
    let mut folds = HashMap::new();
    assert!(
        read(SAMPLE)
            .rows
            .iter()
            .all(|row| *folds.entry(row.game).or_insert(row.fold) == row.fold)
    );
    for moves in ["e4 e5 Nf3", "d4 d5 c4", "c4 c5 g3"] {
        let in_pgn = read(format!("1. a3 *\n[Site \"x\"]\n1. {moves} *"));
        assert_eq!(
            in_pgn.rows[1].fold,
            read(format!("id,moves\n7,{moves}")).rows[0].fold
        );
    }
}
