//! Fits the NNUE's weights to scored positions, with AdamW.

use std::array::from_fn;

use chessmarro_chess::centipawns_of;
use chessmarro_engine::nnue::{self, BIAS_ROW, CENTIPAWNS, HIDDEN, HIDDEN_SCALE, OUTPUT_SCALE, ROWS, View};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use shakmaty::{Chess, Position};

/// On three million positions, more passes gave no lower held-out error, nor did more decay or less.
const PASSES: usize = 8;
const PEAK_RATE: f32 = 0.004;
const DECAY: f32 = 0.3;
const BATCH_SIZE: usize = 2_048;
const BETAS: [f32; 2] = [0.9, 0.999];
/// No stored weight of the output may pass 127.
const MAX_WEIGHT: f32 = 1.98;

type Row = [f32; HIDDEN];

pub struct Example {
    /// The mover's, and the other side's.
    inputs: [[u16; 32]; 2],
    men: u8,
    output_row: u16,
    /// The mover's lead in centipawns, and their expected result in −1…1.
    material: i16,
    value: f32,
}

impl Example {
    pub fn new(position: &Chess, value: f32) -> Self {
        let (board, mover) = (position.board(), position.turn());
        let inputs = [mover, !mover].map(|side| {
            let mut men = board.iter();
            let view = View::of(board, side);
            from_fn(|_| men.next().map_or(0, |(square, piece)| view.input(piece, square)))
        });
        Example {
            inputs,
            men: board.occupied().count().min(32) as u8,
            output_row: nnue::output_row(board) as u16,
            material: (mover.fold_wb(1, -1) * nnue::material(board)) as i16,
            value,
        }
    }

    fn rows(&self, side: usize) -> impl Iterator<Item = usize> {
        let inputs = self.inputs[side][..self.men.into()].iter();
        inputs.map(|&input| usize::from(input)).chain([BIAS_ROW])
    }

    /// The squared error of its value. The gradient of that, up to a factor, is added to `gradient`.
    pub fn loss(&self, weights: &[Row], gradient: Option<&mut [Row]>) -> f32 {
        let output_row = usize::from(self.output_row);
        let units = [0, 1].map(|side| {
            let mut sums = [0.0; HIDDEN];
            for row in self.rows(side) {
                add(&mut sums, &weights[row]);
            }
            sums.map(|sum| sum.clamp(0.0, 1.0))
        });
        let mut lanes = [0.0; 16];
        for (units, weights) in units.iter().zip(&weights[output_row..]) {
            for (units, weights) in units.as_chunks::<16>().0.iter().zip(weights.as_chunks::<16>().0) {
                lanes = from_fn(|lane| lanes[lane] + units[lane] * units[lane] * weights[lane]);
            }
        }
        let centipawns = f32::from(self.material) + CENTIPAWNS as f32 * lanes.iter().sum::<f32>();
        let value = (centipawns * (0.5f32.atanh() / centipawns_of(0.5))).tanh();
        let error = value - self.value;
        if let Some(gradient) = gradient {
            let slope = error * (1.0 - value * value);
            for (side, units) in units.iter().enumerate() {
                add(
                    &mut gradient[output_row + side],
                    &units.map(|unit| slope * unit * unit),
                );
                let output = &weights[output_row + side];
                let d_sums = from_fn(|unit| {
                    let is_clipped = units[unit] >= 1.0;
                    2.0 * slope * output[unit] * if is_clipped { 0.0 } else { units[unit] }
                });
                for row in self.rows(side) {
                    add(&mut gradient[row], &d_sums);
                }
            }
        }
        error * error
    }
}

fn add(sums: &mut Row, row: &Row) {
    for (sum, cell) in sums.iter_mut().zip(row) {
        *sum += cell;
    }
}

/// `report` gets the weights after each pass.
pub fn fit(examples: &mut [Example], report: impl Fn(&[Row])) -> Vec<Row> {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let mut weights: Vec<Row> = (0..ROWS)
        .map(|_| from_fn(|_| rng.random_range(-0.05..0.05)))
        .collect();
    weights[BIAS_ROW] = [0.2; HIDDEN];
    let [mut gradient, mut means, mut squares] = from_fn(|_| vec![[0.0f32; HIDDEN]; ROWS]);
    let steps = PASSES * examples.len().div_ceil(BATCH_SIZE);
    let mut step = 0;
    for _ in 0..PASSES {
        examples.shuffle(&mut rng);
        for batch in examples.chunks(BATCH_SIZE) {
            for example in batch {
                example.loss(&weights, Some(&mut gradient));
            }
            step += 1;
            let corrections = BETAS.map(|beta| 1.0 / (1.0 - beta.powi(step)));
            let rate = PEAK_RATE * (1.0 - step as f32 / steps as f32) * (step as f32 / 200.0).min(1.0);
            let cells = weights
                .as_flattened_mut()
                .iter_mut()
                .zip(gradient.as_flattened_mut());
            let moments = means
                .as_flattened_mut()
                .iter_mut()
                .zip(squares.as_flattened_mut());
            for ((weight, gradient), (mean, square)) in cells.zip(moments) {
                // The tiny term keeps the moments of an unused row from becoming denormal, and slow.
                let slope = std::mem::take(gradient) + 1e-12;
                *mean += (1.0 - BETAS[0]) * (slope - *mean);
                *square += (1.0 - BETAS[1]) * (slope * slope - *square);
                let change = *mean * corrections[0] / ((*square * corrections[1]).sqrt() + 1e-3);
                *weight = (*weight - rate * change).clamp(-MAX_WEIGHT, MAX_WEIGHT);
            }
            decay(&mut weights[..BIAS_ROW], rate * DECAY);
        }
        report(&weights);
    }
    weights
}

/// Pulls each piece's squares towards their mean, which is then what a square that is seldom seen has.
fn decay(inputs: &mut [Row], share: f32) {
    for squares in inputs.chunks_mut(64) {
        let mut sums = [0.0; HIDDEN];
        for row in &*squares {
            add(&mut sums, row);
        }
        for row in squares {
            *row = from_fn(|unit| row[unit] + share * (sums[unit] / 64.0 - row[unit]));
        }
    }
}

/// As `nnue.i16` holds them.
pub fn stored(weights: &[Row]) -> Vec<u8> {
    let scale = |row| if row <= BIAS_ROW { HIDDEN_SCALE } else { OUTPUT_SCALE } as f32;
    let rows = weights.iter().enumerate();
    let numbers = rows.flat_map(|(number, row)| row.map(|weight| (weight * scale(number)).round() as i16));
    numbers.flat_map(i16::to_le_bytes).collect()
}
