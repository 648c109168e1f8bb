// MatMul, Gemm, Einsum and Det.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "model/numeric.h"
#include "model/ops/computation.h"

namespace fusescope::ops {
namespace {

/// A vector counts as a row on the left and as a column on the right, and that axis is left out of the result.
void inferMatMul(Inference& call) {
  const Shape& a = call.shape(0);
  const Shape& b = call.shape(1);
  call.require(!a.empty() && !b.empty(), "it does not take scalars");
  if (differ(a.back(), b[b.size() == 1 ? 0 : b.size() - 2])) {
    throw call.node().error(formatted("cannot multiply {} by {}", toString(a), toString(b)));
  }
  const auto batchOf = [](const Shape& shape) {
    return Shape(shape.begin(), shape.end() - (shape.size() == 1 ? 1 : 2));
  };
  Shape shape = call.broadcastShapes(batchOf(a), batchOf(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  call.setShape(std::move(shape));
}

void lowerMatMul(Builder& b) {
  Extents left = b.extents(0);
  Extents right = b.extents(1);
  if (right.size() == 1) right.push_back(1);
  const std::size_t rank = std::max(left.size(), right.size());
  left.insert(left.begin(), rank - left.size(), 1);
  right.insert(right.begin(), rank - right.size(), 1);
  const StageId a = b.reshaped(b.widenedStage(b.stageOf(0)), left);
  b.result(matrixProduct(b, a, b.reshaped(b.widenedStage(b.stageOf(1)), right)));
}

void inferGemm(Inference& call) {
  Shape a = call.shape(0, 2);
  Shape b = call.shape(1, 2);
  if (call.flag("transA")) std::swap(a[0], a[1]);
  if (call.flag("transB")) std::swap(b[0], b[1]);
  if (differ(a[1], b[0])) throw call.node().error(formatted("cannot multiply {} by {}", toString(a), toString(b)));
  const Shape shape{a[0], b[1]};
  if (call.has(2)) call.requireBroadcastsTo(2, shape);
  call.setShape(shape);
}

void lowerGemm(Builder& b) {
  const auto operand = [&](std::size_t slot, std::string_view transposed) {
    const StageId matrix = b.widenedStage(b.stageOf(slot));
    return b.flag(transposed) ? b.transposed(matrix, {1, 0}) : matrix;
  };
  const StageId a = operand(0, "transA");
  const StageId product = matrixProduct(b, a, operand(1, "transB"));
  const double alpha = b.real("alpha", 1);
  const double beta = b.real("beta", 1);
  const bool hasBias = b.has(2) && beta != 0;
  if (alpha == 1 && !hasBias) {
    b.result(product);
    return;
  }
  const auto times = [&](const Expr& x, double factor) {
    if (factor == 1) return x;
    return isFloat(x->type) ? x * factor : kernel::cast(x->type, kernel::cast(ElementType::Float64, x) * factor);
  };
  const Expr scaled = times(b.load(product, b.axes()), alpha);
  b.result(hasBias ? scaled + times(widened(b.inputBroadcast(2, b.axes())), beta) : scaled);
}

/// An Einsum's equation, with a label for each axis: its letter, or below 0 for those that "..." stands for.
struct Equation {
  using Labels = std::vector<int>;

  std::vector<Labels> inputs;
  Labels output;
  std::map<int, Dim> sizes;
};

/// Axes under "..." are numbered up to -1, so that they line up as in broadcasting.
Equation::Labels labelsOf(const Call& call, std::string_view term, int dottedAxes) {
  Equation::Labels labels;
  while (!term.empty()) {
    const bool dots = term.starts_with("...");
    call.require(dots || std::isalpha(static_cast<unsigned char>(term[0])) != 0, "its equation is malformed");
    for (int label = -dottedAxes; dots && label < 0; ++label) labels.push_back(label);
    if (!dots) labels.push_back(static_cast<unsigned char>(term[0]));
    term.remove_prefix(dots ? 3 : 1);
  }
  return labels;
}

Equation equationOf(const Call& call) {
  std::string text = call.text("equation", "");
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  call.require(std::ranges::count(left, ',') + 1 == std::ssize(call.node().inputs),
               "its equation is not for its number of inputs");
  Equation equation;
  int dottedAxes = 0;
  for (std::size_t slot = 0, start = 0; slot < call.inputCount(); ++slot) {
    const std::string term = left.substr(start, left.find(',', start) - start);
    start += term.size() + 1;
    const int dotted = call.rank(slot) - static_cast<int>(labelsOf(call, term, 0).size());
    const auto& labels = equation.inputs.emplace_back(labelsOf(call, term, dotted));
    const Shape& shape = call.shape(slot, static_cast<int>(labels.size()));
    dottedAxes = std::max(dottedAxes, dotted);
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      Dim& size = equation.sizes.try_emplace(labels[axis], 1).first->second;
      size = call.broadcastShapes({size}, {shape[axis]})[0];
    }
  }
  if (arrow != std::string::npos) equation.output = labelsOf(call, text.substr(arrow + 2), dottedAxes);
  for (const auto& [label, size] : equation.sizes) {
    if (arrow == std::string::npos && (label < 0 || std::ranges::count(left, label) == 1))
      equation.output.push_back(label);
  }
  for (const int label : equation.output) {
    call.require(equation.sizes.contains(label) && std::ranges::count(equation.output, label) == 1,
                 "its equation is malformed");
  }
  return equation;
}

void inferEinsum(Inference& call) {
  const Equation equation = equationOf(call);
  Shape shape;
  for (const int label : equation.output) shape.push_back(equation.sizes.at(label));
  call.setShape(std::move(shape));
}

void lowerEinsum(Builder& b) {
  const Equation equation = equationOf(b);
  const Point at = b.axes();
  std::map<int, Index> indices;
  std::vector<Variable> counters;
  for (std::size_t axis = 0; axis < at.size(); ++axis) indices[equation.output[axis]] = at[axis];
  for (const auto& [label, size] : equation.sizes) {
    if (!indices.contains(label))
      indices[label] = counters.emplace_back(b.counter(b.known(size.number(), "its sizes")));
  }
  Expr product;
  for (std::size_t slot = 0; slot < b.inputCount(); ++slot) {
    Point point;
    for (const int label : equation.inputs[slot]) point.push_back(indices[label]);
    const Expr factor = b.loadBroadcast(b.widenedStage(b.stageOf(slot)), point);
    product = product ? product * factor : factor;
  }
  // With an order of its own, a product of two gets the kernels of a MatMul.
  std::vector<int> order(b.inputCount() == 2 && !counters.empty() ? at.size() : 0);
  std::ranges::iota(order, 0);
  b.result(b.stage(b.resultExtents(), kernel::reduce(Op::Add, counters, product), order));
}

Dim einsumMacs(const Inference& call) {
  Dim macs = std::ssize(call.node().inputs) - 1;
  for (const auto& [label, size] : equationOf(call).sizes) macs = macs * size;
  return macs;
}

void inferDet(Inference& call) {
  requireFloats(call);
  const Shape& shape = call.shape(0);
  call.require(shape.size() >= 2 && !differ(shape.back(), shape[shape.size() - 2]), "it takes square matrices");
  call.setShape(Shape(shape.begin(), shape.end() - 2));
}

/// By Gaussian elimination with partial pivoting, which overwrites the matrix.
double determinantOf(std::span<double> matrix, std::int64_t size) {
  const auto row = [&](std::int64_t i) { return matrix.subspan(i * size, size); };
  double product = 1;
  for (std::int64_t k = 0; k < size; ++k) {
    std::int64_t pivot = k;
    for (std::int64_t i = k + 1; i < size; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(pivot)[k])) pivot = i;
    }
    if (pivot != k) std::ranges::swap_ranges(row(pivot), row(k));
    product *= pivot == k ? row(k)[k] : -row(k)[k];
    if (row(k)[k] == 0) break;
    for (std::int64_t i = k + 1; i < size; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (std::int64_t j = k; j < size; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return product;
}

std::vector<Tensor> computeDet(const Computation& call) {
  const std::int64_t size = call.extents(0).back();
  std::vector<double> matrices = call.tensor(0).toDoubles();
  std::vector<double> determinants(elementCount(call.resultExtents()));
  for (std::size_t i = 0; i < determinants.size(); ++i)
    determinants[i] = determinantOf(std::span(matrices).subspan(i * size * size, size * size), size);
  return {tensorOfReals(call.element(0), call.resultExtents(), determinants)};
}

}  // namespace

StageId matrixProduct(Builder& builder, StageId a, StageId b) {
  a = builder.widenedStage(a);
  b = builder.widenedStage(b);
  const Extents left = builder.extentsOf(a);
  Extents extents = builder.extentsOf(b);
  const std::size_t row = left.size() - 2;
  for (std::size_t axis = 0; axis <= row; ++axis) {
    if (axis == row || extents[axis] == 1) extents[axis] = left[axis];
  }
  const Variable k = builder.counter(left.back());
  Point inA = axesOf(extents);
  Point inB = inA;
  inA[row + 1] = inB[row] = k;
  const Expr x = builder.loadBroadcast(a, inA);
  std::vector<int> order(extents.size());
  std::ranges::iota(order, 0);
  const StageId product =
      builder.stage(extents, kernel::reduce(Op::Add, {k}, x * builder.loadBroadcast(b, inB)), order);
  if (x->type == ElementType::Float32 && k.extent > 0) builder.addHeavyOp({kernel::MatrixProduct(), {a, b}, {product}});
  return product;
}

Operators productOperators() {
  return {
      {.name = "MatMul",
       .infer = inferMatMul,
       .lower = lowerMatMul,
       .macs = [](const Inference& call) { return call.resultCount() * call.shape(0).back(); }},
      {.name = "Gemm",
       .infer = inferGemm,
       .lower = lowerGemm,
       .macs = [](const Inference& call) { return call.resultCount() * call.shape(0)[call.flag("transA") ? 0 : 1]; },
       .harmless = {"broadcast"}},
      {.name = "Einsum", .infer = inferEinsum, .lower = lowerEinsum, .macs = einsumMacs},
      computedBy(computeDet, {.name = "Det", .infer = inferDet}),
  };
}

}  // namespace fusescope::ops
