#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/preprocessing/steps.h"
#include "optimizer/recipe.h"

// How steps of preprocessing meet an input of a model.

namespace fusescope {

/// An input of floats or bytes, with a batch of images of one or three channels.
struct ImageInput {
  std::string name;
  ElementType type = ElementType::Float32;
  Dim batch;
  std::int64_t channels = 3;
  bool hasChannelsLast = false;
  ImageSize size;  ///< not given if a side is open

  static std::optional<ImageInput> of(const Value& input);
};

/// The model's inputs as preprocessing finds them: after the edits that come before it.
std::vector<Value> inputsBeforePreprocessing(const Model& source, Edits edits);

/// Throws, suggesting near names, unless there is such an input and it is an image.
ImageInput imageInputNamed(const std::vector<Value>& inputs, const std::string& name);

/// The steps with every size filled in. Throws, naming the input, if they do not lead to what it takes.
Preprocessing fittedTo(Preprocessing steps, const ImageInput& input);

/// Gives the input these steps. A shape that the Recipe has for it keeps its batch, and becomes that of the bytes.
void setPreprocessing(Recipe& recipe, const ImageInput& input, const Preprocessing& steps);
void removePreprocessing(Recipe& recipe, const std::string& input);

}  // namespace fusescope
