use std::collections::BTreeSet;
use std::ops::ControlFlow;

use chessmarro_chess::encoding::{Planes, policy_index};
use chessmarro_chess::parse_fen;
use chessmarro_data::loader::{Batch, Loader, Mix, Part, Split};
use chessmarro_data::output::Format;
use chessmarro_data::{Dataset, Input, prepare};
use chessmarro_io::IfExists;

use super::{SAMPLE, read};

fn prepared(folder: &tempfile::TempDir, games: Vec<u8>, dedupe: bool) -> Split {
    Split::of(&dataset(folder, games, dedupe)).unwrap()
}

pub fn dataset(folder: &tempfile::TempDir, games: Vec<u8>, dedupe: bool) -> Dataset {
    let path = folder.path().join("games.parquet");
    let options = prepare::PrepareOptions {
        dedupe,
        ..prepare::PrepareOptions::default()
    };
    let go_on = &mut |_| ControlFlow::Continue(());
    prepare::prepare(
        &[Input::Bytes(games)],
        &path,
        Format::Dataset,
        IfExists::Refuse,
        &options,
        go_on,
    )
    .unwrap();
    Dataset::open(&path).unwrap()
}

fn batches(split: impl Into<Mix>, size: usize, seed: u64, skip: u64) -> impl Iterator<Item = Batch> {
    Loader::start(split, size.try_into().unwrap(), seed, skip, |batch| batch)
        .unwrap()
        .map(Result::unwrap)
}

#[test]
fn an_epoch_has_each_training_row_once_in_a_new_order() {
    let folder = tempfile::tempdir().unwrap();
    let split = prepared(&folder, SAMPLE.repeat(5), false);
    let rows = split.training_rows(usize::MAX).unwrap().into_iter();
    let held_out = split.validation_positions() + split.repeats();
    assert_eq!(rows.len() + held_out as usize, read(SAMPLE.repeat(5)).rows.len());
    let encoded = rows.map(|row| {
        (
            Planes::of(&parse_fen(row.fen.as_str()).unwrap()).0,
            policy_index(row.played.unwrap()).unwrap(),
        )
    });
    let mut expected: Vec<_> = encoded.collect();
    let loaded = batches(&split, 100, 1, 0)
        .flat_map(|batch| (0..100).map(move |i| (batch.planes[i].0, batch.policy_target(i)[0].0)));
    let mut epochs: Vec<_> = loaded.take(2 * expected.len()).collect();
    let (first, second) = epochs.split_at_mut(expected.len());
    assert!(first != second && *first != expected);
    for rows in [&mut *first, second, &mut expected] {
        rows.sort_unstable();
    }
    assert!(first == second && *first == expected);
}

#[test]
fn shards_give_each_row_once_an_epoch_however_the_ranks_change() {
    const SHARDS: usize = 4;
    let folder = tempfile::tempdir().unwrap();
    let split = prepared(&folder, SAMPLE.repeat(12), false);
    let epoch = split.training_positions() as usize;
    assert!(epoch > 2 * 65_536, "the shards must be cut across row groups");
    let rows =
        |batch: Batch| (0..batch.planes.len()).map(move |i| (batch.planes[i].0, batch.policy_target(i)[0].0));
    let mut expected: Vec<_> = batches(&split, epoch, 1, 0).take(1).flat_map(rows).collect();

    // The shards' shares of this batch are unequal, and so is what is left of the epoch after the last whole one.
    let size = 1_001;
    let mut seen = Vec::new();
    let mut steps_done = 0;
    for (ranks, steps) in [(4, 30), (1, 20), (3, 20), (8, 10), (2, epoch / size - 80)] {
        for rank in 0..ranks {
            let mut mix = Mix::from(&split);
            mix.shards = SHARDS.try_into().unwrap();
            mix.part = Part::new(rank, ranks).unwrap();
            let taken = batches(mix, size, 1, (steps_done * size) as u64).take(steps);
            seen.extend(taken.flat_map(rows));
        }
        steps_done += steps;
    }
    assert_eq!(seen.len(), steps_done * size);
    seen.sort_unstable();
    expected.sort_unstable();
    let mut left = expected.iter();
    assert!(
        seen.iter().all(|row| left.any(|other| other == row)),
        "a row came too often"
    );
}

