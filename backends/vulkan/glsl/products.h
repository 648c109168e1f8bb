#pragma once

#include <string_view>

// The templates of a contraction. They count columns, and the left operand's depth, in fours, and call what
// contraction.cpp generates:
//
//   vec4 left(batch, row, depth4)    vec4 right(batch, depth, column4)    void finish(batch, row, column4, sums)

namespace fusescope::vulkan::products {

/// Before any of them. Rows and columns past the edge read the last one again, and are not finished.
constexpr std::string_view common = R"(
const int THREADS = int(gl_WorkGroupSize.x);
const int TILE_COLUMNS4 = TILE_COLUMNS / 4, THREAD_COLUMNS4 = THREAD_COLUMNS / 4, TILE_DEPTH4 = TILE_DEPTH / 4;
const int ACROSS = TILE_COLUMNS / THREAD_COLUMNS, DOWN = TILE_ROWS / THREAD_ROWS;
const int TILES_ACROSS = (COLUMNS4 + TILE_COLUMNS4 - 1) / TILE_COLUMNS4, TILES_DOWN = (ROWS + TILE_ROWS - 1) / TILE_ROWS;
int batch, firstRow, firstColumn4;

bool findTile() {
  batch = GROUP / (TILES_ACROSS * TILES_DOWN);
  firstRow = GROUP / TILES_ACROSS % TILES_DOWN * TILE_ROWS;
  firstColumn4 = GROUP % TILES_ACROSS * TILE_COLUMNS4;
  return batch < BATCHES;
}
vec4 leftAt(int row, int k4) {
  if (DEPTH4 % max(TILE_DEPTH4, 1) != 0 && k4 >= DEPTH4) return vec4(0);
  return left(batch, min(firstRow + row, ROWS - 1), k4);
}
vec4 rightAt(int k, int column4) {
  if (DEPTH % max(TILE_DEPTH, 4) != 0 && k >= DEPTH) return vec4(0);
  return right(batch, k, min(firstColumn4 + column4, COLUMNS4 - 1));
}
void finishAt(int row, int column4, vec4 sums) {
  if (firstRow + row < ROWS && firstColumn4 + column4 < COLUMNS4) finish(batch, firstRow + row, firstColumn4 + column4, sums);
}
vec4 accumulated(vec4 sums, vec4 a, vec4 b0, vec4 b1, vec4 b2, vec4 b3) {
  return fma(a.wwww, b3, fma(a.zzzz, b2, fma(a.yyyy, b1, fma(a.xxxx, b0, sums))));
}
)";

/// Both operands pass through shared memory, a stretch of the depth at a time. A thread's rows and columns are spread
/// over the tile, so that neighbouring threads touch neighbouring words.
constexpr std::string_view staged = R"(
shared vec4 lefts[TILE_DEPTH4 * TILE_ROWS], rights[TILE_DEPTH * TILE_COLUMNS4];

void main() {
  if (!findTile()) return;
  int down = THREAD / ACROSS, across = THREAD % ACROSS;
  vec4 sums[THREAD_ROWS * THREAD_COLUMNS4];
  [[unroll]] for (int i = 0; i < THREAD_ROWS * THREAD_COLUMNS4; ++i) sums[i] = vec4(0);
  for (int start4 = 0; start4 < DEPTH4; start4 += TILE_DEPTH4) {
    [[unroll]] for (int done = 0; done < TILE_ROWS * TILE_DEPTH4; done += THREADS) {
      int row = (done + THREAD) / TILE_DEPTH4, k4 = (done + THREAD) % TILE_DEPTH4;
      if (done + THREADS <= TILE_ROWS * TILE_DEPTH4 || row < TILE_ROWS) lefts[k4 * TILE_ROWS + row] = leftAt(row, start4 + k4);
    }
    [[unroll]] for (int done = 0; done < TILE_DEPTH * TILE_COLUMNS4; done += THREADS) {
      int k = (done + THREAD) / TILE_COLUMNS4, column4 = (done + THREAD) % TILE_COLUMNS4;
      if (done + THREADS <= TILE_DEPTH * TILE_COLUMNS4 || k < TILE_DEPTH) rights[done + THREAD] = rightAt(4 * start4 + k, column4);
    }
    barrier();
    for (int k4 = 0; k4 < TILE_DEPTH4; ++k4) {
      vec4 a[THREAD_ROWS];
      [[unroll]] for (int r = 0; r < THREAD_ROWS; ++r) a[r] = lefts[k4 * TILE_ROWS + r * DOWN + down];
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
  [[unroll]] for (int i = 0; i < THREAD_ROWS * THREAD_COLUMNS4; ++i)
    finishAt(i / THREAD_COLUMNS4 * DOWN + down, i % THREAD_COLUMNS4 * ACROSS + across, sums[i]);
}
)";

/// The operands are read where they lie. Each slice of threads takes its turns of the depth, and they add up at the
/// end.
constexpr std::string_view direct = R"(
shared vec4 parts[THREADS];

void main() {
  if (!findTile()) return;
  int slice = THREAD / (ACROSS * DOWN), down = THREAD / ACROSS % DOWN, across = THREAD % ACROSS;
  vec4 sums[THREAD_ROWS * THREAD_COLUMNS4];
  [[unroll]] for (int i = 0; i < THREAD_ROWS * THREAD_COLUMNS4; ++i) sums[i] = vec4(0);
  for (int k4 = SLICES > 1 ? slice : 0; k4 < DEPTH4; k4 += SLICES) {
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
  [[unroll]] for (int i = 0; i < THREAD_ROWS * THREAD_COLUMNS4; ++i) {
    if (SLICES > 1) {
      barrier();
      parts[THREAD] = sums[i];
      barrier();
      for (int other = 1; other < SLICES && slice == 0; ++other) sums[i] += parts[other * ACROSS * DOWN + THREAD];
    }
    if (slice == 0) finishAt(i / THREAD_COLUMNS4 * DOWN + down, i % THREAD_COLUMNS4 * ACROSS + across, sums[i]);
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
