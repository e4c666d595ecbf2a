//! However the same games are given twice, no position past the opening is both trained on and held out.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use chessmarro_data::loader::{HeldOut, Split, SplitOptions};
use chessmarro_data::output::{Format, Writer};
use chessmarro_data::{Dataset, FOLDS, Row};
use chessmarro_io::IfExists;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::loader::dataset;
use super::{SAMPLE, read};

fn games(count: usize, rng: &mut Pcg64Mcg) -> Vec<Vec<Row>> {
    let rows = read(SAMPLE).rows;
    let mut games: Vec<_> = rows
        .chunk_by(|a, b| a.game == b.game)
        .map(<[Row]>::to_vec)
        .collect();
    games.shuffle(rng);
    games.truncate(count);
    games
}

fn movetext(game: &[Row]) -> String {
    let moves: Vec<_> = game.iter().map(|row| row.played.unwrap().to_string()).collect();
    format!("[Event \"?\"]\n\n{} *\n\n", moves.join(" "))
}

/// `id` makes the first cell from a game's number.
fn table(
    header: &str,
    games: &[Vec<Row>],
    id: impl Fn(usize) -> String,
    fen: fn(&Row) -> String,
) -> Vec<String> {
    let lines = games.iter().enumerate().flat_map(|(number, game)| {
        let id = id(number);
        game.iter()
            .map(move |row| format!("{id},{},{}\n", fen(row), row.played.unwrap()))
    });
    [format!("{header},fen,move\n")]
        .into_iter()
        .chain(lines)
        .collect()
}

fn whole_fen(row: &Row) -> String {
    row.fen.to_string()
}

fn address(number: usize) -> String {
    format!("https://example.org/game{number}")
}

const WAYS: usize = 8;

fn written_again(games: &[Vec<Row>], way: usize, rng: &mut Pcg64Mcg) -> String {
    let mut lines = match way {
        0 => games
            .iter()
            .map(|game| movetext(&game[..game.len() - 1]))
            .collect(),
        1 => games
            .iter()
            .map(|game| movetext(&game[..rng.random_range(1..=game.len())]))
            .collect(),
        2 | 3 => table("game_id", games, |number| format!("g{number}"), whole_fen),
        4 => table("Site", games, address, whole_fen),
        5 => table("Site", games, |_| "London".to_owned(), whole_fen),
        6 => table(
            "note",
            games,
            |_| String::new(),
            |row| row.fen.position_key().to_owned(),
        ),
        _ => {
            let line = |row: &Row| format!("{} bm {};\n", row.fen.position_key(), row.played.unwrap());
            games.iter().flatten().map(line).collect()
        }
    };
    if way == 3 {
        lines[1..].shuffle(rng);
    }
    lines.concat()
}

#[test]
fn no_way_of_giving_the_same_games_twice_leaks() {
    for seed in 0..2 * WAYS {
        let mut rng = Pcg64Mcg::seed_from_u64(seed as u64);
        let games = games(rng.random_range(20..80), &mut rng);
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let texts = [
            games.iter().map(|game| movetext(game)).collect(),
            written_again(&games, seed % WAYS, &mut rng),
        ];
        let mut datasets: Vec<_> = folders
            .iter()
            .zip(texts)
            .map(|(folder, text)| dataset(folder, text.into(), false))
            .collect();
        datasets.shuffle(&mut rng);
        let splits = if seed < WAYS {
            vec![Split::of(&Dataset::join(datasets)).unwrap()]
        } else {
            let held_out = HeldOut::usual(&datasets[0], &[&datasets[1]]).unwrap();
            let sources: Vec<_> = datasets
                .iter()
                .map(|dataset| (dataset, held_out.clone()))
                .collect();
            Split::together(&sources, SplitOptions::default()).unwrap()
        };
        let keys = |rows: Vec<Row>| rows.into_iter().map(|row| row.fen.position_key().to_owned());
        let late = games.iter().flatten().filter(|row| row.fen.ply() >= 30).cloned();
        let late: HashSet<_> = keys(late.collect()).collect();
        let trained: HashSet<_> = splits
            .iter()
            .flat_map(|split| keys(split.training_rows(usize::MAX).unwrap()))
            .collect();
        let held_out: Vec<_> = splits
            .iter()
            .flat_map(|split| split.validation_rows(usize::MAX).unwrap())
            .collect();
        assert!(held_out.len() > 200 && trained.len() > 500, "seed {seed}");
        for row in held_out {
            let key = row.fen.position_key();
            let is_past_opening = row.fen.ply() >= 20 || late.contains(key);
            assert!(
                !is_past_opening || !trained.contains(key),
                "seed {seed}: {}",
                row.fen
            );
        }
    }
}

