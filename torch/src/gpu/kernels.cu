// The kernels that libtorch lacks. NVRTC compiles them at run time, with one of FP32, FP16 and BF16 defined,
// and HEAD as the channels of an attention head, or 0. They use no header, since users have no CUDA toolkit.
//
// A board is channels-last, so a batch is a matrix with a row for each square.

#ifdef FP32
typedef float Cell;
__device__ float widen(Cell cell) { return cell; }
__device__ Cell narrow(float number) { return number; }
#else
typedef unsigned short Cell;
__device__ float widen(Cell cell) {
#ifdef BF16
  return __uint_as_float(unsigned(cell) << 16);
#else
  float number;
  asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(cell));
  return number;
#endif
}
__device__ Cell narrow(float number) {
  Cell cell;
#ifdef BF16
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(cell) : "f"(number));
#else
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(cell) : "f"(number));
#endif
  return cell;
}
#endif

#define FOR(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

// Eight neighbouring channels: in 16 bits, the most that a thread can load at once.
struct alignas(16) Eight {
  Cell at[8];
};

// A byte's bits become eight channels.
extern "C" __global__ void unpack(const unsigned char *__restrict__ bytes, Eight *__restrict__ out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  Eight cells;
  FOR(c, 8) cells.at[c] = narrow(bytes[i] >> c & 1);
  out[i] = cells;
}

// ---- Batch norm, with the sum and the ReLU that follow it.
//
// They do almost no arithmetic, so their time is the passes over memory: three or four forward, and five or
// seven backward. `threadIdx.x` picks eight channels, and the thread keeps those down all its rows.
// Sums go through a buffer, not through atomics, so that they are the same on every run.

#define ROW_KERNEL extern "C" __global__ void __launch_bounds__(256, 3)
#define FOR_ROWS(i, rows)                                                                                \
  _Pragma("unroll 2") for (int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;   \
                           i < (rows) * (int)blockDim.x; i += gridDim.x * blockDim.y * blockDim.x)

// For each channel: `out = gain × x + offset`.
struct alignas(16) Statistics {
  float mean, inverse_deviation, gain, offset;
};

// For each channel: `x's gradient = gain × out's gradient + slope × x + intercept`.
struct alignas(8) Correction {
  float slope, intercept;
};

// A NaN stays one, so that an overflow is still seen in the loss.
__device__ float relu(float number) { return number < 0 ? 0 : number; }

// Adds up a block's two sums for each channel, into `partial[channel][2][block]`.
__device__ void store_partial(const float (&sums)[8][2], float *partial) {
  __shared__ float shared[256][17];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  FOR(c, 16) shared[thread][c] = sums[c / 2][c % 2];
  __syncthreads();
  for (int sum = thread; sum < 16 * blockDim.x; sum += blockDim.x * blockDim.y) {
    float total = 0;
    for (int y = 0; y < blockDim.y; ++y) total += shared[y * blockDim.x + sum / 16][sum % 16];
    partial[sum * gridDim.x + blockIdx.x] = total;
  }
}

// Adds up the blocks' sums. A warp does this for the channel `blockIdx.x`.
__device__ float2 total_of(const float *__restrict__ partial, int blocks) {
  float2 total = {0, 0};
#pragma unroll 4
  for (int block = threadIdx.x; block < blocks; block += 32) {
    total.x += partial[2 * blockIdx.x * blocks + block];
    total.y += partial[(2 * blockIdx.x + 1) * blocks + block];
  }
  FOR(bit, 5) {
    total.x += __shfl_xor_sync(~0u, total.x, 1 << bit);
    total.y += __shfl_xor_sync(~0u, total.y, 1 << bit);
  }
  return total;
}

// Values are counted from the first row's, or a large mean would cancel a small variance.
ROW_KERNEL norm_sums(const Eight *__restrict__ x, float *partial, int rows) {
  const Eight first = x[threadIdx.x];
  float sums[8][2] = {};
  FOR_ROWS(i, rows) {
    const Eight cells = x[i];
    FOR(c, 8) {
      const float gap = widen(cells.at[c]) - widen(first.at[c]);
      sums[c][0] += gap;
      sums[c][1] += gap * gap;
    }
  }
  store_partial(sums, partial);
}

