//! Each kernel, on every instruction set that the machine has, against its twin in plain loops.

use std::ops::Range;

use chessmarro_kernels::*;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// Runs a check on each kernel, with rows of each of several widths in blocks.
fn on_every_kernel(check: impl Fn(Kernel, usize, &mut Pcg64Mcg)) {
    for kernel in Kernel::available() {
        for width in [1, 2, 3, 4, 7] {
            println!("{kernel}, {width} blocks wide");
            check(kernel, width, &mut Pcg64Mcg::seed_from_u64(width as u64));
        }
    }
}

fn random(blocks: usize, rng: &mut Pcg64Mcg) -> Vec<Block> {
    (0..blocks)
        .map(|_| Block(std::array::from_fn(|_| rng.random_range(-2.0..2.0))))
        .collect()
}

fn sum(over: Range<usize>, term: impl Fn(usize) -> f32) -> f32 {
    over.map(term).sum()
}

#[track_caller]
fn assert_cells(found: &[Block], tolerance: f32, expected: impl Fn(usize) -> f32) {
    for (cell, found) in floats(found).iter().enumerate() {
        let expected = expected(cell);
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "cell {cell}: {found} for {expected}"
        );
    }
}

fn bf16(x: f32) -> f32 {
    f32::from_bits((x.to_bits() + 0x8000) & 0xffff_0000)
}

fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::None => x,
        Activation::Relu => x.max(0.0),
        Activation::Mish => x * x.exp().ln_1p().tanh(),
        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Activation::Tanh => x.tanh(),
    }
}

/// A side of a product along rows, and the floats from one row to the next.
fn left_side(kernel: Kernel, rows: &[Block], width: usize, numbers: Numbers) -> (Vec<Block>, usize) {
    let mut side = rows.to_vec();
    match numbers {
        Numbers::Bf16 => {
            kernel.run(PairColumns {
                rows,
                width,
                pairs: &mut side,
            });
            return (side, width.div_ceil(2) * LANES);
        }
        Numbers::Int16 => {
            let mut apart = vec![Block::default(); rows.len()];
            kernel.run(RoundRows {
                input: Some(rows),
                width,
                out: &mut apart,
            });
            kernel.run(RoundRows {
                input: None,
                width,
                out: &mut side,
            });
            let bits = |row: &[Block]| -> Vec<_> {
                floats(row)[..=width * LANES / 2]
                    .iter()
                    .map(|x| x.to_bits())
                    .collect()
            };
            assert!(apart.chunks(width).map(bits).eq(side.chunks(width).map(bits)));
        }
        _ => {}
    }
    (side, width * LANES)
}

/// What a number is taken for, and how far a sum of products may then be off.
fn rounding(numbers: Numbers) -> (fn(f32) -> f32, f32) {
    match numbers {
        Numbers::Bf16 => (bf16, 1e-4),
        Numbers::Int16 => (|x| x, 5e-3),
        _ => (|x| x, 1e-4),
    }
}

fn product(kernel: Kernel, left: LeftMatrix, right: RightMatrix, out: &mut [Block]) {
    let mut upcoming = Upcoming::default();
    upcoming.push(out);
    kernel.run(Gemm {
        left,
        right,
        accumulates: true,
        epilogue: Epilogue::default(),
        out,
        upcoming: Some(&mut upcoming),
    });
}

/// Adds the product to `out`.
fn along_rows(
    kernel: Kernel,
    numbers: Numbers,
    [left, right]: [&[Block]; 2],
    width: usize,
    out: &mut [Block],
) {
    let inputs = right.len() / width;
    let depth = numbers.depth(inputs);
    let mut packed = vec![Block([f32::NAN; LANES]); depth * width];
    kernel.run(PackRight {
        rows: right,
        width,
        numbers,
        packed: &mut packed,
    });
    let (side, stride) = left_side(kernel, left, blocks_for(inputs), numbers);
    let right = RightMatrix {
        blocks: &packed,
        depth,
        width,
        is_packed: true,
        numbers,
    };
    product(kernel, LeftMatrix::rows(floats(&side), stride), right, out);
}

