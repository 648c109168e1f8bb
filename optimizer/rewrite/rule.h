#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "optimizer/rewrite/scope.h"

// A pattern changes nothing itself: it looks at one node and says what should happen there. The Editor checks that
// nothing still needed would be lost, and only then does it.

namespace fusescope::rewriting {

/// Nobody expected a rewrite here, so nothing is recorded.
struct NoMatch {};

struct Refusal {
  std::string reason;
};

struct NewWeight {
  std::string name;  ///< made unique if need be
  Tensor tensor;
};

/// A node of one input and one output, put ahead of a Replacement.
struct Adapter {
  std::string role;
  std::string op;
  std::vector<Attribute> attributes;
  ValueId input = none;
  TensorType type;
};

using Operand = std::variant<ValueId, NewWeight, Adapter>;

/// One node in the place of several.
struct Replacement {
  std::vector<const Node*> matched;  ///< the chief one first, whose name and metadata live on
  const Node* last = nullptr;        ///< the one among them whose outputs the new node takes over
  std::string op;
  std::vector<Operand> inputs;
  std::vector<Attribute> attributes;
};

/// The node's first output equals `source`, so its readers read that instead.
struct Bypass {
  ValueId source = none;
};

/// The node's outputs become these weights.
struct Folding {
  std::vector<Tensor> results;
};

/// Nothing needs the node.
struct Removal {};

using Outcome = std::variant<NoMatch, Refusal, Replacement, Bypass, Folding, Removal>;

template <class... Args>
[[nodiscard]] Outcome refuse(std::format_string<const Args&...> format, const Args&... args) {
  return Refusal{formatted(format, args...)};
}

struct Rule {
  std::string_view name;  ///< of its switch
  std::string_view description;
  /// Is shown only nodes that have a first output.
  Outcome (*match)(const Scope& scope, const Node& node) = nullptr;
  int sinceOpset = 0;      ///< of the operator that it makes
  bool backwards = false;  ///< visits consumers before their producers
};

extern const Rule constantFolding;
extern const Rule identities;
extern const Rule deadCode;
extern const Rule reshapes;
extern const Rule batchNorm;
extern const Rule gelu;
extern const Rule layerNorm;
extern const Rule attention;
extern const Rule bias;

/// In the order that they are tried.
std::span<const Rule* const> rules();

}  // namespace fusescope::rewriting
