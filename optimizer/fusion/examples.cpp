#include "optimizer/fusion/examples.h"

#include <random>

#include "model/inference.h"
#include "model/numeric.h"
#include "model/onnx_file.h"

namespace fusescope {

Model modelFromExample(std::string_view graph, int opset) {
  Model model = parseModel(formatted(R"(<ir_version: 10, opset_import: ["": {}, "local": 1]> {})", opset, graph));
  Graph weighted = *model.graph;
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp,cert-msc32-c): the same weights each time
  std::erase_if(weighted.inputs, [&](ValueId id) {
    Value& input = weighted.values[id];
    const std::optional<Extents> extents = input.type.extents();
    if (!input.name.starts_with('w') || !extents) return false;
    std::vector<double> elements(elementCount(*extents));
    for (double& element : elements) element = 0.25 + (static_cast<double>(random() % 1024) / 1024);
    input.weight = tensorOfReals(input.type.element, *extents, elements);
    return true;
  });
  model.graph = std::make_shared<const Graph>(std::move(weighted));
  return inferTypes(std::move(model));
}

Example exampleOf(const FusionSwitch& fusion) {
  const Model model = modelFromExample(fusion.example);
  // One pattern makes an operator of ONNX Runtime's; for the others the target matters only in an export.
  Recipe before{.threads = 1, .fusionOff = {"all"}, .heavyKernels = HeavyKernels::Generated, .target = "onnxruntime"};
  for (const ValueId id : model.graph->inputs) {
    const Value& input = model.graph->values[id];
    if (input.type.extents()) continue;
    for (const Dim& size : input.type.shape.value_or(Shape()))
      before.inputShapes[input.name].push_back(size.number().value_or(1));
  }
  Recipe after = before;
  after.fusionOn.emplace(fusion.name);
  return {model, before, after};
}

}  // namespace fusescope
