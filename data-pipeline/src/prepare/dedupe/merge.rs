//! Makes one row of all those that have the same position.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;

use shakmaty::uci::UciMove;
use xxhash_rust::xxh3::xxh3_128;

use crate::record::Row;

#[derive(Default)]
pub(super) struct Merged {
    pub rows: Vec<Row>,
    /// Rows that went into an earlier one.
    pub repeats: u64,
    /// Rows of held-out games that were dropped because training games have their position:
    /// merging them would put those games on both sides of the split.
    pub held_out: u64,
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: Option<f32>, weight: f64) {
        if let Some(value) = value {
            self.sum += weight * f64::from(value);
            self.weight += weight;
        }
    }

    fn get(self) -> Option<f32> {
        (self.weight > 0.0).then(|| (self.sum / self.weight) as f32)
    }
}

/// The totals of a position that occurs more than once.
#[derive(Default)]
struct Sums {
    rows: u64,
    moves: Vec<(UciMove, f64)>,
    value: Mean,
    rating: Mean,
    weight: Mean,
}

impl Sums {
    fn add(&mut self, row: &Row) {
        let count = f64::from(row.details().count.unwrap_or(1));
        let weight = row.details().weight.unwrap_or(1.0);
        let mass = count * f64::from(weight);
        self.rows += 1;
        self.value.add(row.value, mass);
        self.rating.add(row.rating.map(f32::from), mass);
        self.weight.add(Some(weight), count);
        for (uci, share) in row.policy_target() {
            match self.moves.iter_mut().find(|(known, _)| *known == uci) {
                Some((_, sum)) => *sum += mass * f64::from(share),
                None => self.moves.push((uci, mass * f64::from(share))),
            }
        }
    }

    fn write_to(mut self, row: &mut Row) {
        self.moves.retain(|&(_, sum)| sum > 0.0);
        self.moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f64 = self.moves.iter().map(|(_, sum)| sum).sum();
        row.played = self.moves.first().map(|&(uci, _)| uci).or(row.played);
        row.value = self.value.get();
        row.rating = self.rating.get().map(|rating| rating.round() as u16);
        let details = row.details_mut();
        details.count = Some(self.weight.weight as u32);
        details.weight = self.weight.get().filter(|&weight| weight != 1.0);
        let shares = self.moves.iter().map(|&(uci, sum)| (uci, (sum / total) as f32));
        details.policy = if self.moves.len() > 1 {
            shares.collect()
        } else {
            Vec::new()
        };
    }
}

/// Keeps in `kept` only what is true of both rows.
fn agree(kept: &mut Row, other: &Row) {
    fn keep_if_same<T: PartialEq>(kept: &mut Option<T>, other: &Option<T>) {
        kept.take_if(|kept| Some(&*kept) != other.as_ref());
    }
    kept.fold = kept.fold.max(other.fold);
    keep_if_same(&mut kept.game, &other.game);
    keep_if_same(&mut kept.date, &other.date);
    keep_if_same(&mut kept.speed, &other.speed);
    keep_if_same(&mut kept.result, &other.result);
    keep_if_same(&mut kept.plies_to_mate, &other.plies_to_mate);
    keep_if_same(&mut kept.context.opponent_rating, &other.context.opponent_rating);
    keep_if_same(&mut kept.context.clock, &other.context.clock);
    keep_if_same(&mut kept.context.time_control, &other.context.time_control);
    kept.context.is_best_play &= other.context.is_best_play;
    if kept.context.history != other.context.history {
        kept.context.history = Default::default();
    }
    keep_if_same(&mut kept.details_mut().author, &other.details().author);
}

pub(super) fn merge(rows: impl Iterator<Item = io::Result<Row>>) -> io::Result<Merged> {
    let mut merged = Merged::default();
    let mut places = HashMap::new();
    let mut sums = HashMap::<usize, Sums>::new();
    for row in rows {
        let row = row?;
        let place = match places.entry(xxh3_128(row.fen.position_key().as_bytes())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                new.insert(merged.rows.len());
                merged.rows.push(row);
                continue;
            }
        };
        let kept = &mut merged.rows[place];
        match (kept.fold, row.fold) {
            (1.., 0) => merged.held_out += 1,
            (0, 1..) => {
                merged.held_out += sums.remove(&place).map_or(1, |sums| sums.rows);
                *kept = row;
            }
            _ => {
                let sums = sums.entry(place).or_default();
                if sums.rows == 0 {
                    sums.add(kept);
                }
                sums.add(&row);
                agree(kept, &row);
            }
        }
    }
    for (place, sums) in sums {
        merged.repeats += sums.rows - 1;
        sums.write_to(&mut merged.rows[place]);
    }
    Ok(merged)
}
