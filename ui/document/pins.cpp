#include "ui/document/pins.h"

#include "optimizer/node_choices.h"
#include "optimizer/precision/choices.h"

namespace fusescope::ui {

bool canPinSelection(const Document& document) {
  return !document.selection().nodes.empty() && document.recipe().running.backend != "onnxruntime";
}

void pinSelection(Document& document, const std::string& device) {
  const char* description = device.empty() ? "unpinning" : device == "cpu" ? "pinning to the CPU" : "pinning to Vulkan";
  document.editRecipe(description, "Nothing was pinned", [&](Recipe& recipe) {
    recipe = withNodesLocated(recipe, document.source());
    chooseFor(recipe.running.pins, device, document.source(), document.selection().nodes);
  });
}

std::optional<std::string> pinOf(const Planner& planner, std::span<const NodePath> nodes) {
  const NodeChoices& pins = planner.job().recipe.running.pins;
  std::set<std::string> devices;
  for (const NodePath& node : nodes)
    devices.emplace(isChosen(pins, "cpu", {&node, 1}) ? "cpu" : isChosen(pins, "vulkan", {&node, 1}) ? "vulkan" : "");
  return devices.size() == 1 ? std::optional(*devices.begin()) : std::nullopt;
}

}  // namespace fusescope::ui
