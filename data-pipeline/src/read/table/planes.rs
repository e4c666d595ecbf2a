//! The 77 planes as the original project's files hold them.

use chessmarro_chess::encoding::{PLANES, Planes};
use chessmarro_chess::{Fault, Reason};
use shakmaty::Chess;

const CELLS: usize = PLANES * 64;

/// Ways to turn a stored integer into one of our planes: rank 8 or rank 1 first, from either end.
const BIT_ORDERS: [fn(u64) -> u64; 4] = [
    |plane| plane,
    u64::reverse_bits,
    u64::swap_bytes,
    |plane| plane.reverse_bits().swap_bytes(),
];

enum Stored {
    Cells(Planes),
    /// One integer for each plane, in a bit order that the file does not state.
    Packed([u64; PLANES]),
}

fn parse(cell: &str) -> Option<Stored> {
    let words: Vec<_> = cell
        .split(|c: char| c.is_whitespace() || "[](),\"'".contains(c))
        .filter(|word| !word.is_empty())
        .take(CELLS + 1)
        .collect();
    let mut planes = [0; PLANES];
    let mut set = |place: usize, word: &str| {
        let bit = match word {
            "1" | "1.0" | "true" | "True" | "TRUE" => 1,
            "0" | "0.0" | "false" | "False" | "FALSE" => 0,
            _ => return None,
        };
        planes[place / 64] |= bit << (place % 64);
        Some(())
    };
    match words[..] {
        [digits] if digits.len() == CELLS => {
            (0..CELLS).try_for_each(|place| set(place, digits.get(place..=place)?))?
        }
        _ if words.len() == CELLS => words
            .iter()
            .enumerate()
            .try_for_each(|(place, word)| set(place, word))?,
        _ if words.len() == PLANES => {
            for (plane, word) in planes.iter_mut().zip(words) {
                *plane = word
                    .parse()
                    .or_else(|_| word.parse().map(i64::cast_unsigned))
                    .ok()?;
            }
            return Some(Stored::Packed(planes));
        }
        _ => return None,
    }
    Some(Stored::Cells(Planes(planes)))
}

pub(super) fn resemble(cell: &str) -> bool {
    cell.len() >= 2 * PLANES - 1 && parse(cell).is_some()
}

pub(super) fn position(cell: &str) -> Result<Chess, Fault> {
    match parse(cell) {
        None => Err(Reason::BrokenRow.because(format!(
            "the planes must be {CELLS} zeros and ones, or {PLANES} integers"
        ))),
        Some(Stored::Cells(planes)) => planes.decode(),
        Some(Stored::Packed(packed)) => {
            let mut readings: Vec<_> = BIT_ORDERS
                .iter()
                .filter_map(|order| Planes(packed.map(order)).decode().ok())
                .collect();
            readings.dedup();
            match readings.len() {
                1 => Ok(readings.remove(0)),
                0 => Err(Reason::BrokenRow
                    .because("in no bit order do the move planes agree with the piece planes")),
                _ => Err(Reason::BrokenRow
                    .because("the planes are a position in more than one bit order; add a fen column")),
            }
        }
    }
}
