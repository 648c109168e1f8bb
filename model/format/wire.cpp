#include "model/format/wire.h"

#include <algorithm>
#include <array>

#include "model/error.h"
#include "model/format/limits.h"
#include "model/units.h"

namespace fusescope::format {
namespace {

enum class WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
enum class MessageKind : std::uint8_t { Model, Function, Graph, Node, Attribute, Tensor };

struct Nesting {
  MessageKind outer;
  std::uint64_t field;
  MessageKind inner;
};

/// The ways from a model to the tensors that we interpret, by the field numbers of onnx.proto.
constexpr auto nestings = std::to_array<Nesting>({
    {MessageKind::Model, 7, MessageKind::Graph},
    {MessageKind::Graph, 1, MessageKind::Node},
    {MessageKind::Graph, 5, MessageKind::Tensor},
    {MessageKind::Node, 5, MessageKind::Attribute},
    {MessageKind::Attribute, 5, MessageKind::Tensor},
    {MessageKind::Attribute, 6, MessageKind::Graph},
});
/// The further ways to nodes. A function is written back as it was read, so its tensors stay in it.
constexpr auto functionNestings = std::to_array<Nesting>({
    {MessageKind::Model, 25, MessageKind::Function},
    {MessageKind::Function, 7, MessageKind::Node},
});
constexpr int segmentField = 3;
constexpr int floatDataField = 4;  // packed floats are laid out as raw data is
constexpr int rawDataField = 9;

constexpr std::size_t largeField = 1024;
constexpr int deepestMessage = 100;  // as in Protobuf

void appendVarint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

std::optional<std::uint64_t> takeVarint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

struct WireField {
  std::uint64_t number = 0;
  std::string_view whole;
  std::string_view payload;
};

std::optional<WireField> takeField(std::string_view& bytes) {
  const std::string_view start = bytes;
  const auto tag = takeVarint(bytes);
  if (!tag || *tag >> 3U == 0) return std::nullopt;
  std::optional<std::uint64_t> length;
  switch (static_cast<WireType>(*tag & 7U)) {
    case WireType::Varint: length = takeVarint(bytes) ? std::optional(0) : std::nullopt; break;
    case WireType::Fixed64: length = 8; break;
    case WireType::Delimited: length = takeVarint(bytes); break;
    case WireType::Fixed32: length = 4; break;
  }
  if (!length || *length > bytes.size()) return std::nullopt;
  const std::string_view payload = bytes.substr(0, *length);
  bytes.remove_prefix(*length);
  return WireField{*tag >> 3U, start.substr(0, start.size() - bytes.size()), payload};
}

std::optional<MessageKind> kindInside(std::span<const Nesting> ways, MessageKind outer, const WireField& field) {
  const auto way =
      std::ranges::find_if(ways, [&](const Nesting& n) { return n.outer == outer && n.field == field.number; });
  return way == ways.end() ? std::nullopt : std::optional(way->inner);
}

void countNodes(std::string_view message, MessageKind kind, int bodies, std::int64_t& nodes) {
  if (kind == MessageKind::Node && ++nodes > mostNodes)
    throw badInput("it has more than {} nodes", formatInteger(mostNodes));
  if (bodies > deepestBody) throw badInput("its bodies nest more than {} deep", deepestBody);
  while (const auto field = takeField(message)) {
    auto inner = kindInside(nestings, kind, *field);
    if (!inner) inner = kindInside(functionNestings, kind, *field);
    if (!inner || inner == MessageKind::Tensor) continue;
    countNodes(field->payload, *inner, bodies + (kind == MessageKind::Attribute ? 1 : 0), nodes);
  }
}

std::string segmentOf(std::string_view data, const char* fileStart) {
  std::string segment;
  for (const char* end : {data.begin(), data.end()}) {
    appendVarint(segment, (segment.empty() ? 1U : 2U) << 3U);
    appendVarint(segment, end - fileStart);
  }
  return fieldHeader(segmentField, segment.size()) + segment;
}

std::optional<std::string> slimmed(std::string_view message, MessageKind kind, const char* fileStart, int depth) {
  if (depth > deepestMessage) return std::nullopt;
  std::string result;
  while (!message.empty()) {
    const auto field = takeField(message);
    if (!field) return std::nullopt;
    const bool large = field->payload.size() >= largeField;
    const auto innerKind = kindInside(nestings, kind, *field);
    if (large && kind == MessageKind::Tensor && (field->number == rawDataField || field->number == floatDataField)) {
      result += segmentOf(field->payload, fileStart);
    } else if (large && innerKind) {
      const auto inner = slimmed(field->payload, *innerKind, fileStart, depth + 1);
      if (!inner) return std::nullopt;
      result += fieldHeader(static_cast<int>(field->number), inner->size());
      result += *inner;
    } else {
      result += field->whole;
    }
  }
  return result;
}

}  // namespace

std::optional<std::string> withoutLargeTensors(std::string_view model) {
  return slimmed(model, MessageKind::Model, model.begin(), 0);
}

void requireWithinLimits(std::string_view model) {
  std::int64_t nodes = 0;
  countNodes(model, MessageKind::Model, 0, nodes);
}

std::string fieldHeader(int field, std::uint64_t length) {
  std::string header;
  appendVarint(header, (static_cast<std::uint64_t>(field) << 3U) | static_cast<std::uint64_t>(WireType::Delimited));
  appendVarint(header, length);
  return header;
}

}  // namespace fusescope::format
