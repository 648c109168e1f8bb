// The weights and their packed forms are lowered as if they were inputs, so that no operator derives a dense constant
// from them. Then their stages are filled in.
#include "optimizer/sparsity/lowering.h"

#include "model/lowering.h"
#include "model/ops/call.h"
#include "optimizer/sparsity/sparse_weights.h"

namespace fusescope {
namespace {

kernel::Expr unpackedElement(const kernel::Program& program, kernel::StageId values, kernel::StageId places,
                             const Extents& extents, int axis) {
  using kernel::Op;
  const kernel::Point point = kernel::axesOf(extents);
  const kernel::Index& channel = point[axis];
  const auto loadAt = [&](kernel::StageId stage, const kernel::Index& index) {
    kernel::Point moved = point;
    moved[axis] = index;
    return program.load(stage, moved);
  };
  const auto word = [](std::int64_t number) { return kernel::integerConstant(ElementType::UInt32, number); };
  const auto wordAt = [](const kernel::Index& index) { return cast(ElementType::UInt32, position(index)); };
  const std::int64_t inAByte = channelsInAByte(extents[axis]);
  const kernel::Expr bits = apply(Op::ShiftRight, cast(ElementType::UInt32, loadAt(places, channel / inAByte)),
                                  wordAt(channel % inAByte / 4 * 4));
  const kernel::Expr isFirst = apply(Op::Equal, apply(Op::And, bits, word(3)), wordAt(channel % 4));
  const kernel::Expr isSecond = apply(Op::Equal, apply(Op::And, bits, word(12)), wordAt(((channel % 4) - 1) * 4));
  const kernel::Expr first = loadAt(values, channel / 4 * 2);
  return select(isFirst, first,
                select(isSecond, loadAt(values, (channel / 4 * 2) + 1), kernel::constant(first->type, 0)));
}

kernel::Program lowerPacked(const Model& specialized, std::span<const SparseWeight> weights) {
  Graph graph = *specialized.graph;
  const std::size_t realInputs = graph.inputs.size();
  std::vector<PackedWeight> forms;
  for (const SparseWeight& weight : weights) {
    const PackedWeight& form = forms.emplace_back(packed(*graph.values[weight.value].constant(), weight.axis));
    for (const Tensor* part : {&form.values, &form.places}) {
      graph.inputs.push_back(static_cast<ValueId>(graph.values.size()));
      graph.values.push_back({.name = weight.name, .type = {part->type(), ops::shapeOf(part->extents())}});
    }
    graph.inputs.push_back(weight.value);
    Value& value = graph.values[weight.value];
    if (value.producer != none) graph.nodes[value.producer].outputs.clear();  // a Constant, say
    value.weight.reset();
    value.inferred.reset();
  }
  Model withInputs = specialized;
  withInputs.graph = std::make_shared<const Graph>(std::move(graph));

  kernel::Program program = lower(withInputs);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::span stages = std::span(program.inputs).subspan(realInputs + (3 * i), 3);
    program.stages[stages[0]].constant = forms[i].values;
    program.stages[stages[1]].constant = forms[i].places;
    kernel::Stage& dense = program.stages[stages[2]];
    dense.node = weights[i].readers.front();
    dense.body = unpackedElement(program, stages[0], stages[1], dense.extents, weights[i].axis);
  }
  program.inputs.resize(realInputs);
  return program;
}

}  // namespace

Draft draftWithPackedWeights(const Model& specialized, const Recipe& recipe, const Target& target) {
  const std::vector<SparseWeight> weights = findSparseWeights(specialized);
  Draft draft(*specialized.graph, recipe, target, lowerPacked(specialized, weights));
  for (const SparseWeight& weight : weights) {
    for (const NodeId reader : weight.readers) {
      draft.remarks[reader].emplace("2:4 weights");
      draft.decisions.push_back(
          {.rule = std::string(sparsityRule), .applied = true, .nodes = draft.graph.nodes[reader].origins});
    }
  }
  return draft;
}

}  // namespace fusescope
