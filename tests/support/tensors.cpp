#include "tests/support/tensors.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "model/numeric.h"

namespace fusescope::test {

Tensor seededTensor(ElementType type, const Extents& extents, std::uint64_t seed) {
  // The engine's output is fixed by the standard; that of its distributions is not.
  std::mt19937_64 engine(seed);
  std::vector<double> values(elementCount(extents));
  for (double& value : values) {
    const auto bits = static_cast<double>(engine() >> (isFloat(type) ? 40U : 63U));
    value = isFloat(type) ? (bits * 0x1p-23) - 1 : bits;
  }
  return tensorOfReals(type, extents, values);
}

std::vector<Tensor> seededInputs(const Model& model, std::uint64_t seed, std::int64_t openSize) {
  std::vector<Tensor> inputs;
  for (const ValueId id : model.graph->inputs) {
    const TensorType& type = model.graph->values[id].type;
    Extents extents;
    for (const Dim& size : type.shape.value_or(Shape())) extents.push_back(size.number().value_or(openSize));
    inputs.push_back(seededTensor(type.element, extents, (seed * 1000) + inputs.size()));
  }
  return inputs;
}

double relativeError(const Tensor& got, const Tensor& want) {
  constexpr double mismatch = std::numeric_limits<double>::infinity();
  if (got.type() != want.type() || got.extents() != want.extents()) return mismatch;
  const std::vector<double> a = got.toDoubles();
  const std::vector<double> b = want.toDoubles();
  double error = 0;
  double scale = 1e-30;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      error = std::max(error, std::abs(a[i] - b[i]));
      scale = std::max(scale, std::abs(b[i]));
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      return mismatch;
    }
  }
  return error / scale;
}

double relativeError(std::span<const Tensor> got, std::span<const Tensor> want) {
  if (got.size() != want.size()) return std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) worst = std::max(worst, relativeError(got[i], want[i]));
  return worst;
}

}  // namespace fusescope::test
