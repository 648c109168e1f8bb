#pragma once

#include <string_view>

#include "model/graph.h"
#include "optimizer/fusion/fusion_switch.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// A small model, and two Recipes that differ in one switch alone.
struct Example {
  Model model;
  Recipe before;
  Recipe after;
};

Example exampleOf(const FusionSwitch& fusion);

/// A model from ONNX's text syntax, whose inputs with names that start with `w` are weights between 0.25 and 1.25.
Model modelFromExample(std::string_view graph, int opset = 18);

}  // namespace fusescope