extern "C" __global__ void norm_statistics(const float *partial, int blocks, int rows, const Cell *x, const float *scale,
                                           const float *shift, float *running_mean, float *running_variance,
                                           float momentum, float epsilon, Statistics *statistics) {
  const float2 total = total_of(partial, blocks);
  if (threadIdx.x > 0) return;
  const int c = blockIdx.x;
  const float gap = total.x / rows;
  const float mean = widen(x[c]) + gap;
  const float variance = relu(total.y / rows - gap * gap);
  const float inverse_deviation = 1 / sqrtf(variance + epsilon);
  const float gain = scale[c] * inverse_deviation;
  statistics[c] = {mean, inverse_deviation, gain, shift[c] - mean * gain};
  running_mean[c] += momentum * (mean - running_mean[c]);
  running_variance[c] += momentum * (variance * rows / (rows - 1) - running_variance[c]);
}

__device__ void finish(const Eight *__restrict__ x, const float (&gain)[8], const float (&offset)[8],
                       const Eight *__restrict__ skip, bool has_relu, Eight *__restrict__ out, int rows) {
  FOR_ROWS(i, rows) {
    Eight cells = x[i], added = {};
    if (skip) added = skip[i];
    FOR(c, 8) {
      const float sum = fmaf(widen(cells.at[c]), gain[c], offset[c]) + widen(added.at[c]);
      cells.at[c] = narrow(has_relu ? relu(sum) : sum);
    }
    out[i] = cells;
  }
}

// `skip` may be null, here and below.
ROW_KERNEL norm_forward(const Eight *x, const Statistics *statistics, const Eight *skip, bool has_relu, Eight *out,
                        int rows) {
  float gain[8], offset[8];
  FOR(c, 8) {
    gain[c] = statistics[8 * threadIdx.x + c].gain;
    offset[c] = statistics[8 * threadIdx.x + c].offset;
  }
  finish(x, gain, offset, skip, has_relu, out, rows);
}

// Likewise after a convolution that has a bias and no norm, as all have in inference.
ROW_KERNEL bias_forward(const Eight *x, const Cell *bias, const Eight *skip, bool has_relu, Eight *out, int rows) {
  float gain[8], offset[8];
  FOR(c, 8) {
    gain[c] = 1;
    offset[c] = widen(bias[8 * threadIdx.x + c]);
  }
  finish(x, gain, offset, skip, has_relu, out, rows);
}

// With a skip, `out` tells where the ReLU was open, and the gradient behind it is stored in `to_skip`.
// With none, `x` tells that, which saves two passes.
ROW_KERNEL norm_backward_sums(const Eight *__restrict__ gradient, const Eight *__restrict__ x,
                              const Statistics *statistics, bool has_relu, const Eight *__restrict__ out,
                              Eight *__restrict__ to_skip, float *partial, int rows) {
  Statistics of[8];
  FOR(c, 8) of[c] = statistics[8 * threadIdx.x + c];
  float sums[8][2] = {};
  FOR_ROWS(i, rows) {
    Eight passed = gradient[i], results = {};
    const Eight cells = x[i];
    if (to_skip) results = out[i];
    FOR(c, 8) {
      const float cell = widen(cells.at[c]);
      const float result = to_skip ? widen(results.at[c]) : fmaf(cell, of[c].gain, of[c].offset);
      if (has_relu && result <= 0) passed.at[c] = 0;
      sums[c][0] += widen(passed.at[c]);
      sums[c][1] += widen(passed.at[c]) * (cell - of[c].mean);
    }
    if (to_skip) to_skip[i] = passed;
  }
  store_partial(sums, partial);
}

extern "C" __global__ void norm_corrections(const float *partial, int blocks, int rows, const Statistics *statistics,
                                            float *to_scale, float *to_shift, Correction *corrections) {
  const float2 total = total_of(partial, blocks);
  if (threadIdx.x > 0) return;
  const int c = blockIdx.x;
  const Statistics of = statistics[c];
  to_shift[c] = total.x;
  to_scale[c] = total.y * of.inverse_deviation;
  const float slope = -of.gain * of.inverse_deviation * of.inverse_deviation * total.y / rows;
  corrections[c] = {slope, -of.gain * total.x / rows - slope * of.mean};
}

