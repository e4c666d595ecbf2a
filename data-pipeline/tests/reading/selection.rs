use std::collections::HashMap;

use chessmarro_data::Row;
use chessmarro_data::prepare::{Selection, Speed};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::loader::dataset;
use super::{SAMPLE, read, read_with, try_read};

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

/// Some of the sample's games, with every kind of tag and clock, and with none.
fn varied_games(rng: &mut Pcg64Mcg) -> String {
    let controls = [
        "60+0", "180+2", "600+5", "-", "?", "blitz", "40/7200", "10/300", "0+5", "1/86400",
    ];
    let rows = read(SAMPLE).rows;
    let mut text = String::new();
    for game in rows.chunk_by(|a, b| a.game == b.game).take(60) {
        for side in ["White", "Black"] {
            let rating = if rng.random_bool(0.2) {
                "?".to_owned()
            } else {
                rng.random_range(900..2_400).to_string()
            };
            text += &format!("[{side}Elo \"{rating}\"]\n");
        }
        text += &format!("[TimeControl \"{}\"]\n\n", controls.choose(rng).unwrap());
        let has_clocks = rng.random_bool(0.5);
        for row in game {
            text += &format!("{} ", row.played.unwrap());
            text.extend(has_clocks.then(|| format!("{{[%clk 0:00:{:02}]}} ", rng.random_range(0..60))));
        }
        text += ["0-1", "1/2-1/2", "1-0"][(game[0].result.unwrap_or(0) + 1) as usize];
        text += "\n\n";
    }
    text
}

fn random_selection(rng: &mut Pcg64Mcg) -> Selection {
    let mut selection = Selection::default();
    let speeds = [
        Speed::Bullet,
        Speed::Blitz,
        Speed::Rapid,
        Speed::Classical,
        Speed::Correspondence,
    ];
    for _ in 0..rng.random_range(1..=3) {
        match rng.random_range(0..10) {
            0 => selection.min_rating = Some(rng.random_range(900..1_800)),
            1 => selection.max_rating = Some(rng.random_range(1_500..2_400)),
            2 => selection.speeds = speeds.choose_multiple(rng, 2).copied().collect(),
            3 => selection.min_clock = Some(rng.random_range(1.0..50.0)),
            4 => selection.results = vec![rng.random_range(-1..=1)],
            5 => selection.min_ply = Some(rng.random_range(0..30)),
            6 => selection.max_ply = Some(rng.random_range(30..60)),
            7 => selection.pre_mate = Some(rng.random_range(1..5)),
            8 => (selection.sample, selection.seed) = (Some(0.5), rng.random()),
            _ => selection.limit = Some(rng.random_range(1..2_000)),
        }
    }
    selection
}

#[test]
fn every_filter_selects_the_same_rows_from_games_and_from_their_dataset() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let games = varied_games(&mut rng);
    let folder = tempfile::tempdir().unwrap();
    dataset(&folder, games.clone().into(), false);
    let stored = std::fs::read(folder.path().join("games.parquet")).unwrap();
    for _ in 0..60 {
        let selection = random_selection(&mut rng);
        let [from_games, from_dataset] = [games.as_bytes(), &stored].map(|file| {
            let mut rows: Vec<Row> = read_with(file, |options| options.selection = selection.clone()).rows;
            // Games are numbered as they are kept.
            for row in &mut rows {
                row.game = None;
            }
            rows
        });
        assert!(
            from_games == from_dataset,
            "{} and {} rows by {selection:?}",
            from_games.len(),
            from_dataset.len()
        );
    }
    let needs_names: [fn(&mut Selection); 2] =
        [|keep| keep.no_bots = true, |keep| keep.players = vec!["A".into()]];
    for condition in needs_names {
        let message = try_read(&stored, |options| condition(&mut options.selection)).unwrap_err();
        assert!(message.contains("keeps no players' names"), "{message}");
    }
}
