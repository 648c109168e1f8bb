// Cast and CastLike. Numbers are converted in the kernel IR, and text on the host.

#include <cmath>

#include "model/numeric.h"
#include "model/ops/codes.h"

namespace fusescope::ops {
namespace {

Rounding roundingOf(const Call& call) {
  using enum Rounding::Direction;
  const std::string mode = call.text("round_mode", "up");
  call.require(mode == "up" || mode == "down" || mode == "nearest", "there is no rounding mode '{}'", mode);
  return {call.flag("saturate", true), mode == "up" ? Up : mode == "down" ? Down : Nearest};
}

void lowerCast(Builder& b) { b.result(encoded(b.resultType().element, decodedInput(b, 0, b.axes()), roundingOf(b))); }

/// Sizes are taken to fit in 32 bits.
Dims followCast(const Inference& call) {
  const ElementType to = call.resultType().element;
  const bool keepsValues = !isFloat(call.element(0)) && (to == ElementType::Int64 || to == ElementType::Int32);
  return keepsValues ? call.dims(0) : std::nullopt;
}

/// Floats are written as ONNX Runtime writes them, with eight digits.
std::string textOfElement(const Tensor& tensor, std::int64_t index) {
  const ElementType type = tensor.type();
  if (!isAnyFloat(type)) {
    const std::int64_t integer = integerAt(type, tensor.bytes().data(), index);
    return type == ElementType::UInt64 ? std::to_string(static_cast<std::uint64_t>(integer)) : std::to_string(integer);
  }
  const double real = realAt(type, tensor.bytes().data(), index);
  if (std::isfinite(real)) return formatted("{:.8g}", real);
  return std::isnan(real) ? "NaN" : real < 0 ? "-INF" : "INF";
}

void setFromText(ElementType type, std::byte* elements, std::int64_t index, std::string_view text) {
  std::string_view digits = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  digits.remove_prefix(std::min(digits.find_first_not_of(" \t\r\n+"), digits.size()));
  if (const auto large = wholeTextAs<std::uint64_t>(digits); large && !isFloat(type)) {
    setInteger(type, elements, index, static_cast<std::int64_t>(*large));
  } else if (const auto integer = wholeTextAs<std::int64_t>(digits); integer && !isFloat(type)) {
    setInteger(type, elements, index, *integer);
  } else if (const auto real = wholeTextAs<double>(digits)) {
    setReal(type, elements, index, *real);
  } else {
    throw badInput("'{}' is not a number", text.substr(0, 64));
  }
}

Tensor castOnHost(const Call& call, const Tensor& x, ElementType to) {
  const auto isPlain = [](ElementType type) { return type == ElementType::String || isNumeric(type); };
  call.require(!x.container() && isPlain(x.type()) && isPlain(to), "cannot cast {} to {}", x.describe(), nameOf(to));
  if (x.type() == to) return x;
  if (to == ElementType::String) {
    std::vector<std::string> texts(x.size());
    for (std::int64_t i = 0; i < x.size(); ++i) texts[i] = textOfElement(x, i);
    return Tensor::ofStrings(x.extents(), texts);
  }
  const std::vector<std::string> texts = x.toStrings();
  return Tensor::filled(to, x.extents(), [&](std::span<std::byte> bytes) {
    for (std::int64_t i = 0; i < std::ssize(texts); ++i) setFromText(to, bytes.data(), i, texts[i]);
  });
}

Operator casting(std::string_view name, ElementType (*target)(const Call&)) {
  return {.name = name,
          .infer = sameShapeAsInput,
          .lower = lowerCast,
          .compute =
              [target](const HostCall& call) {
                const ElementType to = call.has(1) ? call.tensor(1).type() : target(call);
                return std::vector{castOnHost(call, call.tensor(0), to)};
              },
          .element = target,
          .follow = followCast,
          .takes = Operator::Takes::Anything,
          .note = "Strings on the host"};
}

}  // namespace

Operators castOperators() {
  return {casting("Cast", [](const Call& call) { return typeAttribute(call, "to"); }),
          casting("CastLike", [](const Call& call) { return call.element(1); })};
}

}  // namespace fusescope::ops
