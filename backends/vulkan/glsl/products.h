#pragma once

#include <string_view>

// The templates of a contraction. They count columns, and the left operand's depth, in fours, and call what
// contraction.cpp generates:
//
//   vec4 left(batch, row, depth4)    vec4 right(batch, depth, column4)    void finish(batch, row, column4, sums)
//
// For sums of int32, vec4 stands for ivec4.

namespace fusescope::vulkan::products {

/// Before any of them. Rows and columns past the edge read the last one again, and are not finished. A thread's rows
/// and columns are spread over the tile, so that neighbouring threads touch neighbouring words.
constexpr std::string_view common = R"(
const int THREADS = int(gl_WorkGroupSize.x);
const int TILE_COLUMNS4 = TILE_COLUMNS / 4, THREAD_COLUMNS4 = THREAD_COLUMNS / 4, TILE_DEPTH4 = TILE_DEPTH / 4;
const int ACROSS = TILE_COLUMNS / THREAD_COLUMNS, DOWN = TILE_ROWS / THREAD_ROWS, SUMS = THREAD_ROWS * THREAD_COLUMNS4;
const int TILES_ACROSS = (COLUMNS4 + TILE_COLUMNS4 - 1) / TILE_COLUMNS4, TILES_DOWN = (ROWS + TILE_ROWS - 1) / TILE_ROWS;
int batch, firstRow, firstColumn4, slice, down, across;

bool findTile() {
  int rest = GROUP / TILES_ACROSS;
  batch = BATCH_IS_INNER ? rest % BATCHES : rest / TILES_DOWN;
  firstRow = (BATCH_IS_INNER ? rest / BATCHES : rest % TILES_DOWN) * TILE_ROWS;
  firstColumn4 = GROUP % TILES_ACROSS * TILE_COLUMNS4;
  slice = SLICES > 1 ? THREAD / (ACROSS * DOWN) : 0;
  down = THREAD / ACROSS % DOWN;
  across = THREAD % ACROSS;
  return batch < BATCHES;
}
int rowOf(int inTile) { return min(firstRow + inTile, ROWS - 1); }
int column4Of(int inTile) { return min(firstColumn4 + inTile, COLUMNS4 - 1); }
vec4 leftAt(int row, int k4) {
  if (DEPTH4 % max(TILE_DEPTH4, 1) != 0 && k4 >= DEPTH4) return vec4(0);
  return left(batch, rowOf(row), k4);
}
vec4 rightAt(int k, int column4) {
  if (DEPTH % max(TILE_DEPTH, 4) != 0 && k >= DEPTH) return vec4(0);
  return right(batch, k, column4Of(column4));
}
void finishAt(int row, int column4, vec4 sums) {
  if (firstRow + row < ROWS && firstColumn4 + column4 < COLUMNS4) finish(batch, firstRow + row, firstColumn4 + column4, sums);
}
)";

/// For the templates whose threads keep their own sums. Each slice of threads takes its turns of the depth.
constexpr std::string_view ownSums = R"(
shared vec4 parts[SLICES > 1 ? THREADS : 1];

vec4 accumulated(vec4 sums, vec4 a, vec4 b0, vec4 b1, vec4 b2, vec4 b3) {
  return fma(a.wwww, b3, fma(a.zzzz, b2, fma(a.yyyy, b1, fma(a.xxxx, b0, sums))));
}
void finishOwn(int i, vec4 sums) {
  if (SLICES > 1) {
    barrier();
    parts[THREAD] = sums;
    barrier();
    if (slice != 0) return;
    for (int other = 1; other < SLICES; ++other) sums += parts[other * ACROSS * DOWN + THREAD];
  }
  finishAt(i / THREAD_COLUMNS4 * DOWN + down, i % THREAD_COLUMNS4 * ACROSS + across, sums);
}
)";

