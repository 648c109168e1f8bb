// Conv(Pad(x)) -> Conv(x, pads), and likewise for pools. Each pads with a value of its own: a convolution and an
// average with 0, and a maximum with what never wins.

#include <algorithm>
#include <limits>
#include <ranges>

#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// The pads of every axis: all the starts, then all the ends. Absent unless they are constant.
std::optional<Extents> padsOf(const Scope& scope, const Node& pad) {
  const std::int64_t rank = scope.rank(pad.inputs[0]);
  std::optional<Extents> pads = scope.list(pad, 1, "pads");
  const std::optional<Extents> axes = scope.list(pad, 3);
  if (!pads || !axes || rank < 3 || std::ssize(*pads) != 2 * (axes->empty() ? rank : std::ssize(*axes)))
    return std::nullopt;
  if (axes->empty()) return pads;
  Extents all(2 * rank);
  for (const auto [i, given] : std::views::enumerate(*axes)) {
    const std::int64_t axis = scope.axisOf(pad.inputs[0], given);
    if (axis < 0) return std::nullopt;
    all[axis] = (*pads)[i];
    all[rank + axis] = (*pads)[axes->size() + i];
  }
  return all;
}

bool padsAlike(const Scope& scope, const Node& pad, const Node& layer) {
  const std::optional<double> fill = pad.input(2) == none ? pad.attribute("value", 0.0F) : scope.scalar(pad.inputs[2]);
  if (!fill || pad.attribute<std::string>("mode", "constant") != "constant") return false;
  if (!layer.is("MaxPool")) return *fill == 0;
  return *fill == -std::numeric_limits<double>::infinity() || (*fill <= 0 && scope.producer(pad.inputs[0], "Relu"));
}

std::optional<std::string> poolObstacle(const Node& pool, const Extents& pads) {
  const auto kernel = pool.attribute<Extents>("kernel_shape", {});
  const auto isAbove = [](std::int64_t least) { return [least](std::int64_t each) { return each > least; }; };
  if (pool.attribute<std::int64_t>("ceil_mode", 0) != 0 || pool.outputs.size() > 1 ||
      std::ranges::any_of(pool.attribute<Extents>("dilations", {}), isAbove(1))) {
    return "the pool rounds up, dilates or gives indices";
  }
  if (pool.is("AveragePool") && pool.attribute<std::int64_t>("count_include_pad", 0) == 0 &&
      std::ranges::any_of(pool.attribute<Extents>("pads", {}), isAbove(0))) {
    return "the pool leaves its own padding out of the average";
  }
  for (std::size_t i = 0; i < pads.size(); ++i) {
    if (kernel.size() * 2 != pads.size() || pads[i] >= kernel[i % kernel.size()])
      return "a window would lie wholly in the padding";
  }
  return std::nullopt;
}

Outcome matchPad(const Scope& scope, const Node& layer) {
  const Node* pad = scope.producer(layer.inputs[0], "Pad");
  const std::optional<Extents> added = pad && pad->input(0) != none ? padsOf(scope, *pad) : std::nullopt;
  if (!added) return NoMatch{};
  if (!padsAlike(scope, *pad, layer)) return refuse("it pads with other values than {} would", layer.op);
  if (layer.attribute<std::string>("auto_pad", "").starts_with("SAME"))
    return refuse("{} works out its own padding", layer.label());

  const std::size_t rank = added->size() / 2;
  auto pads = layer.attribute<Extents>("pads", {});
  pads.resize(2 * (rank - 2));
  for (std::size_t i = 0, spatial = 0; i < added->size(); ++i) {
    if ((*added)[i] < 0 || (i % rank < 2 && (*added)[i] != 0))
      return refuse("it crops, or pads the batch or the channels");
    if (i % rank >= 2) pads[spatial++] += (*added)[i];
  }
  if (const auto reason = layer.is("Conv") ? std::nullopt : poolObstacle(layer, pads)) return Refusal{*reason};

  std::vector<ValueId> inputs = layer.inputs;
  inputs[0] = pad->inputs[0];
  Replacement result = rewired(scope, layer, inputs);
  Node& padded = result.nodes.back().node;
  setAttribute(padded, "pads", pads);
  dropAttribute(padded, "auto_pad");
  if (layer.is("AveragePool")) setAttribute(padded, "count_include_pad", std::int64_t{1});
  return result;
}

}  // namespace

const Rule pads{
    .about = {.name = "pads",
              .description = "A Pad becomes the padding of the convolution or pool after it.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[1,2,5,5] x, float[4,2,3,3] w) => (float[1,4,5,5] y) <int64[8] p = {0, 0, 1, 1, 0, 0, 1, 1}>
        { a = Pad(x, p) y = Conv(a, w) })"},
    .roots = "Conv AveragePool MaxPool",
    .match = matchPad,
};

}  // namespace fusescope::rewriting