const NUMBERS: [Numbers; 3] = [Numbers::Floats, Numbers::Bf16, Numbers::Int16];

#[test]
fn products_along_rows() {
    on_every_kernel(|kernel, width, rng| {
        for (rows, depth) in [(1, 1), (13, 40), (71, 17), (8, 16), (3, 64), (17, 80)] {
            let left_width = blocks_for(depth);
            let left = random(rows * left_width, rng);
            let right = random(depth * width, rng);
            let before = random(rows * width, rng);
            for numbers in NUMBERS {
                let mut out = before.clone();
                along_rows(kernel, numbers, [&left, &right], width, &mut out);
                let (round, tolerance) = rounding(numbers);
                let len = width * LANES;
                assert_cells(&out, tolerance, |cell| {
                    let row = &floats(&left)[cell / len * left_width * LANES..];
                    floats(&before)[cell]
                        + sum(0..depth, |i| {
                            round(row[i]) * round(floats(&right)[i * len + cell % len])
                        })
                });
            }
        }
    });
}

/// Equal sides give the largest sum, and a lone number the largest integer.
#[test]
fn int16_overflows_at_no_size_and_keeps_what_is_not_a_number() {
    on_every_kernel(|kernel, width, _| {
        for (first, others) in [
            (-1e9, 0.0),
            (1e-9, 0.0),
            (3.0, 3.0),
            (0.0, 0.0),
            (f32::NAN, 1.0),
            (f32::INFINITY, 1.0),
        ] {
            let mut left = vec![Block([others; LANES]); 32];
            left[0].0[0] = first;
            let mut right = vec![Block([others; LANES]); 512 * width];
            right[..width].fill(Block([first; LANES]));
            let mut out = vec![Block::default(); width];
            along_rows(kernel, Numbers::Int16, [&left, &right], width, &mut out);
            let expected = first * first + 511.0 * others * others;
            for found in floats(&out) {
                assert_eq!(found.is_finite(), expected.is_finite());
                assert!(
                    !found.is_finite() || (found - expected).abs() <= 1e-3 * expected,
                    "{found} for {expected}"
                );
            }
        }
    });
}

#[test]
fn products_down_columns() {
    on_every_kernel(|kernel, width, rng| {
        for (count, numbers) in [1, 30, 31]
            .into_iter()
            .flat_map(|count| NUMBERS.map(|numbers| (count, numbers)))
        {
            let sides = [random(count * 2, rng), random(count * width, rng)];
            let depth = match numbers {
                Numbers::Bf16 => count.div_ceil(2),
                Numbers::Int16 => count.div_ceil(2) + 1,
                _ => count,
            };
            let [left, right] = sides.each_ref().map(|rows| {
                let width = rows.len() / count;
                let mut side = vec![Block([f32::NAN; LANES]); depth * width];
                let pairs = &mut side;
                match numbers {
                    Numbers::Bf16 => kernel.run(PairRows { rows, width, pairs }),
                    Numbers::Int16 => kernel.run(RoundColumns { rows, width, pairs }),
                    _ => pairs.copy_from_slice(rows),
                }
                side
            });
            let matrix = RightMatrix {
                blocks: &right,
                depth,
                width,
                is_packed: false,
                numbers,
            };
            let mut out = vec![Block::default(); 27 * width];
            product(
                kernel,
                LeftMatrix::columns(floats(&left), 2 * LANES),
                matrix,
                &mut out,
            );

            let (round, tolerance) = rounding(numbers);
            let cell_of = |side: usize, at: usize| round(floats(&sides[side])[at]);
            let len = width * LANES;
            assert_cells(&out, tolerance, |cell| {
                sum(0..count, |i| {
                    cell_of(0, i * 2 * LANES + cell / len) * cell_of(1, i * len + cell % len)
                })
            });
        }
    });
}

