#include "ui/document/pins.h"

#include "optimizer/node_choices.h"

namespace fusescope::ui {

bool canPinSelection(const Document& document) {
  return !document.selection().nodes.empty() && document.recipe().running.backend != "onnxruntime";
}

void pinSelection(Document& document, const std::string& device) {
  const std::vector<NodePath>& nodes = document.selection().nodes;
  try {
    Recipe recipe = withNodesLocated(document.recipe(), document.source());
    for (const char* before : {"cpu", "vulkan"}) unchoose(recipe.running.pins, before, nodes);
    if (!device.empty()) {
      for (const NodeChoice& node : choicesOf(document.source(), nodes)) recipe.running.pins.emplace(device, node);
    }
    document.setRecipe(recipe, device.empty()    ? "unpinning"
                               : device == "cpu" ? "pinning to the CPU"
                                                 : "pinning to Vulkan");
  } catch (const Error& error) {
    document.report(error, "Nothing was pinned");
  }
}

std::optional<std::string> pinOf(const Planner& planner, std::span<const NodePath> nodes) {
  const NodeChoices& pins = planner.job().recipe.running.pins;
  std::set<std::string> devices;
  for (const NodePath& node : nodes)
    devices.emplace(isChosen(pins, "cpu", {&node, 1}) ? "cpu" : isChosen(pins, "vulkan", {&node, 1}) ? "vulkan" : "");
  return devices.size() == 1 ? std::optional(*devices.begin()) : std::nullopt;
}

}  // namespace fusescope::ui
