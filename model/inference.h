#pragma once

#include <map>
#include <string>

#include "model/graph.h"

namespace fusescope {

/// Works out each result's type and, for shape arithmetic, its elements (Value::inferred and Value::symbolic).
/// Never reads a large weight. Conflicts and operators that we lack go into Model::problems.
Model inferTypes(Model model);

/// Works out the results of one node that has no bodies, from what is known of its inputs. `model` gives the opsets.
void inferNode(const Model& model, Graph& graph, Node& node);

/// As inferTypes(), but the sizes that the file declares for values other than the inputs count for nothing. Exporters
/// write down those that they saw while tracing, even where they depend on the data.
Model inferCertainTypes(Model model);

/// The model with concrete extents for the inputs named, inferred again. Throws, naming the input, if the extents
/// contradict the model's or if an input is left with an open dimension.
Model specialize(const Model& model, const std::map<std::string, Extents>& inputExtents);

/// Throws the first problem that makes the model invalid.
void requireValid(const Model& model);
/// Throws the first problem that stops the model from running.
void requireRunnable(const Model& model);

}  // namespace fusescope
