// 64-bit integers as two words, the low one first, on devices that have none. ONNX's indices and masks are int64, so
// these keep a transformer on the device.
#include "backends/vulkan/glsl/arithmetic.h"
#include "model/text.h"

namespace fusescope::vulkan {

using kernel::Op;
using enum ElementType;

bool Arithmetic::isPair(ElementType type) const { return (type == Int64 || type == UInt64) && !m_device.int64; }

std::string Arithmetic::castPair(ElementType from, ElementType to, const std::string& value) {
  if (isPair(from) && isPair(to)) return value;
  if (to == Bool) return formatted("{} != uvec2(0)", value);
  if (from == Int64 && holderOf(to) == Float32) return narrowed(to, m_library.call("realOfPair", "", value));
  if (to == Int64 && holderOf(from) == Float32) return m_library.call("pairOfReal", "", value);
  if (isFloat(from) || isFloat(to)) throw Unsupported("the device has no 64-bit integers");
  if (isPair(from)) return narrowed(to, formatted("{}({}.x)", typeName(to), value));
  return isSignedInteger(from) ? formatted("uvec2({0}, {0} >> 31)", value) : formatted("uvec2({}, 0)", value);
}

std::string Arithmetic::applyToPairs(Op op, ElementType type, const std::string& a, const std::string& b) {
  const auto less = [&](const std::string& x, const std::string& y) {
    return m_library.call(type == Int64 ? "signedPairLess" : "pairLess", "", x + ", " + y);
  };
  const auto negated = [&](const std::string& x) {
    return m_library.call("pairSum", "", formatted("~{}, uvec2(1, 0)", x));
  };
  switch (op) {
    case Op::Neg: return negated(a);
    case Op::Abs: return formatted("{} ? {} : {}", less(a, "uvec2(0)"), negated(a), a);
    case Op::Not: return "~" + a;
    case Op::Add: return m_library.call("pairSum", "", a + ", " + b);
    case Op::Sub: return m_library.call("pairSum", "", a + ", " + negated(b));
    case Op::Mul: return m_library.call("pairProduct", "", a + ", " + b);
    case Op::Min: return formatted("{} ? {} : {}", less(a, b), a, b);
    case Op::Max: return formatted("{} ? {} : {}", less(a, b), b, a);
    case Op::And: return formatted("{} & {}", a, b);
    case Op::Or: return formatted("{} | {}", a, b);
    case Op::Xor: return formatted("{} ^ {}", a, b);
    case Op::Equal: return formatted("{} == {}", a, b);
    case Op::Less: return less(a, b);
    case Op::LessEqual: return "!" + less(b, a);
    default: throw Unsupported("the device has no 64-bit integers");
  }
}

}  // namespace fusescope::vulkan
