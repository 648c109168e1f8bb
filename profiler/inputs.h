#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"

// `model` here is the one that applyEdits() gives, as edits change the inputs.

namespace fusescope {

using InputShapes = std::map<std::string, Extents>;

/// The extents of every input in a run: those of `sample` (a tensor for each input, or empty), else those `given`,
/// else the model's own, where a named dimension that one input binds is bound for all.
/// Throws, naming the input, if they contradict the model's or a dimension is left unbound.
InputShapes resolveShapes(const Model& model, const InputShapes& given, std::span<const Tensor> sample = {});

/// As resolveShapes(), but an unbound dimension gets a usual size: 1 for a batch, 224 for an image's side, else 128.
InputShapes suggestShapes(const Model& model, const InputShapes& given = {});

/// Valid inputs of these extents, the same for the same seed: normal values for floats, ids that lie inside the table
/// that they index, and ones for masks.
std::vector<Tensor> seededInputs(const Model& model, const InputShapes& shapes, std::uint32_t seed = 0);

}  // namespace fusescope
