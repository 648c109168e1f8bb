#include "profiler/search/variants.h"

#include <algorithm>

#include "optimizer/precision/choices.h"
#include "profiler/precision_check.h"

namespace fusescope::search {

std::vector<std::string> weightRangesToTry(const Recipe& recipe) {
  const Precisions& chosen = recipe.precisions;
  const bool isForThisProcessor = recipe.target != "tensorrt" && recipe.running.backend != "vulkan";
  if (chosen.types.all != nameOf(Precision::Int8) || chosen.weightRange != "full" || !hostSaturatesByteProducts())
    return {chosen.weightRange};
  if (isForThisProcessor) return {"reduced", "full"};
  return {"full", "reduced"};
}

std::vector<Calibration> calibrationsToTry(const Calibration& own) {
  std::vector<Calibration> all{own};
  const auto add = [&](const char* method, double percentile) {
    Calibration other = own;
    other.method = method;
    other.percentile = percentile;
    if (!std::ranges::contains(all, describeMethod(other), describeMethod)) all.push_back(std::move(other));
  };
  for (const char* method : {"mse", "min-max", "percentile"}) add(method, own.percentile);
  add("percentile", 99.999);
  add("entropy", own.percentile);
  return all;
}

std::string describeMethod(const Calibration& calibration) {
  if (calibration.method != "percentile") return calibration.method;
  return formatted("percentile {}", calibration.percentile);
}

}  // namespace fusescope::search