/// Both operands pass through shared memory, a stretch of the depth at a time. The left one is turned on its way in,
/// and the gaps in it keep those writes in different banks.
constexpr std::string_view staged = R"(
const int PITCH = TILE_ROWS + 2;
shared vec4 lefts[TILE_DEPTH4 * PITCH], rights[TILE_DEPTH * TILE_COLUMNS4];

void main() {
  if (!findTile()) return;
  vec4 sums[SUMS];
  [[unroll]] for (int i = 0; i < SUMS; ++i) sums[i] = vec4(0);
  for (int start4 = 0; start4 < DEPTH4; start4 += TILE_DEPTH4) {
    [[unroll]] for (int done = 0; done < TILE_ROWS * TILE_DEPTH4; done += THREADS) {
      int row = (done + THREAD) / TILE_DEPTH4, k4 = (done + THREAD) % TILE_DEPTH4;
      if (done + THREADS <= TILE_ROWS * TILE_DEPTH4 || row < TILE_ROWS) lefts[k4 * PITCH + row] = leftAt(row, start4 + k4);
    }
    [[unroll]] for (int done = 0; done < TILE_DEPTH * TILE_COLUMNS4; done += THREADS) {
      int k = (done + THREAD) / TILE_COLUMNS4, column4 = (done + THREAD) % TILE_COLUMNS4;
      if (done + THREADS <= TILE_DEPTH * TILE_COLUMNS4 || k < TILE_DEPTH) rights[done + THREAD] = rightAt(4 * start4 + k, column4);
    }
    barrier();
    for (int turn = 0; turn < TILE_DEPTH4; turn += SLICES) {
      int k4 = turn + slice;
      vec4 a[THREAD_ROWS];
      [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) a[r] = lefts[k4 * PITCH + r * DOWN + down];
      [[unroll]] for (int c = 0; c < THREAD_COLUMNS4; ++c) {
        int at = 4 * k4 * TILE_COLUMNS4 + c * ACROSS + across;
        vec4 b0 = rights[at], b1 = rights[at + TILE_COLUMNS4];
        vec4 b2 = rights[at + 2 * TILE_COLUMNS4], b3 = rights[at + 3 * TILE_COLUMNS4];
        [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r)
          sums[r * THREAD_COLUMNS4 + c] = accumulated(sums[r * THREAD_COLUMNS4 + c], a[r], b0, b1, b2, b3);
      }
    }
    barrier();
  }
  [[unroll]] for (int i = 0; i < SUMS; ++i) finishOwn(i, sums[i]);
}
)";

/// The operands are read where they lie.
constexpr std::string_view direct = R"(
void main() {
  if (!findTile()) return;
  vec4 sums[SUMS];
  [[unroll]] for (int i = 0; i < SUMS; ++i) sums[i] = vec4(0);
  for (int k4 = slice; k4 < DEPTH4; k4 += SLICES) {
    vec4 a[THREAD_ROWS];
    [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) a[r] = leftAt(r * DOWN + down, k4);
    [[unroll]] for (int c = 0; c < THREAD_COLUMNS4; ++c) {
      int column4 = c * ACROSS + across;
      vec4 b0 = rightAt(4 * k4, column4), b1 = rightAt(4 * k4 + 1, column4);
      vec4 b2 = rightAt(4 * k4 + 2, column4), b3 = rightAt(4 * k4 + 3, column4);
      [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r)
        sums[r * THREAD_COLUMNS4 + c] = accumulated(sums[r * THREAD_COLUMNS4 + c], a[r], b0, b1, b2, b3);
    }
  }
  [[unroll]] for (int i = 0; i < SUMS; ++i) finishOwn(i, sums[i]);
}
)";

