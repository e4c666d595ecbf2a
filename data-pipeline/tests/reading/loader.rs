use std::ops::ControlFlow;

use chessmarro_data::atomic::IfExists;
use chessmarro_data::encoding::{Planes, policy_index};
use chessmarro_data::loader::{Batch, Loader, Split};
use chessmarro_data::output::Format;
use chessmarro_data::{Dataset, Input, parse_fen, prepare};

use super::{SAMPLE, read};

fn prepared(folder: &tempfile::TempDir, games: Vec<u8>, dedupe: bool) -> Split {
    let (path, mut options) = (folder.path().join("games.parquet"), prepare::Options::default());
    options.dedupe = dedupe;
    let go_on = &mut |_| ControlFlow::Continue(());
    prepare::prepare(&[Input::Bytes(games)], &path, Format::Dataset, IfExists::Refuse, &options, go_on)
        .unwrap();
    Split::of(&Dataset::open(&path).unwrap()).unwrap()
}

fn batches(split: &Split, size: usize, seed: u64, skip: u64) -> impl Iterator<Item = Batch> {
    Loader::start(split, size.try_into().unwrap(), seed, skip, |batch| batch).unwrap().map(Result::unwrap)
}

#[test]
fn an_epoch_has_each_training_row_once_in_a_new_order() {
    let folder = tempfile::tempdir().unwrap();
    let split = prepared(&folder, SAMPLE.repeat(5), false);
    let rows = read(SAMPLE.repeat(5)).rows.into_iter().filter(|row| Some(row.fold) != split.held_out_fold());
    let encoded = rows.map(|row| {
        (Planes::of(&parse_fen(row.fen.as_str()).unwrap()).0, policy_index(row.played.unwrap()).unwrap())
    });
    let mut expected: Vec<_> = encoded.collect();
    let loaded = batches(&split, 100, 1, 0)
        .flat_map(|batch| (0..100).map(move |i| (batch.planes[i].0, batch.policy_target(i)[0].0)));
    let mut epochs: Vec<_> = loaded.take(2 * expected.len()).collect();
    let (first, second) = epochs.split_at_mut(expected.len());
    assert!(first != second && *first != expected);
    [&mut *first, second, &mut expected].into_iter().for_each(|rows| rows.sort_unstable());
    assert!(first == second && *first == expected);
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
fn merged_positions_train_on_a_soft_target() {
    let folder = tempfile::tempdir().unwrap();
    let table = ["e4", "d4", "e4", "e4"].map(|played| format!("{},{played}\n", super::START)).concat();
    let batch = batches(&prepared(&folder, table.into_bytes(), true), 1, 0, 0).next().unwrap();
    assert_eq!(batch.policy_target(0), [(564, 0.75), (563, 0.25)]);
}
