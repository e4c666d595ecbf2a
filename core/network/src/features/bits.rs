//! The features, by bit operations on packed planes.

use super::exchanges::Board;
use super::geometry::{
    DIAGONAL, FIRST_MOVE_PLANE, KNIGHT_STEPS, LINE_STEPS, PAWN, STRAIGHT, Step, TURN_PLANE, movers_pieces,
    pair_of,
};
use super::layout::{FEATURES, FIRST_EXCHANGE, FIRST_THREAT};
use super::threats::{Reach, THREATS};

#[inline(always)]
fn shift(squares: u64, (right, up): Step) -> u64 {
    let columns_kept: u64 = if right >= 0 {
        0xff >> right
    } else {
        0xff << -right & 0xff
    };
    let kept = squares & (0x0101_0101_0101_0101 * columns_kept);
    let offset = right - 8 * up;
    if offset >= 0 {
        kept << offset
    } else {
        kept >> -offset
    }
}

/// The squares along one line up to and with the first piece, doubling the reach at each step.
#[inline(always)]
fn ray(mut reached: u64, mut open: u64, (right, up): Step) -> u64 {
    for times in [1, 2, 4] {
        reached |= open & shift(reached, (right * times, up * times));
        open &= shift(open, (right * times, up * times));
    }
    shift(reached, (right, up))
}

/// The squares that are attacked at least once, twice and three times.
#[derive(Default)]
struct Attacked([u64; 3]);

impl Attacked {
    /// Counts one attack for each step, and returns the squares that any of them hits.
    #[inline(always)]
    fn by<const N: usize>(&mut self, steps: [Step; N], attack: impl Fn(Step) -> u64) -> u64 {
        let mut any = 0;
        for step in steps {
            let squares = attack(step);
            let [once, twice, thrice] = self.0;
            self.0 = [once | squares, twice | once & squares, thrice | twice & squares];
            any |= squares;
        }
        any
    }
}

/// Fills in what one side attacks and where its king can be checked from. Returns all it attacks.
#[inline(always)]
fn attack_maps<const SIDE: usize>(features: &mut [u64; FEATURES], empty: u64) -> u64 {
    let [pawns, knights, bishops, rooks, queens, king] =
        std::array::from_fn(|role| features[2 * role + SIDE]);
    let mut attacked = Attacked::default();
    let by_role = [
        attacked.by(PAWN[SIDE], |step| shift(pawns, step)),
        attacked.by(KNIGHT_STEPS, |step| shift(knights, step)),
        attacked.by(DIAGONAL, |step| ray(bishops, empty, step)),
        attacked.by(STRAIGHT, |step| ray(rooks, empty, step)),
        attacked.by(LINE_STEPS, |step| ray(queens, empty, step)),
        attacked.by(LINE_STEPS, |step| shift(king, step)),
    ];
    for (role, squares) in by_role.into_iter().enumerate() {
        features[12 + 2 * role + SIDE] = squares;
    }
    let [once, twice, thrice] = attacked.0;
    features[24 + SIDE] = twice;
    features[26 + SIDE] = thrice;
    features[28 + 4 * SIDE..][..4].copy_from_slice(&[
        attacked.by(PAWN[SIDE], |step| shift(king, step)),
        attacked.by(KNIGHT_STEPS, |step| shift(king, step)),
        attacked.by(DIAGONAL, |step| ray(king, empty, step)),
        attacked.by(STRAIGHT, |step| ray(king, empty, step)),
    ]);
    once
}

/// Fills in where the other side could threaten this one from.
fn threat_maps(features: &mut [u64; FEATURES], side: usize, empty: u64, defended: u64) {
    for (number, (target, reach)) in THREATS.into_iter().enumerate() {
        let (roles, loose) = target.men();
        let men = roles.fold(0, |men, role| men | features[2 * role + side]);
        let men = if loose { men & !defended } else { men };
        features[FIRST_THREAT + THREATS.len() * side + number] = reached(men, side, reach, empty);
    }
}

/// What that side's men on these squares would reach.
#[inline(always)]
fn reached(men: u64, side: usize, reach: Reach, empty: u64) -> u64 {
    let seen = reach.steps(side).iter().map(|&step| match reach {
        Reach::Leap(_) | Reach::Pawn => shift(men, step),
        Reach::Slide(_) => ray(men, empty, step),
        Reach::Through(_) => ray(ray(men, empty, step) & !empty, empty, step),
    });
    seen.fold(0, |all, squares| all | squares)
}

/// At least the first `count` features. Where each legal move's logit is goes into `pairs`.
pub(super) fn features(planes: &[u64; 77], count: usize, pairs: &mut Vec<u16>) -> [u64; FEATURES] {
    let white_moves = planes[TURN_PLANE] != 0;
    let mut features = [0; FEATURES];
    features[..12].copy_from_slice(&movers_pieces(planes));
    let side = |side: usize| (0..6).fold(0, |squares, role| squares | features[2 * role + side]);
    let ours = side(0);
    let theirs = side(1);
    let empty = !(ours | theirs);
    let attacked = [
        attack_maps::<0>(&mut features, empty),
        attack_maps::<1>(&mut features, empty),
    ];
    for (side, defended) in attacked.into_iter().enumerate() {
        threat_maps(&mut features, side, empty, defended);
    }
    let safe = !attacked[1];

    let mut destinations = [0u64; 64];
    let move_planes = &planes[FIRST_MOVE_PLANE..];
    let codes = move_planes
        .iter()
        .enumerate()
        .fold(0, |codes, (code, &plane)| codes | u64::from(plane != 0) << code);
    for code in bits(codes) {
        for pair in bits(move_planes[code]).filter_map(|from| pair_of(64 * code + from, white_moves)) {
            destinations[pair / 64] |= 1 << (pair % 64);
            pairs.push(pair as u16);
        }
    }
    for role in 0..6 {
        for from in bits(features[2 * role]) {
            features[36 + role] |= destinations[from];
            for (kind, wanted) in [u64::MAX, theirs, safe, theirs & safe].into_iter().enumerate() {
                features[42 + kind] |= u64::from(destinations[from] & wanted != 0) << from;
            }
        }
    }
    features[46] = features[10] & !safe;
    features[47] = planes[TURN_PLANE];
    if count > FIRST_EXCHANGE {
        let board = Board {
            features: &features,
            nowhere: 0,
            attacking: |targets, reach| reached(targets, 1, reach, empty),
        };
        let exchanges = board.exchanges();
        features[FIRST_EXCHANGE..].copy_from_slice(&exchanges);
    }
    features
}

pub(super) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}
