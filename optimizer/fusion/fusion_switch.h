#pragma once

#include <cstdint>
#include <string_view>

namespace fusescope {

/// A rewrite or a clustering rule: something that `--fusion-off` names, and that has a checkbox in the window.
struct FusionSwitch {
  /// All but the last change the graph, and so the export.
  enum class Kind : std::uint8_t { CleanUp, Algebra, Recognition, Clustering };
  enum class Start : std::uint8_t {
    On,
    NotInExports,  ///< it makes ONNX Runtime slower
    Off,           ///< it approximates, or suits few models
  };

  std::string_view name;         ///< "batch-norm"
  std::string_view description;  ///< one sentence
  Kind kind = Kind::CleanUp;
  Start start = Start::On;
  /// A graph that it applies to, in ONNX's text syntax for opset 18. Inputs whose names start with `w` are weights.
  std::string_view example;
};

}  // namespace fusescope