#[test]
fn a_gradient_moves_into_a_sum() {
    on_every_kernel(|kernel, width, rng| {
        let before = [random(width, rng), random(width, rng)];
        let [mut term, mut sum] = before.clone();
        kernel.run(MoveInto {
            term: &mut term,
            sum: &mut sum,
        });
        assert_cells(&sum, 0.0, |cell| {
            floats(&before[0])[cell] + floats(&before[1])[cell]
        });
        assert_cells(&term, 0.0, |_| 0.0);
    });
}

#[test]
fn bf16_keeps_the_nearest_number() {
    on_every_kernel(|kernel, width, rng| {
        let values = random(width, rng);
        let mut pairs = random(width.div_ceil(2), rng);
        let mut again = random(width, rng);
        kernel.run(Narrow {
            floats: &values,
            pairs: &mut pairs,
        });
        kernel.run(Widen {
            pairs: &pairs,
            floats: &mut again,
        });
        assert_cells(&again, 0.0, |cell| bf16(floats(&values)[cell]));
    });
}

/// The square that a tap reads for this one, if it is on the board.
fn neighbour(square: usize, tap: usize) -> Option<usize> {
    let y = (square % 64 / 8 + tap / 3).checked_sub(1).filter(|&y| y < 8)?;
    let x = (square % 8 + tap % 3).checked_sub(1).filter(|&x| x < 8)?;
    Some(square / 64 * 64 + 8 * y + x)
}

/// With one 3×3 kernel for all the channels, each point's product is a multiplication by one number.
#[test]
fn winograd_in_both_directions() {
    on_every_kernel(|kernel, width, rng| {
        let taps = random(1, rng)[0].0;
        let boards = random(2 * 64 * width, rng);
        let len = width * LANES;
        let convolved = |cell: usize, tap_of: fn(usize) -> usize| {
            let cell_at = |square| floats(&boards)[square * len + cell % len];
            sum(0..9, |tap| {
                taps[tap_of(tap)] * neighbour(cell / len, tap).map_or(0.0, cell_at)
            })
        };
        let stride = 2 * 16 * width;
        let mut points = random(36 * stride, rng);
        let mut out = boards.clone();
        let multiply = |tile: Tile, points: &mut [Block]| {
            for (point, cells) in points.chunks_mut(stride).take(tile.points()).enumerate() {
                let factor = sum(0..9, |tap| taps[tap] * tile.tap_factors(point)[tap]);
                floats_mut(cells).iter_mut().for_each(|cell| *cell *= factor);
            }
        };
        for tile in [Tile::Two, Tile::Four] {
            kernel.run(InputTransform {
                tile,
                boards: &boards,
                width,
                points: &mut points,
                stride,
            });
            multiply(tile, &mut points);
            kernel.run(OutputTransform {
                tile,
                points: &points,
                stride,
                width,
                epilogue: Epilogue::default(),
                boards: &mut out,
            });
            assert_cells(&out, 1e-4, |cell| convolved(cell, |tap| tap));
        }
        kernel.run(OutputTransformBackward {
            boards: &boards,
            width,
            points: &mut points,
            stride,
        });
        multiply(Tile::Four, &mut points);
        kernel.run(InputTransformBackward {
            points: &points,
            stride,
            width,
            boards: &mut out,
        });
        assert_cells(&out, 1e-4, |cell| convolved(cell, |tap| 8 - tap));
    });
}

