#pragma once

#include <functional>
#include <string_view>

#include "optimizer/rewrite/editor.h"
#include "optimizer/rewrite/rule.h"

// Changes that an export needs in order to be valid. Unlike patterns, they have no switch.

namespace fusescope::rewriting {

constexpr std::string_view onnxRuntimeDomain = "com.microsoft";

using Respell = std::function<Outcome(const Scope&, const Node&)>;

/// Shows each node to `respell` once, those in bodies too, and makes each replacement. The graph is the same object if
/// there were none.
Model respelled(const Model& model, Ledger& ledger, const Respell& respell);

/// Whether ONNX Runtime has an operator of its own for this standard node, which it takes at any opset.
bool hasOnnxRuntimeSpelling(const Node& node);

/// Writes the operators that patterns made so that the model's opset and ONNX Runtime take them.
Model respelledForExport(const Model& model, Ledger& ledger);

}  // namespace fusescope::rewriting
