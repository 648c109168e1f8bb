// Fixing and freeing the dimensions of a model's inputs.

#include <algorithm>
#include <set>

#include "model/inference.h"
#include "model/interface_edits.h"
#include "model/node_parts.h"

namespace fusescope {
namespace {

/// An axis of an input, and its new size.
struct Resizing {
  ValueId input = none;
  std::size_t axis = 0;
  Dim from;
  Dim to;
};

Dim sizeFor(const std::string& key, const DimensionSetting& setting) {
  if (const auto* name = std::get_if<std::string>(&setting)) {
    if (name->empty()) throw badInput("the new name of the dimension '{}' is empty", key);
    return Dim::symbol(*name);
  }
  const std::int64_t size = std::get<std::int64_t>(setting);
  if (size < 0) throw badInput("the dimension '{}' cannot be {}", key, size);
  return size;
}

std::vector<Resizing> resizingsOf(const Graph& graph, const std::map<std::string, DimensionSetting>& settings) {
  std::vector<Resizing> resizings;
  std::set<std::string> used;
  for (const ValueId id : graph.inputs) {
    const Shape shape = graph.values[id].type.shape.value_or(Shape());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      // The later of the two wins, as it is the more particular.
      for (const std::string& key :
           {shape[axis].name().value_or(""), formatted("{}:{}", graph.values[id].name, axis)}) {
        const auto setting = key.empty() ? settings.end() : settings.find(key);
        if (setting == settings.end()) continue;
        used.insert(key);
        resizings.push_back({id, axis, shape[axis], sizeFor(key, setting->second)});
      }
    }
  }
  for (const auto& [key, setting] : settings) {
    if (used.contains(key)) continue;
    const auto describe = [&](ValueId id) {
      return formatted("'{}' {}", graph.values[id].name, graph.values[id].type.toString());
    };
    throw badInput("no input has the dimension '{}'; the inputs are {}", key, joined(graph.inputs, ", ", describe));
  }
  return resizings;
}

/// What the file says of the shapes inside the graph was true of the old inputs. Only their ranks still hold.
void forgetDeclaredSizes(Graph& graph, bool isBody) {
  for (Value& value : graph.values) {
    const bool isDerived = value.producer != none || (isBody && !value.weight);
    if (isDerived && value.declared && value.declared->shape) std::ranges::fill(*value.declared->shape, Dim());
  }
  for (Node& node : graph.nodes) {
    for (GraphPtr* body : attributeBodiesOf(node)) {
      Graph copy = **body;
      forgetDeclaredSizes(copy, true);
      *body = std::make_shared<const Graph>(std::move(copy));
    }
  }
}

/// Throws if the new sizes make a conflict that the model did not have.
Model resized(const Model& model, const std::vector<Resizing>& resizings, std::string_view refusal) {
  Graph graph = *model.graph;
  forgetDeclaredSizes(graph, false);
  for (const Resizing& resizing : resizings) {
    Value& input = graph.values[resizing.input];
    if (input.type.shape) (*input.type.shape)[resizing.axis] = resizing.to;
    if (input.declared && input.declared->shape) (*input.declared->shape)[resizing.axis] = resizing.to;
  }
  Model result = model;
  result.graph = std::make_shared<const Graph>(std::move(graph));
  result = inferTypes(std::move(result));

  std::set<std::optional<NodePath>> invalidBefore;
  for (const Problem& problem : model.problems) {
    if (problem.severity == Problem::Severity::Invalid) invalidBefore.insert(problem.node);
  }
  for (const Problem& problem : result.problems) {
    if (problem.severity != Problem::Severity::Invalid || invalidBefore.contains(problem.node)) continue;
    throw Error(Error::Kind::BadInput, formatted("{}: {}", refusal, problem.message), problem.node);
  }
  return result;
}

}  // namespace

Model setDimensions(const Model& model, const std::map<std::string, DimensionSetting>& settings) {
  const std::vector<Resizing> resizings = resizingsOf(*model.graph, settings);
  Model result = resized(model, resizings, "the model does not take these dimensions");

  // A name conflicts with nothing, so a freed dimension is tried at another size.
  std::vector<Resizing> trial = resizings;
  for (Resizing& resizing : trial) {
    if (resizing.from.number() && !resizing.to.number()) resizing.to = resizing.from * 2;
  }
  std::ignore = resized(model, trial, "the graph fixes this dimension itself; at twice the size");

  Graph graph = *result.graph;
  for (const ValueId id : graph.outputs) {
    if (graph.values[id].producer != none) graph.values[id].declared = graph.values[id].type;
  }
  result.graph = std::make_shared<const Graph>(std::move(graph));
  return result;
}

}  // namespace fusescope