ROW_KERNEL norm_backward(const Eight *__restrict__ gradient, const Eight *__restrict__ x, const Statistics *statistics,
                         const Correction *corrections, bool has_relu, Eight *__restrict__ to_x, int rows) {
  Statistics of[8];
  Correction by[8];
  FOR(c, 8) {
    of[c] = statistics[8 * threadIdx.x + c];
    by[c] = corrections[8 * threadIdx.x + c];
  }
  FOR_ROWS(i, rows) {
    Eight passed = gradient[i];
    const Eight cells = x[i];
    FOR(c, 8) {
      const float cell = widen(cells.at[c]);
      const bool is_shut = has_relu && fmaf(cell, of[c].gain, of[c].offset) <= 0;
      const float direct = is_shut ? 0 : of[c].gain * widen(passed.at[c]);
      passed.at[c] = narrow(direct + fmaf(by[c].slope, cell, by[c].intercept));
    }
    to_x[i] = passed;
  }
}

// With an `out`, the gradient goes back through its ReLU first, and is stored in `to_x`.
ROW_KERNEL bias_backward_sums(const Eight *__restrict__ gradient, const Eight *__restrict__ out,
                              Eight *__restrict__ to_x, float *partial, int rows) {
  float sums[8][2] = {};
  FOR_ROWS(i, rows) {
    Eight passed = gradient[i];
    if (out) {
      const Eight results = out[i];
      FOR(c, 8) passed.at[c] = widen(results.at[c]) <= 0 ? 0 : passed.at[c];
      to_x[i] = passed;
    }
    FOR(c, 8) sums[c][0] += widen(passed.at[c]);
  }
  store_partial(sums, partial);
}

extern "C" __global__ void bias_backward(const float *partial, int blocks, Cell *to_bias) {
  const float2 total = total_of(partial, blocks);
  if (threadIdx.x == 0) to_bias[blockIdx.x] = narrow(total.x);
}

// ---- Attention among 64 squares, with a learned bias for each pair.
//
// libtorch's kernels are made for long texts, and store the biases' gradient for every position. Here a block
// takes one head through many positions, and adds that gradient up in registers. Each of its four warps has
// 16 rows of every product, in tiles of 16 × 8: the one size that all tensor cores since the T4's have.

#if HEAD > 0

// Tiles across one head. A last one that it does not fill is padded with zeros.
constexpr int TILES = (HEAD + 7) / 8;

// In shared memory. An odd number of tiles puts neighbouring rows in different banks.
template <int COLUMN_TILES> struct alignas(16) Matrix {
  Cell at[64][8 * (COLUMN_TILES | 1)];
};

// Of each tile a thread holds this row and the one 8 below, in this column and the next.
__device__ int first_row() { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4; }
__device__ int first_column() { return threadIdx.x % 4 * 2; }

// A warp's 16 rows: as sums, and as the left side of a product.
template <int COUNT> struct Sums {
  float at[COUNT][2][2];
};
template <int COUNT> struct Factor {
  unsigned at[COUNT][2];
};

__device__ unsigned packed(Cell low, Cell high) { return low | unsigned(high) << 16; }

enum Order { AS_IT_IS, TRANSPOSED };

template <Order ORDER, int COUNT> __device__ unsigned pair_at(const Matrix<COUNT> &matrix, int row, int column) {
  if (ORDER == TRANSPOSED) return packed(matrix.at[column][row], matrix.at[column + 1][row]);
  return *(const unsigned *)&matrix.at[row][column];
}

template <Order ORDER, int COUNT> __device__ Factor<COUNT> rows_of(const Matrix<COUNT> &matrix) {
  Factor<COUNT> rows;
  FOR(tile, COUNT) FOR(half, 2) {
    rows.at[tile][half] = pair_at<ORDER>(matrix, first_row() + 8 * half, 8 * tile + first_column());
  }
  return rows;
}