#[test]
fn a_games_rows_share_a_fold_whatever_the_table_calls_it() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    // Enough rows for several of the reader's batches.
    let games = games(150, &mut rng);
    for way in 4..7 {
        let rows = read(written_again(&games, way, &mut rng)).rows;
        let found: Vec<_> = rows
            .chunk_by(|a, b| (a.game, a.fold) == (b.game, b.fold))
            .map(<[Row]>::len)
            .collect();
        assert_eq!(found, games.iter().map(Vec::len).collect::<Vec<_>>(), "way {way}");
    }
}

#[test]
fn small_data_holds_out_enough_to_judge_by() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    for count in [10, 30, 100, 200] {
        let folder = tempfile::tempdir().unwrap();
        let text: String = games(count, &mut rng).iter().map(|game| movetext(game)).collect();
        let dataset = dataset(&folder, text.into(), false);
        let held_out = Split::of(&dataset).unwrap().validation_positions();
        let total = dataset.positions();
        assert!(
            held_out >= (total / 5).min(2_000) && held_out <= total / 2,
            "{held_out} of {total}"
        );
    }
}

/// As another program would save it: in one row group, which is too large for us to take whole.
fn save_again(from: &Path, to: &Path) {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(from).unwrap()).unwrap();
    let mut writer = ArrowWriter::try_new(File::create(to).unwrap(), reader.schema().clone(), None).unwrap();
    let footer = reader.metadata().file_metadata().key_value_metadata().unwrap();
    let version = footer.iter().find(|entry| entry.key.ends_with("version"));
    writer.append_key_value_metadata(version.unwrap().clone());
    for batch in reader.build().unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    assert_eq!(writer.close().unwrap().num_row_groups(), 1);
}

#[test]
fn the_validation_side_is_the_labelled_held_out_rows_however_they_are_scattered() {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let mut rows = read(SAMPLE.repeat(12)).rows;
    assert!(rows.len() > 2 * 65_536);
    let mut left = &mut rows[..];
    while !left.is_empty() {
        let longest = [1, 1, 1, 80, 80, 3_000][rng.random_range(0..6)];
        let (run, rest) = left.split_at_mut(rng.random_range(1..=longest).min(left.len()));
        let (fold, date) = (rng.random_range(0..FOLDS), 20_200_101 + rng.random_range(0..20));
        for row in run {
            (row.fold, row.date) = (fold, Some(date));
            if rng.random_bool(0.1) {
                (row.played, row.value) = (None, None);
            }
        }
        left = rest;
    }
    let folder = tempfile::tempdir().unwrap();
    let paths = ["ours.parquet", "theirs.parquet"].map(|name| folder.path().join(name));
    let mut writer = Writer::create(&paths[0], Format::Dataset, IfExists::Refuse).unwrap();
    writer.write(rows.clone()).unwrap();
    writer.finish().unwrap();
    save_again(&paths[0], &paths[1]);

    let latest = HeldOut {
        folds: Vec::new(),
        from_date: Some(20_200_119),
    };
    for held_out in [HeldOut::of_folds([0, 7]), HeldOut::of_folds(0..FOLDS), latest] {
        let is_wanted = |row: &&Row| held_out.holds_row(row) && row.is_labelled();
        let expected: Vec<_> = rows.iter().filter(is_wanted).cloned().collect();
        assert!(expected.len() > 1_000);
        for path in &paths {
            let dataset = Dataset::open(path).unwrap();
            let split = Split::holding(&dataset, held_out.clone(), SplitOptions::default()).unwrap();
            assert!(
                split.validation_rows(usize::MAX).unwrap() == expected,
                "{held_out:?}"
            );
        }
    }
}
