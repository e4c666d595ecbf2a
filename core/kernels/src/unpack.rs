//! Unpacks planes into a byte for each square. That is five kilobytes a position, and done a byte at a time it
//! takes half as long as all the rest of loading.

type Plane = [u8; 64];

pub fn unpack_planes<'a, const PLANES: usize>(
    positions: impl ExactSizeIterator<Item = &'a [u64; PLANES]>,
) -> Vec<u8> {
    let mut cells: Vec<Plane> = Vec::with_capacity(positions.len() * PLANES);
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has these instructions.
        unsafe { unpack_with_avx2(positions, &mut cells) };
        return cells.into_flattened();
    }
    for planes in positions {
        cells.extend(
            planes
                .iter()
                .map(|&plane| std::array::from_fn(|bit| (plane >> bit) as u8 & 1)),
        );
    }
    cells.into_flattened()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn unpack_with_avx2<'a, const PLANES: usize>(
    positions: impl Iterator<Item = &'a [u64; PLANES]>,
    cells: &mut Vec<Plane>,
) {
    use std::arch::x86_64::*;

    // Each row's byte goes to its eight squares, and each of those keeps its own bit.
    let rows = |first: i64| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|row| (first + row) * 0x0101_0101_0101_0101);
        _mm256_set_epi64x(d, c, b, a)
    };
    let upper = rows(0);
    let lower = rows(4);
    let bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
    let one = _mm256_set1_epi8(1);
    for planes in positions {
        let room = &mut cells.spare_capacity_mut()[..PLANES];
        for (cell, &plane) in room.iter_mut().zip(planes) {
            let all = _mm256_set1_epi64x(plane as i64);
            let half = |rows| _mm256_min_epu8(_mm256_and_si256(_mm256_shuffle_epi8(all, rows), bits), one);
            // SAFETY: both are 64 bytes, and any bytes are a plane.
            cell.write(unsafe { std::mem::transmute::<[__m256i; 2], Plane>([half(upper), half(lower)]) });
        }
        // SAFETY: so many more were just written.
        unsafe { cells.set_len(cells.len() + PLANES) };
    }
}