#[test]
fn loading_goes_on_from_any_position() {
    let folder = tempfile::tempdir().unwrap();
    let split = prepared(&folder, SAMPLE.to_vec(), false);
    for skipped in [3, 500] {
        assert!(
            batches(&split, 64, 7, 64 * skipped as u64)
                .take(5)
                .eq(batches(&split, 64, 7, 0).skip(skipped).take(5))
        );
    }
}

#[test]
fn a_mix_keeps_its_proportions_in_every_batch_and_resumes() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let lone = format!("fen,move,weight\n{},a3,7\n", super::START).into_bytes();
    let sources = vec![
        (prepared(&folders[0], SAMPLE.to_vec(), false), 3.0),
        (prepared(&folders[1], lone, false), 1.0),
    ];
    let mut mix = Mix::new(sources);
    mix.mirror = true;
    let series: Vec<_> = batches(mix.clone(), 64, 1, 0).take(200).collect();
    assert!(
        series
            .iter()
            .all(|batch| { batch.weights.iter().filter(|&&weight| weight == 7.0).count() == 16 })
    );
    assert!(
        batches(mix, 64, 1, 64 * 99)
            .take(101)
            .eq(series.into_iter().skip(99))
    );
}

#[test]
fn mirroring_swaps_left_and_right_only_without_castling() {
    let encoded = |(fen, played): &(&str, &str)| {
        (
            Planes::of(&parse_fen(fen).unwrap()).0,
            policy_index(played.parse().unwrap()).unwrap(),
        )
    };
    let rows = [
        ("4k3/8/8/1pP5/8/8/6N1/K7 w - b6 0 1", "c5b6"),
        ("4k3/8/8/8/8/8/6n1/K7 b - - 0 1", "g2e3"),
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "h1f1"),
    ];
    let flipped = [
        ("3k4/8/8/5Pp1/8/8/1N6/7K w - g6 0 1", "f5g6"),
        ("3k4/8/8/8/8/8/1n6/7K b - - 0 1", "b2d3"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let table = rows.map(|(fen, played)| format!("{fen},{played}\n"));
    let dataset = dataset(&folder, table.concat().into_bytes(), false);
    let mut mix = Mix::from(&Split::holding(&dataset, Default::default(), Default::default()).unwrap());
    mix.mirror = true;
    let batch = batches(mix, 100, 0, 0).next().unwrap();
    let seen: BTreeSet<_> = (0..100)
        .map(|i| (batch.planes[i].0, batch.policy_target(i)[0].0))
        .collect();
    assert_eq!(seen, rows.iter().chain(&flipped).map(encoded).collect());
}

#[test]
fn merged_positions_train_on_a_soft_target() {
    let folder = tempfile::tempdir().unwrap();
    let table = ["e4", "d4", "e4", "e4"]
        .map(|played| format!("{},{played}\n", super::START))
        .concat();
    let batch = batches(&prepared(&folder, table.into_bytes(), true), 1, 0, 0)
        .next()
        .unwrap();
    assert_eq!(batch.policy_target(0), [(564, 0.75), (563, 0.25)]);
}

#[test]
fn a_reply_is_the_next_move_of_the_same_game() {
    let folder = tempfile::tempdir().unwrap();
    let games = dataset(&folder, b"1. e4 c5 2. Nf3 *\n\n1. d4 *\n".to_vec(), false);
    let mut mix = Mix::from(&Split::holding(&games, Default::default(), Default::default()).unwrap());
    mix.reads_replies = true;
    let batch = batches(mix, 4, 0, 0).next().unwrap();
    let found: BTreeSet<_> = (0..4)
        .map(|i| {
            (
                batch.policy_target(i)[0].0,
                batch.replies[i].map(|[from, to]| format!("{from}{to}")),
            )
        })
        .collect();
    let expected = [
        ("e2e4", Some("c7c5")),
        ("c7c5", Some("g1f3")),
        ("g1f3", None),
        ("d2d4", None),
    ];
    let indexed = |(played, reply): (&str, Option<&str>)| {
        (
            policy_index(played.parse().unwrap()).unwrap(),
            reply.map(Into::into),
        )
    };
    assert_eq!(found, expected.map(indexed).into());
}
