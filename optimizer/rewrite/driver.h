#pragma once

#include "optimizer/rewrite/rewrite.h"

namespace fusescope::rewriting {

struct Errand {
  Recipe recipe;  ///< with its nodes located
  bool exporting = false;
  RewriteTrial trial;
  std::stop_token stop;
  WeightCache* cache = nullptr;
};

/// Sweeps the rules that are switched on over a valid model and its bodies, until none has anything left to do.
Rewritten drive(const Model& model, const Errand& errand);

}  // namespace fusescope::rewriting
