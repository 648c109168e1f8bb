#pragma once

#include <QString>
#include <QStringList>

#include "optimizer/rewrite/rewrite.h"

namespace fusescope::test {

/// "Conv Relu"
inline QString operatorsOf(const Model& model) {
  QStringList operators;
  for (const Node& node : model.graph->nodes) operators << QString::fromStdString(node.op);
  return operators.join(' ');
}

/// "identities gelu"
inline QString appliedBy(const Rewritten& rewritten) {
  QStringList rules;
  for (const Decision& decision : rewritten.decisions) {
    if (decision.applied) rules << QString::fromStdString(decision.rule);
  }
  return rules.join(' ');
}

/// "batch-norm: 'c' is also a graph output", a line for each.
inline QString refusalsOf(const Rewritten& rewritten) {
  QStringList lines;
  for (const Decision& decision : rewritten.decisions) {
    if (!decision.applied) lines << QString::fromStdString(decision.rule + ": " + decision.reason);
  }
  return lines.join('\n');
}

}  // namespace fusescope::test
