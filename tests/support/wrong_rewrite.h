#pragma once

#include "optimizer/rewrite/rule.h"
#include "tests/support/models.h"

// For tests that link the optimizer.

namespace fusescope::test {

/// Takes every Abs for idle, which holds only where its input cannot be negative. It bears the name of a real pattern,
/// as a Recipe knows no others.
inline const rewriting::Rule wrongRewrite{
    .about = {.name = "identities"},
    .roots = "Abs",
    .match = [](const rewriting::Scope& scope, const Node& node) -> rewriting::Outcome {
      return rewriting::bypass(scope, node, node.inputs[0]);
    }};

/// Six layers that each end in an Abs, 'abs0' to 'abs5'. Only that of layer `signedLayer` reads negative numbers.
inline Model layersWithAbs(int signedLayer) {
  std::string body;
  for (int layer = 0; layer < 6; ++layer) {
    body += formatted("i{0} = Identity(x{0}) s{0} = {1}(i{0}) [abs{0}] x{2} = Abs(s{0}) ", layer,
                      layer == signedLayer ? "Neg" : "Softplus", layer + 1);
  }
  return modelOf("g (float[N,16] x0) => (float[N,16] y) { " + body + "y = Exp(x6) }");
}

}  // namespace fusescope::test
