#pragma once

#include <QString>

#include "optimizer/recipe.h"

// The tests of patterns are tables. Inputs whose names start with `w` become weights.

namespace fusescope::test {

struct PatternSetting {
  int opset = 17;
  Recipe recipe;
  bool exporting = false;
};

void addPatternColumns();
/// A graph, the operators that rewriting leaves of it, and a refusal that it records, if any.
void row(const char* name, const QString& graph, const char* left, const char* refusal = "",
         const PatternSetting& setting = {});
/// Checks the current row, and that the numbers stay the same at two sizes, and that a second rewrite finds nothing.
void checkPatternRow();

}  // namespace fusescope::test