template <int COUNT> __device__ Factor<COUNT> rounded(const Sums<COUNT> &sums, float factor = 1) {
  Factor<COUNT> rows;
  FOR(tile, COUNT) FOR(half, 2) {
    rows.at[tile][half] = packed(narrow(factor * sums.at[tile][half][0]), narrow(factor * sums.at[tile][half][1]));
  }
  return rows;
}

#ifdef BF16
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32"
#else
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
#endif

// `left × right`, with COUNT tiles of columns.
template <int COUNT, Order ORDER, int INNER>
__device__ Sums<COUNT> product(const Factor<INNER> &left, const Matrix<TILES> &right) {
  // Tensor cores take the right side by columns.
  constexpr Order BY_COLUMN = ORDER == TRANSPOSED ? AS_IT_IS : TRANSPOSED;
  Sums<COUNT> sums = {};
  FOR(inner, INNER) FOR(tile, COUNT) {
    const unsigned pair = pair_at<BY_COLUMN>(right, 8 * tile + threadIdx.x % 32 / 4, 8 * inner + first_column());
    auto &sum = sums.at[tile];
    asm(MMA " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sum[0][0]), "+f"(sum[0][1]), "+f"(sum[1][0]), "+f"(sum[1][1])
        : "r"(left.at[inner][0]), "r"(left.at[inner][1]), "r"(pair));
  }
  return sums;
}

// Copies one head of one position, whose first cell is at `head`.
__device__ void fetch(Matrix<TILES> &matrix, const Cell *__restrict__ head, int pitch) {
  FOR(round, 2 * TILES) {
    const int pair = 128 * round + threadIdx.x;
    const int row = pair / (4 * TILES), column = 2 * (pair % (4 * TILES));
    *(unsigned *)&matrix.at[row][column] = column < HEAD ? *(const unsigned *)&head[row * pitch + column] : 0;
  }
}

template <int COUNT> __device__ void store(const Factor<COUNT> &rows, Cell *to, int pitch, int columns) {
  FOR(tile, COUNT) FOR(half, 2) {
    const int column = 8 * tile + first_column();
    if (column < columns) *(unsigned *)&to[(first_row() + 8 * half) * pitch + column] = rows.at[tile][half];
  }
}

#define FOR_PAIRS_OF_SQUARES FOR(tile, 8) FOR(half, 2) FOR(side, 2)

__device__ int place_of_pair(int tile, int half, int side) {
  return 64 * (first_row() + 8 * half) + 8 * tile + first_column() + side;
}

// Four neighbouring threads share a row.
__device__ float row_sum(float part) {
  FOR(bit, 2) part += __shfl_xor_sync(~0u, part, 1 << bit);
  return part;
}

__device__ Sums<8> shares_of(const Matrix<TILES> &queries, const Matrix<TILES> &keys, const Sums<8> &biases,
                             float scale) {
  Sums<8> shares = product<8, TRANSPOSED>(rows_of<AS_IT_IS>(queries), keys);
  float highest[2] = {-3e38f, -3e38f}, total[2] = {};
  FOR_PAIRS_OF_SQUARES {
    float &logit = shares.at[tile][half][side];
    logit = fmaf(logit, scale, biases.at[tile][half][side]);
    highest[half] = fmaxf(highest[half], logit);
  }
  FOR(half, 2) FOR(bit, 2) highest[half] = fmaxf(highest[half], __shfl_xor_sync(~0u, highest[half], 1 << bit));
  FOR_PAIRS_OF_SQUARES {
    float &share = shares.at[tile][half][side];
    share = __expf(share - highest[half]);
    total[half] += share;
  }
  FOR(half, 2) total[half] = 1 / row_sum(total[half]);
  FOR_PAIRS_OF_SQUARES shares.at[tile][half][side] *= total[half];
  return shares;
}

