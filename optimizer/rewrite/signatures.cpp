#include "optimizer/rewrite/signatures.h"

#include <algorithm>

namespace fusescope::rewriting {
namespace {

template <class Range>
void appendElements(std::string& key, const Range& elements) {
  const auto bytes = std::as_bytes(std::span(elements));
  key += std::to_string(bytes.size()) + ':';
  key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

/// False if the value has no signature.
template <class T>
bool appendValue(std::string& key, const T& value) {
  if constexpr (std::is_same_v<T, GraphPtr>) {
    return false;
  } else if constexpr (std::is_same_v<T, Tensor>) {
    if (value.size() > fewElements) return false;
    key += signatureOf(value);
  } else if constexpr (std::is_same_v<T, Unparsed>) {
    appendElements(key, value.bytes);
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    for (const std::string& each : value) appendElements(key, each);
  } else if constexpr (std::is_arithmetic_v<T>) {
    appendElements(key, std::span(&value, 1));
  } else {
    appendElements(key, value);
  }
  return true;
}

}  // namespace

std::string signatureOf(const Tensor& tensor) {
  std::string key(nameOf(tensor.type()));
  appendElements(key, tensor.extents());
  appendElements(key, tensor.bytes());
  return key;
}

std::optional<std::string> signatureOf(const Node& node) {
  std::vector<const Attribute*> attributes;
  attributes.reserve(node.attributes.size());
  for (const Attribute& attribute : node.attributes) attributes.push_back(&attribute);
  std::ranges::sort(attributes, {}, &Attribute::name);
  std::string key = node.domain + ':' + node.op;
  for (const Attribute* attribute : attributes) {
    key += ';' + attribute->name + '=';
    if (!std::visit([&](const auto& value) { return appendValue(key, value); }, attribute->value)) return std::nullopt;
  }
  return key;
}

}  // namespace fusescope::rewriting
