#include "profiler/memory/budget.h"

#include <cmath>

#include "model/error.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"

namespace fusescope {

std::string_view whatIsCounted(bool countsTotal) {
  return countsTotal ? "the total, with weights, inputs and outputs" : "activations, tiles and scratch";
}

std::string describeFit(const MemoryMap& map) {
  const std::string counted = formatBytes(static_cast<double>(map.counted()));
  if (map.budget == 0) return counted;
  return counted + (map.shortfall.empty() ? " of " : ", over the budget of ") +
         formatBytes(static_cast<double>(map.budget));
}

std::int64_t roundedBudget(double bytes, int digits) {
  constexpr double kibibyte = 1024;
  if (bytes <= kibibyte) return std::max<std::int64_t>(1, std::llround(std::ceil(bytes)));
  const double unit = std::pow(kibibyte, std::floor(std::log2(bytes) / 10));
  const double step = unit * std::pow(10, std::floor(std::log10(bytes / unit)) + 1 - digits);
  const double rounded = std::ceil((bytes / step) - 1e-9) * step;
  return std::llround(std::ceil(std::max(bytes, std::floor(rounded)) / kibibyte) * kibibyte);
}

std::string_view whyNoMemoryMap(const Plan& plan) {
  if (plan.memory) return {};
  if (ort::runsWhole(plan)) return "ONNX Runtime plans its own memory, so there is a map only for our own back ends";
  return "this model has branches, loops, host operators or shapes that depend on its data, so its memory is planned "
         "piece by piece as it runs, and there is no map";
}

const MemoryMap& memoryMapOf(const Plan& plan) {
  if (!plan.memory) throw badInput("{}", whyNoMemoryMap(plan));
  return *plan.memory;
}

}  // namespace fusescope
