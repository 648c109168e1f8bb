#include "optimizer/precision/needed_opset.h"

#include <map>
#include <ranges>

#include "optimizer/precision/choices.h"
#include "optimizer/precision/float_ports.h"
#include "optimizer/rewrite/opset.h"

namespace fusescope::retyping {
namespace {

/// The first with bfloat16, and with a scale for each channel.
constexpr int firstForMost = 13;
constexpr int firstForInt4 = 21;
/// Convolutions and pools, among others, got bfloat16 only then.
constexpr int firstForAllBf16 = 22;
/// The first where a Cast's `to` is a number.
constexpr int firstForFloats = 6;

void addNeeds(const Graph& graph, int opset, const Rules& rules, std::map<int, Precision>& needs) {
  for (const Node& node : graph.nodes) {
    for (const GraphPtr& body : node.bodies()) addNeeds(*body, opset, rules, needs);
    if (!node.domain.empty() || !isRetypable(ownFloatType(graph, node))) continue;
    const Precision wanted = rules.wishFor(node).precision;
    if (wanted == Precision::Own || wanted == Precision::Fp32) continue;
    if (opset < firstForFloats)
      throw badInput("{} needs opset {}, and the model has {}", nameOf(wanted), firstForFloats, opset);
    if (wanted == Precision::Fp16) continue;
    needs.emplace(firstForMost, wanted);
    if (wanted == Precision::Int4Weights && isMatrixOperator(node.op)) needs.emplace(firstForInt4, wanted);
    const auto takesBf16 = [&](int at) { return floatPortsOf(graph, node, at, ElementType::BFloat16).has_value(); };
    if (wanted == Precision::Bf16 && !takesBf16(std::max(opset, firstForMost)) && takesBf16(firstForAllBf16))
      needs.emplace(firstForAllBf16, wanted);
  }
}

}  // namespace

Model atNeededOpset(const Model& model, const Rules& rules, int newest, std::vector<std::string>& warnings) {
  std::map<int, Precision> needs;
  addNeeds(*model.graph, model.opset(), rules, needs);
  for (const auto& [opset, precision] : needs | std::views::reverse) {
    if (opset <= model.opset()) break;
    if (newest != 0 && opset > newest) {
      warnings.push_back(
          formatted("{0} needs opset {1} for some nodes (allow it with --opset {1})", nameOf(precision), opset));
    } else if (const std::optional<std::string> obstacle = rewriting::obstacleToOpset(model, opset)) {
      warnings.push_back(formatted("some nodes cannot have {}: {}", nameOf(precision), *obstacle));
    } else {
      warnings.push_back(
          formatted("the model moves from opset {} to {}, which {} needs", model.opset(), opset, nameOf(precision)));
      return rewriting::atOpset(model, opset);
    }
  }
  return model;
}

}  // namespace fusescope::retyping