// `blockIdx.x` is the head. Each square of `x` has all its queries, then its keys, and then its values.
extern "C" __global__ void __launch_bounds__(128, 4)
    attention_forward(const Cell *__restrict__ x, const float *all_biases, float scale, Cell *out, int positions) {
  __shared__ Matrix<TILES> q, k, v;
  const int channels = gridDim.x * HEAD;
  Sums<8> biases;
  FOR_PAIRS_OF_SQUARES biases.at[tile][half][side] = all_biases[4096 * blockIdx.x + place_of_pair(tile, half, side)];
  for (long long position = blockIdx.y; position < positions; position += gridDim.y) {
    const long long head = position * 64 * channels + blockIdx.x * HEAD;
    const long long query = head + 2 * position * 64 * channels;
    fetch(q, x + query, 3 * channels);
    fetch(k, x + query + channels, 3 * channels);
    fetch(v, x + query + 2 * channels, 3 * channels);
    __syncthreads();
    const Sums<8> shares = shares_of(q, k, biases, scale);
    store(rounded(product<TILES, AS_IT_IS>(rounded(shares), v)), out + head, channels, HEAD);
    __syncthreads();
  }
}

// The shares are computed again, which is cheaper than storing them. `partial` is `[blockIdx.y][head][64][64]`.
extern "C" __global__ void __launch_bounds__(128, 3)
    attention_backward(const Cell *__restrict__ x, const float *all_biases, float scale,
                       const Cell *__restrict__ gradient, Cell *to_x, float *partial, int positions) {
  __shared__ Matrix<TILES> q, k, v, g;
  __shared__ Matrix<8> all_shares, all_logits;
  const int channels = gridDim.x * HEAD;
  Sums<8> biases, to_biases = {};
  FOR_PAIRS_OF_SQUARES biases.at[tile][half][side] = all_biases[4096 * blockIdx.x + place_of_pair(tile, half, side)];
  for (long long position = blockIdx.y; position < positions; position += gridDim.y) {
    const long long head = position * 64 * channels + blockIdx.x * HEAD;
    const long long query = head + 2 * position * 64 * channels;
    fetch(q, x + query, 3 * channels);
    fetch(k, x + query + channels, 3 * channels);
    fetch(v, x + query + 2 * channels, 3 * channels);
    fetch(g, gradient + head, channels);
    __syncthreads();
    const Sums<8> shares = shares_of(q, k, biases, scale);
    // First the shares' gradient, and then in its place the logits'.
    Sums<8> to_logits = product<8, TRANSPOSED>(rows_of<AS_IT_IS>(g), v);
    float mean[2] = {};
    FOR_PAIRS_OF_SQUARES mean[half] += shares.at[tile][half][side] * to_logits.at[tile][half][side];
    FOR(half, 2) mean[half] = row_sum(mean[half]);
    FOR_PAIRS_OF_SQUARES {
      float &cell = to_logits.at[tile][half][side];
      cell = shares.at[tile][half][side] * (cell - mean[half]);
      to_biases.at[tile][half][side] += cell;
    }
    const Factor<8> logit_rows = rounded(to_logits);
    constexpr int PITCH = sizeof(all_shares.at[0]) / sizeof(Cell);
    store(rounded(shares), all_shares.at[0], PITCH, 64);
    store(logit_rows, all_logits.at[0], PITCH, 64);
    store(rounded(product<TILES, AS_IT_IS>(logit_rows, k), scale), to_x + query, 3 * channels, HEAD);
    // A key's and a value's gradients take a column of those, which crosses all the warps.
    __syncthreads();
    const Sums<TILES> to_keys = product<TILES, AS_IT_IS>(rows_of<TRANSPOSED>(all_logits), q);
    store(rounded(to_keys, scale), to_x + query + channels, 3 * channels, HEAD);
    const Sums<TILES> to_values = product<TILES, AS_IT_IS>(rows_of<TRANSPOSED>(all_shares), g);
    store(rounded(to_values), to_x + query + 2 * channels, 3 * channels, HEAD);
    __syncthreads();
  }
  float *sums = partial + 4096 * (blockIdx.y * gridDim.x + blockIdx.x);
  FOR_PAIRS_OF_SQUARES sums[place_of_pair(tile, half, side)] = to_biases.at[tile][half][side];
}

#endif