#[test]
fn the_first_layer_in_both_directions() {
    on_every_kernel(|kernel, width, rng| {
        // The kernel takes 128 planes at a time.
        let planes: usize = if width == 2 { 141 } else { 13 };
        let per_square = planes.div_ceil(8);
        let bytes: Vec<u8> = (0..2 * 64 * per_square)
            .map(|_| rng.random::<u8>() & rng.random::<u8>())
            .collect();
        let input = InputBits {
            bytes: &bytes,
            planes,
            radius: 1,
        };
        let bit = |square: usize, row: usize| {
            let plane = row % planes;
            neighbour(square, row / planes).map_or(0.0, |square| {
                f32::from(bytes[per_square * square + plane / 8] >> (plane % 8) & 1)
            })
        };
        let len = width * LANES;
        let weights = random(9 * planes * width, rng);
        let mut out = random(128 * width, rng);
        kernel.run(SparseConvolution {
            input,
            weights: &weights,
            width,
            epilogue: Epilogue::default(),
            out: &mut out,
        });
        assert_cells(&out, 1e-4, |cell| {
            sum(0..9 * planes, |row| {
                bit(cell / len, row) * floats(&weights)[row * len + cell % len]
            })
        });

        let d_out = random(128 * width, rng);
        let mut d_weights = vec![Block::default(); weights.len()];
        kernel.run(SparseConvolutionBackward {
            input,
            d_out: &d_out,
            width,
            d_weights: &mut d_weights,
        });
        assert_cells(&d_weights, 1e-4, |cell| {
            sum(0..128, |square| {
                bit(square, cell / len) * floats(&d_out)[square * len + cell % len]
            })
        });
    });
}

#[test]
fn a_norm_and_an_activation_in_both_directions() {
    on_every_kernel(|kernel, width, rng| {
        const ROWS: usize = 70;
        let len = width * LANES;
        let [mean, factor, shift] = [(); 3].map(|()| random(width, rng));
        let [input, addend, d_out, mut out, mut d_sum] = [(); 5].map(|()| random(ROWS * width, rng));
        let norm = Some(NormTerms {
            mean: &mean,
            factor: &factor,
            shift: &shift,
        });
        let column = |row: &[Block], cell: usize| floats(row)[cell % len];
        let centred = |cell| floats(&input)[cell] - column(&mean, cell);
        let assert_sums = |found: &[Block], term: &dyn Fn(usize) -> f32| {
            assert_cells(found, 1e-4, |column| sum(0..ROWS, |row| term(row * len + column)));
        };
        for activation in [
            Activation::None,
            Activation::Relu,
            Activation::Mish,
            Activation::Sigmoid,
            Activation::Tanh,
        ] {
            let addend = (activation != Activation::Mish).then_some(addend.as_slice());
            let x = |cell| {
                let normed = floats(&input)[cell] * column(&factor, cell) + column(&shift, cell);
                f64::from(normed + addend.map_or(0.0, |addend| floats(addend)[cell]))
            };
            kernel.run(Pointwise {
                input: &input,
                width,
                norm,
                addend,
                activation,
                out: &mut out,
            });
            assert_cells(&out, 1e-5, |cell| activate(activation, x(cell)) as f32);

            let mut sums = vec![Block::default(); 2 * width];
            kernel.run(PointwiseBackward {
                input: &input,
                out: &out,
                width,
                norm,
                activation,
                d_out: &d_out,
                d_sum: &mut d_sum,
                norm_sums: &mut sums,
            });
            let slope = |x: f64| (activate(activation, x + 1e-7) - activate(activation, x - 1e-7)) / 2e-7;
            assert_cells(&d_sum, 1e-5, |cell| floats(&d_out)[cell] * slope(x(cell)) as f32);
            assert_sums(&sums[..width], &|cell| floats(&d_sum)[cell]);
            assert_sums(&sums[width..], &|cell| floats(&d_sum)[cell] * centred(cell));
        }

        let mut sums = vec![Block::default(); 3 * width];
        kernel.run(Moments {
            input: &input,
            pivot: &mean,
            sums: &mut sums,
        });
        kernel.run(SumRows {
            rows: &input,
            factors: Some(&d_out),
            sums: &mut sums[2 * width..],
        });
        assert_sums(&sums[..width], &centred);
        assert_sums(&sums[width..2 * width], &|cell| centred(cell).powi(2));
        assert_sums(&sums[2 * width..], &|cell| {
            floats(&input)[cell] * floats(&d_out)[cell]
        });

        kernel.run(NormBackward {
            input: &input,
            factor: &factor,
            slope: &mean,
            offset: &shift,
            d_out: &d_out,
            d_input: &mut out,
        });
        assert_cells(&out, 1e-5, |cell| {
            floats(&d_out)[cell] * column(&factor, cell)
                + floats(&input)[cell] * column(&mean, cell)
                + column(&shift, cell)
        });
    });
}

