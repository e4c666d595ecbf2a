//! Between a board's rows of channels and a channel's row of squares.

/// Transposes each matrix of `rows × columns`. `strides` are those of rows, before and after. Padding is
/// zeroed, since what a shared buffer held before need not even be finite.
pub fn transpose(input: &[f32], [rows, columns]: [usize; 2], strides: [usize; 2], out: &mut [f32]) {
    for (input, out) in input
        .chunks(rows * strides[0])
        .zip(out.chunks_mut(columns * strides[1]))
    {
        if rows < strides[1] {
            out.fill(0.0);
        }
        let whole = [rows / 4 * 4, columns / 4 * 4];
        for row in (0..whole[0]).step_by(4) {
            for column in (0..whole[1]).step_by(4) {
                let input = &input[row * strides[0] + column..];
                let out = &mut out[column * strides[1] + row..];
                let square = transposed(std::array::from_fn(|i| {
                    *input[i * strides[0]..].first_chunk().expect("a whole square")
                }));
                for i in 0..4 {
                    out[i * strides[1]..][..4].copy_from_slice(&square[i]);
                }
            }
        }
        for row in 0..rows {
            for column in (if row < whole[0] { whole[1] } else { 0 })..columns {
                out[column * strides[1] + row] = input[row * strides[0] + column];
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn transposed(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
    // SAFETY: every x86-64 processor has SSE, and any sixteen bytes are both four floats and a vector.
    unsafe {
        let [mut a, mut b, mut c, mut d] = std::mem::transmute::<[[f32; 4]; 4], [__m128; 4]>(square);
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        std::mem::transmute::<[__m128; 4], [[f32; 4]; 4]>([a, b, c, d])
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn transposed(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    std::array::from_fn(|column| square.map(|row| row[column]))
}
