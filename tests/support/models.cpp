#include "tests/support/models.h"

#include "model/inference.h"
#include "model/onnx_file.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

Model modelOf(std::string_view graph, int opset) {
  return parseModel(formatted(R"(<ir_version: 10, opset_import: ["": {}, "custom": 1]> {})", opset, graph));
}

Model withSeededWeights(const Model& model, std::size_t keptInputs, std::uint64_t seed) {
  const std::vector<Tensor> tensors = seededInputs(model, seed);
  Graph graph = *model.graph;
  for (std::size_t i = keptInputs; i < tensors.size(); ++i) graph.values[graph.inputs[i]].weight = tensors[i];
  graph.inputs.resize(keptInputs);
  Model result = model;
  result.graph = std::make_shared<const Graph>(std::move(graph));
  return inferTypes(result);
}

}  // namespace fusescope::test
