#pragma once

#include <string_view>
#include <vector>

#include "optimizer/fusion/switches.h"
#include "optimizer/options.h"

// A model that ships on ONNX Runtime is measured there, as it would be exported. Choices that only our own back ends
// read then stay in the Recipe, and do nothing.

namespace fusescope {

inline bool shipsOnOnnxRuntime(const Recipe& recipe) { return recipe.running.backend == "onnxruntime"; }

/// Whether it can change what the Recipe measures.
bool hasEffect(const Option& option, const Recipe& recipe);
bool hasEffect(const FusionSwitch& rule, const Recipe& recipe);

/// What its checkbox alone does not tell: "it has no effect on ONNX Runtime". Mostly empty.
std::string_view remarkOn(const FusionSwitch& rule, const Recipe& recipe);

/// The options and switches that the Recipe sets in vain.
std::vector<std::string_view> idleChoicesOf(const Recipe& recipe);

}  // namespace fusescope