/// For software devices, whose threads are the lanes of a vector. There, reading an address for each lane is slow, in
/// shared memory too, and reading one for all is quick. So the threads take rows, and go through the columns together.
constexpr std::string_view broadcast = R"(
void main() {
  if (!findTile()) return;
  for (int first4 = 0; first4 < TILE_COLUMNS4 && firstColumn4 + first4 < COLUMNS4; first4 += THREAD_COLUMNS4) {
    vec4 sums[SUMS];
    [[unroll]] for (int i = 0; i < SUMS; ++i) sums[i] = vec4(0);
    for (int k4 = 0; k4 < DEPTH4; ++k4) {
      vec4 a[THREAD_ROWS];
      [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) a[r] = leftAt(r * DOWN + THREAD, k4);
      [[unroll]] for (int c = 0; c < THREAD_COLUMNS4; ++c) {
        vec4 b0 = rightAt(4 * k4, first4 + c), b1 = rightAt(4 * k4 + 1, first4 + c);
        vec4 b2 = rightAt(4 * k4 + 2, first4 + c), b3 = rightAt(4 * k4 + 3, first4 + c);
        [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r)
          sums[r * THREAD_COLUMNS4 + c] = accumulated(sums[r * THREAD_COLUMNS4 + c], a[r], b0, b1, b2, b3);
      }
    }
    [[unroll]] for (int i = 0; i < SUMS; ++i) finishAt(i / THREAD_COLUMNS4 * DOWN + THREAD, first4 + i % THREAD_COLUMNS4, sums[i]);
  }
}
)";

/// As `staged`, for operands that are int8 once `leftShift(batch, row)` and `rightShift(batch, column4)` are added.
/// Four of the depth share a word. The shifts s and t come out at the end, as ab = (a+s)(b+t) - t(a+s) - s(b+t) + st.
constexpr std::string_view bytes = R"(
const int ONES = 0x01010101, PADDED_DEPTH = (DEPTH4 + TILE_DEPTH4 - 1) / TILE_DEPTH4 * TILE_DEPTH;
shared int lefts[TILE_DEPTH4 * TILE_ROWS];
shared ivec4 rights[TILE_DEPTH4 * TILE_COLUMNS4];

ivec4 dots(int a, ivec4 b) {
  return ivec4(dotPacked4x8EXT(a, b.x), dotPacked4x8EXT(a, b.y), dotPacked4x8EXT(a, b.z), dotPacked4x8EXT(a, b.w));
}
void main() {
  if (!findTile()) return;
  ivec4 sums[SUMS], columnSums[THREAD_COLUMNS4];
  int rowSums[THREAD_ROWS];
  [[unroll]] for (int i = 0; i < SUMS; ++i) {
    sums[i] = columnSums[i % THREAD_COLUMNS4] = ivec4(0);
    rowSums[i / THREAD_COLUMNS4] = 0;
  }
  for (int start4 = 0; start4 < DEPTH4; start4 += TILE_DEPTH4) {
    for (int i = THREAD; i < TILE_ROWS * TILE_DEPTH4; i += THREADS) {
      int row = i / TILE_DEPTH4, k4 = i % TILE_DEPTH4;
      ivec4 a = (ivec4(leftAt(row, start4 + k4) + leftShift(batch, rowOf(row))) & 0xff) << ivec4(0, 8, 16, 24);
      lefts[k4 * TILE_ROWS + row] = a.x | a.y | a.z | a.w;
    }
    for (int i = THREAD; i < TILE_DEPTH4 * TILE_COLUMNS4; i += THREADS) {
      int k4 = start4 + i / TILE_COLUMNS4, column4 = i % TILE_COLUMNS4;
      vec4 shift = rightShift(batch, column4Of(column4));
      ivec4 b = ivec4(0);
      [[unroll]] for (int k = 0; k < 4; ++k) b |= (ivec4(rightAt(4 * k4 + k, column4) + shift) & 0xff) << 8 * k;
      rights[i] = b;
    }
    barrier();
    for (int turn = 0; turn < TILE_DEPTH4; turn += SLICES) {
      int k4 = turn + slice, a[THREAD_ROWS];
      [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) {
        a[r] = lefts[k4 * TILE_ROWS + r * DOWN + down];
        rowSums[r] += dotPacked4x8EXT(ONES, a[r]);
      }
      [[unroll]] for (int c = 0; c < THREAD_COLUMNS4; ++c) {
        ivec4 b = rights[k4 * TILE_COLUMNS4 + c * ACROSS + across];
        columnSums[c] += dots(ONES, b);
        [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) sums[r * THREAD_COLUMNS4 + c] += dots(a[r], b);
      }
    }
    barrier();
  }
  [[unroll]] for (int i = 0; i < SUMS; ++i) {
    int r = i / THREAD_COLUMNS4, c = i % THREAD_COLUMNS4, s = int(leftShift(batch, rowOf(r * DOWN + down)));
    ivec4 t = ivec4(rightShift(batch, column4Of(c * ACROSS + across)));
    finishOwn(i, vec4(sums[i] - t * rowSums[r] - s * columnSums[c] + PADDED_DEPTH / SLICES * s * t));
  }
}
)";

