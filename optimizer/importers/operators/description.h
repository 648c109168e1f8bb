#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

// What a `singleop` file says, still in ATC's terms.

namespace fusescope::importing {

struct DescribedTensor {
  std::string name;                            ///< often empty
  std::string format;                          ///< in capitals: "NHWC"; empty for ND
  ElementType type = ElementType::Unknown;     ///< so for an optional input that is left out
  std::optional<std::vector<SizeRange>> axes;  ///< absent where even the rank is unknown
  std::optional<std::vector<double>> elements;

  /// The shape, if it is all numbers.
  [[nodiscard]] std::optional<Extents> extents() const;
};

struct DescribedOperator {
  Node node;  ///< has only the type and the attributes, among which a bool is an integer
  std::vector<DescribedTensor> inputs;
  std::vector<DescribedTensor> outputs;
};

/// Throws, naming the operator and the key, if the text is malformed.
std::vector<DescribedOperator> operatorsDescribedBy(std::string_view text);

}  // namespace fusescope::importing
