#include "model/steps/region.h"

#include <ranges>
#include <unordered_map>

#include "model/inference.h"
#include "model/ops/call.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

Graph graphOfRegion(const Step& region, std::span<const Tensor> inputs) {
  const Graph& whole = *region.graph;
  Graph graph;
  std::unordered_map<ValueId, ValueId> ids{{none, none}};
  const auto carryOver = [&](ValueId id) {
    const auto [known, isNew] = ids.try_emplace(id, static_cast<ValueId>(graph.values.size()));
    if (isNew) {
      const Tensor* constant = whole.values[id].constant();
      graph.values.push_back(
          {.name = whole.values[id].name, .weight = constant ? std::optional(*constant) : std::nullopt});
    }
    return known->second;
  };
  for (const auto& [id, tensor, isShaping] : std::views::zip(region.inputs, inputs, region.shaping)) {
    if (tensor.container())
      throw badInput("'{}' must be a tensor, but is {}", whole.values[id].name, tensor.describe());
    const ValueId input = carryOver(id);
    graph.values[input].type = {tensor.type(), ops::shapeOf(tensor.extents())};
    if (isShaping) {
      graph.values[input].weight = tensor;
    } else {
      graph.inputs.push_back(input);
    }
  }
  for (const NodeId id : region.nodes) {
    Node& node = graph.nodes.emplace_back(whole.nodes[id]);
    for (auto* list : {&node.inputs, &node.outputs}) std::ranges::transform(*list, list->begin(), carryOver);
  }
  for (const ValueId output : region.outputs) graph.outputs.push_back(carryOver(output));
  return graph;
}

}  // namespace

std::vector<Tensor> SpecializedRegion::completed(std::span<const Tensor> computed) const {
  std::vector<Tensor> outputs;
  outputs.reserve(constants.size());
  std::size_t next = 0;
  for (const std::optional<Tensor>& constant : constants) outputs.push_back(constant ? *constant : computed[next++]);
  return outputs;
}

std::string signatureOf(const Step& region, std::span<const Tensor> inputs) {
  std::string signature;
  for (const auto& [tensor, isShaping] : std::views::zip(inputs, region.shaping)) {
    signature += static_cast<char>(tensor.container() ? ElementType::Unknown : tensor.type());
    signature += static_cast<char>(tensor.extents().size());
    signature += asText(std::as_bytes(std::span(tensor.extents())));
    if (isShaping) signature += asText(tensor.bytes());
  }
  return signature;
}

SpecializedRegion specializeRegion(const Model& whole, const Step& region, std::span<const Tensor> inputs) {
  SpecializedRegion specialized{.model =
                                    inferTypes({.graph = std::make_shared<const Graph>(graphOfRegion(region, inputs)),
                                                .opsets = whole.opsets,
                                                .irVersion = whole.irVersion})};
  requireRunnable(specialized.model);
  Graph graph = *specialized.model.graph;
  for (const ValueId output : std::exchange(graph.outputs, {})) {
    const Tensor* constant = graph.values[output].constant();
    specialized.constants.push_back(constant ? std::optional(*constant) : std::nullopt);
    if (!constant) graph.outputs.push_back(output);
  }
  graph.link();
  specialized.model.graph = std::make_shared<const Graph>(std::move(graph));
  return specialized;
}

std::vector<Tensor> dataInputsOf(const Step& region, std::span<const Tensor> inputs) {
  std::vector<Tensor> data;
  for (const auto& [tensor, isShaping] : std::views::zip(inputs, region.shaping)) {
    if (!isShaping) data.push_back(tensor);
  }
  return data;
}

}  // namespace fusescope
