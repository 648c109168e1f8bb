#include "optimizer/sparsity/sparse_weights.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/numeric.h"
#include "model/weight_axes.h"

namespace fusescope {
namespace {

/// A weight as [outer][channels][inner], whose channels come in groups of four.
class ChannelGroups {
 public:
  struct Group {
    std::int64_t outer = 0;
    std::int64_t number = 0;
    std::int64_t inner = 0;
  };

  ChannelGroups(const Tensor& weight, int axis)
      : m_weight(weight),
        m_elements(weight.bytes().data()),
        m_groups(weight.extents()[axis] / 4),
        m_inner(rowMajorStrides(weight.extents())[axis]) {}

  [[nodiscard]] std::int64_t count() const { return m_weight.size() / 4; }
  [[nodiscard]] Group at(std::int64_t place) const {
    return {place / m_inner / m_groups, place / m_inner % m_groups, place % m_inner};
  }
  /// The group's place in a tensor that has `channels` along the axis, at one of them.
  [[nodiscard]] std::int64_t offsetOf(Group group, std::int64_t channel, std::int64_t channels) const {
    return (((group.outer * channels) + channel) * m_inner) + group.inner;
  }
  [[nodiscard]] std::int64_t offsetOf(Group group, int member) const {
    return offsetOf(group, (4 * group.number) + member, 4 * m_groups);
  }

  /// Two places, in order, outside which the group is zero; absent if there are none.
  [[nodiscard]] std::optional<std::array<int, 2>> placesOf(Group group) const {
    std::array<int, 4> filled{};
    std::size_t count = 0;
    for (int member = 0; member < 4; ++member) {
      if (realAt(m_weight.type(), m_elements, offsetOf(group, member)) != 0) filled.at(count++) = member;
    }
    if (count > 2) return {};
    if (count == 2) return std::array{filled[0], filled[1]};
    return std::array{filled[0] % 3, 3};
  }

 private:
  const Tensor& m_weight;
  const std::byte* m_elements;
  std::int64_t m_groups;
  std::int64_t m_inner;
};

bool isTwoInFour(const Tensor& weight, int axis) {
  const bool isPackable = isFloat(weight.type()) || weight.type() == ElementType::Int8;
  if (!isPackable || weight.size() == 0 || weight.extents()[axis] % 4 != 0) return false;
  const ChannelGroups groups(weight, axis);
  for (std::int64_t place = 0; place < groups.count(); ++place) {
    if (!groups.placesOf(groups.at(place))) return false;
  }
  return true;
}

/// The stored tensor behind the node's weights.
ValueId storedWeightsOf(const Graph& graph, const Node& node) {
  ValueId id = node.input(node.op.starts_with("QLinear") ? 3 : 1);
  while (id != none && !graph.values[id].constant() && graph.values[id].producer != none) {
    const Node& producer = graph.nodes[graph.values[id].producer];
    id = producer.is("Cast") || producer.is("DequantizeLinear") ? producer.input(0) : none;
  }
  return id != none && graph.values[id].constant() ? id : none;
}

void packValues(const Tensor& weight, int axis, std::span<std::byte> values) {
  const ChannelGroups groups(weight, axis);
  const std::int64_t size = byteSize(weight.type());
  const std::byte* elements = weight.bytes().data();
  for (std::int64_t place = 0; place < groups.count(); ++place) {
    const ChannelGroups::Group group = groups.at(place);
    for (std::int64_t kept = 2 * group.number; const int member : groups.placesOf(group).value_or(std::array{0, 1})) {
      std::memcpy(&values[size * groups.offsetOf(group, kept++, weight.extents()[axis] / 2)],
                  elements + (size * groups.offsetOf(group, member)), size);
    }
  }
}

void packPlaces(const Tensor& weight, int axis, std::span<std::byte> places) {
  const ChannelGroups groups(weight, axis);
  const std::int64_t channels = weight.extents()[axis];
  const std::int64_t inAByte = channelsInAByte(channels);
  for (std::int64_t place = 0; place < groups.count(); ++place) {
    const ChannelGroups::Group group = groups.at(place);
    const auto [first, second] = groups.placesOf(group).value_or(std::array{0, 1});
    places[groups.offsetOf(group, 4 * group.number / inAByte, channels / inAByte)] |=
        static_cast<std::byte>(first + (4 * (second - 1))) << (4 * group.number % inAByte);
  }
}

}  // namespace

PackedWeight packed(const Tensor& weight, int axis) {
  const auto lazily = [&](ElementType type, std::int64_t shrinking, auto* pack) {
    Extents extents = weight.extents();
    extents[axis] /= shrinking;
    return Tensor::lazy(type, extents, [=] {
      return Tensor::filled(type, extents, [&](std::span<std::byte> bytes) { pack(weight, axis, bytes); });
    });
  };
  return {lazily(weight.type(), 2, packValues),
          lazily(ElementType::UInt8, channelsInAByte(weight.extents()[axis]), packPlaces)};
}

std::vector<SparseWeight> findSparseWeights(const Model& model) {
  const Graph& graph = *model.graph;
  std::vector<SparseWeight> found;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    const ValueId value = storedWeightsOf(graph, node);
    if (value == none) continue;
    const Tensor& weight = *graph.values[value].constant();
    const std::optional<WeightAxes> axes = weightAxesOf(node, weight.extents().size());
    if (!axes || node.is("ConvTranspose") || isRecurrence(node)) continue;
    const int axis = axes->depth;
    auto known = std::ranges::find(found, value, &SparseWeight::value);
    if (known == found.end()) {
      if (!isTwoInFour(weight, axis)) continue;
      const auto [values, places] = packed(weight, axis);
      known = found.insert(known, {.name = graph.values[value].name,
                                   .value = value,
                                   .axis = axis,
                                   .denseBytes = weight.byteSize(),
                                   .packedBytes = values.byteSize() + places.byteSize()});
    }
    known->readers.push_back(id);
    known->nodes.append_range(node.origins);
  }
  return found;
}

}  // namespace fusescope