#[test]
fn softmax_in_both_directions() {
    on_every_kernel(|kernel, width, rng| {
        let len = width * LANES;
        let [logits, d_out] = [(); 2].map(|()| random(3 * width, rng));
        let row_of = |cell: usize| cell / len * len..(cell / len + 1) * len;
        let mut shares = logits.clone();
        kernel.run(Softmax {
            rows: &mut shares,
            len,
        });
        let power = |cell: usize| floats(&logits)[cell].exp();
        assert_cells(&shares, 1e-6, |cell| power(cell) / sum(row_of(cell), power));

        let mut gradient = d_out.clone();
        kernel.run(SoftmaxBackward {
            shares: &shares,
            width,
            gradient: &mut gradient,
        });
        let share = |cell: usize| floats(&shares)[cell];
        assert_cells(&gradient, 1e-6, |cell| {
            sum(row_of(cell), |other| {
                floats(&d_out)[other] * share(other) * (f32::from(other == cell) - share(cell))
            })
        });
    });
}

#[test]
fn legal_logits_in_both_directions() {
    on_every_kernel(|kernel, width, rng| {
        let len = width * LANES;
        let places: Vec<u16> = (0..LANES).map(|_| rng.random_range(0..4096)).collect();
        let [left, right] = [(); 2].map(|()| random(64 * width, rng));
        let from = |slot: usize| usize::from(places[slot]) / 64;
        let to = |slot: usize| usize::from(places[slot]) % 64;
        let mut out = [Block::default()];
        kernel.run(DotProducts {
            places: &places,
            left: &left,
            shift: 6,
            right: &right,
            mask: 63,
            width,
            out: &mut out[0].0,
        });
        assert_cells(&out, 1e-4, |slot| {
            sum(0..len, |i| {
                floats(&left)[from(slot) * len + i] * floats(&right)[to(slot) * len + i]
            })
        });

        let d_out = &random(1, rng)[0].0;
        let [mut d_left, mut d_right] = [(); 2].map(|()| vec![Block::default(); 64 * width]);
        kernel.run(DotProductsBackward {
            places: &places,
            left: &left,
            shift: 6,
            right: &right,
            mask: 63,
            width,
            d_out,
            d_left: &mut d_left,
            d_right: &mut d_right,
        });
        let gradient = |cell: usize,
                        row_of: &dyn Fn(usize) -> usize,
                        other: &dyn Fn(usize) -> usize,
                        others: &[Block]| {
            sum(0..LANES, |slot| {
                f32::from(row_of(slot) == cell / len)
                    * d_out[slot]
                    * floats(others)[other(slot) * len + cell % len]
            })
        };
        assert_cells(&d_left, 1e-5, |cell| gradient(cell, &from, &to, &right));
        assert_cells(&d_right, 1e-5, |cell| gradient(cell, &to, &from, &left));
    });
}