/// As `staged`, for float16 operands. Each subgroup multiplies whole matrices, and hands their sums out at the end.
constexpr std::string_view cooperative = R"(
const int SUBGROUPS = THREADS / SUBGROUP_SIZE, MATRICES_ACROSS = TILE_COLUMNS / MATRIX_COLUMNS;
const int OWN = TILE_ROWS / MATRIX_ROWS * MATRICES_ACROSS / SUBGROUPS, MATRIX_SIZE4 = MATRIX_ROWS * MATRIX_COLUMNS / 4;
shared f16vec4 lefts[TILE_ROWS * TILE_DEPTH4], rights[TILE_DEPTH * TILE_COLUMNS4];
shared vec4 results[SUBGROUPS * MATRIX_SIZE4];
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>

void main() {
  if (!findTile()) return;
  int subgroup = int(gl_SubgroupID);
  Sums sums[OWN];
  [[unroll]] for (int i = 0; i < OWN; ++i) sums[i] = Sums(0.0);
  for (int start4 = 0; start4 < DEPTH4; start4 += TILE_DEPTH4) {
    for (int i = THREAD; i < TILE_ROWS * TILE_DEPTH4; i += THREADS)
      lefts[i] = f16vec4(leftAt(i / TILE_DEPTH4, start4 + i % TILE_DEPTH4));
    for (int i = THREAD; i < TILE_DEPTH * TILE_COLUMNS4; i += THREADS)
      rights[i] = f16vec4(rightAt(4 * start4 + i / TILE_COLUMNS4, i % TILE_COLUMNS4));
    barrier();
    [[unroll]] for (int i = 0; i < OWN; ++i) {
      int row = (subgroup * OWN + i) / MATRICES_ACROSS * MATRIX_ROWS;
      int column = (subgroup * OWN + i) % MATRICES_ACROSS * MATRIX_COLUMNS;
      for (int k = 0; k < TILE_DEPTH; k += MATRIX_DEPTH) {
        coopmat<float16_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA> a;
        coopmat<float16_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB> b;
        coopMatLoad(a, lefts, row * TILE_DEPTH4 + k / 4, TILE_DEPTH4, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, rights, k * TILE_COLUMNS4 + column / 4, TILE_COLUMNS4, gl_CooperativeMatrixLayoutRowMajor);
        sums[i] = coopMatMulAdd(a, b, sums[i]);
      }
    }
    barrier();
  }
  [[unroll]] for (int i = 0; i < OWN; ++i) {
    int row = (subgroup * OWN + i) / MATRICES_ACROSS * MATRIX_ROWS;
    int column4 = (subgroup * OWN + i) % MATRICES_ACROSS * MATRIX_COLUMNS / 4;
    coopMatStore(sums[i], results, subgroup * MATRIX_SIZE4, MATRIX_COLUMNS / 4, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (int j = int(gl_SubgroupInvocationID); j < MATRIX_SIZE4; j += SUBGROUP_SIZE)
      finishAt(row + j / (MATRIX_COLUMNS / 4), column4 + j % (MATRIX_COLUMNS / 4), results[subgroup * MATRIX_SIZE4 + j]);
    barrier();
  }
}
)";

}  // namespace fusescope::vulkan::products
