//! The properties that the fuzz targets check, and that tests check on seeded mutations.

use chessmarro_chess::encoding::{Bitboards, Planes, policy_index};
use chessmarro_chess::{FenText, parse_fen};

use crate::loader::Batch;
use crate::{Input, prepare};

/// Whatever a file holds, the rows that come of it are legal and can be trained on.
pub fn read(start: &[u8], bytes: &[u8]) {
    let mut options = prepare::PrepareOptions::default();
    options.selection.min_clock = (bytes.len() % 8 == 1).then_some(5.0);
    options
        .selection
        .speeds
        .extend((bytes.len() % 8 == 2).then_some(prepare::Speed::Bullet));
    let Ok((rows, report)) = prepare::read(&[Input::Bytes([start, bytes].concat())], &options) else {
        return;
    };
    assert_eq!(report.positions, rows.len() as u64);
    let batch = Batch::of_rows(&rows).expect("every row is sound");
    for (row, planes) in rows.iter().zip(&batch.planes) {
        let position = parse_fen(row.fen.as_str()).expect("a FEN that we wrote");
        assert_eq!(
            (FenText::of(&position), Planes::of(&position)),
            (row.fen, *planes)
        );
        assert!(
            row.policy_target()
                .all(|(uci, share)| uci.to_move(&position).is_ok() && share.is_finite()),
            "{row:?}"
        );
        assert!(row.value.is_none_or(|value| value.abs() <= 1.0), "{row:?}");
    }
}

/// The reader of stored FENs survives anything, and the fast move
/// generator agrees with shakmaty's.
pub fn fields(bytes: &[u8]) {
    let stored = Bitboards::from_stored_fen(bytes).map(|board| Planes::of_board(&board));
    let text = String::from_utf8_lossy(bytes);
    if let Ok(position) = parse_fen(&text) {
        let legal = shakmaty::Position::legal_moves(&position)
            .into_iter()
            .map(shakmaty::uci::UciMove::from_standard);
        let indices: std::collections::BTreeSet<_> = legal.filter_map(policy_index).collect();
        assert_eq!(
            Planes::of(&position).legal_indices().collect::<Vec<_>>(),
            Vec::from_iter(indices)
        );
        assert!(FenText::of(&position).as_bytes() != bytes || stored == Some(Planes::of(&position)));
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    #[test]
    fn mutated_seeds_keep_the_properties() {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        for path in
            crate::files::files_in(concat!(env!("CARGO_MANIFEST_DIR"), "/../fuzz/seeds").as_ref()).unwrap()
        {
            let seed = std::fs::read(path).unwrap();
            for _ in 0..500 {
                let mut bytes = seed.clone();
                for _ in 0..rng.random_range(0..4) {
                    let at = rng.random_range(0..bytes.len());
                    let from = rng.random_range(0..seed.len());
                    bytes.splice(at..=at, seed[from..].iter().copied().take(rng.random_range(0..4)));
                }
                super::read(b"", &bytes);
                super::fields(&bytes);
            }
        }
    }
}
