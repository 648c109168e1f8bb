#include "model/ops/microsoft/families.h"

namespace fusescope::ops {

Operators microsoftOperators() {
  using namespace microsoft;
  Operators operators;
  for (const auto family : {blockQuantizedOperators, decoderOperators, encoderOperators, fusedOperators,
                            layerNormOperators, qLinearOperators}) {
    operators.append_range(family());
  }
  for (Operator& op : operators) {
    if (op.name != "SimplifiedLayerNormalization") op.domain = microsoftDomain;  // that one is written as if standard
  }
  return operators;
}

}  // namespace fusescope::ops
