#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

// `model` here is the one that applyEdits() gives, as edits change the inputs.

namespace fusescope {

/// Sequences and optionals have no entry.
using InputShapes = std::map<std::string, Extents>;

/// The extents of every input in a run: those of `sample` (a tensor for each input, or empty), else those `given`, else
/// the first profile's, else the model's own. A named dimension that one input binds is bound for all, and one that
/// `shaping` leaves open gets a usual size. Throws, naming the input, if they contradict the model or leave their
/// range, or if a dimension is left unbound.
InputShapes resolveShapes(const Model& model, const InputShapes& given, std::span<const Tensor> sample = {},
                          const Shaping& shaping = {});

/// As resolveShapes(), but every unbound dimension gets a usual size: one that its readers require, or else one that
/// suits its name, such as 1 for a batch, 224 for an image's side and 128 for a sequence.
InputShapes suggestShapes(const Model& model, const InputShapes& given = {}, const Shaping& shaping = {});

/// The Recipe's shapes with these sizes in their place. Sizes that follow from others, such as a total length, follow.
InputShapes shapesOf(const Model& model, const Recipe& recipe, const ShapeProfile& profile);

/// Likewise, for some inputs whose extents are settled.
InputShapes shapesAround(const Model& model, const Recipe& recipe, const InputShapes& settled);

/// An input's shape as far as the model and the Recipe state it; absent if they do not even state its rank.
std::optional<Shape> statedShape(const Model& model, const Recipe& recipe, const Value& input);

/// Valid inputs of these extents, the same for the same seed. Each suits what the model does with it, or else its name:
/// ids lie inside the table that they index, masks are ones, lengths are those of the data, and other floats are
/// normal.
std::vector<Tensor> seededInputs(const Model& model, const InputShapes& shapes, std::uint32_t seed = 0);
/// Likewise, in the Recipe's shapes or usual ones.
std::vector<Tensor> usualInputs(const Model& model, const Recipe& recipe);

}  // namespace fusescope
