#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "optimizer/fusion/fusion_switch.h"
#include "optimizer/rewrite/replacement.h"

// A pattern changes nothing itself: it looks at one node and says what should happen there. The Editor checks that
// nothing still needed would be lost, and only then does it.

namespace fusescope::rewriting {

/// Nobody expected a rewrite here, so nothing is recorded.
struct NoMatch {};

struct Refusal {
  std::string reason;
};

using Outcome = std::variant<NoMatch, Refusal, Replacement>;

template <class... Args>
[[nodiscard]] Outcome refuse(std::format_string<const Args&...> format, const Args&... args) {
  return Refusal{formatted(format, args...)};
}

using Kind = FusionSwitch::Kind;
using Start = FusionSwitch::Start;

struct Rule {
  FusionSwitch about;
  /// The operators of the nodes that it is shown, such as "Erf Tanh". They have a first input and a first output.
  /// If this is empty, it is shown every node.
  std::string_view roots;
  Outcome (*match)(const Scope& scope, const Node& node) = nullptr;
  bool backwards = false;  ///< visits consumers before their producers
  bool anyOpset = false;   ///< also holds before opset 7, where operators broadcast by other rules
};

}  // namespace fusescope::rewriting
