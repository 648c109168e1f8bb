#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/steps/steps.h"

namespace fusescope {

/// A region of kernels, for the inputs of one run.
struct SpecializedRegion {
  /// Has the region's nodes in their order, and shapes that are numbers. It takes the inputs that do not decide shapes,
  /// and gives the outputs that are not constants.
  Model model;
  std::vector<std::optional<Tensor>> constants;  ///< for each of the region's outputs

  /// The region's outputs, given those of `model`.
  [[nodiscard]] std::vector<Tensor> completed(std::span<const Tensor> computed) const;
};

/// Equal for two sets of inputs if they give the same SpecializedRegion.
std::string signatureOf(const Step& region, std::span<const Tensor> inputs);

/// Reads only the inputs that decide shapes. Throws, naming the node, if they do not suit it.
SpecializedRegion specializeRegion(const Model& whole, const Step& region, std::span<const Tensor> inputs);

/// The inputs of SpecializedRegion::model.
std::vector<Tensor> dataInputsOf(const Step& region, std::span<const Tensor> inputs);

}  // namespace fusescope