#[test]
fn products_of_bytes() {
    on_every_kernel(|kernel, width, rng| {
        const ROWS: usize = 11;
        let len = width * LANES;
        let left = random(ROWS * 2, rng);
        let mut rounded = left.clone();
        kernel.run(Quantize {
            rows: &mut rounded,
            balance: &[Block([1.0; LANES]); 2],
        });
        let weights: Vec<i8> = (0..32 * len).map(|_| rng.random_range(-63..64)).collect();
        let weight = |input: usize, output: usize| weights[input * len + output];
        let mut blocks = vec![Block::default(); 8 * width];
        for (cell, word) in floats_mut(&mut blocks).iter_mut().enumerate() {
            *word =
                f32::from_le_bytes([0, 1, 2, 3].map(|byte| weight(cell / len * 4 + byte, cell % len) as u8));
        }
        let mut terms = vec![Block([1e-3; LANES]); 2 * width];
        for (output, term) in floats_mut(&mut terms[..width]).iter_mut().enumerate() {
            *term = f32::from_bits((-128.0 * sum(0..32, |input| weight(input, output).into())) as i32 as u32);
        }
        let right = RightMatrix {
            blocks: &blocks,
            depth: 8,
            width,
            is_packed: false,
            numbers: Numbers::Bytes { terms: &terms },
        };
        let mut out = random(ROWS * width, rng);
        product(kernel, LeftMatrix::rows(floats(&rounded), 32), right, &mut out);
        assert_cells(&out, 5e-3, |cell| {
            sum(0..32, |input| {
                floats(&left)[cell / len * 32 + input] * 1e-3 * f32::from(weight(input, cell % len))
            })
        });
    });
}

#[test]
fn sums_along_lines() {
    let attacks = |piece: usize, from: usize, to: usize, occupied: u64| {
        let [columns, rows] = [to as i32 % 8 - from as i32 % 8, to as i32 / 8 - from as i32 / 8];
        let distance = columns.abs().max(rows.abs());
        let is_clear = (1..distance).all(|step| {
            occupied >> (from as i32 + step * (columns.signum() + 8 * rows.signum())).rem_euclid(64) & 1 == 0
        });
        match piece {
            0 => from != to && columns * rows == 0 && is_clear,
            1 => from != to && columns.abs() == rows.abs() && is_clear,
            2 => (columns * rows).abs() == 2,
            _ => from == to,
        }
    };
    on_every_kernel(|kernel, width, rng| {
        let per_piece = (width / 3).max(1);
        let boards = random(2 * 64 * width, rng);
        let occupied = [rng.random(), rng.random::<u64>() & rng.random::<u64>()];
        let mut out = random(boards.len(), rng);
        kernel.run(SumAlongLines {
            boards: &boards,
            occupied: &occupied,
            width,
            per_piece,
            out: &mut out,
        });
        let row = width * LANES;
        assert_cells(&out, 1e-5, |cell| {
            let (board, square, channel) = (cell / row / 64, cell / row % 64, cell % row);
            sum(0..64, |other| {
                let is_heard = attacks(channel / LANES / per_piece, square, other, occupied[board]);
                f32::from(is_heard) * floats(&boards)[(64 * board + other) * row + channel]
            })
        });
    });
}

#[test]
fn sums_of_whole_numbers_are_updated_and_weighted() {
    on_every_kernel(|kernel, width, rng| {
        let mut random = || Units(std::array::from_fn(|_| rng.random_range(-127..=127)));
        let weights: Vec<_> = (0..10).map(|_| random()).collect();
        let (before, output) = (random(), random());
        let (added, removed): (Vec<_>, _) = ((0..width as u16).collect(), [8, 9]);
        let (mut sums, mut total) = (before, 0);
        kernel.run(Accumulate {
            sums: &mut sums,
            weights: &weights,
            added: &added,
            removed: &removed,
            output: &output,
            total: &mut total,
        });
        let mut expected = 0;
        for unit in 0..Units::COUNT {
            let of =
                |inputs: &[u16]| -> i16 { inputs.iter().map(|&input| weights[input as usize].0[unit]).sum() };
            assert_eq!(sums.0[unit], before.0[unit] + of(&added) - of(&removed));
            expected += i32::from(sums.0[unit].clamp(0, 255)).pow(2) * i32::from(output.0[unit]);
        }
        assert_eq!(total, expected);
    });
}
